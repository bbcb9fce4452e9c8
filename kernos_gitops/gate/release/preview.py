"""Reads what the forge has on many recorded landings in one request. This takes GitHub's GraphQL."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from datetime import datetime

import msgspec

from kernos_gitops.core.values import Json
from kernos_gitops.forges.client import ForgeError
from kernos_gitops.forges.rest import Forge
from kernos_gitops.forges.shapes import Base, MergedPull, NamedHead, User
from kernos_gitops.gate.bulk import PULLS_A_QUERY, THREAD_FRAGMENTS, thread_from
from kernos_gitops.gate.release.archive import ForgeArchive
from kernos_gitops.release.evidence import MergedStep

_COMMITS_A_QUERY = 100
_LAST_COMMITS = 40
"""Of a longer landing, only a stack needs the others, and asks for them one by one."""
_LARGEST_NUMBER = 2**31 - 1
_ORIGIN = """fragment Origin on Commit {
  author { email user { login } } committer { email user { login } }
  associatedPullRequests(first: 20) { totalCount nodes {
    number body createdAt mergedAt baseRefName headRefName headRefOid isCrossRepository
    author { __typename login } mergeCommit { oid } } } }"""


def preview(archive: ForgeArchive, landings: Sequence[MergedStep]) -> None:
    """Fills the archive's answers. Whatever is left out, the archive asks for on its own."""
    numbered = [each for each in landings if each.pull_request]
    archive.merges.fetch_heads({each.pull_request or 0 for each in numbered})
    if archive.forge.env.graphql_url:
        for numbers, commits in _batches(archive, landings):
            try:
                _read(archive, sorted(numbers), sorted(commits))
            except msgspec.ValidationError as error:
                raise ForgeError(f"GraphQL: the reply has an unexpected shape: {error}") from None


def _batches(archive: ForgeArchive, landings: Sequence[MergedStep]) -> Iterator[tuple[set[int], set[str]]]:
    numbers, commits = set[int](), set[str]()
    for landing in landings:
        chain = archive.history.chain(landing.base, landing.head)
        number = landing.pull_request or landing.issue or 0
        own = {*chain[:2], *chain[-_LAST_COMMITS:]}
        if len(numbers) == PULLS_A_QUERY or len(commits | own) > _COMMITS_A_QUERY:
            yield numbers, commits
            numbers, commits = set(), set()
        numbers |= {number} if 0 < number <= _LARGEST_NUMBER else set()
        commits |= own
    if commits:
        yield numbers, commits


def _read(archive: ForgeArchive, numbers: list[int], commits: list[str]) -> None:
    forge = archive.forge
    variables: dict[str, Json] = {f"t{number}": number for number in numbers}
    variables |= {f"c{sha}": sha for sha in commits}
    declared = "".join(f", ${key}: {'Int' if key[0] == 't' else 'GitObjectID'}!" for key in variables)
    fields = [f"t{n}: issueOrPullRequest(number: $t{n}) {{ ...Pull ...Issue }}" for n in numbers]
    fields += [f"c{sha}: object(oid: $c{sha}) {{ ...Origin }}" for sha in commits]
    query = (
        f"query($owner: String!, $name: String!{declared}) "
        f"{{ repository(owner: $owner, name: $name) {{ {' '.join(fields)} }} }} "
        f"{_ORIGIN} {THREAD_FRAGMENTS if numbers else ''}"
    )
    found = forge.query_repository(query, variables, dict[str, Json])
    for number in numbers:
        if thread := found.get(f"t{number}"):
            archive.threads[number] = thread_from(forge, number, thread)
    for sha in commits:
        if entry := found.get(f"c{sha}"):
            origin = msgspec.convert(entry, _Origin)
            for who in origin.author, origin.committer:
                if who and who.email and who.user:
                    forge.logins_by_address[who.email.lower()] = who.user.login.lower()
            page = origin.associated_pull_requests
            if page and len(pulls := [node for node in page.nodes if node]) == page.total_count:
                archive.merges.previews[sha] = [pull.as_rest(forge) for pull in pulls]


class _Actor(msgspec.Struct):
    login: str
    kind: str = msgspec.field(name="__typename")


class _Commit(msgspec.Struct):
    oid: str


class _Pull(msgspec.Struct, rename="camel"):
    number: int
    body: str
    created_at: datetime
    merged_at: datetime | None
    base_ref_name: str
    head_ref_name: str
    head_ref_oid: str
    is_cross_repository: bool
    author: _Actor | None
    merge_commit: _Commit | None

    def as_rest(self, forge: Forge) -> MergedPull:
        owner, author = forge.env.repository.partition("/")[0], self.author
        return MergedPull(
            number=self.number,
            state="closed" if self.merged_at else "open",
            head=NamedHead(
                self.head_ref_oid, None if self.is_cross_repository else f"{owner}:{self.head_ref_name}"
            ),
            base=Base(self.base_ref_name),
            user=User(author.login + "[bot]" * (author.kind == "Bot"), author.kind) if author else None,
            merged_at=self.merged_at,
            created_at=self.created_at,
            body=self.body,
            merge_commit_sha=self.merge_commit.oid if self.merge_commit else None,
        )


class _Pulls(msgspec.Struct, rename="camel"):
    total_count: int
    nodes: list[_Pull | None]


class _Signature(msgspec.Struct):
    email: str | None = None
    user: User | None = None


class _Origin(msgspec.Struct, rename="camel"):
    author: _Signature | None
    committer: _Signature | None
    associated_pull_requests: _Pulls | None

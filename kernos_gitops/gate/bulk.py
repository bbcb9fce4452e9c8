"""Reads many pull requests, or the statuses of many commits, in one request. This takes GitHub's GraphQL."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Generic, TypeVar

import msgspec

from kernos_gitops.core.values import Json
from kernos_gitops.forges.rest import NODE_FIELDS, Forge, PostDetails
from kernos_gitops.forges.shapes import Commit, Post, Status, User
from kernos_gitops.forges.timeline import TIMELINE_FIELDS, GraphTimeline
from kernos_gitops.gate.status import CONTEXT, CommitStatus
from kernos_gitops.gate.thread import Thread

T = TypeVar("T")

PULLS_A_QUERY = 20
"""GitHub gives a query ten seconds, and each pull request can bring a hundred long comments."""
_COMMITS_A_QUERY = 100

_POST = f"{NODE_FIELDS} fullDatabaseId url body createdAt updatedAt author {{ __typename login }}"
_HISTORY = f"""commits(first: 100) {{ totalCount nodes {{ commit {{
    oid author {{ user {{ login }} }} committer {{ user {{ login }} }} }} }} }}
  {TIMELINE_FIELDS}"""
_PULL = f"""fragment Pull on PullRequest {{
  comments(first: 100) {{ totalCount nodes {{ {_POST} }} }}
  reviews(first: 100) {{ totalCount nodes {{ {_POST} state submittedAt }} }}
  {_HISTORY} }}"""
_ONE_HISTORY = f"""query($owner: String!, $name: String!, $number: Int!) {{
  repository(owner: $owner, name: $name) {{ pullRequest(number: $number) {{ {_HISTORY} }} }} }}"""
THREAD_FRAGMENTS = f"""{_PULL}
fragment Issue on Issue {{ comments(first: 100) {{ totalCount nodes {{ {_POST} }} }} }}"""
_STATUS = """fragment Statuses on Commit { status { contexts {
  context state description targetUrl createdAt creator { __typename login } } } }"""


@dataclass(frozen=True)
class Reading:
    """What the forge had at one moment. Whatever it left out is read on its own when it is needed."""

    threads: dict[int, Thread]
    statuses: dict[str, CommitStatus]


def read_pulls(forge: Forge, numbers: Sequence[int], commits: Sequence[str] = ()) -> Reading:
    """Reads at most ``PULLS_A_QUERY`` pull requests, open or closed, and the statuses of as many commits."""
    variables: dict[str, Json] = {f"p{n}": number for n, number in enumerate(numbers)}
    variables |= {f"c{n}": sha for n, sha in enumerate(commits)}
    declared = "".join(f", ${key}: {'Int' if key[0] == 'p' else 'GitObjectID'}!" for key in variables)
    fields = [f"p{n}: pullRequest(number: $p{n}) {{ ...Pull }}" for n in range(len(numbers))]
    fields += [f"c{n}: object(oid: $c{n}) {{ ...Statuses }}" for n in range(len(commits))]
    query = (
        f"query($owner: String!, $name: String!{declared}) "
        f"{{ repository(owner: $owner, name: $name) {{ {' '.join(fields)} }} }} "
        f"{_PULL if numbers else ''} {_STATUS if commits else ''}"
    )
    found = forge.query_repository(query, variables, _Entry)
    return Reading(
        {number: _thread(forge, number, found.get(f"p{n}")) for n, number in enumerate(numbers)},
        {sha: _status(forge, sha, found.get(f"c{n}")) for n, sha in enumerate(commits)},
    )


def read_statuses(forge: Forge, commits: Sequence[str]) -> dict[str, CommitStatus]:
    """Reads the latest status of any number of commits."""
    batches = (commits[n : n + _COMMITS_A_QUERY] for n in range(0, len(commits), _COMMITS_A_QUERY))
    return {sha: each for batch in batches for sha, each in read_pulls(forge, (), batch).statuses.items()}


def read_history(thread: Thread) -> None:
    """Gives a thread its commits and its timeline in one request, unless it has read the timeline."""
    if thread.forge.env.graphql_url and "timeline" not in vars(thread):
        found = thread.forge.query_repository(_ONE_HISTORY, {"number": thread.number}, _Entry)
        _fill(thread, found["pullRequest"] or _Entry())


def thread_from(forge: Forge, number: int, found: dict[str, Json]) -> Thread:
    """Makes a thread of the answer to one of ``THREAD_FRAGMENTS``, for callers with a query of their own."""
    return _thread(
        forge, number, msgspec.convert({"reviews": {"totalCount": 0, "nodes": []}} | found, _Entry)
    )


class _Actor(msgspec.Struct):
    login: str
    kind: str = msgspec.field(name="__typename", default="User")

    @property
    def user(self) -> User:
        """The account as REST names it, where a bot's login has a suffix."""
        return User(f"{self.login}[bot]" if self.kind == "Bot" else self.login, self.kind)


class _Post(PostDetails, kw_only=True):
    full_database_id: str
    url: str
    body: str
    created_at: datetime
    updated_at: datetime
    author: _Actor | None
    state: str | None = None
    submitted_at: datetime | None = None

    @property
    def post(self) -> Post:
        times = self.created_at, self.updated_at, self.submitted_at
        user = self.author.user if self.author else None
        return Post(int(self.full_database_id), self.id, user, self.body, self.url, *times, self.state)


class _Signature(msgspec.Struct):
    user: User | None = None


class _Commit(msgspec.Struct):
    oid: str
    author: _Signature | None = None
    committer: _Signature | None = None


class _PullCommit(msgspec.Struct):
    commit: _Commit


class _Page(msgspec.Struct, Generic[T], rename="camel"):
    total_count: int
    nodes: list[T | None]

    @property
    def whole(self) -> list[T] | None:
        """All the entries, or None if this page does not hold them all."""
        entries = [node for node in self.nodes if node]
        return entries if len(entries) == self.total_count else None


class _Context(msgspec.Struct, rename="camel"):
    context: str
    state: str
    created_at: datetime
    description: str | None = None
    target_url: str | None = None
    creator: _Actor | None = None

    @property
    def status(self) -> Status:
        creator = self.creator.user if self.creator else None
        return Status(
            self.state.lower(), self.context, self.created_at, 0, self.description, creator, self.target_url
        )


class _Contexts(msgspec.Struct):
    contexts: list[_Context]


class _Entry(msgspec.Struct, rename="camel"):
    """A pull request or a commit, each with its own fields."""

    comments: _Page[_Post] | None = None
    reviews: _Page[_Post] | None = None
    commits: _Page[_PullCommit] | None = None
    timeline_items: GraphTimeline | None = None
    status: _Contexts | None = None


def _thread(forge: Forge, number: int, entry: _Entry | None) -> Thread:
    return _fill(Thread(forge, number), entry or _Entry())


def _fill(thread: Thread, entry: _Entry) -> Thread:
    comments, reviews = (page.whole if page else None for page in (entry.comments, entry.reviews))
    if comments is not None and reviews is not None:
        thread.posts, thread.reviews = [each.post for each in comments], [each.post for each in reviews]
        thread.nodes = {each.id: each for each in comments + reviews}
    if entry.commits and (listed := entry.commits.whole) is not None:
        thread.commits = [
            Commit(each.oid, *(who.user if who else None for who in (each.author, each.committer)))
            for each in (node.commit for node in listed)
        ]
    if entry.timeline_items:
        thread.timeline = entry.timeline_items.read()
    return thread


def _status(forge: Forge, sha: str, entry: _Entry | None) -> CommitStatus:
    status = CommitStatus(forge, sha)
    if entry is not None:
        ours = (c for c in (entry.status.contexts if entry.status else ()) if c.context.lower() == CONTEXT)
        last = max(ours, key=lambda each: (each.created_at, each.state == "SUCCESS"), default=None)
        status.latest = last.status if last else None
    return status

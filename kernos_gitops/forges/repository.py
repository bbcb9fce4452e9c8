"""This module reads a repository's branches, pull requests and commits, and sends commit statuses."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property
from urllib.parse import quote

import msgspec

from kernos_gitops.core.errors import OutsideError
from kernos_gitops.core.values import Json
from kernos_gitops.forges import shapes
from kernos_gitops.forges.base import BaseApi
from kernos_gitops.forges.errors import ForgeError, ignoring
from kernos_gitops.forges.reach import reach_of
from kernos_gitops.forges.shapes import Commit, MergedPull, NewStatus, Pull, Push, Reach, Status


class RepositoryApi(BaseApi):
    @cached_property
    def default_branch(self) -> str:
        return self.get("", shapes.RepositoryInfo).default_branch

    def pushes(self, branch: str) -> Iterator[Push]:
        ref = f"refs/heads/{branch}"
        entries = self.entries(self.dialect.pushes_path.format(ref=quote(ref)), list[dict[str, Json]])
        try:
            with ignoring(404):
                yield from self.dialect.pushes(entries, ref)
        except msgspec.DecodeError as error:
            raise ForgeError(f"the list of pushes has an unexpected shape: {error}") from None

    def push_reach(self, before: str, after: str) -> Reach:
        reach: Reach = "everything"
        with suppress(OutsideError, KeyError, TypeError):
            reach = reach_of(before, after, lambda path: self.get(path, dict[str, Json]))
        return reach

    def files_url(self, sha: str) -> str:
        return f"{self.env.web_url}/{self.dialect.blob_path}/{sha}"

    def pull(self, number: int) -> Pull:
        return self.get(f"/pulls/{number}", Pull)

    def open_pulls(self, *, twice: bool = False) -> list[Pull]:
        pages = list(self.pages("/pulls?state=open", list[Pull]))
        if twice and len(pages) > 1:  # One that closes between two pages moves another onto the page before.
            pages += self.pages("/pulls?state=open", list[Pull])
        pulls = {pull.number: pull for page in pages for pull in page}
        if not self.dialect.lists_live_heads:
            # After a push to a closed pull request, a listed head would hide that it shares its commit.
            pulls = {pull.number: pull for pull in map(self.pull, pulls) if pull.state == "open"}
        return [pulls[number] for number in sorted(pulls)]

    def open_pulls_singly(self) -> Iterator[Pull]:
        for issue in self.entries("/issues?state=open", list[dict[str, Json]]):
            if issue.get("pull_request") is not None and isinstance(number := issue.get("number"), int):
                yield self.pull(number)

    def merged_pull(self, number: int) -> MergedPull:
        return self.get(f"/pulls/{number}", MergedPull)

    def pulls_of(self, sha: str) -> list[MergedPull]:
        with ignoring(404):
            found = self.get(f"/commits/{sha}/{self.dialect.pulls_path}", self.dialect.pulls_shape)
            return found if isinstance(found, list) else [found]
        return []

    def pulls_from(self, branch: str) -> list[MergedPull]:
        label = quote(f"{self.env.owner}:{branch}", safe="")
        return list(self.entries(f"/pulls?state=all&head={label}", list[MergedPull]))

    def closed_pulls_into(self, branch: str) -> list[MergedPull]:
        closed = self.entries("/pulls?state=closed", list[MergedPull])
        return [pull for pull in closed if pull.base.ref == branch]

    def commit(self, sha: str) -> Commit:
        return self.get(f"/{self.dialect.commit_path}/{sha}", Commit)

    def commits(self, number: int) -> list[Commit]:
        return list(self.entries(f"/pulls/{number}/commits", list[Commit]))

    def statuses(self, sha: str, context: str) -> list[Status]:
        newest_first = list(self.entries(self.dialect.statuses_path.format(sha=sha), list[dict[str, Json]]))
        ours = (entry for entry in reversed(newest_first) if str(entry.get("context")).lower() == context)
        return sorted(map(self._status, ours), key=lambda status: (status.created_at, status.id))

    def add_status(self, sha: str, status: NewStatus, find: Callable[[], bool]) -> Status | None:
        url, body = f"{self.root}/statuses/{sha}", msgspec.to_builtins(status)
        reply = self.client.create(url, body, dict[str, Json], lambda: {} if find() else None)
        try:
            return self._status(reply)
        except ForgeError:
            return None

    def _status(self, entry: dict[str, Json]) -> Status:
        try:
            status = msgspec.convert(entry | {"state": entry.get(self.dialect.status_state_key)}, Status)
        except msgspec.ValidationError as error:
            raise ForgeError(f"a commit status has an unexpected shape: {error}") from None
        if status.creator:
            self.posters.add(status.creator.login)
        return status

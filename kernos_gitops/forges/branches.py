"""This module reads which branch is the default, and what was pushed to a branch."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from urllib.parse import quote

import msgspec

from kernos_gitops.core.errors import OutsideError
from kernos_gitops.core.values import Json
from kernos_gitops.forges.errors import ForgeError, ignoring
from kernos_gitops.forges.reach import reach_of
from kernos_gitops.forges.rest import RestApi
from kernos_gitops.forges.shapes import Push, Reach, RepositoryInfo


class BranchesApi(RestApi):
    @cached_property
    def default_branch(self) -> str:
        return self.get("", RepositoryInfo).default_branch

    def pushes(self, branch: str) -> Iterator[Push]:
        ref = f"refs/heads/{branch}"
        entries = self.entries(self.dialect.pushes_path.format(ref=quote(ref)), list[dict[str, Json]])
        try:
            with ignoring(404):
                yield from filter(None, (self.dialect.push(entry, ref) for entry in entries))
        except msgspec.DecodeError as error:
            raise ForgeError(f"the list of pushes has an unexpected shape: {error}") from None

    def push_reach(self, before: str, after: str) -> Reach:
        reach: Reach = "everything"
        with suppress(OutsideError, KeyError, TypeError):
            reach = reach_of(before, after, lambda path: self.get(path, dict[str, Json]))
        return reach

    def files_url(self, sha: str) -> str:
        return f"{self.env.web_url}/{self.dialect.blob_path}/{sha}"

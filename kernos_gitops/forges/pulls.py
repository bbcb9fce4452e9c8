"""This module reads pull requests and their commits."""

from collections.abc import Iterator
from urllib.parse import quote

from kernos_gitops.core.values import Json
from kernos_gitops.forges.errors import ignoring
from kernos_gitops.forges.rest import RestApi
from kernos_gitops.forges.shapes import Commit, MergedPull, Pull


class PullsApi(RestApi):
    def pull(self, number: int) -> Pull:
        return self.get(f"/pulls/{number}", Pull)

    def open_pulls(self, *, twice: bool = False) -> list[Pull]:
        pages = list(self.pages("/pulls?state=open", list[Pull]))
        if twice and len(pages) > 1:  # One that closes between two pages moves another onto the page before.
            pages += self.pages("/pulls?state=open", list[Pull])
        pulls = {pull.number: pull for page in pages for pull in page}
        return [pulls[number] for number in sorted(pulls)]

    def open_pulls_singly(self) -> Iterator[Pull]:
        for issue in self.entries("/issues?state=open", list[dict[str, Json]]):
            if issue.get("pull_request") is not None and isinstance(number := issue.get("number"), int):
                yield self.pull(number)

    def pulls_of(self, sha: str) -> list[MergedPull]:
        with ignoring(404):
            found = self.get(f"/commits/{sha}/{self.dialect.pulls_path}", self.dialect.pulls_shape)
            return found if isinstance(found, list) else [found]
        return []

    def pulls_from(self, branch: str) -> list[MergedPull]:
        label = quote(f"{self.env.owner}:{branch}", safe="")
        return list(self.entries(f"/pulls?state=all&head={label}", list[MergedPull]))

    def commit(self, sha: str) -> Commit:
        return self.get(f"/{self.dialect.commit_path}/{sha}", Commit)

    def commits(self, number: int) -> list[Commit]:
        return list(self.entries(f"/pulls/{number}/commits", list[Commit]))

"""This module keeps the issues on which a direct push is approved late. Each names its commit in a marker."""

import re
from functools import cached_property

from kernos_gitops.forges.protocol import Forge
from kernos_gitops.forges.shapes import Issue

_MARKER = re.compile(r"<!-- kernos-gitops:push ([0-9a-f]{40}) -->")


class PushIssues:
    def __init__(self, forge: Forge) -> None:
        self._forge = forge

    @cached_property
    def by_commit(self) -> dict[str, Issue]:
        """Returns the gate's own issues, since anyone can type a marker. The older of two counts."""
        return dict(reversed(self._listed()))

    def keep(self, commit: str, body: str) -> Issue:
        """Leaves one open issue about the commit, with this body."""
        forge, body = self._forge, f"<!-- kernos-gitops:push {commit} -->\n{body}"
        if (issue := self.by_commit.get(commit)) is None:

            def alike() -> list[Issue]:
                return [issue for about, issue in self._listed() if about == commit]

            title = f"Policy release refused: {commit[:12]} was pushed without a review"
            opened = forge.open_issue(title, body, lambda: next(iter(alike()), None))
            # A run that races ours may have opened one too.
            issue, *doubles = alike() or [opened]
            for double in doubles:
                self.close(double)
        if issue.state != "open" or _comparable(issue.body or "") != _comparable(body):
            forge.edit_issue(issue.number, {"body": body, "state": "open"})
        return issue

    def close(self, issue: Issue) -> None:
        if issue.state == "open":
            self._forge.edit_issue(issue.number, {"state": "closed"})

    def _listed(self) -> list[tuple[str, Issue]]:
        """Returns each of the gate's issues with its commit, oldest first."""
        issues = self._forge.own_issues()
        return [(found[1], issue) for issue in issues if (found := _MARKER.search(issue.body or ""))]


def _comparable(body: str) -> str:
    return body.replace("\r\n", "\n").strip()

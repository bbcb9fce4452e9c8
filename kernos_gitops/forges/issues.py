"""This module reads and writes issues. A deleted issue answers 410, and so do issues that are turned off."""

from collections.abc import Callable
from urllib.parse import quote

from kernos_gitops.forges.accounts import AccountsApi
from kernos_gitops.forges.errors import ignoring
from kernos_gitops.forges.shapes import ACTIONS, Issue


class IssuesApi(AccountsApi):
    def issue(self, number: int) -> Issue | None:
        with ignoring(404, 410):
            return self.get(f"/issues/{number}", Issue)
        return None

    def open_issue(self, title: str, body: str, find: Callable[[], Issue | None]) -> Issue:
        return self.client.create(f"{self.root}/issues", {"title": title, "body": body}, Issue, find)

    def edit_issue(self, number: int, changes: dict[str, str]) -> None:
        self.client.send("PATCH", f"{self.root}/issues/{number}", changes)

    def own_issues(self) -> list[Issue]:
        logins = {self.account or self.app or ACTIONS, *([ACTIONS] if self.env.graphql_url else [])}
        return sorted((each for login in logins for each in self._issues_by(login)), key=lambda i: i.number)

    def _issues_by(self, login: str) -> list[Issue]:
        found = self.entries(f"/issues?state=all&{self.dialect.issues_by}={quote(login)}", list[Issue])
        with ignoring(404, 410):
            return [issue for issue in found if issue.user and issue.user.login == login]
        return []

"""This module finds out which account the token writes as, and whose an e-mail address is."""

from collections.abc import Callable
from functools import cached_property
from urllib.parse import quote

import msgspec

from kernos_gitops.forges.base import BaseApi, GraphNodes, GraphSignature
from kernos_gitops.forges.client import read
from kernos_gitops.forges.errors import ForgeError, ignoring
from kernos_gitops.forges.shapes import ACTIONS, User

_APP_TOKEN = "ghs_"
"""GitHub starts an App's token with this, and always refuses it ``GET /user``."""
_AUTHORS = """object(oid: $oid) {
  ... on Commit { authors(first: 100) { nodes { email user { login } } } } }"""


class _Viewer(msgspec.Struct):
    viewer: User


class _Authored(msgspec.Struct):
    authors: GraphNodes[GraphSignature]


class _FoundUser(msgspec.Struct):
    login: str
    email: str = ""


class _FoundUsers(msgspec.Struct):
    data: list[_FoundUser]


class AccountsApi(BaseApi):
    def is_us(self, user: User) -> bool:
        if user.login == ACTIONS or user.login == self.account:
            return True
        if self.account:
            return False
        return user.is_bot and user.login == self.app if self.env.graphql_url else user.login in self.posters

    @cached_property
    def account(self) -> str | None:
        if not self.env.token.startswith(_APP_TOKEN):
            with ignoring(403, 404):
                return read(self.client.send("GET", "/user"), User).login
        return None

    @cached_property
    def app(self) -> str | None:
        """Returns the login under which this App's token writes, if the forge can tell."""
        if not self.env.graphql_url:
            return None
        viewer = self.viewer or self.client.graphql("query { viewer { login } }", {}, _Viewer).viewer
        return viewer.login.removesuffix("[bot]") + "[bot]"

    @property
    def dedicated_app(self) -> str | None:
        return self.app if self.env.token.startswith(_APP_TOKEN) and self.app != ACTIONS else None

    def co_author_logins(self, sha: str, address: str, count: Callable[[], None]) -> dict[str, str]:
        # GitHub answers for the trailers that it reads in one commit, and Gitea for an address.
        question = (sha if self.env.graphql_url else "", address)
        if question not in self._co_authors:
            count()
            self._co_authors[question] = self._find_co_authors(sha, address)
        return self._co_authors[question]

    @cached_property
    def _co_authors(self) -> dict[tuple[str, str], dict[str, str]]:
        return {}

    def _find_co_authors(self, sha: str, address: str) -> dict[str, str]:
        if self.env.graphql_url:
            commit = self.query(_AUTHORS, {"oid": sha}, _Authored)["object"]
            if commit is None:
                cause = f"the forge does not know the commit {sha[:12]} yet; comment /kernos recheck"
                raise ForgeError(cause)
            authors = commit.authors.present
            return {(who.email or "").lower(): who.user.login.lower() if who.user else "" for who in authors}
        if not self.dialect.user_search_path:
            return {}
        reply = self.client.send("GET", self.dialect.user_search_path + quote(address, safe=""))
        return {user.email.lower(): user.login.lower() for user in read(reply, _FoundUsers).data}

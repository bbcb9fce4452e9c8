"""Whose the e-mail addresses of commits are, as the forge ties them to its accounts."""

from __future__ import annotations

import re
from collections.abc import Iterator
from urllib.parse import quote

import msgspec
import pygit2

from kernos_gitops.core.errors import InputError
from kernos_gitops.forges.client import ForgeError, read
from kernos_gitops.forges.rest import Forge
from kernos_gitops.forges.shapes import Commit, User

MOST_LOOK_UPS = 100
_CO_AUTHOR = re.compile(
    r"^[ \t]*co-authored-by[ \t]*:(?P<name>[^<\n]*)(?:<(?P<address>[^<>\n]*))?", re.I | re.M
)
_PRIVATE_ADDRESS = re.compile(r"(?:\d+\+)?(?P<login>[^@]+)@(?:users\.)?noreply\.[^@]+")
_AUTHORS = """query($owner: String!, $name: String!, $oid: GitObjectID!) {
  repository(owner: $owner, name: $name) { object(oid: $oid) {
    ... on Commit { authors(first: 100) { nodes { email user { login } } } } } } }"""


class _Author(msgspec.Struct):
    email: str | None = None
    user: User | None = None


class _Authors(msgspec.Struct):
    nodes: list[_Author]


class _Authored(msgspec.Struct):
    authors: _Authors


class _Account(msgspec.Struct):
    login: str
    email: str = ""


class _Found(msgspec.Struct):
    data: list[_Account]


class Accounts:
    """Ties e-mail addresses to logins, and keeps the answers on the forge for the rest of the run."""

    def __init__(self, forge: Forge) -> None:
        self._forge, self._known, self._look_ups = forge, forge.logins_by_address, 0

    def note(self, commit: pygit2.Commit, accounts: Commit) -> None:
        for signature, user in (commit.author, accounts.author), (commit.committer, accounts.committer):
            address = _address(signature)
            self._known[address] = (user.login.lower() if user else "") or self._known.get(address, "")

    def of(self, commit: pygit2.Commit, signature: pygit2.Signature) -> str:
        """The login, or the empty text if the address is nobody's."""
        if _address(signature) not in self._known:
            self._count()
            self.note(commit, self._forge.commit(str(commit.id)))
        return self._known[_address(signature)]

    def co_authors(self, commit: pygit2.Commit) -> Iterator[str]:
        for trailer in _CO_AUTHOR.finditer(commit.raw_message.decode(errors="replace")):
            address = (trailer["address"] or "").strip().lower()
            private = _PRIVATE_ADDRESS.fullmatch(address)
            if address and address not in self._known:
                self._count()
                self._known |= {address: ""} | self._look_up(str(commit.id), address)
            # Where the forge knows no such address, it or the name may still hold a login.
            guess = private["login"] if private else trailer["name"].strip().removeprefix("@").lower()
            yield self._known.get(address) or guess

    def _look_up(self, sha: str, address: str) -> dict[str, str]:
        """Logins by address, in lower case, among them that of this co-author if the forge knows it."""
        if self._forge.env.graphql_url:
            commit = self._forge.query_repository(_AUTHORS, {"oid": sha}, _Authored)["object"]
            if commit is None:
                raise ForgeError(
                    f"the forge does not know the commit {sha[:12]} yet; comment /kernos recheck"
                )
            authors = commit.authors.nodes
            return {
                (before.email or "").lower(): before.user.login.lower() if before.user else ""
                for before in authors
            }
        if not self._forge.dialect.user_search_path:
            return {}
        reply = self._forge.client.send("GET", self._forge.dialect.user_search_path + quote(address, safe=""))
        return {account.email.lower(): account.login.lower() for account in read(reply, _Found).data}

    def _count(self) -> None:
        self._look_ups += 1
        if self._look_ups > MOST_LOOK_UPS:
            cause = (
                f"the commits name more than {MOST_LOOK_UPS} people whom the forge does not list with them"
            )
            raise InputError.at(None, cause, hint="split the change, or squash its commits")


def _address(signature: pygit2.Signature) -> str:
    return signature.raw_email.decode(errors="replace").lower()

"""This module ties the e-mail addresses of commits to the forge's accounts."""

import re
from collections.abc import Iterator

import pygit2

from kernos_gitops.core.errors import InputError
from kernos_gitops.forges.protocol import Forge
from kernos_gitops.forges.shapes import Commit

MOST_LOOK_UPS = 100
_CO_AUTHOR = re.compile(
    r"^[ \t]*co-authored-by[ \t]*:(?P<name>[^<\n]*)(?:<(?P<address>[^<>\n]*))?", re.I | re.M
)
_PRIVATE_ADDRESS = re.compile(r"(?:\d+\+)?(?P<login>[^@]+)@(?:users\.)?noreply\.[^@]+")


class Accounts:
    """Ties e-mail addresses to logins, and keeps the answers on the forge for the rest of the run."""

    def __init__(self, forge: Forge) -> None:
        self._forge, self._known, self._look_ups = forge, forge.logins_by_address, 0

    def note(self, commit: pygit2.Commit, accounts: Commit) -> None:
        """Keeps the accounts that the forge named for a commit's author and committer."""
        for signature, user in (commit.author, accounts.author), (commit.committer, accounts.committer):
            address = _address(signature)
            self._known[address] = (user.login.lower() if user else "") or self._known.get(address, "")

    def of(self, commit: pygit2.Commit, signature: pygit2.Signature) -> str:
        """Returns the login of a commit's author or committer, or the empty text if it is nobody's."""
        if _address(signature) not in self._known:
            self._count()
            self.note(commit, self._forge.commit(str(commit.id)))
        return self._known[_address(signature)]

    def co_authors(self, commit: pygit2.Commit) -> Iterator[str]:
        """Yields a login for each ``Co-authored-by`` line of the commit's message."""
        for trailer in _CO_AUTHOR.finditer(commit.raw_message.decode(errors="replace")):
            address = (trailer["address"] or "").strip().lower()
            private = _PRIVATE_ADDRESS.fullmatch(address)
            if address and address not in self._known:
                self._count()
                self._known |= {address: ""} | self._forge.co_author_logins(str(commit.id), address)
            # Where the forge knows no such address, it or the name may still hold a login.
            guess = private["login"] if private else trailer["name"].strip().removeprefix("@").lower()
            yield self._known.get(address) or guess

    def _count(self) -> None:
        self._look_ups += 1
        if self._look_ups > MOST_LOOK_UPS:
            cause = (
                f"the commits name more than {MOST_LOOK_UPS} people whom the forge does not list with them"
            )
            raise InputError.at(None, cause, hint="split the change, or squash its commits")


def _address(signature: pygit2.Signature) -> str:
    return signature.raw_email.decode(errors="replace").lower()

"""Who made a change. Git says which of its commits touch governed files, and the forge whose they are."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from typing import NamedTuple

import pygit2

from kernos_gitops.errors import InputError, OutsideError
from kernos_gitops.forge.api import Forge
from kernos_gitops.forge.scratch import Scratch
from kernos_gitops.forge.shapes import Commit, Pull
from kernos_gitops.forge.thread import Thread
from kernos_gitops.repository.change import merged
from kernos_gitops.repository.own_commits import governing_commits
from kernos_gitops.review.inputs import People

MOST_LOOK_UPS = 100
_EARLIER_HEADS = 10
"""How many forced pushes we look back over, for a head that was made without the one who rebased."""
_CO_AUTHOR = re.compile(
    r"^[ \t]*co-authored-by[ \t]*:(?P<name>[^<\n]*)(?:<(?P<address>[^<>\n]*))?", re.I | re.M
)
_PRIVATE_ADDRESS = re.compile(r"(?:\d+\+)?(?P<login>[^@]+)@(?:users\.)?noreply\.[^@]+")


class Makers(NamedTuple):
    """Logins, in lower case."""

    writers: frozenset[str]
    """The authors of the commits, and those whom they name as co-authors."""
    committers: frozenset[str]

    @property
    def everyone(self) -> frozenset[str]:
        return self.writers | self.committers


def people_of(forge: Forge, scratch: Scratch, pull: Pull, base: str, thread: Thread | None = None) -> People:
    """``base`` is the commit that the pull request is, or was, merged into. Both must have been fetched."""
    listing = thread or Thread(forge, pull.number)
    made = _makers(forge, scratch, base, pull.head.sha, listing.commits)

    @cache
    def items_at(head: str) -> frozenset[str]:
        return frozenset(item.id for item in merged(scratch.repository(), base, head).assess_for_gate().items)

    @cache
    def items_without(login: str) -> frozenset[str]:
        if login in made.writers:
            return frozenset()
        found: set[str] = set()
        for head in listing.timeline.earlier_heads[:_EARLIER_HEADS]:
            # The forge may have dropped an old head, or it may no longer merge. Then it shows nothing.
            with suppress(InputError):
                if _is_fetched(scratch, head) and login not in _makers(forge, scratch, base, head).everyone:
                    found |= items_at(head)
        return frozenset(found)

    return People(pull.user.login if pull.user else None, made.everyone, forge.permission, items_without)


def contributors(forge: Forge, scratch: Scratch, base: str, head: str) -> frozenset[str]:
    """The authors, co-authors and committers of those commits of ``base..head`` that touch governed files."""
    return _makers(forge, scratch, base, head).everyone


def _makers(forge: Forge, scratch: Scratch, base: str, head: str, listed: Iterable[Commit] = ()) -> Makers:
    """Each address that neither ``listed`` nor an earlier answer ties to an account costs a request."""
    repository, accounts = scratch.repository(), _Accounts(forge)
    commits = governing_commits(repository, base, head)
    for each in listed:
        if isinstance(commit := repository.git.get(each.sha), pygit2.Commit):
            accounts.note(commit, each)
    writers = {accounts.of(commit, commit.author) for commit in commits}
    committers = {accounts.of(commit, commit.committer) for commit in commits}
    writers |= {login for commit in commits for login in accounts.co_authors(commit)}
    return Makers(frozenset(filter(None, writers)), frozenset(filter(None, committers)))


class _Accounts:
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
            if address and not private and address not in self._known:
                self._count()
                self._known |= {address: ""} | self._forge.co_authors(str(commit.id), address)
            login = private["login"] if private else self._known.get(address)
            # Where the forge knows no such address, the name may still be a login.
            yield login or trailer["name"].strip().removeprefix("@").lower()

    def _count(self) -> None:
        self._look_ups += 1
        if self._look_ups > MOST_LOOK_UPS:
            cause = (
                f"the commits name more than {MOST_LOOK_UPS} people whom the forge does not list with them"
            )
            raise InputError.at(None, cause, hint="split the change, or squash its commits")


def _address(signature: pygit2.Signature) -> str:
    return signature.raw_email.decode(errors="replace").lower()


def _is_fetched(scratch: Scratch, commit: str) -> bool:
    try:
        scratch.require(commit)
    except OutsideError:
        return False
    return True

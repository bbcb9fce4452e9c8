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
from kernos_gitops.forge.bulk import read_history
from kernos_gitops.forge.scratch import Scratch
from kernos_gitops.forge.shapes import Commit, Pull
from kernos_gitops.forge.thread import Thread
from kernos_gitops.repository.change import merged
from kernos_gitops.repository.own_commits import governing_commits
from kernos_gitops.review.inputs import People, Permission

MOST_LOOK_UPS = 100
_EARLIER_HEADS = 10
"""How many forced pushes we look back over, for the head that first had an item."""
_ASKED_A_THREAD = 10
"""Of more people who wrote commands on one pull request, the earlier ones get no request of their own."""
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
    thread = thread or Thread(forge, pull.number)
    if commanders := thread.commanders():
        read_history(thread)
    present = _makers(forge, scratch, base, pull.head.sha, thread.commits)
    makers: dict[str, frozenset[str]] = {}  # By head, oldest first.
    for head in reversed(thread.timeline.earlier_heads[:_EARLIER_HEADS] if commanders else ()):
        with suppress(InputError):  # It has no history in common with the base.
            if _is_fetched(scratch, head):
                makers.setdefault(head, _makers(forge, scratch, base, head).everyone)
    makers.setdefault(pull.head.sha, present.everyone)

    @cache
    def first_makers() -> dict[str, frozenset[str]]:
        """For each item, who made the oldest head that has it."""
        found: dict[str, frozenset[str]] = {}
        in_doubt = frozenset[str]()
        for head, logins in makers.items():
            items = _items(scratch, base, head)
            if items is None:
                # It no longer merges, or never could be read. So any later item may be its makers' work.
                items = _items(scratch, scratch.repository().merge_base(base, head), head) or []
                in_doubt |= logins
            for item in items:
                found.setdefault(item, logins | in_doubt)
        return found

    @cache
    def items_without(login: str) -> frozenset[str]:
        if login in present.writers or len(makers) == 1:
            return frozenset()
        return frozenset(item for item, logins in first_makers().items() if login not in logins)

    # Only GitHub limits requests, and only there does a list answer for most of a crowd.
    crowd = set(commanders[_ASKED_A_THREAD:]) - thread.accepted_approvers()
    crowd = crowd if forge.dialect.lists_permissions else set()

    def permission(login: str) -> Permission:
        return forge.permission.from_list(login) if login in crowd else forge.permission(login)

    return People(
        pull.user.login if pull.user else None, frozenset().union(*makers.values()), permission, items_without
    )


def _items(scratch: Scratch, base: str, head: str) -> list[str] | None:
    try:
        return [item.id for item in merged(scratch.repository(), base, head).assess_for_gate().items]
    except InputError:
        return None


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
            if address and address not in self._known:
                self._count()
                self._known |= {address: ""} | self._forge.co_authors(str(commit.id), address)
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


def _is_fetched(scratch: Scratch, commit: str) -> bool:
    """False if the forge has dropped the commit. Any other failure could hide who made it, and is raised."""
    try:
        scratch.require(commit)
    except OutsideError as error:
        if "not our ref" not in str(error) and "unadvertised object" not in str(error):
            raise
        return False
    return True

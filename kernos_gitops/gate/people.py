"""This module finds who made a change: git names the commits that count, and the forge their people."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import NamedTuple

import pygit2

from kernos_gitops.api import Analysis
from kernos_gitops.core.errors import InputError, OutsideError
from kernos_gitops.core.lfs import LfsObjectError
from kernos_gitops.forges.protocol import Forge
from kernos_gitops.forges.shapes import Commit, Pull
from kernos_gitops.gate.earlier_terms import earlier_terms
from kernos_gitops.gate.run import Connection
from kernos_gitops.gate.thread import Thread
from kernos_gitops.git.change import between, merged
from kernos_gitops.git.fetched import FetchedRepository
from kernos_gitops.git.own_commits import governing_commits
from kernos_gitops.git.repository import Repository
from kernos_gitops.review.inputs import People

_EARLIER_HEADS = 10
"""The search for the head that first had an item looks back over this many forced pushes."""
_ASKED_A_THREAD = 10
"""If more people wrote commands on one pull request, the earlier ones get no request of their own."""
_LOOK_UPS = 100
"""No more addresses than this are looked up, at a request each, for one range of commits."""
_CO_AUTHOR = re.compile(
    r"^[ \t]*co-authored-by[ \t]*:(?P<name>[^<\n]*)(?:<(?P<address>[^<>\n]*))?", re.I | re.M
)
_PRIVATE_ADDRESS = re.compile(r"(?:\d+\+)?(?P<login>[^@]+)@(?:users\.)?noreply\.[^@]+")


class Contributors(NamedTuple):
    """These are the logins of those who made some commits, in lower case."""

    writers: frozenset[str]
    """These are the authors of the commits, and those whom they name as co-authors."""
    committers: frozenset[str]

    @property
    def everyone(self) -> frozenset[str]:
        return self.writers | self.committers


def people_of(
    connection: Connection, pull: Pull, base: str, thread: Thread, *, to_name: bool = False
) -> People:
    """Returns who had a hand in a pull request into the commit ``base``. Both must have been fetched.

    The heads that forced pushes replaced are read once there is a command, or ``to_name`` who may give one.
    """
    fetched_repo = connection.fetched_repo
    if looks_back := to_name or bool(thread.command_authors()):
        thread.read_history()
    present = contributors(connection, base, pull.head.sha, thread.commits)
    by_head: dict[str, Contributors] = {}  # The oldest is first.
    for head in reversed(thread.timeline.earlier_heads[:_EARLIER_HEADS] if looks_back else ()):
        if _is_fetched(fetched_repo, head) and fetched_repo.repository().git.merge_base(base, head):
            by_head.setdefault(head, contributors(connection, base, head))
    by_head.setdefault(pull.head.sha, present)

    @cache
    def first_contributors() -> dict[str, frozenset[str]]:
        """Returns for each item who made the oldest head that has it."""
        found: dict[str, frozenset[str]] = {}
        suspected = frozenset[str]()
        earlier_edits: list[object] = []
        repository = fetched_repo.repository(pull.head.sha)
        for head, made in by_head.items():
            fork = repository.merge_base(base, head)
            edits = _edits(fetched_repo, fork, head)
            items = _items(repository, base, head)
            if items is None:
                # It no longer merges, or never could be read. So its people may have made any later item.
                items = _items(repository, fork, head) or []
                only_rebased = edits in earlier_edits and found.keys() >= set(items)
                suspected |= made.writers if only_rebased else made.everyone
            earlier_edits.append(edits)
            for item in items:
                found.setdefault(item, made.everyone | suspected)
        return found

    @cache
    def items_without(login: str) -> frozenset[str]:
        if login in present.writers or len(by_head) == 1:
            return frozenset()
        return frozenset(item for item, logins in first_contributors().items() if login not in logins)

    knows_every_head = not looks_back or (
        thread.timeline.has_every_head and by_head.keys() >= set(thread.timeline.earlier_heads)
    )
    crowd = _crowd(thread)
    return People(
        pull.user.login if pull.user else None,
        frozenset(login for made in by_head.values() for login in made.everyone),
        lambda login: connection.forge.permission(login, cheaply=login in crowd),
        items_without,
        cache(lambda: earlier_terms(fetched_repo.repository(), base, by_head if knows_every_head else None)),
        connection.forge.team_members,
    )


def cannot_write(forge: Forge, thread: Thread | None) -> Callable[[str], bool]:
    """Returns a test of whom to leave out where the reviewers of a thread's change are named.

    One of a crowd stays. The review does not ask about them, so it might refuse an admin in their place.
    """
    crowd = _crowd(thread) if thread else set()
    return lambda login: login not in crowd and forge.cannot_write(login)


def _crowd(thread: Thread) -> set[str]:
    """Returns those who gave a command, but whose permission gets no request of its own."""
    asked = thread.accepted_approvers().union(thread.accepted_rejecters()[:_ASKED_A_THREAD])
    return set(thread.command_authors()[_ASKED_A_THREAD:]) - asked


def _edits(fetched_repo: FetchedRepository, fork: str, head: str) -> dict[str, object]:
    """Returns the governed files that a head changes, as it leaves them. A mere rebase mostly keeps these."""
    change = between(fetched_repo.repository(), fork, head)
    return {path: change.after.files.get(path) for path in change.changed_files}


def _items(repository: Repository, base: str, head: str) -> list[str] | None:
    try:
        impact = Analysis(merged(repository, base, head)).assess_for_gate()
    except (InputError, LfsObjectError):  # A head that was replaced may never have had its object.
        return None
    return [item.id for item in impact.items]


def contributors(connection: Connection, base: str, head: str, listed: Iterable[Commit] = ()) -> Contributors:
    """Returns who made the commits of ``base..head`` that touch governed files.

    Each address that neither ``listed`` nor an earlier answer ties to an account costs a request.
    """
    repository, accounts = connection.fetched_repo.repository(), _Accounts(connection.forge)
    commits = governing_commits(repository, base, head)
    for each in listed:
        if isinstance(commit := repository.git.get(each.sha), pygit2.Commit):
            accounts.note(commit, each)
    writers = {accounts.of(commit, commit.author) for commit in commits}
    committers = {accounts.of(commit, commit.committer) for commit in commits}
    writers |= {login for commit in commits for login in accounts.co_authors(commit)}
    return Contributors(frozenset(filter(None, writers)), frozenset(filter(None, committers)))


def _is_fetched(fetched_repo: FetchedRepository, commit: str) -> bool:
    """Fetches a commit, unless the forge has dropped it. Any other failure could hide who made it."""
    try:
        fetched_repo.require(commit)
    except OutsideError as error:
        if "not our ref" not in str(error) and "unadvertised object" not in str(error):
            raise
        return False
    return True


class _Accounts:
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
                found = self._forge.co_author_logins(str(commit.id), address, self._count)
                # An address that was not found stays unknown, since another commit may be tied to it.
                self._known |= {each: login or self._known.get(each, "") for each, login in found.items()}
            # Where the forge knows no such address, it or the name may still hold a login.
            guess = private["login"] if private else trailer["name"].strip().removeprefix("@").lower()
            yield self._known.get(address) or guess

    def _count(self) -> None:
        self._look_ups += 1
        if self._look_ups > _LOOK_UPS:
            cause = f"the commits name more than {_LOOK_UPS} people whom the forge does not list with them"
            raise InputError.at(None, cause, hint="split the change, or squash its commits")


def _address(signature: pygit2.Signature) -> str:
    return signature.raw_email.decode(errors="replace").lower()

"""This module finds who made a change: git names the commits that count, and the forge their people."""

from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from typing import NamedTuple

import pygit2

from kernos_gitops.api import Analysis
from kernos_gitops.core.errors import InputError, OutsideError
from kernos_gitops.forges.protocol import Forge
from kernos_gitops.forges.shapes import Commit, Pull
from kernos_gitops.gate.accounts import Accounts
from kernos_gitops.gate.thread import Thread
from kernos_gitops.git.change import between, merged
from kernos_gitops.git.fetched import FetchedRepository
from kernos_gitops.git.own_commits import governing_commits
from kernos_gitops.review.inputs import People

_EARLIER_HEADS = 10
"""The search for the head that first had an item looks back over this many forced pushes."""
_ASKED_A_THREAD = 10
"""If more people wrote commands on one pull request, the earlier ones get no request of their own."""


class Contributors(NamedTuple):
    """These are the logins of those who made some commits, in lower case."""

    writers: frozenset[str]
    """These are the authors of the commits, and those whom they name as co-authors."""
    committers: frozenset[str]

    @property
    def everyone(self) -> frozenset[str]:
        return self.writers | self.committers


def people_of(
    forge: Forge, fetched_repo: FetchedRepository, pull: Pull, base: str, thread: Thread | None = None
) -> People:
    """Returns who had a hand in a pull request into the commit ``base``. Both must have been fetched."""
    thread = thread or Thread(forge, pull.number)
    if command_authors := thread.command_authors():
        thread.read_history()
    present = contributors(forge, fetched_repo, base, pull.head.sha, thread.commits)
    by_head: dict[str, Contributors] = {}  # The oldest is first.
    for head in reversed(thread.timeline.earlier_heads[:_EARLIER_HEADS] if command_authors else ()):
        with suppress(InputError):  # It has no history in common with the base.
            if _is_fetched(fetched_repo, head):
                by_head.setdefault(head, contributors(forge, fetched_repo, base, head))
    by_head.setdefault(pull.head.sha, present)

    @cache
    def first_contributors() -> dict[str, frozenset[str]]:
        """Returns for each item who made the oldest head that has it."""
        found: dict[str, frozenset[str]] = {}
        suspected = frozenset[str]()
        earlier_edits: list[object] = []
        for head, made in by_head.items():
            fork = fetched_repo.repository().merge_base(base, head)
            edits = _edits(fetched_repo, fork, head)
            items = _items(fetched_repo, base, head)
            if items is None:
                # It no longer merges, or never could be read. So its people may have made any later item.
                items = _items(fetched_repo, fork, head) or []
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

    crowd = set(command_authors[_ASKED_A_THREAD:]) - thread.accepted_approvers()
    return People(
        pull.user.login if pull.user else None,
        frozenset(login for made in by_head.values() for login in made.everyone),
        lambda login: forge.permission(login, cheaply=login in crowd),
        items_without,
    )


def _edits(fetched_repo: FetchedRepository, fork: str, head: str) -> dict[str, object]:
    """Returns the governed files that a head changes, as it leaves them. A mere rebase mostly keeps these."""
    change = between(fetched_repo.repository(), fork, head)
    return {path: change.after.files.get(path) for path in change.changed_files}


def _items(fetched_repo: FetchedRepository, base: str, head: str) -> list[str] | None:
    try:
        impact = Analysis(merged(fetched_repo.repository(), base, head)).assess_for_gate()
    except InputError:
        return None
    return [item.id for item in impact.items]


def contributors(
    forge: Forge, fetched_repo: FetchedRepository, base: str, head: str, listed: Iterable[Commit] = ()
) -> Contributors:
    """Returns who made the commits of ``base..head`` that touch governed files.

    Each address that neither ``listed`` nor an earlier answer ties to an account costs a request.
    """
    repository, accounts = fetched_repo.repository(), Accounts(forge)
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

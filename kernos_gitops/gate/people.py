"""Who made a change. Git says which of its commits touch governed files, and the forge whose they are."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from typing import NamedTuple

import pygit2

from kernos_gitops.api import Analysis
from kernos_gitops.core.errors import InputError, OutsideError
from kernos_gitops.forges.accounts import Accounts
from kernos_gitops.forges.rest import Forge
from kernos_gitops.forges.shapes import Commit, Pull
from kernos_gitops.gate.bulk import read_history
from kernos_gitops.gate.thread import Thread
from kernos_gitops.git.change import between, merged
from kernos_gitops.git.fetched import FetchedRepository
from kernos_gitops.git.own_commits import governing_commits
from kernos_gitops.review.inputs import People, Permission

_EARLIER_HEADS = 10
"""How many forced pushes we look back over, for the head that first had an item."""
_ASKED_A_THREAD = 10
"""Of more people who wrote commands on one pull request, the earlier ones get no request of their own."""


class Makers(NamedTuple):
    """Logins, in lower case."""

    writers: frozenset[str]
    """The authors of the commits, and those whom they name as co-authors."""
    committers: frozenset[str]

    @property
    def everyone(self) -> frozenset[str]:
        return self.writers | self.committers


def people_of(
    forge: Forge, fetched_repo: FetchedRepository, pull: Pull, base: str, thread: Thread | None = None
) -> People:
    """``base`` is the commit that the pull request is, or was, merged into. Both must have been fetched."""
    thread = thread or Thread(forge, pull.number)
    if commanders := thread.commanders():
        read_history(thread)
    present = _makers(forge, fetched_repo, base, pull.head.sha, thread.commits)
    makers: dict[str, Makers] = {}  # By head, oldest first.
    for head in reversed(thread.timeline.earlier_heads[:_EARLIER_HEADS] if commanders else ()):
        with suppress(InputError):  # It has no history in common with the base.
            if _is_fetched(fetched_repo, head):
                makers.setdefault(head, _makers(forge, fetched_repo, base, head))
    makers.setdefault(pull.head.sha, present)

    @cache
    def first_makers() -> dict[str, frozenset[str]]:
        """For each item, who made the oldest head that has it."""
        found: dict[str, frozenset[str]] = {}
        in_doubt = frozenset[str]()
        earlier_edits: list[object] = []
        for head, made in makers.items():
            fork = fetched_repo.repository().merge_base(base, head)
            edits = _edits(fetched_repo, fork, head)
            items = _items(fetched_repo, base, head)
            if items is None:
                # It no longer merges, or never could be read. So any later item may be its makers' work.
                items = _items(fetched_repo, fork, head) or []
                only_rebased = edits in earlier_edits and found.keys() >= set(items)
                in_doubt |= made.writers if only_rebased else made.everyone
            earlier_edits.append(edits)
            for item in items:
                found.setdefault(item, made.everyone | in_doubt)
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
        pull.user.login if pull.user else None,
        frozenset(login for made in makers.values() for login in made.everyone),
        permission,
        items_without,
    )


def _edits(fetched_repo: FetchedRepository, fork: str, head: str) -> dict[str, object]:
    """The governed files that a head changes, as it leaves them. A mere rebase mostly keeps these."""
    change = between(fetched_repo.repository(), fork, head)
    return {path: change.after.files.get(path) for path in change.changed_files}


def _items(fetched_repo: FetchedRepository, base: str, head: str) -> list[str] | None:
    try:
        return [
            item.id
            for item in Analysis(merged(fetched_repo.repository(), base, head)).assess_for_gate().items
        ]
    except InputError:
        return None


def contributors(forge: Forge, fetched_repo: FetchedRepository, base: str, head: str) -> frozenset[str]:
    """The authors, co-authors and committers of those commits of ``base..head`` that touch governed files."""
    return _makers(forge, fetched_repo, base, head).everyone


def _makers(
    forge: Forge, fetched_repo: FetchedRepository, base: str, head: str, listed: Iterable[Commit] = ()
) -> Makers:
    """Each address that neither ``listed`` nor an earlier answer ties to an account costs a request."""
    repository, accounts = fetched_repo.repository(), Accounts(forge)
    commits = governing_commits(repository, base, head)
    for each in listed:
        if isinstance(commit := repository.git.get(each.sha), pygit2.Commit):
            accounts.note(commit, each)
    writers = {accounts.of(commit, commit.author) for commit in commits}
    committers = {accounts.of(commit, commit.committer) for commit in commits}
    writers |= {login for commit in commits for login in accounts.co_authors(commit)}
    return Makers(frozenset(filter(None, writers)), frozenset(filter(None, committers)))


def _is_fetched(fetched_repo: FetchedRepository, commit: str) -> bool:
    """False if the forge has dropped the commit. Any other failure could hide who made it, and is raised."""
    try:
        fetched_repo.require(commit)
    except OutsideError as error:
        if "not our ref" not in str(error) and "unadvertised object" not in str(error):
            raise
        return False
    return True

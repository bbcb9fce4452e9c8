"""How each commit reached the default branch, and what was said about it."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from copy import copy
from dataclasses import replace
from datetime import UTC, datetime
from functools import cache
from itertools import tee

import msgspec

from kernos_gitops.forges.rest import Forge
from kernos_gitops.forges.shapes import Push
from kernos_gitops.gate.people import contributors, people_of
from kernos_gitops.gate.release.issues import Issues
from kernos_gitops.gate.release.merges import Merges
from kernos_gitops.gate.release.stacks import Stacks
from kernos_gitops.gate.status import CommitStatus
from kernos_gitops.gate.thread import Thread
from kernos_gitops.git.change import merged
from kernos_gitops.git.fetched import FetchedRepository
from kernos_gitops.git.own_commits import governing_commits
from kernos_gitops.git.snapshot import snapshot
from kernos_gitops.release.evidence import MergedStep
from kernos_gitops.release.history import GitHistory
from kernos_gitops.release.sources import ReviewedChange
from kernos_gitops.review.inputs import People

LONG_AGO = datetime.fromtimestamp(0, UTC)
"""It stands for the time of a direct push, since every approval of one is late."""


class ForgeArchive:
    """Fetches the branch, and asks the forge each question once. Make a new one to look again."""

    def __init__(
        self,
        forge: Forge,
        fetched_repo: FetchedRepository,
        now: Callable[[], datetime],
        sleep: Callable[[float], None],
    ) -> None:
        self.forge, self._scratch, self._now = forge, fetched_repo, now
        branch = forge.default_branch
        fetched_repo.fetch([branch])
        self.tip, self.history = fetched_repo.tip(branch), GitHistory(fetched_repo.repository())
        self.issues = Issues(forge)
        self.threads: dict[int, Thread] = {}
        self._heard: set[int] = set()
        self.merges = Merges(forge, fetched_repo, self.history, self.thread, now, sleep)
        self.stacks = Stacks(self.merges, self.history)
        (self._pushes,) = tee(forge.pushes(branch), 1)
        self.hearing = cache(self._hearing)
        self.below = cache(self.stacks.below)

    def landing(self, chain: Sequence[str], index: int) -> MergedStep:
        while True:
            pull = self.merges.first_pull(chain, index)
            found = pull and self.stacks.landing_of(pull, chain)
            if found and found.base in chain[:index]:
                return found
            if not self.merges.waited_for(chain[index]):
                return MergedStep(chain[index - 1], chain[index])

    def thread(self, number: int, *, reviews: bool = True) -> Thread:
        return self.threads.setdefault(number, Thread(self.forge, number, reviews=reviews))

    def has_moved(self) -> bool:
        """Whether a command was added, edited or deleted on a page that a hearing has read."""
        return any(self.threads[number].has_moved() for number in sorted(self._heard))

    def people(self, landing: MergedStep, *, co_authors: bool = True) -> People:
        """Who had a hand in the landing. Versions before this one did not count co-authors."""
        if landing.pull_request is None:
            return People(None, self._pushers_and_makers(landing, co_authors), self.forge.permission)
        pull = self.merges.fetched(landing.pull_request)
        people = people_of(self.forge, self._scratch, pull, landing.base, self.thread(pull.number))
        if not co_authors:
            people = replace(people, contributors=self._signers(landing.base, pull.head.sha))
        if not self._is_as_proposed(landing, pull.head.sha):
            people = people.with_makers(self._pushers_and_makers(landing, co_authors))
        return people

    def _hearing(self, landing: MergedStep) -> ReviewedChange:
        people = self.people(landing)
        if landing.pull_request is None:
            issue = self.issues.numbered(landing.issue) if landing.issue else self.issues.about(landing.head)
            if issue is None:
                return ReviewedChange(landing, (), people, self._now(), LONG_AGO)
            self._heard.add(issue.number)
            comments = self.thread(issue.number, reviews=False).comments()
            landing = msgspec.structs.replace(landing, issue=issue.number)
            return ReviewedChange(landing, comments, people, issue.created_at, LONG_AGO)
        pull = self.merges.fetched(landing.pull_request)
        merged_at = pull.merged_at or self._now()  # The forge may be slow to close the lower part of a stack.
        self._heard.add(pull.number)
        comments = self.thread(pull.number).comments(pull)
        started = CommitStatus(self.forge, pull.head.sha).started
        started = started or min([merged_at, *(c.at for c in comments if c.key != "description")])
        return ReviewedChange(landing, comments, people, started, merged_at, pull.created_at)

    def _is_as_proposed(self, landing: MergedStep, head: str) -> bool:
        """False where whoever merged it by hand put something of their own into the merge."""
        repository = self.history.repository
        return landing.head == head or (
            merged(repository, landing.base, head).after.files
            == snapshot(repository.tree(landing.head)).files
        )

    def _pushers_and_makers(self, landing: MergedStep, co_authors: bool) -> frozenset[str]:
        """Anyone can put any address on a commit, so the forge is also asked who pushed it."""
        pusher = None
        pushes: Iterator[Push] = copy(self._pushes)  # The copies share the pages that have been read.
        for push in pushes:
            if self.history.contains(push.after, landing.head):
                pusher = push.actor and push.actor.login
            elif self.history.contains(landing.head, push.after):
                break
        made = contributors(self.forge, self._scratch, landing.base, landing.head)
        made = made if co_authors else self._signers(landing.base, landing.head)
        return made | {pusher} if pusher else made

    def _signers(self, base: str, head: str) -> frozenset[str]:
        """The authors and committers alone, once the forge has been asked about all who made the commits."""
        commits = governing_commits(self.history.repository, base, head)
        addresses = (who.raw_email for commit in commits for who in (commit.author, commit.committer))
        logins = (self.forge.logins_by_address[each.decode(errors="replace").lower()] for each in addresses)
        return frozenset(filter(None, logins))

"""This module asks the forge what it still has on the merged steps that a tag records."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from functools import cache

from kernos_gitops.forges.errors import UnreadableTeamError, ignoring
from kernos_gitops.forges.protocol import COMMITS_A_QUERY, PULLS_A_QUERY
from kernos_gitops.gate.release.archive import LONG_AGO, ForgeArchive
from kernos_gitops.gate.status import CONTEXT
from kernos_gitops.gate.thread import Thread
from kernos_gitops.release.evidence import MergedStep
from kernos_gitops.release.sources import ReviewedChange
from kernos_gitops.review.inputs import Permission

_LAST_COMMITS = 40
"""This many commits of a step are read ahead. Only a stack needs the others, and asks for them one by one."""
_LARGEST_NUMBER = 2**31 - 1
_MARK_OF_TODAYS_GATE = "review-started="
"""This is in the link of each status that the gate posts on GitHub. Earlier versions left it out."""


class PastReviews:
    """Answers the questions of ``release/confirm.py`` from the forge."""

    def __init__(self, archive: ForgeArchive) -> None:
        self._archive, self._expected = archive, set[MergedStep]()
        self.permission = cache(self._permission)
        self.met_todays_gate = cache(self._met_todays_gate)

    def expect(self, steps: Iterable[MergedStep]) -> None:
        """Reads ahead, in bulk, what will be asked about these steps."""
        archive, asked = self._archive, dict.fromkeys(steps)
        archive.merges.recorded |= {step.head: step.pull_request for step in asked}
        new = [each for each in asked if each not in self._expected]
        self._expected.update(new)
        archive.merges.fetch_heads({step.pull_request for step in new if step.pull_request})
        for numbers, commits in self._batches(new) if archive.forge.reads_in_bulk else ():
            reading = archive.forge.read_merges(sorted(numbers), sorted(commits))
            archive.threads |= {n: Thread(archive.forge, n).fill(each) for n, each in reading.threads.items()}
            archive.merges.read_ahead |= reading.pulls

    def merged_step(self, chain: Sequence[str], index: int) -> MergedStep:
        return self._archive.merged_step(chain, index)

    def starts_inside_a_stack(self, step: MergedStep) -> bool:
        archive = self._archive
        pull = archive.merges.pulls.get(step.pull_request or 0)
        if pull is None or pull.base.ref == archive.merges.branch:
            return False
        return archive.stacks.straddles(step.base, archive.history.chain(step.base, step.head)[1])

    def below(self, step: MergedStep) -> Sequence[MergedStep]:
        return self._archive.below(step)

    def reviewed_change(self, step: MergedStep, started: datetime, *, co_authors: bool) -> ReviewedChange:
        archive = self._archive
        people = replace(archive.people(step, co_authors=co_authors), permission=self.permission)
        if step.pull_request:
            pull = archive.merges.fetched(step.pull_request)
            assert pull.merged_at
            comments = archive.thread(pull.number).comments(pull)
            return ReviewedChange(step, comments, people, started, pull.merged_at, pull.created_at)
        number = step.issue
        exists = number and (number in archive.threads or archive.forge.issue(number))
        comments = archive.comments_on_push(step, number)[0] if number and exists else []
        return ReviewedChange(step, comments, people, started, LONG_AGO)

    def team_members(self, team: str) -> frozenset[str] | None:
        """Returns who is in a team today, or None if the token cannot read it."""
        with suppress(UnreadableTeamError):
            return self._archive.forge.team_members(team)
        return None

    def _batches(self, steps: Sequence[MergedStep]) -> Iterator[tuple[set[int], set[str]]]:
        """Yields the numbers of pull requests or issues, and the commits, for one bulk read at a time."""
        numbers, commits = set[int](), set[str]()
        for step in steps:
            chain = self._archive.history.chain(step.base, step.head)
            number = step.pull_request or step.issue or 0
            own = {*chain[:2], *chain[-_LAST_COMMITS:]}
            if len(numbers) == PULLS_A_QUERY or len(commits | own) > COMMITS_A_QUERY:
                yield numbers, commits
                numbers, commits = set(), set()
            numbers |= {number} if 0 < number <= _LARGEST_NUMBER else set()
            commits |= own
        if commits:
            yield numbers, commits

    def _met_todays_gate(self, step: MergedStep) -> bool:
        """Whether any status of the step's head has the mark. Nobody can delete a status."""
        if not step.pull_request:
            return False
        head = self._archive.merges.fetched(step.pull_request).head.sha
        statuses = self._archive.forge.statuses(head, CONTEXT)
        return any(_MARK_OF_TODAYS_GATE in (status.target_url or "") for status in statuses)

    def _permission(self, login: str) -> Permission:
        with ignoring(403):  # The forge may refuse the question to a token that can only read.
            return self._archive.forge.permission(login)
        return "unknown"

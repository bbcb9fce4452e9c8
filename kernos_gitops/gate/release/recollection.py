"""What the forge still has on the landings that a tag records."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import datetime
from functools import cache

from kernos_gitops.forges.client import ForgeError
from kernos_gitops.gate.release.archive import LONG_AGO, ForgeArchive
from kernos_gitops.gate.release.preview import preview
from kernos_gitops.gate.status import CONTEXT
from kernos_gitops.release.evidence import MergedStep
from kernos_gitops.release.sources import ReviewedChange
from kernos_gitops.review.inputs import Permission

_MARK_OF_TODAYS_GATE = "review-started="
"""It is in the link of each status that the gate posts on GitHub. The earlier gate lacked it."""


class Recollection:
    """The ``Testimony`` of an archive."""

    def __init__(self, archive: ForgeArchive) -> None:
        self._archive, self._previewed = archive, set[MergedStep]()
        self.permission = cache(self._permission)
        self.met_todays_gate = cache(self._met_todays_gate)

    def expect(self, landings: Iterable[MergedStep]) -> None:
        """Reads ahead, in bulk, what will be asked about these."""
        new = [each for each in dict.fromkeys(landings) if each not in self._previewed]
        self._previewed.update(new)
        preview(self._archive, new)

    def landing(self, chain: Sequence[str], index: int) -> MergedStep:
        return self._archive.landing(chain, index)

    def starts_inside_a_stack(self, landing: MergedStep) -> bool:
        archive = self._archive
        pull = archive.merges.pulls.get(landing.pull_request or 0)
        if pull is None or pull.base.ref == archive.merges.branch:
            return False
        return archive.stacks.straddles(landing.base, archive.history.chain(landing.base, landing.head)[1])

    def hearing(self, landing: MergedStep, started: datetime, *, co_authors: bool) -> ReviewedChange:
        archive = self._archive
        people = replace(archive.people(landing, co_authors=co_authors), permission=self.permission)
        if landing.pull_request:
            pull = archive.merges.fetched(landing.pull_request)
            assert pull.merged_at
            comments = archive.thread(pull.number).comments(pull)
            return ReviewedChange(landing, comments, people, started, pull.merged_at, pull.created_at)
        number = landing.issue
        if number and (number in archive.threads or archive.issues.numbered(number)):
            return ReviewedChange(
                landing, archive.thread(number, reviews=False).comments(), people, started, LONG_AGO
            )
        return ReviewedChange(landing, (), people, started, LONG_AGO)

    def _met_todays_gate(self, landing: MergedStep) -> bool:
        """Nobody can delete a status, so all of them are read."""
        if not landing.pull_request:
            return False
        head = self._archive.merges.fetched(landing.pull_request).head.sha
        statuses = self._archive.forge.statuses(head, CONTEXT)
        return any(_MARK_OF_TODAYS_GATE in (status.target_url or "") for status in statuses)

    def _permission(self, login: str) -> Permission:
        """The forge may refuse the question to a token that can only read."""
        try:
            return self._archive.forge.permission(login)
        except ForgeError as error:
            if error.status != 403:
                raise
            return "unknown"

"""Finds the merged pull requests and direct pushes on whose pages somebody has rejected something.

Where steps are compared as one, the release asks for their review on the last. Whether they are can change
with each approval and each push, and a rejection that was written there must outlast that.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from kernos_gitops.release.evidence import MergedStep
from kernos_gitops.release.outline import differing
from kernos_gitops.release.sources import History, MergeArchive


@dataclass
class Disputes:
    """Looks at the steps from the last release at ``start`` to the branch's ``tip``, when first asked."""

    history: History
    archive: MergeArchive
    start: str
    tip: str

    def after(self, base: str) -> list[MergedStep]:
        """Returns the steps with a rejection that landed after this commit."""
        return [each for each in self._disputed if self.history.contains(each.base, base)]

    @cached_property
    def _disputed(self) -> list[MergedStep]:
        later = islice(self._steps(), 1, None)  # The first has no earlier step to be reviewed on its page.
        return list(filter(self.archive.holds_a_rejection, later))

    def _steps(self) -> Iterator[MergedStep]:
        """Yields each step that changed a policy's file or the governance.

        One that only adds cases is left out, unless it may bring back some that an earlier one removed.
        """
        chain, floor, has_removed = self.history.chain(self.start, self.tip), 0, False
        for index in range(1, len(chain)):
            before, after = map(self.history.outline, chain[index - 1 : index + 1])
            changes = differing(before.governance, after.governance)
            others = {each for each in changes if not after.keeps_cases_of(before, each)}
            has_removed |= any(kind == "cases" for kind, _ in others)
            if index > floor and (others or (changes and has_removed) or before.digests != after.digests):
                merged = self.archive.merged_step(chain[floor:], index - floor)
                floor = chain.index(merged.head, floor)
                yield merged

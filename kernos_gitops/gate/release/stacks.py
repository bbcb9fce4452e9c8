"""This module finds the stacked pull requests that were merged together.

The gate judges each as the whole change from the trunk to its head. So together they are one step, which
is approved on the highest. A pull request that outlives the one below it is retargeted to the trunk, so
one that names another base was merged with that base's pull request.
"""

from collections.abc import Sequence

from kernos_gitops.forges.shapes import MergedPull
from kernos_gitops.gate.release.merges import Merges
from kernos_gitops.release.evidence import MergedStep
from kernos_gitops.release.sources import History


class Stacks:
    """Groups the merged pull requests of the default branch into their stacks."""

    def __init__(self, merges: Merges, history: History) -> None:
        self._merges, self._history = merges, history

    def step_of(self, pull: MergedPull, chain: Sequence[str]) -> MergedStep:
        """Returns the commits of the chain that the pull request brought, with those of its stack."""
        top, end = pull, chain.index(pull.merge_commit_sha)
        while top.stack and (above := self._above(top, chain[end + 1 :])):
            top, end = above, chain.index(above.merge_commit_sha)
        if top.base.ref == self._merges.branch:
            return self._merges.step_of(top, chain)
        lowest, start = top, end - 1
        while start > 0 and (found := self._same_or_below(lowest, chain[start])):
            lowest, start = found, start - 1
        return MergedStep(chain[start], chain[end], top.number)

    def straddles(self, commit: str, following: str) -> bool:
        """Whether one stack brought both a commit and the next."""
        upper = self._merges.pull_of(following)
        return bool(upper and upper.base.ref != self._merges.branch and self._same_or_below(upper, commit))

    def below(self, step: MergedStep) -> list[MergedStep]:
        """Returns the lower pull requests that were merged with this one, lowest first, each up to its head.

        One that the forge no longer shows may have been rejected. All then counts as a direct push too.
        """
        merges, layers = self._merges, list[MergedStep]()
        upper = merges.fetched(step.pull_request) if step.pull_request else None
        while upper and upper.base.ref != merges.branch:
            lower = self._lower(upper, step)
            if lower is None or any(each.pull_request == lower.number for each in layers):
                return [MergedStep(step.base, step.head), *layers]
            if lower.merged_at and self._history.contains(step.base, lower.merge_commit_sha or step.head):
                break
            merges.pulls.setdefault(lower.number, lower)
            upper = merges.fetched(lower.number)
            layers.insert(0, MergedStep(step.base, upper.head.sha, upper.number))
        return layers

    def _above(self, pull: MergedPull, later: Sequence[str]) -> MergedPull | None:
        merges = self._merges
        while later and not merges.tied(later[0]) and merges.waited_for(later[0]):
            pass
        found = merges.first_pull(later, 0)
        return found if found and merges.rests_on(found, pull) else None

    def _same_or_below(self, pull: MergedPull, commit: str) -> MergedPull | None:
        merges = self._merges
        while not merges.tied(commit) and merges.waited_for(commit):
            pass
        tied = merges.tied(commit)
        return next((p for p in tied if p.number == pull.number or merges.rests_on(pull, p)), None)

    def _lower(self, upper: MergedPull, step: MergedStep) -> MergedPull | None:
        """Finds the pull request below. The forge may tie a whole stack's merge to the highest alone."""
        merges, history = self._merges, self._history
        tied = (pull for commit in history.chain(step.base, step.head)[::-1] for pull in merges.tied(commit))
        if found := next((pull for pull in tied if merges.rests_on(upper, pull)), None):
            return found
        listed = merges.forge.pulls_from(upper.base.ref)
        own = (
            p for p in listed if merges.rests_on(upper, p) and history.contains(upper.head.sha, p.head.sha)
        )
        return max(own, key=lambda pull: pull.number, default=None)

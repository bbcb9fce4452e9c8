"""Finds the steps from one release to a later commit, less those that cancel out."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

from kernos_gitops.config.guarded_sets import owner_of
from kernos_gitops.core.errors import InputError
from kernos_gitops.release.evidence import MergedStep
from kernos_gitops.release.outline import ChangedThing, differing, parts
from kernos_gitops.release.sources import History, MergeArchive

StepState: TypeAlias = Literal["reviewed", "unreviewed", "unexcused", "invalid", "lost", "unknown"]
"""A ``lost`` step changed the governance as it may, and lacks only approvals that rest on a lost corpus.

An ``unknown`` one changed the governance, and there is no forge to say whether that was approved. An
``unexcused`` one joins steps, of which one is not taken back and lacks a review of its own.
"""
SETTLED: tuple[StepState, ...] = ("reviewed", "lost", "unknown")
"""What such a step did to the governance holds, so to take it back needs a review."""
_MAY_HIDE: tuple[StepState, ...] = ("unexcused", "invalid")
"""Such a step may lack a review that its change as a whole does not show, so it never cancels out."""


@dataclass(frozen=True)
class ReleaseStep:
    """A step is two commits to compare. Several merged steps lie between them where steps were joined."""

    merged_steps: tuple[MergedStep, ...]

    @property
    def base(self) -> str:
        return self.merged_steps[0].base

    @property
    def head(self) -> str:
        return self.merged_steps[-1].head

    @property
    def inner(self) -> list["ReleaseStep"]:
        """Returns each of its merged steps as a step of its own."""
        return [ReleaseStep((each,)) for each in self.merged_steps]


@dataclass(frozen=True)
class PolicyHistory:
    """Shows the history as some policies see it: their own rules, and the governance."""

    history: History
    names: Collection[str]
    guarantees: bool = True
    """Whether files of guarantees count. They did not for the first format's tags."""

    def changes(self, base: str, head: str) -> set[ChangedThing]:
        found = differing(*(self.history.outline(commit).view(self.names) for commit in (base, head)))
        return {each for each in found if self.guarantees or each[0] != "guarantees"}

    def moves(self, base: str, head: str) -> bool:
        """Whether anything changed for these policies, if only a comment or the layout."""
        before, after = self.history.outline(base).digests, self.history.outline(head).digests
        return bool(self.changes(base, head)) or any(
            before.get(name) != after.get(name) for name in self.names
        )

    def makers(self, step: ReleaseStep) -> list[MergedStep]:
        """Returns the merged steps that had a hand in what remains of a step.

        It goes by the kind of thing that changed, since a rule can move between the policies of a set, and a
        set or file can have had another name meanwhile. Where a side is broken, anything may have changed.
        """

        def kinds(base: str, head: str) -> set[str]:
            return {kind for kind, _ in self.changes(base, head)}

        net = kinds(step.base, step.head)
        found = [
            each
            for each in step.merged_steps
            if kinds(each.base, each.head) & net
            or any(self.history.side(commit).faults for commit in (each.base, each.head))
        ]
        return found or [step.merged_steps[-1]]

    def steps(
        self, chain: Sequence[str], archive: MergeArchive, state_of: Callable[[ReleaseStep], StepState]
    ) -> list[ReleaseStep]:
        """Returns the steps of the chain. Before, between and after them, nothing changes in meaning."""
        kept: list[ReleaseStep] = []
        places, floor, scanned = {commit: index for index, commit in enumerate(chain)}, 0, 0
        for index in range(1, len(chain)):
            if index <= floor:
                continue
            # What cannot be read cannot be reviewed, so it is joined with whatever follows until it can.
            stuck = bool(kept) and state_of(kept[-1]) == "invalid"
            if not (self._may_touch if stuck else self.moves)(chain[index - 1], chain[index]):
                continue
            if index > scanned and (scanned := self._last_export(chain, index)) > index:
                # The last may belong to a pull request that goes on, so the run stops short of it.
                end = places[archive.merged_step(chain[floor:], scanned - floor).base]
                run = ReleaseStep((MergedStep(chain[index - 1], chain[end]),))
                if end > index and all(state_of(step) == "reviewed" for step in (*kept, run)):
                    kept.append(run)
                    floor = end
                    continue
            merged = archive.merged_step(chain[floor:], index - floor)
            floor = places[merged.head]
            first = self._undone(kept, merged, state_of)
            self._join(kept, len(kept) - 1 if first == len(kept) and stuck else first, merged, state_of)
        return self._without_loops(kept, state_of)

    def _may_touch(self, base: str, head: str) -> bool:
        """Whether a governed file may differ. Broken settings do not say which folders are governed."""
        return self.history.touches(base, head) or self.history.side(base).settings_broken

    def _last_export(self, chain: Sequence[str], index: int) -> int:
        """Returns the last of the commits from ``index`` on that only add cases, which takes no review.

        Where the prover is off, each nightly export would otherwise cost a request and a replay on every
        push, and a step in the next tag.
        """
        last = index
        for later in range(index, len(chain)):
            changes = self.changes(chain[later - 1], chain[later])
            before, after = self.history.outline(chain[later - 1]), self.history.outline(chain[later])
            if not all(after.keeps_cases_of(before, each) for each in changes) or (
                later == index and not changes
            ):
                break
            last = later if changes else last
        return last

    def _undone(
        self, kept: Sequence[ReleaseStep], merged: MergedStep, state_of: Callable[[ReleaseStep], StepState]
    ) -> int:
        """Returns the index of the first unreviewed step that ``merged`` partly takes back, or the end.

        All from there on is compared as one step, under the settings and directory from before it. So an
        approver whom that step appointed counts for nothing in between. A reviewed step is never undone so,
        or a person whom it removed from the directory could push themselves back in. A reviewed step
        in between still limits who may approve; see ``joined``.
        """
        changed = self.changes(merged.base, merged.head)

        def is_undone(step: ReleaseStep) -> bool:
            if state_of(step) == "unexcused":  # What it lacks may not show in its change as a whole.
                return any(changed & self.changes(each.base, each.head) for each in step.merged_steps)
            subjects = changed & self.changes(step.base, step.head)
            return any(self.is_restored(subject, step, merged.head) for subject in subjects)

        for index, step in enumerate(kept):
            if state_of(step) in SETTLED or not is_undone(step):
                continue
            if not self._hides_a_guarantee(kept[index:], merged, state_of):
                return index
        return len(kept)

    def _hides_a_guarantee(
        self, steps: Sequence[ReleaseStep], merged: MergedStep, state_of: Callable[[ReleaseStep], StepState]
    ) -> bool:
        """Whether guarantees that were settled along the way may be weaker once ``merged`` has landed.

        If all were compared as one, a guarantee could come and go there, and nobody would be asked. The
        steps may themselves be joined ones, so each of their parts is looked at.
        """
        for part in (each for step in steps for each in step.inner):
            changes = self.changes(part.base, part.head)
            owners = {owner_of(path) for kind, path in changes if kind == "guarantees"}
            if owners and state_of(part) in SETTLED:
                since = self.history.assess(part.head, merged.head)
                if isinstance(since, InputError) or any(item.guards in owners for item in since.items):
                    return True
        return False

    def is_restored(self, subject: ChangedThing, step: ReleaseStep, commit: str) -> bool:
        """Whether nothing is left of what the step did to the subject. Later edits to it may remain."""
        if subject not in self.changes(step.base, commit):
            return True
        before, after, now = (
            parts(self.history.side(each), subject) for each in (step.base, step.head, commit)
        )
        return before != after and (before ^ after).isdisjoint(before ^ now)

    def _join(
        self,
        kept: list[ReleaseStep],
        first: int,
        merged: MergedStep,
        state_of: Callable[[ReleaseStep], StepState],
    ) -> None:
        joined = ReleaseStep((*(each for step in kept[first:] for each in step.merged_steps), merged))
        if kept[first:]:
            stays = bool(self.changes(joined.base, joined.head)) or state_of(joined) in _MAY_HIDE
        else:
            stays = self.moves(joined.base, joined.head)
        kept[first:] = [joined] if stays else []

    def _undoes_governance(self, step: ReleaseStep, state_of: Callable[[ReleaseStep], StepState]) -> bool:
        """Whether a joined step may hide the unreviewed undoing of a reviewed change to the governance."""
        return any(map(self._changes_governance, step.inner)) and state_of(step) in _MAY_HIDE

    def _changes_governance(self, step: ReleaseStep) -> bool:
        return any(kind != "policy" for kind, _ in self.changes(step.base, step.head))

    def _without_loops(
        self, steps: Sequence[ReleaseStep], state_of: Callable[[ReleaseStep], StepState]
    ) -> list[ReleaseStep]:
        """Drops rules that came and went between two releases. Reviewed or not, they never ran.

        An unreviewed return to rules that were not released either stays, or an old approval would carry it.
        """
        kept: list[ReleaseStep] = []
        settled = 0
        for step in steps:
            kept.append(step)
            if self._changes_governance(step) or self._undoes_governance(step, state_of):
                settled = len(kept)
            elif self.changes(step.base, step.head):
                loops = (n for n in range(settled, len(kept)) if not self.changes(kept[n].base, step.head))
                start = next(loops, len(kept))
                earlier = (self.changes(each.base, each.head) for each in kept[:start])
                is_released = all(kind != "policy" for each in earlier for kind, _ in each)
                if is_released or all(state_of(each) == "reviewed" for each in kept[start:]):
                    del kept[start:]
        return kept

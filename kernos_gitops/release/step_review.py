"""Judges one step of a release: its items, and the approvals that the forge has for them."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import cache, partial

from msgspec import UNSET

from kernos_gitops.core.errors import InputError
from kernos_gitops.core.text import clip
from kernos_gitops.impact.model import Impact, Item
from kernos_gitops.release.directory_change import directory_change, is_about_directory
from kernos_gitops.release.disputes import Disputes
from kernos_gitops.release.evidence import (
    EndingEntry,
    ItemEntry,
    MergedStep,
    RejectionEntry,
    SetEntry,
    StepEntry,
)
from kernos_gitops.release.joined import later_requirements, requirements_at
from kernos_gitops.release.provenance import with_provenance
from kernos_gitops.release.remains import unexcused_steps
from kernos_gitops.release.sources import History, MergeArchive, NoForge
from kernos_gitops.release.steps import SETTLED, PolicyHistory, ReleaseStep, StepState
from kernos_gitops.review.pooling import pool_together
from kernos_gitops.review.records import records
from kernos_gitops.review.state import ItemReview, Rejection, ReviewState

_LONGEST_SENTENCE = 300
_MOST_DETAILS, _LONGEST_DETAIL = 50, 500


@dataclass(frozen=True)
class StepReview:
    """Holds a step's items and the state of their review."""

    step: ReleaseStep
    merged_steps: tuple[MergedStep, ...]
    """These merged steps had a hand in it. A late approval belongs on the last."""
    impact: Impact | InputError
    state: ReviewState = field(default_factory=lambda: ReviewState({}))
    policy_impact: Impact | None = None
    """This is the part of ``impact`` that bears on the policy in question."""
    elsewhere: tuple[StepReview, ...] = ()
    """These pages hold it back: a stack's lower pull requests, and later steps that reject its items."""
    rejections_below: tuple[Rejection, ...] = ()
    """These were written on the lower pull requests of a stack in it."""
    unexcused: tuple[StepReview, ...] = ()
    """These steps inside a joined one are not taken back, and are not reviewed by themselves."""
    governs_without_cases: bool = False
    """Whether it changes the governance, and one of its corpora has since been given up as lost."""
    sees_approvals: bool = True
    """Whether a forge was asked. A clone alone cannot tell a reviewed step from an unreviewed one."""

    @property
    def unreviewed(self) -> list[Item]:
        """Returns the items that are not approved, or all of them while a rejection holds the change."""
        items, is_held = self.policy_impact.items if self.policy_impact else (), bool(self.state.holding)
        return [item for item in items if is_held or self.state.items[item.id].state != "approved"]

    @property
    def rejections(self) -> list[Rejection]:
        """Returns the rejections, less those that are known to be about other policies' items."""
        own = {item.id for item in self.policy_impact.items} if self.policy_impact else set()
        return [each for each in self.state.rejections if not each.items or own.intersection(each.items)]

    @property
    def step_state(self) -> StepState:
        if isinstance(self.impact, InputError):
            return "invalid"
        if self.unexcused:
            return "unexcused"
        if not self.unreviewed and not self.elsewhere:
            return "reviewed"
        if not self.sees_approvals and any(i.kind == "governance" or i.guards for i in self.unreviewed):
            return "unknown"
        if not self.governs_without_cases:
            return "unreviewed"
        lacking = (item for each in (self, *self.elsewhere) for item in each.unreviewed)
        is_settled = not any(item.kind == "governance" and not item.removes_cases for item in lacking)
        return "lost" if is_settled else "unreviewed"

    @property
    def refusals(self) -> list[StepReview]:
        """Returns what must be approved or mended, each in its own place, and no item twice there."""
        inner = [refusal for each in self.unexcused for refusal in each.refusals]
        beside = (each for each in inner if each.merged_steps[-1] == self.merged_steps[-1])
        asked = {item.id for each in beside for item in each.unreviewed}
        is_refused = self.step_state == "invalid" or any(item.id not in asked for item in self.unreviewed)
        return [*inner, *self.elsewhere, self] if is_refused else [*inner, *self.elsewhere]

    @property
    def place(self) -> tuple[str, str, str]:
        """Returns the compared commits, and the one whose pull request or issue takes a late approval."""
        return self.step.base, self.step.head, self.merged_steps[-1].head

    def together_with(self, other: StepReview) -> StepReview:
        """Returns the same step, with what is unreviewed in it for another policy too."""
        if isinstance(self.impact, InputError):
            return self
        wanted = {item.id for item in self.unreviewed + other.unreviewed}
        states = {**self.state.items, **{item.id: other.state.items[item.id] for item in other.unreviewed}}
        own = replace(self.impact, items=tuple(item for item in self.impact.items if item.id in wanted))
        return replace(self, policy_impact=own, state=replace(self.state, items=states))

    def entry(self, history: History, archive: MergeArchive) -> StepEntry:
        step, impact = self.step, self.policy_impact
        assert impact is not None
        chain = records(impact, self.state, f"{step.base}..{step.head}") if impact.items else []
        old, new = history.side(step.base).directory, history.side(step.head).directory
        ordered = sorted(impact.items, key=lambda item: (-len(item.flips), item.id))
        items = tuple(
            item_entry(item, with_details=not is_about_directory(item, old, new)) for item in ordered
        )
        sets = tuple(SetEntry(s.name, s.id, tuple(sorted(s.item_ids)), s.cases, s.proof) for s in impact.sets)
        rejections = tuple(map(_rejection_entry, (*self.rejections_below, *self.rejections)))
        merged = tuple(with_provenance(each, history, archive) for each in self.merged_steps)
        directory = directory_change(old, new)
        return StepEntry(step.base, step.head, merged, sets, items, tuple(chain), rejections, directory)


@dataclass(frozen=True)
class StepJudge:
    """Judges steps by what the history and the forge show at one time."""

    history: History
    archive: MergeArchive
    now: datetime
    disputes: Disputes
    also_under: tuple[str, ...] = ()
    """An approver must also qualify under the settings and directory of these commits."""

    def judge(self, step: ReleaseStep, name: str | None = None, peers: Collection[str] = ()) -> StepReview:
        """Judges a step for one policy and its peers or, with no name, for what bears on all."""
        makers = tuple(PolicyHistory(self.history, peers).makers(step))
        whole = self._with_review(name, StepReview(step, makers, self.history.assess(step.base, step.head)))
        below = list(self._lower_pulls(name, whole, makers))
        rejections = tuple(rejection for each in below for rejection in each.rejections)
        return replace(
            whole,
            elsewhere=(*(each for each in below if each.unreviewed), *self._rejected_later(name, whole)),
            rejections_below=rejections,
            unexcused=() if isinstance(whole.impact, InputError) else self._unexcused(step, name, peers),
            governs_without_cases=self._governs_without_cases(step),
            sees_approvals=not isinstance(self.archive, NoForge),
        )

    def _unexcused(
        self, step: ReleaseStep, name: str | None, peers: Collection[str]
    ) -> tuple[StepReview, ...]:
        """Judges the inner steps. Their own settings may be unreviewed, so those of the base apply too."""
        inner_judge = replace(self, also_under=(*self.also_under, step.base))
        judged = cache(partial(inner_judge.judge, name=name, peers=peers))

        def is_reviewed(inner: ReleaseStep) -> bool:
            return judged(inner).step_state in SETTLED

        found = unexcused_steps(PolicyHistory(self.history, peers), step, is_reviewed, self._was_green)
        return tuple(judged(each) for each in found if not is_reviewed(each))

    def _governs_without_cases(self, step: ReleaseStep) -> bool:
        return any(map(self.history.has_lost_object, (step.base, step.head))) and any(
            kind != "cases" for kind, _ in PolicyHistory(self.history, ()).changes(step.base, step.head)
        )

    def _with_review(self, name: str | None, bare: StepReview, also_by: Collection[str] = ()) -> StepReview:
        """Reviews a step on its own pages. The people in ``also_by`` had a hand in it on other ones."""
        if isinstance(bare.impact, InputError):
            return bare
        own = bearing_on(name, bare.impact, self.history)
        if not own.items:
            return replace(bare, policy_impact=own)
        changes = [self.archive.reviewed_change(merged) for merged in bare.merged_steps]
        changes = [replace(each, people=each.people.with_makers(also_by)) for each in changes]
        if len(bare.step.merged_steps) > 1:
            # The last may have been open long before the others landed, or under a longer SLA.
            changes[-1] = replace(changes[-1], started=max(changes[-1].started, changes[-1].merged_at))
        later = later_requirements(self.history, bare.step, bare.impact, self._was_reviewed)
        for commit in self.also_under:
            if PolicyHistory(self.history, ()).changes(commit, bare.step.base):
                for item in bare.impact.items:
                    later.setdefault(item.id, []).extend(
                        requirements_at(self.history, commit, bare.step, item)
                    )
        state = pool_together(bare.impact, changes, self.now, later)
        return StepReview(bare.step, tuple(each.merged_step for each in changes), bare.impact, state, own)

    def _was_reviewed(self, step: ReleaseStep) -> bool:
        return self.judge(step).step_state in SETTLED or self._was_green(step)

    def _was_green(self, step: ReleaseStep) -> bool:
        """Whether it was merged on a green status. That is only ever a reason to ask for more."""

        def was_green(merged: MergedStep) -> bool:
            # A commit that counts as a direct push can still have come by the pull request that claims it.
            pulls = [merged] if merged.pull_request else self.archive.below(merged)[-1:]
            return any(self.archive.reviewed_change(pull).was_green for pull in pulls)

        return all(map(was_green, step.merged_steps))

    def _rejected_later(self, name: str | None, whole: StepReview) -> Iterator[StepReview]:
        """Yields the review of each later page on which a rejection of one of the step's items stands."""
        if not (whole.policy_impact and whole.policy_impact.items):
            return
        read = {each.head for each in whole.merged_steps}
        known = {each.comment for each in whole.state.rejections}
        for page in (each for each in self.disputes.after(whole.step.base) if each.head not in read):
            review = self._with_review(
                name, StepReview(whole.step, (*whole.merged_steps, page), whole.impact)
            )
            if any(
                each.items and not each.ending and each.comment not in known for each in review.rejections
            ):
                yield replace(review, state=_rejections_alone(review.state, hold=False))

    def _lower_pulls(
        self, name: str | None, whole: StepReview, makers: Iterable[MergedStep]
    ) -> Iterator[StepReview]:
        """Yields the review of each stack's lower pull requests.

        Their own items count if one of the stack's is left in the step. Their rejections always do.
        """
        left = {item.id for item in whole.policy_impact.items} if whole.policy_impact else set()
        for merged in makers:
            if left and (lower := self.archive.below(merged)):
                stack = self.history.assess(merged.base, merged.head)
                lasts = isinstance(stack, InputError) or any(item.id in left for item in stack.items)
                for each in lower:
                    impact = self.history.assess_merge(each.base, each.head)
                    # One that cannot be read was mended by a higher one, and is reviewed with it.
                    has_items = isinstance(impact, Impact) and bool(impact.items)
                    own = None
                    if lasts and has_items:
                        own = self._with_review(name, StepReview(ReleaseStep((each,)), (each,), impact))
                        yield own
                    if own and own.unreviewed:
                        continue
                    # Whatever it has itself, it may reject an item that has moved up the stack.
                    top = self.archive.reviewed_change(merged).people
                    makers_above = top.contributors.union(filter(None, [top.author]))
                    review = self._with_review(
                        name, StepReview(whole.step, (each,), whole.impact), makers_above
                    )
                    state = _rejections_alone(review.state, hold=has_items and not own)
                    review = replace(review, state=state)
                    if review.unreviewed or not (own and own.state.items):
                        yield review


def _rejections_alone(state: ReviewState, *, hold: bool) -> ReviewState:
    """Returns a state that waits for no approval. Without ``hold``, a rejection of a gone id is dropped."""
    items = {
        key: ItemReview("approved") if each.state == "open" else each for key, each in state.items.items()
    }
    rejections = tuple(each for each in state.rejections if hold or not each.holds_the_change)
    return replace(state, items=items, rejections=rejections)


def as_shown(step: StepEntry, impact: Impact) -> Impact:
    """Returns the impact with its first format's ids, or with the recorded items that a proof now waives."""
    if step.is_first_format:
        first = impact.former().impact
        # That release recorded the mend of a corpus only in the tags of its own set.
        return replace(first, items=tuple(replace(item, removes_cases=False) for item in first.items))
    recorded = {entry.id for entry in step.items} - {item.id for item in impact.items}
    waived = {item.id: item for item in impact.waived_items if item.id in recorded}
    return replace(impact, items=(*waived.values(), *impact.items))


def bearing_on(name: str | None, impact: Impact, history: History) -> Impact:
    """Keeps the items of the policy's sets, and of the governance, which says who reviews the next change."""
    assert impact.head is not None
    outlines = history.outline(impact.base), history.outline(impact.head)
    own = {key for outline in outlines for key, members in outline.sets.items() if name in members}
    items = tuple(
        item
        for item in impact.items
        if item.kind == "governance" or item.removes_cases or item.set in (None, *own)
    )
    named = own | {item.set for item in items}
    return replace(impact, items=items, sets=tuple(each for each in impact.sets if each.name in named))


def _rejection_entry(rejection: Rejection) -> RejectionEntry:
    end, ended_by = rejection.ending, None
    assert end is not None
    if end.login and end.reason and end.at and end.comment:
        ended_by = EndingEntry(end.login, end.reason, end.at.astimezone(UTC), end.comment)
    said = rejection.ids, rejection.login, rejection.reason, rejection.at.astimezone(UTC), rejection.comment
    return RejectionEntry(*said, end.kind, ended_by)


def item_entry(item: Item, *, with_details: bool = False) -> ItemEntry:
    sentence = item.sentence[:_LONGEST_SENTENCE]
    details = _bounded(item.details) if with_details and item.kind == "governance" else UNSET
    return ItemEntry(item.id, item.kind, item.set, item.direction, len(item.flips), sentence, details)


def _bounded(details: Sequence[str]) -> tuple[str, ...]:
    rest = [f"and {len(details) - _MOST_DETAILS:,} more"] if details[_MOST_DETAILS:] else []
    return *(clip(line, _LONGEST_DETAIL) for line in details[:_MOST_DETAILS]), *rest

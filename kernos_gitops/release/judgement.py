"""One step's items, and the approvals that the forge has for them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime

from kernos_gitops.core.errors import InputError
from kernos_gitops.impact.model import Impact, Item
from kernos_gitops.release.evidence import ItemEntry, MergedStep, SetEntry, StepEntry
from kernos_gitops.release.joined import later_requirements
from kernos_gitops.release.sources import Archive, History
from kernos_gitops.release.steps import ReleaseStep, StepState, Track
from kernos_gitops.review.pooling import pool_together
from kernos_gitops.review.records import records
from kernos_gitops.review.state import ReviewState

_LONGEST_SENTENCE = 300


@dataclass(frozen=True)
class Judgement:
    step: ReleaseStep
    landings: tuple[MergedStep, ...]
    """Those that had a hand in it. A late approval belongs on the last."""
    found: Impact | InputError
    state: ReviewState = field(default_factory=lambda: ReviewState({}))
    own: Impact | None = None
    """What of it bears on the policy in question."""
    below: tuple[Judgement, ...] = ()
    """The lower pull requests of a stack in it that are not approved on their own pages."""

    @property
    def unreviewed(self) -> list[Item]:
        items = self.own.items if self.own else ()
        return [item for item in items if self.state.items[item.id].state != "approved"]

    @property
    def standing(self) -> StepState:
        if isinstance(self.found, InputError):
            return "invalid"
        return "unreviewed" if self.unreviewed or self.below else "reviewed"

    @property
    def refusals(self) -> list[Judgement]:
        """What must be approved or mended, each in its own place."""
        return [*self.below, self] if self.unreviewed or self.standing == "invalid" else list(self.below)

    @property
    def place(self) -> tuple[str, str, str]:
        """The commits that are compared, and the one whose pull request or issue takes a late approval."""
        return self.step.base, self.step.head, self.landings[-1].head

    def together_with(self, other: Judgement) -> Judgement:
        """The same step, with what is unreviewed in it for another policy."""
        if isinstance(self.found, InputError):
            return self
        wanted = {item.id for item in self.unreviewed + other.unreviewed}
        states = {**self.state.items, **{item.id: other.state.items[item.id] for item in other.unreviewed}}
        own = replace(self.found, items=tuple(item for item in self.found.items if item.id in wanted))
        return replace(self, own=own, state=replace(self.state, items=states))

    def entry(self) -> StepEntry:
        step, impact = self.step, self.own
        assert impact is not None
        chain = records(impact, self.state, f"{step.base}..{step.head}") if impact.items else []
        items = tuple(map(item_entry, sorted(impact.items, key=lambda item: (-len(item.flips), item.id))))
        return StepEntry(step.base, step.head, self.landings, set_entries(impact), items, tuple(chain))


def judge(track: Track, name: str | None, step: ReleaseStep, archive: Archive, now: datetime) -> Judgement:
    """For one policy; with no name, for what bears on all."""
    history, makers = track.history, track.makers(step)
    found = history.assess(step.base, step.head)
    judgement = _heard(history, name, Judgement(step, tuple(makers), found), archive, now)
    below = (
        _heard(history, name, layer, archive, now)
        for landing in makers
        for layer in _layers(history, judgement, landing, archive)
    )
    # A lower pull request that cannot be read was mended by a higher one, and is reviewed with it.
    return replace(judgement, below=tuple(each for each in below if each.unreviewed))


def _heard(history: History, name: str | None, bare: Judgement, archive: Archive, now: datetime) -> Judgement:
    if isinstance(bare.found, InputError):
        return bare
    own = bearing_on(name, bare.found, history)
    if not own.items:
        return replace(bare, own=own)
    hearings = [archive.hearing(landing) for landing in bare.landings]
    landings = tuple(each.landing for each in hearings)

    def is_reviewed(part: ReleaseStep) -> bool:
        return judge(Track(history, ()), None, part, archive, now).standing == "reviewed"

    later = later_requirements(history, bare.step, bare.found, is_reviewed)
    return replace(bare, landings=landings, state=pool_together(bare.found, hearings, now, later), own=own)


def _layers(
    history: History, judgement: Judgement, landing: MergedStep, archive: Archive
) -> Iterator[Judgement]:
    """The lower pull requests of a stack, unheard. They matter while one of the stack's items is left."""
    left = {item.id for item in judgement.own.items} if judgement.own else set()
    if left and (layers := archive.below(landing)):
        whole = history.assess(landing.base, landing.head)
        if isinstance(whole, InputError) or any(item.id in left for item in whole.items):
            for each in layers:
                yield Judgement(ReleaseStep((each,)), (each,), history.assess_merge(each.base, each.head))


def bearing_on(name: str | None, impact: Impact, history: History) -> Impact:
    """The items of the policy's sets. Governance bears on all: it says who reviews the next change."""
    assert impact.head is not None
    outlines = history.outline(impact.base), history.outline(impact.head)
    own = {key for outline in outlines for key, members in outline.sets.items() if name in members}
    items = tuple(item for item in impact.items if item.kind == "governance" or item.set in (None, *own))
    named = own | {item.set for item in items}
    return replace(impact, items=items, sets=tuple(each for each in impact.sets if each.name in named))


def item_entry(item: Item) -> ItemEntry:
    return ItemEntry(
        item.id, item.kind, item.set, item.direction, len(item.flips), item.sentence[:_LONGEST_SENTENCE]
    )


def set_entries(impact: Impact) -> tuple[SetEntry, ...]:
    return tuple(SetEntry(s.name, s.id, tuple(sorted(s.item_ids)), s.cases, s.proof) for s in impact.sets)

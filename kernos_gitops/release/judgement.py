"""One step's items, and the approvals that the forge has for them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

from kernos_gitops.errors import InputError
from kernos_gitops.impact.model import Impact, Item
from kernos_gitops.release.evidence import ItemEntry, Landing, SetEntry, StepEntry
from kernos_gitops.release.sources import Archive, Hearing, History
from kernos_gitops.release.steps import Standing, Step, Track
from kernos_gitops.review.decide import review
from kernos_gitops.review.inputs import People
from kernos_gitops.review.records import records
from kernos_gitops.review.state import ReviewState

_LONGEST_SENTENCE = 300


@dataclass(frozen=True)
class Judgement:
    step: Step
    landings: tuple[Landing, ...]
    """Those that had a hand in it. A late approval belongs on the last."""
    found: Impact | InputError
    state: ReviewState = field(default_factory=lambda: ReviewState({}))
    own: Impact | None = None
    """What of it bears on the policy in question."""

    @property
    def unreviewed(self) -> list[Item]:
        items = self.own.items if self.own else ()
        return [item for item in items if self.state.items[item.id].state != "approved"]

    @property
    def standing(self) -> Standing:
        return (
            "invalid"
            if isinstance(self.found, InputError)
            else "unreviewed"
            if self.unreviewed
            else "reviewed"
        )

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


def judge(track: Track, name: str | None, step: Step, archive: Archive, now: datetime) -> Judgement:
    """For one policy; with no name, for what bears on all."""
    found, landings = track.history.assess(step.base, step.head), track.makers(step)
    if isinstance(found, InputError):
        return Judgement(step, tuple(landings), found)
    own = bearing_on(name, found, track.history)
    state = ReviewState({})
    if own.items:
        hearings = [archive.hearing(landing) for landing in landings]
        landings, state = [each.landing for each in hearings], pooled_review(found, hearings, now)
    return Judgement(step, tuple(landings), found, state, own)


def bearing_on(name: str | None, impact: Impact, history: History) -> Impact:
    """The items of the policy's sets. Governance bears on all: it says who reviews the next change."""
    assert impact.head is not None
    outlines = history.outline(impact.base), history.outline(impact.head)
    own = {key for outline in outlines for key, members in outline.sets.items() if name in members}
    items = tuple(item for item in impact.items if item.kind == "governance" or item.set in (None, *own))
    named = own | {item.set for item in items}
    return replace(impact, items=items, sets=tuple(each for each in impact.sets if each.name in named))


def pooled_review(impact: Impact, hearings: Sequence[Hearing], now: datetime) -> ReviewState:
    """Of joined landings, whoever made any of them approves on none."""
    people = hearings[0].people
    if len(hearings) > 1:
        makers = (login for each in hearings for login in (each.people.author, *each.people.contributors))
        people = People(None, frozenset(filter(None, makers)), people.permission)
    return review(
        impact,
        [comment for each in hearings for comment in each.comments],
        people,
        started=hearings[-1].started,
        now=now,
        opened=min(each.opened or each.started for each in hearings),
        merged_at=min(each.merged_at for each in hearings),
    )


def item_entry(item: Item) -> ItemEntry:
    return ItemEntry(
        item.id, item.kind, item.set, item.direction, len(item.flips), item.sentence[:_LONGEST_SENTENCE]
    )


def set_entries(impact: Impact) -> tuple[SetEntry, ...]:
    return tuple(SetEntry(s.name, s.id, tuple(sorted(s.item_ids)), s.cases, s.proof) for s in impact.sets)

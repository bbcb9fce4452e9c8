"""This module describes what a change does: the result of replay and proof, before anyone has reviewed it."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple, TypeAlias

import msgspec

from kernos_gitops.config.directory import Directory
from kernos_gitops.config.settings import ReviewTerms
from kernos_gitops.core import ids
from kernos_gitops.core.errors import Problem
from kernos_gitops.core.money import Totals
from kernos_gitops.core.values import FieldPath
from kernos_gitops.impact.guarantees.results import GuaranteeResult
from kernos_gitops.languages.interface import (
    Decision,
    Direction,
    Edit,
    Language,
    Outcome,
    PolicyPair,
    ProofVerdict,
    Witness,
    direction_of,
)

ItemKind: TypeAlias = Literal["flips", "unseen", "unproven", "governance"]
ProofState: TypeAlias = ProofVerdict | Literal["off", "unchanged"]


class Flip(msgspec.Struct, frozen=True, gc=False):
    """A flip is a recorded case that the two sides decide differently."""

    corpus: str
    line: int
    side: Literal["a", "b"]
    """This is ``a`` if the change removes the row, so that ``line`` is in the file as it was before."""
    row: bytes
    before: Outcome
    after: Outcome
    edit: int = 0
    """This is the index, among its set's edits, of the one that it is blamed on."""


class Cause(msgspec.Struct, frozen=True):
    """A cause is the two clauses that decide some flips, with how many recorded cases have it."""

    before: Decision
    after: Decision
    count: int
    witness: Witness | None = None


@dataclass(frozen=True)
class Transition:
    """A transition is the flips of an item that go between one pair of effects, such as deny to allow."""

    flips: tuple[Flip, ...]
    causes: tuple[Cause, ...]
    """These are the causes that were found, with the most common first. There may be others."""
    witnesses: tuple[Witness, ...] = ()
    """These are made-up cases that go this way. The first has the region of them all."""
    totals: Totals = field(default_factory=Totals)

    @property
    def witness(self) -> Witness | None:
        return self.witnesses[0] if self.witnesses else None

    @cached_property
    def unseen(self) -> tuple[Witness, ...]:
        """Returns the witnesses whose approver, SLA or escalation no recorded case has. Without one, all."""
        seen = {(cause.before.terms, cause.after.terms) for cause in self.causes if cause.count}
        return tuple(
            w for w in self.witnesses if (w.before.decision.terms, w.after.decision.terms) not in seen
        )


@dataclass(frozen=True)
class Item:
    """An item is one thing to approve. All its text is plain, and may hold users' text."""

    id: str
    kind: ItemKind
    set: str | None
    sentence: str
    review: ReviewTerms
    """These are the terms of review before the change, for every direction. ``terms`` has its own."""
    details: tuple[str, ...] = ()
    """An ``unproven`` or ``governance`` item says here what changed, a line each."""
    language: Language | None = None
    cause: tuple[Decision, Decision] | None = None
    """A ``flips`` or ``unseen`` item has here its main cause: what decides on each side."""
    edits: tuple[Edit, ...] = ()
    """These are the changes to the rules that bear on it. The one that is blamed comes first."""
    flips: tuple[Flip, ...] = ()
    witness: Witness | None = None
    """This is a made-up case that flips. An ``unseen`` item always has one, and others may."""
    shown: tuple[FieldPath, ...] = ()
    """A report may show these fields of each recorded case, besides those that its deciding clauses read."""
    added_later: bool = False
    """Whether the first version of kernos-gitops lacked this kind of item, so that its tags omit it."""
    transitions: tuple[Transition, ...] = ()
    """A ``flips`` or ``unseen`` item has one for each pair of decisions in it, the furthest first."""
    effects: tuple[str, ...] = ()
    """The item of one edit says here what that does, a line each. Its sentence joins them to the title."""
    guards: str | None = None
    """If its terms of review are those of a file of guarantees, this is that file's set or policy."""
    removes_cases: bool = False
    """Whether it is for cases that a set without the prover loses, or may lose in the mend of a corpus."""
    may_cover_more: bool = False
    """Whether the prover gave up on its edit, and no ``unproven`` item stands for what was not found."""

    @property
    def title(self) -> str:
        """Returns the heading of the edit that it belongs to. Any other item is headed by its sentence."""
        return self.edits[0].title if self.effects else self.sentence

    @property
    def edit_key(self) -> Hashable:
        """Returns what the items of one edit have in common, and no other item has."""
        return (self.set, self.edits[0]) if self.effects else self.id

    @cached_property
    def totals(self) -> Totals:
        return Totals.joined(each.totals for each in self.transitions)

    @property
    def has_unseen_pair(self) -> bool:
        """Whether it may cover a pair of decisions, or of approvers, that no recorded case shows."""
        return self.may_cover_more or any(each.unseen or not each.flips for each in self.transitions)

    def shown_of(self, before: Decision, after: Decision) -> tuple[FieldPath, ...]:
        """Returns the only fields that a report may show of a recorded case with these decisions."""
        return tuple(dict.fromkeys(before.clause.reads + after.clause.reads + self.shown))

    @property
    def direction(self) -> Direction | None:
        return direction_of(*self.cause) if self.cause else None

    @property
    def terms(self) -> ReviewTerms:
        """Returns who must approve it, and how many. Without a direction, that is as for a loosening."""
        return self.review.for_direction(self.direction)

    def ids_of(self, flips: Sequence[Flip]) -> list[str]:
        if self.language is None:
            return []
        return ids.flip_ids(self.id, map(self.language.canonical_case, [flip.row for flip in flips]))

    @cached_property
    def flip_ids(self) -> tuple[str, ...]:
        """Returns the ids in the order of ``flips``. A repeated row repeats its id."""
        return tuple(self.ids_of(self.flips))


class EditIds(NamedTuple):
    """These are the ids that one edit's items have, or would have."""

    loosens: str
    reroutes: str
    tightens: str
    unproven: str


@dataclass(frozen=True)
class SetImpact:
    """This sums up one set whose policies or corpora changed."""

    name: str
    id: str
    item_ids: tuple[str, ...]
    language: Language
    pair: PolicyPair
    corpora: tuple[str, ...]
    cases: int
    removed_cases: int
    edits: tuple[Edit, ...]
    unreached: tuple[Edit, ...]
    """These are the edits whose rule or constraint no recorded case reaches."""
    proof: ProofState
    """It is ``equivalent`` only if each changed policy is so by itself, and ``unchanged`` without edits."""
    edit_ids: Callable[[], tuple[EditIds, ...]] = field(default=tuple, compare=False, repr=False)


class SetAdvice(NamedTuple):
    """This proposes a set for policies between which rules move."""

    words: str
    settings: str


@dataclass(frozen=True)
class ApprovalRules:
    """These are what the base says of who may approve, beyond each item's own terms."""

    directory: Directory = field(default_factory=Directory)
    self_review: bool = False
    broken: bool = False
    """Whether the base's settings cannot be read, so that nobody qualifies but a repository admin."""


@dataclass(frozen=True)
class Impact:
    """An impact is all that one change does, and what the reports and the review start from."""

    base: str
    head: str | None
    """Like ``base``, this is a commit's id. None stands for the working tree."""
    changed_files: tuple[str, ...]
    sets: tuple[SetImpact, ...]
    items: tuple[Item, ...]
    """They are in the order to show them, which puts loosenings first."""
    warnings: tuple[Problem, ...]
    approval_rules: ApprovalRules
    advice: tuple[SetAdvice, ...] = ()
    find_former: Callable[[], FormerItems] | None = field(default=None, compare=False, repr=False)
    guarantees: tuple[GuaranteeResult, ...] = ()
    """These are the guarantees and examples of the sets whose policies or guarantees changed."""
    waived_items: tuple[Item, ...] = ()
    """A proof about guarantees made these needless. A tag may list one, if an earlier prover gave up."""

    @property
    def broken_guarantees(self) -> list[GuaranteeResult]:
        """Returns the guarantees and examples that block the change, whatever is approved."""
        return [each for each in self.guarantees if each.state == "broken"]

    def former(self) -> FormerItems:
        """Returns the change as the first release saw it. The first call is slow, since it proves again."""
        return (
            self.find_former() if self.find_former else FormerItems(self, {i.id: (i.id,) for i in self.items})
        )


class FormerItems(NamedTuple):
    """These are a change's items with the ids of scheme 1, which older comments and tags hold."""

    impact: Impact
    parts: Mapping[str, tuple[str, ...]]
    """This gives, for each present item, the former ones that together cover it. If it has none, none do."""

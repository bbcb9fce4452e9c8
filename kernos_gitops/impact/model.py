"""What a change does: the result of replay and proof, before anyone has reviewed it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, TypeAlias

import msgspec

from kernos_gitops.config.directory import Directory
from kernos_gitops.config.settings import ReviewTerms
from kernos_gitops.core import ids
from kernos_gitops.core.errors import Problem
from kernos_gitops.core.values import FieldPath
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
    corpus: str
    line: int
    side: Literal["a", "b"]
    """The side whose file holds the row at that line: ``a`` only for a row that the change removes."""
    row: bytes
    before: Outcome
    after: Outcome


@dataclass(frozen=True)
class Item:
    """One thing to approve. All its text is plain, and may hold users' text."""

    id: str
    kind: ItemKind
    set: str | None
    sentence: str
    review: ReviewTerms
    """Who must approve it, by the settings of side a."""
    details: tuple[str, ...] = ()
    """Of ``unproven`` and ``governance``: what changed, a line each."""
    language: Language | None = None
    cause: tuple[Decision, Decision] | None = None
    """Of ``flips`` and ``unseen``: what decides on each side."""
    edits: tuple[Edit, ...] = ()
    """The changes to the rules that bear on it."""
    flips: tuple[Flip, ...] = ()
    witness: Witness | None = None
    """Always on ``unseen``; on ``flips`` when the prover ran; on ``unproven`` when a policy differs alone."""
    shown: tuple[FieldPath, ...] = ()
    """The only fields of a recorded case that a report may show."""
    added_later: bool = False
    """Whether the first released version raised no such item, so that its tags rightly lack it."""

    @property
    def direction(self) -> Direction | None:
        return direction_of(*self.cause) if self.cause else None

    def ids_of(self, flips: Sequence[Flip]) -> list[str]:
        if self.language is None:
            return []
        return ids.flip_ids(self.id, map(self.language.canonical_case, [flip.row for flip in flips]))

    @cached_property
    def flip_ids(self) -> tuple[str, ...]:
        """In the order of ``flips``; a repeated row repeats its id. Costs microseconds a flip."""
        return tuple(self.ids_of(self.flips))


@dataclass(frozen=True)
class SetImpact:
    """A set whose policies or corpora changed."""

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
    """The edits whose clause no case reaches."""
    proof: ProofState
    """``equivalent`` only if every changed policy is, taken alone; ``unchanged`` if there are no edits."""


@dataclass(frozen=True)
class ApprovalRules:
    """What side a says of who may approve."""

    directory: Directory = field(default_factory=Directory)
    self_review: bool = False
    broken: bool = False
    """Side a's settings cannot be read, so nobody qualifies but a repository admin."""


@dataclass(frozen=True)
class Impact:
    base: str
    head: str | None
    """Commit ids; None is the working tree."""
    changed_files: tuple[str, ...]
    sets: tuple[SetImpact, ...]
    items: tuple[Item, ...]
    """In the order to show them: loosenings first."""
    warnings: tuple[Problem, ...]
    authority: ApprovalRules

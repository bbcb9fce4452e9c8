"""This module describes what a change does: the result of replay and proof, before anyone has reviewed it."""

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
    """A flip is a recorded case that the two sides decide differently."""

    corpus: str
    line: int
    side: Literal["a", "b"]
    """This is ``a`` if the change removes the row, so that ``line`` is in the file as it was before."""
    row: bytes
    before: Outcome
    after: Outcome


@dataclass(frozen=True)
class Item:
    """An item is one thing to approve. All its text is plain, and may hold users' text."""

    id: str
    kind: ItemKind
    set: str | None
    sentence: str
    review: ReviewTerms
    """This says who must approve it, by the settings before the change."""
    details: tuple[str, ...] = ()
    """An ``unproven`` or ``governance`` item says here what changed, a line each."""
    language: Language | None = None
    cause: tuple[Decision, Decision] | None = None
    """A ``flips`` or ``unseen`` item says here what decides on each side."""
    edits: tuple[Edit, ...] = ()
    """These are the changes to the rules that bear on it."""
    flips: tuple[Flip, ...] = ()
    witness: Witness | None = None
    """This is a made-up case that flips. An ``unseen`` item always has one, and others may."""
    shown: tuple[FieldPath, ...] = ()
    """These are the only fields of a recorded case that a report may show."""
    added_later: bool = False
    """Whether the first version of kernos-gitops lacked this kind of item, so that its tags omit it."""

    @property
    def direction(self) -> Direction | None:
        return direction_of(*self.cause) if self.cause else None

    def ids_of(self, flips: Sequence[Flip]) -> list[str]:
        if self.language is None:
            return []
        return ids.flip_ids(self.id, map(self.language.canonical_case, [flip.row for flip in flips]))

    @cached_property
    def flip_ids(self) -> tuple[str, ...]:
        """Returns the ids in the order of ``flips``. A repeated row repeats its id."""
        return tuple(self.ids_of(self.flips))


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

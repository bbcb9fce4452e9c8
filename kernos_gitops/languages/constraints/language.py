"""Constraint policies as a ``Language``. Every run imports this, so each method imports what it needs."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from kernos_gitops.core.errors import InputError
from kernos_gitops.core.files import stem_of
from kernos_gitops.corpus.cases import Rows
from kernos_gitops.languages.interface import (
    DRAFT,
    Decision,
    Edit,
    Outcome,
    Policy,
    PolicyPair,
    Proof,
    ReplayResult,
)

if TYPE_CHECKING:
    from kernos_gitops.languages.constraints.flips import Sides
    from kernos_gitops.languages.constraints.model import ConstraintPolicy


class ConstraintLanguage:
    name = "constraints"
    suffixes: tuple[str, ...] = (".constraints.yml", ".constraints.yaml", ".constraints.json")
    combines = False
    runs_on_kernel = False

    def name_of(self, source: str, file: str) -> str:
        stem = stem_of(file, self.suffixes)
        return file.rpartition("/")[2] if stem is None else stem

    def parse(self, source: str, file: str, version: str = DRAFT) -> ConstraintPolicy:
        from kernos_gitops.languages.constraints.parser import parse

        return parse(source, file, self.name_of(source, file), version)

    def canonical_case(self, row: bytes) -> bytes:
        return self._canonical_case(row)

    @cached_property
    def _canonical_case(self) -> Callable[[bytes], bytes]:
        # Called once a flip, where an import statement would cost as much as the work.
        from kernos_gitops.languages.constraints.rows import canonical_case

        return canonical_case

    def decider(self, policies: Sequence[Policy]) -> Callable[[Rows], tuple[list[Outcome], Counter[str]]]:
        from kernos_gitops.languages.constraints.replay import Decider

        return Decider(_only(policies))

    def case_decider(self, policies: Sequence[Policy]) -> Callable[[bytes], Outcome]:
        decide = self.decider(policies)
        return lambda row: decide([row])[0][0]

    def edits(self, pair: PolicyPair) -> list[Edit]:
        return _sides(pair).edits

    def replayer(self, pairs: Sequence[PolicyPair]) -> Callable[[Rows], list[ReplayResult]]:
        from kernos_gitops.languages.constraints.replay import Replayer

        return Replayer([_sides(pair) for pair in pairs])

    def prove(self, pair: PolicyPair, *, alone: bool = False) -> Proof:
        """``alone`` changes nothing: a constraint policy always stands alone."""
        from kernos_gitops.languages.constraints.proof import prove

        return prove(_sides(pair))

    def describe(self, before: Decision, after: Decision, rows: Rows) -> str:
        from kernos_gitops.languages.constraints.describe import describe

        return describe(before, after, rows)

    def amounts(self, rows: Rows) -> list[float | None]:
        from kernos_gitops.languages.constraints.describe import amounts

        return amounts(rows)


def _only(policies: Sequence[Policy]) -> ConstraintPolicy | None:
    from kernos_gitops.languages.constraints.model import ConstraintPolicy

    if not policies:
        return None
    if len(policies) > 1:
        raise InputError.at(
            policies[1].file,
            f"a constraint policy stands alone: it cannot be combined with {policies[0].file}",
        )
    assert isinstance(policies[0], ConstraintPolicy)
    return policies[0]


def _sides(pair: PolicyPair) -> Sides:
    from kernos_gitops.languages.constraints.flips import Sides

    return Sides(_only(pair.before), _only(pair.after))


CONSTRAINTS = ConstraintLanguage()

"""Deciding and comparing many rows: the plain evaluator runs once for each signature."""

from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from itertools import compress
from operator import itemgetter, ne
from typing import TypeVar

from kernos_gitops.core.values import Json
from kernos_gitops.corpus.cases import Rows
from kernos_gitops.languages.constraints.batch import Batch, Case, codes, signatures
from kernos_gitops.languages.constraints.clauses import Clauses
from kernos_gitops.languages.constraints.edits import changed_paths
from kernos_gitops.languages.constraints.flips import Sides
from kernos_gitops.languages.constraints.form import FAULTS, action_fault, body_faults
from kernos_gitops.languages.constraints.model import Constraint, ConstraintPolicy
from kernos_gitops.languages.constraints.reference import Result, decide
from kernos_gitops.languages.constraints.rows import decode
from kernos_gitops.languages.interface import Outcome, ReplayResult

T = TypeVar("T")


class Decider:
    def __init__(self, policy: ConstraintPolicy | None) -> None:
        self._policy, self._clauses = policy, Clauses(policy)
        self._outcomes: dict[Result, Outcome] = {}

    def __call__(self, rows: Rows) -> tuple[list[Outcome], Counter[str]]:
        """Counts no oddities: an ill-formed row's own decision says what is wrong with it."""
        batch = Batch(rows)
        regular = _answers(self._outcome, _constraints(self._policy), rows, batch.indexes, batch.cases)
        outcomes = dict(zip(batch.indexes, regular, strict=True))
        outcomes |= {index: self._outcome(case) for index, case in batch.irregular.items()}
        return [outcomes[index] for index in range(len(rows))], Counter()

    def _outcome(self, case: Json) -> Outcome:
        result = decide(self._policy, case)
        if result not in self._outcomes:
            self._outcomes[result] = self._clauses.outcome(result, self._clauses.deciding_key(result))
        return self._outcomes[result]


class Replayer:
    def __init__(self, pairs: Sequence[Sides]) -> None:
        self._pairs = pairs

    def __call__(self, rows: Rows) -> list[ReplayResult]:
        batch = Batch(rows)
        faults = {index: _faults(case) for index, case in batch.irregular.items()}
        type_warnings = Counter(FAULTS[code] for found in faults.values() for code in found)
        well_formed = {index: batch.irregular[index] for index, found in faults.items() if not found}
        actions = {case.action for case in batch.cases} | {case["action"] for case in well_formed.values()}
        return [
            ReplayResult(
                _flips(sides, rows, batch, well_formed), _reached(sides, actions), type_warnings.copy()
            )
            for sides in self._pairs
        ]


def _faults(case: Json) -> set[str]:
    fault = action_fault(case)
    return {fault.code} if fault else {reason.code for reason in body_faults(case)}


def _reached(sides: Sides, actions: set[str]) -> set[int]:
    """A constraint applies to every well-formed case of its policy's action."""
    on_a, on_b = (policy is not None and policy.action in actions for policy in (sides.before, sides.after))
    return {
        index for index, edit in enumerate(sides.edits) if (on_a and edit.before) or (on_b and edit.after)
    }


def _flips(
    sides: Sides, rows: Rows, batch: Batch, well_formed: dict[int, Json]
) -> list[tuple[int, Outcome, Outcome]]:
    if not sides.edits:
        return []
    indexes, cases, irregular = batch.indexes, batch.cases, batch.irregular
    if sides.before and sides.after and sides.before.action == sides.after.action:
        irregular = well_formed  # the rest are decided before any constraint is looked at
        if suspects := _suspects(sides.before, sides.after, cases):
            indexes, cases = list(compress(indexes, suspects)), list(compress(cases, suspects))
    answers = _answers(sides.flip, _constraints(sides.before, sides.after), rows, indexes, cases)
    flips = [(index, *flip) for index, flip in zip(indexes, answers, strict=True) if flip]
    flips += [(index, *flip) for index, case in irregular.items() if (flip := sides.flip(case))]
    return sorted(flips, key=itemgetter(0))


def _suspects(before: ConstraintPolicy, after: ConstraintPolicy, cases: Sequence[Case]) -> list[bool] | None:
    """Whether an edited constraint gives each case another code; None if every case needs a closer look."""
    if before.pays != after.pays:
        return None
    differences = []
    for path in changed_paths(before, after):
        old, new = (
            codes(side.constraints[path], cases) if path in side.constraints else [None] * len(cases)
            for side in (before, after)
        )
        differences.append(map(ne, old, new))
    return list(map(any, zip(*differences, strict=True)))


def _constraints(*policies: ConstraintPolicy | None) -> list[Constraint]:
    distinct = {each.canonical: each for policy in policies if policy for each in policy.constraints.values()}
    return list(distinct.values())


def _answers(
    answer: Callable[[Json], T],
    constraints: list[Constraint],
    rows: Rows,
    indexes: list[int],
    cases: list[Case],
) -> list[T]:
    """The answer for each regular case, asked for only one row of each signature."""
    keys: list[Hashable] = list(signatures(constraints, cases))
    known = {key: answer(decode(rows[index])) for key, index in dict(zip(keys, indexes, strict=True)).items()}
    return list(map(known.__getitem__, keys))

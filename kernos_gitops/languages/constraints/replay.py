"""This module decides and compares rows. Of rows that the constraints cannot tell apart, it decides one."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import lru_cache
from itertools import compress
from operator import itemgetter, ne
from typing import TypeVar

from kernos_gitops.core.values import Json, look_up
from kernos_gitops.corpus.cases import Rows, decode_rows
from kernos_gitops.languages.case_shapes import CONSTRAINT_CASE
from kernos_gitops.languages.constraints.batch import Case, TypedBatch, codes, signatures
from kernos_gitops.languages.constraints.clauses import Clauses
from kernos_gitops.languages.constraints.edits import changed_paths
from kernos_gitops.languages.constraints.flips import ConstraintChange, edit_behind
from kernos_gitops.languages.constraints.form import FAULTS, fault_codes
from kernos_gitops.languages.constraints.model import Constraint, ConstraintPolicy
from kernos_gitops.languages.constraints.reference import decide
from kernos_gitops.languages.constraints.rows import decode
from kernos_gitops.languages.interface import Outcome, ReplayResult

T = TypeVar("T")

_KEPT_OUTCOMES = 1024
"""A result can name any attribute of an ill-formed case, so there is no end to the different results."""


class ConstraintDecider:
    """Gives rows their outcomes. Threads may share it, since all that it changes is a bounded cache."""

    def __init__(self, policy: ConstraintPolicy | None) -> None:
        self._policy, clauses = policy, Clauses(policy)
        self._outcome_of = lru_cache(_KEPT_OUTCOMES)(
            lambda result: clauses.outcome(result, clauses.deciding_key(result))
        )

    def decide_row(self, row: bytes) -> Outcome:
        return self._outcome(decode_rows(decode, [row])[0])

    def decide_batch(self, rows: Rows) -> tuple[list[Outcome], Counter[str]]:
        """Counts no type warnings, because an ill-formed row's own decision says what is wrong with it."""
        batch = TypedBatch(rows)
        regular = _answers(self._outcome, _constraints(self._policy), rows, batch.indexes, batch.cases)
        outcomes = dict(zip(batch.indexes, regular, strict=True))
        outcomes |= {index: self._outcome(case) for index, case in batch.irregular.items()}
        return [outcomes[index] for index in range(len(rows))], Counter()

    def _outcome(self, case: Json) -> Outcome:
        return self._outcome_of(decide(self._policy, case))


def replay(changes: Sequence[ConstraintChange], rows: Rows) -> list[ReplayResult]:
    """Returns what the rows show of each change."""
    batch = TypedBatch(rows)
    faults = {index: fault_codes(case) for index, case in batch.irregular.items()}
    type_warnings = type_warnings_of(zip(batch.irregular.values(), faults.values(), strict=True))
    well_formed = {index: batch.irregular[index] for index, found in faults.items() if not found}
    actions = {case.action for case in batch.cases} | {case["action"] for case in well_formed.values()}
    results = []
    for change in changes:
        flips = _flips(change, rows, batch, well_formed)
        blamed = [edit_behind(after) for _, _, after in flips]
        results.append(ReplayResult(flips, blamed, _reached(change, actions), type_warnings.copy()))
    return results


def type_warnings_of(faults: Iterable[tuple[Json, set[str]]]) -> Counter[str]:
    """Counts rows, each given with its fault codes, by what is wrong. One that names no action is no case."""
    return Counter(
        FAULTS[code] if type(look_up(case, ("action",))) is str else CONSTRAINT_CASE.lack
        for case, found in faults
        for code in found
    )


def _reached(change: ConstraintChange, actions: set[str]) -> set[int]:
    """Returns the indexes of the edits whose policy is for one of these actions of well-formed cases."""
    old, new = (policy is not None and policy.action in actions for policy in (change.before, change.after))
    return {index for index, edit in enumerate(change.edits) if (old and edit.before) or (new and edit.after)}


def _flips(
    change: ConstraintChange, rows: Rows, batch: TypedBatch, well_formed: dict[int, Json]
) -> list[tuple[int, Outcome, Outcome]]:
    if not change.edits:
        return []
    indexes, cases, irregular = batch.indexes, batch.cases, batch.irregular
    if change.before and change.after and change.before.action == change.after.action:
        irregular = well_formed  # the rest are decided before any constraint is looked at
        if suspects := _suspects(change.before, change.after, cases):
            indexes, cases = list(compress(indexes, suspects)), list(compress(cases, suspects))
    answers = _answers(change.flip, _constraints(change.before, change.after), rows, indexes, cases)
    flips = [(index, *flip) for index, flip in zip(indexes, answers, strict=True) if flip]
    flips += [(index, *flip) for index, case in irregular.items() if (flip := change.flip(case))]
    return sorted(flips, key=itemgetter(0))


def _suspects(before: ConstraintPolicy, after: ConstraintPolicy, cases: Sequence[Case]) -> list[bool] | None:
    """Whether an edited constraint gives each case another code; None if every case needs a closer look.

    Without this filter, replaying a raised cap takes about 1.7 times as long.
    """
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
    """Returns the answer for each regular case, and asks for only one row of each signature."""
    keys: list[Hashable] = list(signatures(constraints, cases))
    known = {key: answer(decode(rows[index])) for key, index in dict(zip(keys, indexes, strict=True)).items()}
    return list(map(known.__getitem__, keys))

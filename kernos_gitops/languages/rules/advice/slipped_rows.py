"""This module counts the recorded rows that get past a limit, and are then allowed."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache

from kernos_gitops.corpus.cases import Rows
from kernos_gitops.languages.advisor import RowGroup
from kernos_gitops.languages.rules import outcomes
from kernos_gitops.languages.rules.advice.limits import LimitedField, limited_fields
from kernos_gitops.languages.rules.fields import KIND
from kernos_gitops.languages.rules.frame import Frame, Projection
from kernos_gitops.languages.rules.program import Program
from kernos_gitops.languages.rules.syntax import RulePolicy


class SlipCounter:
    """Counts rows for one set. Only those with an odd value in a limited field are decoded further."""

    def __init__(self, policies: Sequence[RulePolicy]) -> None:
        self._fields = limited_fields(policies)
        self._kinds = [_kinds_of(each) for each in self._fields]
        self._narrow = Projection(each.path for each in self._fields)
        self._program = Program(outcomes.deciders(policies))
        self._wide = cache(lambda: Projection(self._program.decision_paths()))
        self._scopes = cache(lambda n: Program([limit.scope_as_rule for limit in self._fields[n].limits]))

    def __call__(self, rows: Rows) -> Counter[RowGroup]:
        found: Counter[RowGroup] = Counter()
        if not self._fields:
            return found
        frame, odd = self._narrow.frame(rows), []
        for limited, kinds in zip(self._fields, self._kinds, strict=True):
            column, wanted = frame.column(limited.path), limited.wanted or float
            within = frame.indexes if kinds is None else [i for k in kinds for i in frame.by_kind.get(k, ())]
            odd.append([i for i in within if type(column[i]) is not wanted])
            for kind, indexes in frame.by_kind.items() if kinds is None else ():
                types = Counter(map(type, map(column.__getitem__, indexes)))
                found.update({RowGroup(limited.path, kind, each, None): n for each, n in types.items()})
        if chosen := sorted(set[int]().union(*odd)):
            wide = self._wide().frame(rows)
            decided = zip(chosen, self._program.decide(wide, chosen), strict=True)
            allowed = {row for row, outcome in decided if outcome.decision.effect == "allow"}
            for number, indexes in enumerate(odd):
                if suspects := [row for row in indexes if row in allowed]:
                    found.update(self._slipped(number, wide, suspects))
        return found

    def _slipped(self, number: int, frame: Frame, rows: list[int]) -> Iterator[RowGroup]:
        """Yields the group of each of these rows that is within the scope of a limit on the field."""
        limited = self._fields[number]
        positions = {limit.decider.key: position for position, limit in enumerate(limited.limits)}
        kinds, values = frame.column(KIND), frame.column(limited.path)
        for row, first in zip(rows, self._scopes(number).decide(frame, rows), strict=True):
            if (position := positions.get(first.decision.clause.key)) is not None:
                kind = kinds[row] if type(kinds[row]) is str else None
                yield RowGroup(limited.path, kind, type(values[row]), position)


def _kinds_of(limited: LimitedField) -> set[str] | None:
    """Returns the kinds of action for which the field has a limit, or None if it has one for any."""
    each = [limit.kinds for limit in limited.limits]
    return None if None in each else set[str]().union(*filter(None, each))

"""This module counts the recorded rows that get past a limit, and are then allowed."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache

import msgspec

from kernos_gitops.corpus.cases import Rows
from kernos_gitops.languages.advisor import RowGroup
from kernos_gitops.languages.rules import outcomes
from kernos_gitops.languages.rules.advice.limits import LimitedField, limited_fields, strict_allows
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
        deciders = outcomes.deciders(policies)
        self._program = Program(deciders)
        self._wide = cache(lambda: Projection(self._program.decision_paths()))
        self._strict = cache(lambda n: Program(strict_allows(deciders, self._fields[n].path)))
        self._scopes = cache(self._compile_scopes)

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
            actions = wide.column(KIND[:-1])
            cases = [row for row in chosen if isinstance(actions[row], dict | msgspec.Struct)]
            allowed = _allowed(self._program, wide, cases)
            for number, indexes in enumerate(odd):
                if suspects := [row for row in indexes if row in allowed]:
                    found.update(self._slipped(number, wide, suspects))
        return found

    def _slipped(self, number: int, frame: Frame, rows: list[int]) -> Iterator[RowGroup]:
        """Yields the group of each of these allowed rows that gets past a limit on the field."""
        if any(limit.is_in_allow for limit in self._fields[number].limits):
            # A row that another rule or the default allows anyway owes nothing to an allow rule's limit.
            anyway = _allowed(self._strict(number), frame, rows)
            yield from self._in_scope(number, frame, [r for r in rows if r not in anyway], with_allows=True)
            rows = sorted(anyway)
        yield from self._in_scope(number, frame, rows, with_allows=False)

    def _in_scope(self, number: int, frame: Frame, rows: list[int], with_allows: bool) -> Iterator[RowGroup]:
        limited = self._fields[number]
        positions = {limit.decider.key: position for position, limit in enumerate(limited.limits)}
        kinds, values = frame.column(KIND), frame.column(limited.path)
        for row, first in zip(rows, self._scopes(number, with_allows).decide(frame, rows), strict=True):
            if (position := positions.get(first.decision.clause.key)) is not None:
                kind = kinds[row] if type(kinds[row]) is str else None
                yield RowGroup(limited.path, kind, type(values[row]), position)

    def _compile_scopes(self, number: int, with_allows: bool) -> Program:
        limits = self._fields[number].limits
        return Program([each.scope_as_rule for each in limits if with_allows or not each.is_in_allow])


def _allowed(program: Program, frame: Frame, rows: list[int]) -> set[int]:
    decided = zip(rows, program.decide(frame, rows), strict=True)
    return {row for row, outcome in decided if outcome.decision.effect == "allow"}


def _kinds_of(limited: LimitedField) -> set[str] | None:
    """Returns the kinds of action for which the field has a limit, or None if it has one for any."""
    each = [limit.kinds for limit in limited.limits]
    return None if None in each else set[str]().union(*filter(None, each))

"""This module decides batches of cases. It is where a replay and `eval` find the rule that wins."""

from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from kernos_gitops.core.values import FieldPath, Json
from kernos_gitops.languages.interface import Outcome
from kernos_gitops.languages.rules import outcomes
from kernos_gitops.languages.rules.compiler import (
    Select,
    required_kinds,
    required_strings,
    selector_within_kinds,
)
from kernos_gitops.languages.rules.fields import AUTONOMY, MANAGER, WRITES
from kernos_gitops.languages.rules.frame import Frame
from kernos_gitops.languages.rules.outcomes import Decider
from kernos_gitops.languages.rules.syntax import Expr, paths_read

DEFAULT_PATHS = (WRITES, AUTONOMY, MANAGER)
_WORTH_GROUPING = 8
"""Fewer rules than this are tried on every row sooner than the rows are grouped for them."""

# Both sides of a change share the trees of most rules. Uncached, the first batch takes 1.45 times as long.
_paths_read = lru_cache(maxsize=20_000)(paths_read)
_required_kinds = lru_cache(maxsize=20_000)(required_kinds)
_required_strings = lru_cache(maxsize=20_000)(required_strings)
_compiled = lru_cache(maxsize=20_000)(selector_within_kinds)


def index_by_kind(deciders: Sequence[Decider]) -> tuple[dict[str, list[int]], list[int]]:
    """Returns the positions of the rules for each ``action.kind``, and of those that require no kind."""
    for_kind, for_any_kind = defaultdict(list), []
    for position, decider in enumerate(deciders):
        if (kinds := _required_kinds(decider.rule.condition)) is None:
            for_any_kind.append(position)
        for kind in kinds or ():
            for_kind[kind].append(position)
    return for_kind, for_any_kind


class _Groups(NamedTuple):
    """These are the positions of some rules, by the string that they require of one field."""

    path: FieldPath
    by_string: dict[str, list[int]]
    others: list[int]


def _group(conditions: dict[int, Expr]) -> _Groups:
    """Groups rules by the field that tells most of them apart, such as the department."""
    by_path: dict[FieldPath, dict[int, str]] = defaultdict(dict)
    for position, condition in conditions.items():
        for path, string in _required_strings(condition).items():
            by_path[path][position] = string
    path = max(by_path, key=lambda each: len(set(by_path[each].values())), default=())
    required = by_path[path] if len(by_path[path]) >= _WORTH_GROUPING else {}
    by_string = defaultdict(list)
    for position, string in required.items():
        by_string[string].append(position)
    return _Groups(path, by_string, [position for position in conditions if position not in required])


class Program:
    """Indexes rules by the ``action.kind`` that they require, and compiles each on its first use."""

    def __init__(self, deciders: Sequence[Decider]) -> None:
        self.deciders = deciders
        self._for_kind, self._for_any_kind = index_by_kind(deciders)
        self._people = [outcomes.people_paths(decider.rule.terms) for decider in deciders]
        self._selectors: dict[int, Select] = {}
        self._groups: dict[str | None, _Groups] = {}
        self._outcomes: dict[object, Outcome] = {}

    def condition_paths(self) -> set[FieldPath]:
        """Returns the fields that the conditions read."""
        return {path for decider in self.deciders for path in _paths_read(decider.rule.condition)}

    def decision_paths(self) -> set[FieldPath]:
        """Returns the fields that an outcome can depend on, which include those that name an approver."""
        return self.condition_paths().union(DEFAULT_PATHS, *self._people)

    def matches(self, frame: Frame, skip: Container[int] = ()) -> Iterator[tuple[int, list[int]]]:
        """Yields each rule's position with rows that it matches, once for each kind that it is for."""
        groups = frame.by_kind if self._for_kind else {}
        work = [(self._for_kind[kind], groups[kind]) for kind in self._for_kind.keys() & groups.keys()]
        for positions, rows in [(self._for_any_kind, frame.indexes), *work]:
            for position in positions:
                if position not in skip and (hits := self._selector(position)(frame, rows)):
                    yield position, hits

    def decide(self, frame: Frame, rows: list[int]) -> list[Outcome]:
        """Returns the outcome of each row. The deciders must be in the order of precedence."""
        default = len(self.deciders)
        winners = dict.fromkeys(rows, default)
        groups = frame.by_kind if len(rows) == len(frame.indexes) else frame.group_by_kind(rows)
        for kind in self._for_kind.keys() & groups.keys():
            self._assign_in_groups(frame, kind, groups[kind], winners)
        self._assign_in_groups(frame, None, rows, winners)
        writes, autonomies, managers = map(frame.column, DEFAULT_PATHS)
        known, decided = self._outcomes, []
        for row, position in winners.items():
            key: object = position  # all that the outcome depends on, so that rows can share one
            if position == default:
                if writes[row] is True and autonomies[row] != "autonomous":
                    key = position, _user(managers[row])
            elif people := self._people[position]:
                key = position, *[_user(frame.column(path)[row]) for path in people]
            if key not in known:
                known[key] = self._outcome(position, frame, row)
            decided.append(known[key])
        return decided

    def _assign_in_groups(
        self, frame: Frame, kind: str | None, rows: list[int], winners: dict[int, int]
    ) -> None:
        """Tries the rules for a kind, or for any kind, each on the rows of its own group."""
        if kind not in self._groups:
            positions = self._for_any_kind if kind is None else self._for_kind[kind]
            self._groups[kind] = _group({n: self.deciders[n].rule.condition for n in positions})
        path, by_string, others = self._groups[kind]
        self._assign(frame, others, rows, winners)
        if by_string:
            groups = frame.group_by(path, rows)
            for string in by_string.keys() & groups.keys():
                self._assign(frame, by_string[string], groups[string], winners)

    def _assign(self, frame: Frame, positions: list[int], rows: list[int], winners: dict[int, int]) -> None:
        """Gives each row to the first of these rules that matches it, unless an earlier rule has it."""
        for position in positions:
            if hits := self._selector(position)(frame, rows):
                winners.update({row: position for row in hits if position < winners[row]})
                rows = [row for row in rows if winners[row] > position]
                if not rows:
                    return

    def _selector(self, position: int) -> Select:
        if position not in self._selectors:
            self._selectors[position] = _compiled(self.deciders[position].rule.condition)
        return self._selectors[position]

    def _outcome(self, position: int, frame: Frame, row: int) -> Outcome:
        def field(path: FieldPath) -> Json:
            return frame.column(path)[row]

        if position == len(self.deciders):
            return outcomes.default_outcome(field)
        return outcomes.outcome(self.deciders[position], field)


def _user(value: Json) -> str | None:
    return value if type(value) is str else None

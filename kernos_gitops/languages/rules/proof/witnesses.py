"""This module makes a witness read like a real case. It keeps a change only if the cause still shows."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import TypeAlias

from kernos_gitops.core.values import FieldPath, Json, look_up
from kernos_gitops.languages.rules import fields
from kernos_gitops.languages.rules.outcomes import Decider
from kernos_gitops.languages.rules.proof import plain
from kernos_gitops.languages.rules.proof.budget import Budget
from kernos_gitops.languages.rules.syntax import Compare, Constant, Negate, Path, Rule, leaves, walk

MOST_LIMITS = 4
STEPS_PER_FIELD = 100

Limits: TypeAlias = dict[FieldPath, list[float]]

_NAMES = {
    fields.KIND: "other.action",
    fields.MANAGER: "u-manager",
    ("run", "requested_by", "id"): "u-requester",
}


def in_domain(value: Json, path: FieldPath = ()) -> bool:
    """Whether JSON can spell it, and each documented field has its documented type."""
    if path in fields.DOCUMENTED and type(value) not in (fields.DOCUMENTED[path], type(None)):
        return False
    if path == fields.AUTONOMY:
        return value is None or value in fields.AUTONOMIES
    if type(value) is dict:
        return all(in_domain(inner, (*path, key)) for key, inner in value.items())
    if type(value) is list:
        return all(
            type(item) is str if path in fields.DOCUMENTED else in_domain(item, ("",)) for item in value
        )
    return type(value) is not float or math.isfinite(value)


def as_written(value: Json) -> Json:
    """Returns the case with whole numbers as integers, and the kind first."""
    if type(value) is dict:
        return {key: as_written(value[key]) for key in sorted(value, key=lambda key: (key != "kind", key))}
    if type(value) is list:
        return list(map(as_written, value))
    return int(value) if type(value) is float and value.is_integer() and abs(value) < 1e16 else value


def limits(rule: Rule) -> Limits:
    """Returns the numbers that a rule compares straight with each field."""
    found: Limits = {}
    for node in walk(rule.condition):
        if isinstance(node, Compare):
            for field, other in ((node.left, node.right), (node.right, node.left)):
                sign, number = (-1, other.operand) if isinstance(other, Negate) else (1, other)
                if isinstance(field, Path) and isinstance(number, Constant) and type(number.value) is float:
                    found.setdefault(field.segments, []).append(sign * number.value + 0.0)
    return found


def _strings(rule: Rule) -> set[str]:
    return {n.value for n in walk(rule.condition) if isinstance(n, Constant) and isinstance(n.value, str)}


def _bare_fields(rule: Rule) -> set[FieldPath]:
    return {test.segments for test in leaves(rule.condition) if isinstance(test, Path)}


class Tidier:
    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self._limits, self._strings = cache(limits), cache(_strings)
        self._bare_fields = cache(_bare_fields)

    def tidy(
        self, case: Json, shows: Callable[[Json], bool], moved: Sequence[Decider], around: Sequence[Decider]
    ) -> Json:
        """Returns the case with fewer fields, numbers at the ``moved`` rules' limits, and plainer strings."""
        for path in reversed(list(_paths(case))):
            case = self._first(case, shows, [_without(case, path)])
        for path in list(_paths(case)):
            value = look_up(case, path)
            if type(value) is float:
                numbers = self._numbers(path, value, moved)
                case = self._first(case, shows, [_with(case, path, number) for number in numbers])
            elif type(value) is list:
                for index in reversed(range(len(value))):
                    items = look_up(case, path)
                    case = self._first(case, shows, [_with(case, path, items[:index] + items[index + 1 :])])
            elif type(value) is str and self._made_up(value, around):
                tries = [(_with(case, path, n), _renamed(case, value, n)) for n in _names(path, value)]
                case = self._first(case, shows, [new for pair in tries for new in pair])
        return case

    def with_flags(self, case: Json, shows: Callable[[Json], bool], around: Sequence[Decider]) -> Json:
        """Returns the case with ``true`` in the fields that these rules test bare, where that will do."""
        bare = set[FieldPath]().union(*(self._bare_fields(decider.rule) for decider in around))
        for path in list(_paths(case)):
            if path in bare and type(look_up(case, path)) not in (bool, type(None)):
                case = self._first(case, shows, [_with(case, path, True)])
        return case

    def _first(self, case: Json, shows: Callable[[Json], bool], tries: Sequence[Json]) -> Json:
        self._budget.spend(STEPS_PER_FIELD * len(tries) * len(list(_paths(case))))
        return next(filter(shows, tries), case)

    def _made_up(self, text: str, around: Sequence[Decider]) -> bool:
        return not text or not any(text in self._strings(decider.rule) for decider in around)

    def _numbers(self, path: FieldPath, value: float, moved: Sequence[Decider]) -> list[float]:
        """Returns numbers that would read better than this one, the best first."""
        known = {limit for decider in moved for limit in self._limits(decider.rule).get(path, ())}
        near = sorted(known, key=lambda limit: (abs(limit - value), limit))[:MOST_LIMITS]
        whole = [float(math.floor(limit)) + step for limit in near for step in (1, 0, -1)]
        rounded = [] if value.is_integer() and value >= 0 else [1.0, 0.0, *plain.beside(value)]
        ranked = list(dict.fromkeys([*near, *whole, *rounded]))
        return ranked[: ranked.index(value)] if value in ranked else ranked


def _names(path: FieldPath, text: str) -> list[str]:
    """Returns strings that would read better than this one, the best first."""
    name = _NAMES.get(path, plain.OTHER)
    ranked = [name, f"{name}-2", *([text.replace("\0", c) for c in "a0"] if text else ["a"])]
    return ranked[: ranked.index(text)] if text in ranked else ranked


def _paths(value: Json, path: FieldPath = ()) -> Iterator[FieldPath]:
    """Yields the path of every field, before those inside it."""
    if type(value) is dict:
        for key, inner in value.items():
            yield (*path, key)
            yield from _paths(inner, (*path, key))


def _with(case: Json, path: FieldPath, value: Json) -> Json:
    return case | {path[0]: _with(case[path[0]], path[1:], value)} if path else value


def _without(case: Json, path: FieldPath) -> Json:
    return _with(case, path[:-1], {k: v for k, v in look_up(case, path[:-1]).items() if k != path[-1]})


def _renamed(value: Json, old: str, new: str) -> Json:
    if type(value) is dict:
        return {key: _renamed(inner, old, new) for key, inner in value.items()}
    if type(value) is list:
        return [_renamed(item, old, new) for item in value]
    return new if value == old else value

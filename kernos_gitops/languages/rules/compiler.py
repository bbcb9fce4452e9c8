"""Conditions as functions over the columns of a frame. Policy text never becomes Python source."""

from collections import defaultdict
from collections.abc import Callable
from functools import partial
from typing import TypeAlias

from kernos_gitops.core.values import FieldPath, Json
from kernos_gitops.languages.rules import values
from kernos_gitops.languages.rules.fields import KIND
from kernos_gitops.languages.rules.frame import Frame
from kernos_gitops.languages.rules.syntax import (
    CALLS,
    Call,
    Compare,
    Constant,
    Expr,
    ListOf,
    Logic,
    Negate,
    Not,
    Path,
    Sum,
)

Select: TypeAlias = Callable[[Frame, list[int]], list[int]]
"""Gives those of the rows for which a condition holds, in any order."""
_Compute: TypeAlias = Callable[[Frame, list[int]], list[Json]]
"""Gives an expression's value for each of the rows."""

_FEW_OPTIONS = 4
# Written out, because most of a large replay is spent here and a call for each row would triple that.
_BOUNDED: dict[str, Callable[[list[float], list[int], float], list[int]]] = {
    "<": lambda numbers, rows, bound: [i for i in rows if numbers[i] < bound],
    "<=": lambda numbers, rows, bound: [i for i in rows if numbers[i] <= bound],
    ">": lambda numbers, rows, bound: [i for i in rows if numbers[i] > bound],
    ">=": lambda numbers, rows, bound: [i for i in rows if numbers[i] >= bound],
}


def required_kinds(expr: Expr) -> frozenset[str] | None:
    """Values of which ``action.kind`` must have one for the condition to hold; None if it could be any."""
    if isinstance(expr, Logic):
        known = [kinds for kinds in map(required_kinds, expr.operands) if kinds is not None]
        if expr.operator == "and":
            return frozenset.intersection(*known) if known else None
        return frozenset[str]().union(*known) if len(known) == len(expr.operands) else None
    return _listed_kinds(expr)


def _listed_kinds(expr: Expr) -> frozenset[str] | None:
    path, options = allowed_values(expr) or ((), [])
    return frozenset(options) if path == KIND and all(type(option) is str for option in options) else None


def conjuncts_within_kinds(expr: Expr) -> list[Expr]:
    """Returns what must still hold of a case that has one of the condition's ``required_kinds``."""
    conjuncts = expr.operands if isinstance(expr, Logic) and expr.operator == "and" else [expr]
    return [each for each in conjuncts if _listed_kinds(each) is None]


def selector_within_kinds(condition: Expr) -> Select:
    """Compiles the condition, for rows that are known to have one of its ``required_kinds``."""
    return _all_of(list(map(_selector, conjuncts_within_kinds(condition))))


def _selector(expr: Expr) -> Select:
    if options := allowed_values(expr):
        return _one_of(*options)
    match expr:
        case Logic(operator="and"):
            return _all_of(list(map(_selector, expr.operands)))
        case Logic():
            return _any_of(expr.operands)
        case Not():
            return _other_than(_selector(expr.operand))
        case Compare(operator="!="):
            return _other_than(_selector(Compare("==", expr.left, expr.right, expr.span)))
        case Compare(operator=relation, left=Path(segments=path), right=Constant(value=float(bound))) if (
            relation in _BOUNDED
        ):
            within = _BOUNDED[relation]
            return lambda frame, rows: within(frame.numbers(path), rows, bound)
    compute = _computer(expr)
    return lambda frame, rows: [
        i for i, value in zip(rows, compute(frame, rows), strict=True) if value or type(value) is dict
    ]


def allowed_values(expr: Expr) -> tuple[FieldPath, list[Json]] | None:
    """The field and the constants, if the condition is that the field equals one of them."""
    match expr:
        case (
            Compare(operator="==", left=Path(segments=path), right=Constant(value=value))
            | Compare(operator="==", left=Constant(value=value), right=Path(segments=path))
        ):
            return path, [value]
        case Compare(operator="in", left=Path(segments=path), right=ListOf(items=items)):
            constants = [item.value for item in items if isinstance(item, Constant)]
            return (path, constants) if len(constants) == len(items) else None
    return None


def _one_of(path: FieldPath, options: list[Json]) -> Select:
    if len(options) <= _FEW_OPTIONS and all(type(option) is str for option in options):
        return partial(_one_of_strings, path, tuple(options))
    by_type: dict[type, set[Json]] = {}  # keeps 1 apart from true, and never hashes a list
    for option in options:
        by_type.setdefault(type(option), set()).add(option)

    def select(frame: Frame, rows: list[int]) -> list[int]:
        column, of_type = frame.column(path), by_type.get
        return [i for i in rows if (value := column[i]) in of_type(type(value), ())]

    return select


def _one_of_strings(path: FieldPath, options: tuple[str, ...], frame: Frame, rows: list[int]) -> list[int]:
    column = frame.column(path)
    return [i for i in rows if column[i] in options]


def _all_of(parts: list[Select]) -> Select:
    if len(parts) == 1:
        return parts[0]

    def select(frame: Frame, rows: list[int]) -> list[int]:
        for part in parts:
            if not rows:
                break
            rows = part(frame, rows)
        return rows

    return select


def _any_of(operands: tuple[Expr, ...]) -> Select:
    parts: list[Select] = []
    listed: dict[FieldPath, list[Json]] = defaultdict(list)
    for operand in operands:
        if options := allowed_values(operand):
            listed[options[0]] += options[1]
        else:
            parts.append(_selector(operand))
    parts = [_one_of(*options) for options in listed.items()] + parts

    def select(frame: Frame, rows: list[int]) -> list[int]:
        chosen: list[int] = []
        for part in parts:
            if rows and (hits := part(frame, rows)):
                chosen += hits
                rows = _without(rows, hits)
        return chosen

    return select


def _other_than(inner: Select) -> Select:
    return lambda frame, rows: _without(rows, inner(frame, rows))


def _without(rows: list[int], hits: list[int]) -> list[int]:
    dropped = set(hits)
    return [i for i in rows if i not in dropped]


def _computer(expr: Expr) -> _Compute:
    match expr:
        case Constant(value=value):
            return lambda frame, rows: [value] * len(rows)
        case Path(segments=path):
            return lambda frame, rows: list(map(frame.column(path).__getitem__, rows))
        case Compare():
            return _apply(partial(values.compare, expr.operator), expr.left, expr.right)
        case Call():
            argument = expr.arguments[0] if expr.arguments else Constant(None)
            return _apply(partial(values.search, expr.name), argument, Path(CALLS[expr.name]))
        case Negate():
            return _apply(values.negate, expr.operand)
        case Sum():
            return _apply(
                partial(_total, [sign for sign, _ in expr.rest]), expr.first, *(e for _, e in expr.rest)
            )
        case ListOf():
            return _apply(lambda _, *items: list(items), Constant(None), *expr.items)
        case Logic() | Not():
            select = _selector(expr)
            return lambda frame, rows: list(map(set(select(frame, rows)).__contains__, rows))


def _apply(function: Callable[..., Json], *operands: Expr) -> _Compute:
    parts = list(map(_computer, operands))
    return lambda frame, rows: list(map(function, *[part(frame, rows) for part in parts]))


def _total(signs: list[str], total: Json, *operands: Json) -> Json:
    for sign, operand in zip(signs, operands, strict=True):
        total = values.add(sign, total, operand)
    return total

"""This module compiles conditions to functions over columns. Policy text never becomes Python source."""

from collections import defaultdict
from collections.abc import Callable
from functools import partial
from typing import TypeAlias

from kernos_gitops.core import globs
from kernos_gitops.core.values import FieldPath, Json
from kernos_gitops.languages.rules import syntax, values
from kernos_gitops.languages.rules.fields import KIND
from kernos_gitops.languages.rules.frame import Frame

Select: TypeAlias = Callable[[Frame, list[int]], list[int]]
"""It returns those of the rows for which a condition holds, in any order."""
_Compute: TypeAlias = Callable[[Frame, list[int]], list[Json]]
"""It returns an expression's value for each of the rows."""


def required_kinds(expr: syntax.Expr) -> frozenset[str] | None:
    """Returns the values of ``action.kind`` for which the condition can hold, or None if it could be any."""
    if isinstance(expr, syntax.Logic):
        known = [kinds for kinds in map(required_kinds, expr.operands) if kinds is not None]
        if expr.operator == "and":
            return frozenset.intersection(*known) if known else None
        return frozenset[str]().union(*known) if len(known) == len(expr.operands) else None
    return _listed_kinds(expr)


def _listed_kinds(expr: syntax.Expr) -> frozenset[str] | None:
    found = allowed_strings(expr)
    return found[1] if found and found[0] == KIND else None


def allowed_strings(expr: syntax.Expr) -> tuple[FieldPath, frozenset[str]] | None:
    """Returns the field and the strings, if the condition is that the field equals one of them."""
    path, options = _options(expr) or ((), [])
    return (path, frozenset(options)) if path and all(type(option) is str for option in options) else None


def conjuncts_within_kinds(expr: syntax.Expr) -> list[syntax.Expr]:
    """Returns what must still hold of a case that has one of the condition's ``required_kinds``."""
    conjuncts = expr.operands if isinstance(expr, syntax.Logic) and expr.operator == "and" else [expr]
    return [each for each in conjuncts if _listed_kinds(each) is None]


def required_strings(expr: syntax.Expr) -> dict[FieldPath, str]:
    """Returns the fields other than the kind that the condition requires to equal one string."""
    found = filter(None, map(allowed_strings, conjuncts_within_kinds(expr)))
    return {path: min(strings) for path, strings in found if len(strings) == 1}


def selector_within_kinds(condition: syntax.Expr) -> Select:
    """Compiles the condition, for rows that are known to have one of its ``required_kinds``."""
    return _all_of(list(map(_selector, conjuncts_within_kinds(condition))))


def _selector(expr: syntax.Expr) -> Select:
    if options := _options(expr):
        return _one_of(*options)
    match expr:
        case syntax.Logic(operator="and"):
            return _all_of(list(map(_selector, expr.operands)))
        case syntax.Logic():
            return _any_of(expr.operands)
        case syntax.Not():
            inner = _selector(expr.operand)
            return lambda frame, rows: _without(rows, inner(frame, rows))
        case syntax.Compare(operator="!="):
            return _selector(syntax.Not(syntax.Compare("==", expr.left, expr.right, expr.span), expr.span))
        case syntax.Compare(
            "<" | "<=" | ">" | ">=", syntax.Path(segments=path), syntax.Constant(value=float(bound))
        ):
            return _within_bound(path, values.ORDERINGS[expr.operator], bound)
        case syntax.Call(name="action.touches_path", arguments=[syntax.Constant(value=str(glob)), *_]):
            return _touching(glob)
        case syntax.Call(name=name, arguments=[syntax.Constant(value=str(wanted)), *_]):
            return _holding(syntax.CALLS[name], wanted)
    compute = _computer(expr)
    return lambda frame, rows: [
        i for i, value in zip(rows, compute(frame, rows), strict=True) if value or type(value) is dict
    ]


def _options(expr: syntax.Expr) -> tuple[FieldPath, list[Json]] | None:
    """Returns the field and the constants, if the condition is that the field equals one of them."""
    match expr:
        case (
            syntax.Compare(operator="==", left=syntax.Path(segments=path), right=syntax.Constant(value=value))
            | syntax.Compare(
                operator="==", left=syntax.Constant(value=value), right=syntax.Path(segments=path)
            )
        ):
            return path, [value]
        case syntax.Compare(operator="in", left=syntax.Path(segments=path), right=syntax.ListOf(items=items)):
            constants = [item.value for item in items if isinstance(item, syntax.Constant)]
            return (path, constants) if len(constants) == len(items) else None
    return None


def _one_of(path: FieldPath, options: list[Json]) -> Select:
    by_type: dict[type, set[Json]] = {}  # keeps 1 apart from true, and never hashes a list
    for option in options:
        by_type.setdefault(type(option), set()).add(option)

    def select(frame: Frame, rows: list[int]) -> list[int]:
        column, of_type = frame.column(path), by_type.get
        return [i for i in rows if (value := column[i]) in of_type(type(value), ())]

    return select


def _within_bound(path: FieldPath, holds: Callable[[float, float], bool], bound: float) -> Select:
    def select(frame: Frame, rows: list[int]) -> list[int]:
        numbers = frame.numbers(path)
        return [i for i in rows if holds(numbers[i], bound)]

    return select


def _holding(path: FieldPath, wanted: str) -> Select:
    def select(frame: Frame, rows: list[int]) -> list[int]:
        column = frame.column(path)
        return [i for i in rows if type(items := column[i]) is list and wanted in items]

    return select


def _touching(glob: str) -> Select:
    """Matches only the paths that hold the glob's longest plain text, which few do."""
    needed = globs.longest_literal(glob)

    def select(frame: Frame, rows: list[int]) -> list[int]:
        column, hits = frame.column(syntax.CALLS["action.touches_path"]), []
        for i in rows:
            if type(paths := column[i]) is list:
                for path in paths:
                    if type(path) is str and needed in path and globs.matches(glob, path):
                        hits.append(i)
                        break
        return hits

    return select


def _all_of(parts: list[Select]) -> Select:
    def select(frame: Frame, rows: list[int]) -> list[int]:
        for part in parts:
            if not rows:
                break
            rows = part(frame, rows)
        return rows

    return select


def _any_of(operands: tuple[syntax.Expr, ...]) -> Select:
    """Tests a field's constants together, so that a chain of `or` costs one look-up and not one a term."""
    parts: list[Select] = []
    listed: dict[FieldPath, list[Json]] = defaultdict(list)
    for operand in operands:
        if options := _options(operand):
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


def _without(rows: list[int], hits: list[int]) -> list[int]:
    dropped = set(hits)
    return [i for i in rows if i not in dropped]


def _computer(expr: syntax.Expr) -> _Compute:
    match expr:
        case syntax.Constant(value=value):
            return lambda frame, rows: [value] * len(rows)
        case syntax.Path(segments=path):
            return lambda frame, rows: list(map(frame.column(path).__getitem__, rows))
        case syntax.Compare():
            return _apply(partial(values.compare, expr.operator), expr.left, expr.right)
        case syntax.Call():
            argument = expr.arguments[0] if expr.arguments else syntax.Constant(None)
            return _apply(partial(values.search, expr.name), argument, syntax.Path(syntax.CALLS[expr.name]))
        case syntax.Negate():
            return _apply(values.negate, expr.operand)
        case syntax.Sum():
            return _apply(partial(_total, [sign for sign, _ in expr.rest]), *syntax.children(expr))
        case syntax.ListOf():
            return _apply(lambda _, *items: list(items), syntax.Constant(None), *expr.items)
        case syntax.Logic() | syntax.Not():
            select = _selector(expr)
            return lambda frame, rows: list(map(set(select(frame, rows)).__contains__, rows))


def _apply(function: Callable[..., Json], *operands: syntax.Expr) -> _Compute:
    parts = list(map(_computer, operands))
    return lambda frame, rows: list(map(function, *[part(frame, rows) for part in parts]))


def _total(signs: list[str], total: Json, *operands: Json) -> Json:
    for sign, operand in zip(signs, operands, strict=True):
        total = values.add(sign, total, operand)
    return total

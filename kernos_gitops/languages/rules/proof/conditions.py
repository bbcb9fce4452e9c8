"""This module turns a rule's condition into the formula that says when it matches."""

from collections.abc import Iterator
from typing import Any

from kernos_gitops.languages.rules import syntax
from kernos_gitops.languages.rules.proof import doubles
from kernos_gitops.languages.rules.proof.circuit import FALSE, TRUE, Formula
from kernos_gitops.languages.rules.proof.formulas import NULL, Formulas
from kernos_gitops.languages.rules.proof.terms import Listed, Truth, Value, type_of


def condition(f: Formulas, expr: syntax.Expr) -> Formula:
    match expr:
        case syntax.Logic():
            operands = [condition(f, operand) for operand in expr.operands]
            return f.all(operands) if expr.operator == "and" else f.any(operands)
        case syntax.Compare():
            return _compare(f, _value(f, expr.left), expr.operator, _value(f, expr.right))
        case syntax.Not():
            return -condition(f, expr.operand)
        case syntax.Call():
            return _call(f, expr)
        case _:
            return f.truthy(_value(f, expr))


def of_type(value: Value, kind: type) -> Iterator[tuple[Formula, Any]]:
    """Yields the value's terms of this type. Only strings can be several: the autonomy is one of four."""
    return ((when, term) for when, term in value if type_of(term) is kind)


def _value(f: Formulas, expr: syntax.Expr) -> Value:
    match expr:
        case syntax.Path():
            return f.field(expr.segments)
        case syntax.Constant():
            return ((TRUE, Truth(expr.value) if isinstance(expr.value, bool) else expr.value),)
        case syntax.ListOf():
            return ((TRUE, Listed(tuple(_value(f, item) for item in expr.items))),)
        case syntax.Negate():
            return _sum(f, [(-1, expr.operand)])
        case syntax.Sum():
            return _sum(f, [(1, expr.first), *((1 if sign == "+" else -1, part) for sign, part in expr.rest)])
        case _:
            holds = condition(f, expr)
            return (holds, Truth.YES), (-holds, Truth.NO)


def _sum(f: Formulas, operands: list[tuple[int, syntax.Expr]]) -> Value:
    numbers = [(sign, *number) for sign, operand in operands for number in of_type(_value(f, operand), float)]
    if len(numbers) < len(operands):
        return NULL
    numeric = f.all(when for _, when, _ in numbers)
    result = (numeric, doubles.total([(sign, term) for sign, _, term in numbers]))
    return (result,) if numeric == TRUE else ((-numeric, None), result)


def _compare(f: Formulas, left: Value, operator: str, right: Value) -> Formula:
    if operator in ("==", "!="):
        return f.equal(left, right) if operator == "==" else -f.equal(left, right)
    if operator == "in":
        return f.any(f.all((when, f.contains(items, left))) for when, items in of_type(right, list))
    if operator[0] == ">":
        left, operator, right = right, operator.replace(">", "<"), left
    return f.any(
        f.all((when_a, when_b, f.ordered(a, operator, b)))
        for kind in (float, str)
        for when_a, a in of_type(left, kind)
        for when_b, b in of_type(right, kind)
    )


def _call(f: Formulas, call: syntax.Call) -> Formula:
    if not call.arguments:
        return FALSE
    ((present, items),) = of_type(f.field(syntax.CALLS[call.name]), list)
    globs = call.name == "action.touches_path"
    return f.any(
        f.all((present, when, f.touches(items, text) if globs else f.contains(items, ((TRUE, text),))))
        for when, text in of_type(_value(f, call.arguments[0]), str)
    )

"""This module reads a condition out in plain words, for a reviewer who does not know the rule language."""

from collections.abc import Sequence
from typing import Literal

from kernos_gitops.core.text import listed
from kernos_gitops.languages.rules import canonical, normal
from kernos_gitops.languages.rules.fields import KIND
from kernos_gitops.languages.rules.literals import write_number
from kernos_gitops.languages.rules.syntax import (
    Call,
    Compare,
    Constant,
    Expr,
    ListOf,
    Logic,
    Not,
    Path,
    paths_read,
)

MOST_NAMED = 3
LONGEST_QUOTE = 100
LONGEST_CONDITION = 200

_RELATIONS = {"==": "", "!=": "", "<": "under ", "<=": "at most ", ">": "over ", ">=": "at least "}
_CALLS = {
    "action.touches_path": ("it touches the path", "it does not touch the path"),
    "action.touches_data_class": ("it touches the data class", "it does not touch the data class"),
    "run.remit.grants": ("the run is granted", "the run is not granted"),
}


def in_words(expr: Expr, *, holds: bool = True) -> str:
    """Returns words such as ``amount is over 500`` for the cases in which the expression holds, or fails."""
    match expr := field_first(expr):
        case Not():
            return in_words(expr.operand, holds=not holds)
        case Logic():
            parts = (_bracketed(operand, holds) for operand in expr.operands)
            return (" and " if (expr.operator == "and") == holds else " or ").join(parts)
        case Compare(operator="in", right=ListOf(items=items)) if items:
            return membership([value(item) for item in items], expr.left, holds=holds)
        case Compare():
            verb = "is" if holds != (expr.operator == "!=") else "is not"
            return f"{value(expr.left)} {verb} {_RELATIONS.get(expr.operator, 'in ')}{value(expr.right)}"
        case Call():
            return f"{_CALLS[expr.name][not holds]} {listed([value(each) for each in expr.arguments])}"
        case Constant() if holds:
            return value(expr)
    return f"{value(expr)} is {'true' if holds else 'not true'}"


def briefly(expr: Expr, *, holds: bool = True) -> str:
    """Returns what ``in_words`` does, or else only names the fields, since half a condition would mislead."""
    if len(words := in_words(expr, holds=holds)) <= LONGEST_CONDITION:
        return words
    fields = clipped(listed([value(Path(path)) for path in paths_read(expr)]) or "no field")
    return f"a long condition on {fields} applies (read the rule itself)"


def joined(joint: Literal["and", "or"], parts: Sequence[Expr]) -> Expr:
    return Logic(joint, tuple(parts), (0, 0)) if len(parts) > 1 else parts[0]


def membership(values: Sequence[str], field: Expr, *, holds: bool = True) -> str:
    """Returns words such as ``tier is "gold" or "silver"``. A long list is counted."""
    named = [clipped(each) for each in values[: MOST_NAMED + 1]]
    if len(values) > len(named):
        named[MOST_NAMED:] = [f"one of {len(values) - MOST_NAMED:,} more"]
    return f"{value(field)} {'is' if holds else 'is not'} {listed(named, 'or')}"


def value(expr: Expr) -> str:
    """Returns a field by a plain name, a number with its thousands apart, and anything else as written."""
    match expr:
        case Path() if expr.segments == KIND:
            return "the action"
        case Path(segments=("action", *rest)) if rest:
            return " ".join(rest)
        case Path(segments=("run", *rest)) if rest:
            return "the run's " + " ".join(rest)
        case Path():  # A case rarely has such a field, so it must not pass for the action's.
            return f"the field {canonical.expression(expr)}"
        case Constant(value=float(number)):
            return write_number(number, grouped=True)
    return canonical.expression(expr)


def field_first(expr: Expr) -> Expr:
    """Returns ``500 < amount`` as ``amount > 500``, and anything else as it is."""
    match expr:
        case Compare(left=Constant(), right=Path()) if expr.operator != "in":
            return Compare(normal.MIRRORED[expr.operator], expr.right, expr.left, expr.span)
    return expr


def clipped(text: str) -> str:
    return text if len(text) <= LONGEST_QUOTE else f"{text[: LONGEST_QUOTE - 1]}\u2026"


def _bracketed(expr: Expr, holds: bool) -> str:
    inner = expr
    while isinstance(inner, Not):
        inner = inner.operand
    words = in_words(expr, holds=holds)
    return f"({words})" if isinstance(inner, Logic) else words

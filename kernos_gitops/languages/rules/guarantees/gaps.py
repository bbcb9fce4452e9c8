"""This module describes the cases on which a guarantee is silent only because they lack a field."""

from kernos_gitops.core.values import FieldPath
from kernos_gitops.languages.rules.rewriting import rewritten
from kernos_gitops.languages.rules.syntax import Compare, Constant, Expr, Logic, Path, walk
from kernos_gitops.languages.rules.values import ORDERINGS

STAND_IN = "value that is missing"
"""No policy can name this key. It holds a value with which the guarantee would have applied."""


def limited_fields(condition: Expr) -> list[FieldPath]:
    """Returns the fields that the condition compares by order, each once."""
    inside = (node for limit in filter(_is_limit, walk(condition)) for node in walk(limit))
    return list(dict.fromkeys(node.segments for node in inside if isinstance(node, Path)))


def lacking(condition: Expr, field: FieldPath) -> Expr:
    """Returns the condition that the field is missing, and that the rest holds with ``STAND_IN`` for it."""

    def stand_in(node: Expr) -> Expr | None:
        return Path((STAND_IN,)) if node == Path(field) else None

    rest = rewritten(condition, lambda node: rewritten(node, stand_in) if _is_limit(node) else None)
    return Logic("and", (Compare("==", Path(field), Constant(None), condition.span), rest), condition.span)


def _is_limit(node: Expr) -> bool:
    return isinstance(node, Compare) and node.operator in ORDERINGS

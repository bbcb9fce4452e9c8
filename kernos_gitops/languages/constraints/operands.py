"""This module checks a constraint's ``value`` against its operator and path."""

from collections.abc import Callable

from kernos_gitops.core.documents import Node
from kernos_gitops.core.documents.problems import ProblemCollector, kind_of
from kernos_gitops.languages.constraints.form import AMOUNT, CURRENCY, day_of, is_amount, is_currency
from kernos_gitops.languages.constraints.model import TYPE_NAMES, Scalar

_ANY_SCALAR = "a string, an integer or a boolean"


def read_operands(
    node: Node, path: str | None, op: str, found: ProblemCollector
) -> tuple[Scalar, ...] | None:
    """Returns the value as ``Constraint.operands`` holds it, or None after reporting what is wrong."""
    if path == AMOUNT:
        return _each([node], is_amount, f"{AMOUNT} takes a positive integer of minor units", found)
    if path == CURRENCY:
        return _each([node], is_currency, f"{CURRENCY} takes three upper-case letters, such as EUR", found)
    if op == "eq":
        return _each([node], _is_scalar, f"`eq` takes {_ANY_SCALAR}", found)
    if op == "in":
        return _members(node, found)
    if op in ("min", "max"):
        return _each([node], _is_integer, f"`{op}` takes an integer", found)
    return _ends(node, op, found)


def _is_scalar(value: object) -> bool:
    return isinstance(value, str | int)


def _is_integer(value: object) -> bool:
    return type(value) is int


def _is_day(value: object) -> bool:
    return day_of(value) is not None


def _each(
    nodes: list[Node], fits: Callable[[object], bool], rule: str, found: ProblemCollector
) -> tuple[Scalar, ...] | None:
    values: list[Scalar] = []
    for node in nodes:
        if isinstance(node.value, str | int) and fits(node.value):
            values.append(node.value)
        else:
            found.add(node, f"{rule}, not {kind_of(node)}")
    return tuple(values) if len(values) == len(nodes) else None


def _members(node: Node, found: ProblemCollector) -> tuple[Scalar, ...] | None:
    if not isinstance(node.value, list) or not node.value:
        got = "an empty one" if node.value == [] else kind_of(node)
        found.add(node, f"`in` takes a list of one value or more, not {got}")
        return None
    first = next((type(n.value) for n in node.value if _is_scalar(n.value) and not found.refused(n)), None)
    rule = f"`in` takes values of one type: expected {TYPE_NAMES[first] if first else _ANY_SCALAR}"
    values = _each(node.value, lambda value: type(value) is first, rule, found)
    return tuple(sorted(set(values))) if values else None


def _ends(node: Node, op: str, found: ProblemCollector) -> tuple[Scalar, ...] | None:
    fits, what = (_is_integer, "integers") if op == "between" else (_is_day, "real days written YYYY-MM-DD")
    if not isinstance(node.value, list) or len(node.value) != 2:
        got = f"a list of {len(node.value)}" if isinstance(node.value, list) else kind_of(node)
        found.add(node, f"`{op}` takes a list of two {what}, not {got}")
        return None
    ends = _each(node.value, fits, f"`{op}` takes {what}", found)
    if ends and list(ends) != sorted(ends):
        found.add(node, f"the ends of `{op}` are the wrong way round, so nothing lies between them")
        return None
    return ends

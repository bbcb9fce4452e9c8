"""This module defines the syntax tree of a rule policy.

A rule's span is in offsets into the source. The spans inside a rule count from the rule's start, so that
two policies can share the tree of a rule that both hold.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from kernos_gitops.core.approvers import Approver
from kernos_gitops.core.values import FieldPath

Span: TypeAlias = tuple[int, int]
Effect: TypeAlias = Literal["deny", "approval_required", "allow"]

PRECEDENCE: tuple[Effect, ...] = ("deny", "approval_required", "allow")
CALLS: dict[str, FieldPath] = {
    "action.touches_path": ("action", "paths"),
    "action.touches_data_class": ("action", "data_classes"),
    "run.remit.grants": ("run", "remit", "grants"),
}
"""This gives, for each call, the list that it searches."""


@dataclass(frozen=True, slots=True, eq=False)
class Constant:
    """A constant compares by identity, because Python holds ``1.0 == True``. Compare canonical text."""

    value: bool | float | str | None
    span: Span = (0, 0)


@dataclass(frozen=True, slots=True)
class Path:
    segments: FieldPath
    span: Span = field(default=(0, 0), compare=False)


@dataclass(frozen=True, slots=True, eq=False)
class ListOf:
    items: tuple[Expr, ...]
    span: Span


@dataclass(frozen=True, slots=True, eq=False)
class Call:
    name: str
    """It is a key of ``CALLS``."""
    arguments: tuple[Expr, ...]
    span: Span


@dataclass(frozen=True, slots=True, eq=False)
class Negate:
    operand: Expr
    span: Span


@dataclass(frozen=True, slots=True, eq=False)
class Sum:
    """This is ``first + a - b``, from left to right. It is flat, so a long one needs no deep recursion."""

    first: Expr
    rest: tuple[tuple[str, Expr], ...]
    span: Span


@dataclass(frozen=True, slots=True, eq=False)
class Compare:
    operator: str
    """It is one of ``== != < <= > >= in``."""
    left: Expr
    right: Expr
    span: Span


@dataclass(frozen=True, slots=True, eq=False)
class Not:
    operand: Expr
    span: Span


@dataclass(frozen=True, slots=True, eq=False)
class Logic:
    """This joins two or more operands, none of which is a ``Logic`` of the same operator."""

    operator: Literal["and", "or"]
    operands: tuple[Expr, ...]
    span: Span


Expr: TypeAlias = Constant | Path | ListOf | Call | Negate | Sum | Compare | Not | Logic
Who: TypeAlias = Approver | Path


@dataclass(frozen=True, slots=True)
class Terms:
    """These are an approval's parts. The defaults hold for unstated parts, and for the default decision."""

    approver: Who = Path(("run", "requested_by", "manager"))
    sla_seconds: int = 86400
    escalate_to: Who | Literal["reporting_line"] = "reporting_line"
    approver_span: Span | None = field(default=None, compare=False)
    escalation_span: Span | None = field(default=None, compare=False)


@dataclass(frozen=True, slots=True, eq=False)
class Rule:
    effect: Effect
    condition: Expr
    terms: Terms | None
    """They are present exactly when the effect is an approval."""
    span: Span
    line: int
    canonical: str


@dataclass(frozen=True, slots=True, weakref_slot=True, eq=False)
class RulePolicy:
    name: str
    file: str
    version: str
    rules: tuple[Rule, ...]
    source: str

    @property
    def canonical(self) -> str:
        return "\n".join(rule.canonical for rule in self.rules)

    @property
    def approvers(self) -> frozenset[Approver]:
        asked = [(rule.terms.approver, rule.terms.escalate_to) for rule in self.rules if rule.terms]
        return frozenset(who for both in asked for who in both if isinstance(who, Approver))


def children(expr: Expr) -> tuple[Expr, ...]:
    match expr:
        case Constant() | Path():
            return ()
        case Compare():
            return expr.left, expr.right
        case Logic():
            return expr.operands
        case Negate() | Not():
            return (expr.operand,)
        case Call():
            return expr.arguments
        case ListOf():
            return expr.items
        case Sum():
            return expr.first, *(operand for _, operand in expr.rest)


def walk(expr: Expr) -> Iterator[Expr]:
    """Yields the expression and all within it, in the order of the source."""
    pending = [expr]
    while pending:
        node = pending.pop()
        yield node
        pending.extend(reversed(children(node)))


def paths_read(expr: Expr) -> list[FieldPath]:
    """Returns each field that the expression reads, once, including the lists that its calls search."""
    readers = (node for node in walk(expr) if isinstance(node, Path | Call))
    return list(dict.fromkeys(n.segments if isinstance(n, Path) else CALLS[n.name] for n in readers))


def conjuncts(expr: Expr) -> tuple[Expr, ...]:
    """Returns the tests that must all hold for the expression to hold."""
    return expr.operands if isinstance(expr, Logic) and expr.operator == "and" else (expr,)


def leaves(expr: Expr) -> Iterator[Expr]:
    """Yields the tests that the expression joins with ``and``, ``or`` and ``not``."""
    if isinstance(expr, Logic | Not):
        for operand in children(expr):
            yield from leaves(operand)
    else:
        yield expr

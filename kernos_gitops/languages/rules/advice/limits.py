"""This module finds the limits in rules: the tests by order, such as ``amount > 500``, that stop a case.

Such a test is false of a value that is missing or of another type, so that value gets past the limit. In an
allow rule, the tests that stop a case are those under ``not``.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from kernos_gitops.core.values import FieldPath
from kernos_gitops.languages.rules import syntax
from kernos_gitops.languages.rules.compiler import required_kinds
from kernos_gitops.languages.rules.fields import AMOUNT, AUTONOMY, DOCUMENTED, KIND
from kernos_gitops.languages.rules.outcomes import Decider

MOST_FIELDS = 50
"""Only this many fields of a set are looked at, since each takes a pass over the rows."""

_OPPOSITE = {"<": ">=", "<=": ">", ">": "<=", ">=": "<"}


@dataclass(frozen=True, eq=False)
class RuleLimit:
    """A limit is a rule's first test by order of one field."""

    decider: Decider
    place: syntax.Path

    @property
    def is_in_allow(self) -> bool:
        return self.decider.rule.effect == "allow"

    @cached_property
    def scope(self) -> syntax.Expr:
        """Returns a condition that holds of the cases in which the rule is there to look at the field."""
        return _scope(self.decider.rule.condition, self.place.segments, True, self.is_in_allow)

    @cached_property
    def kinds(self) -> frozenset[str] | None:
        return required_kinds(self.scope)

    @property
    def scope_as_rule(self) -> Decider:
        """Returns a rule for the cases in scope. To slip through an allow rule, they must also match it."""
        if not self.is_in_allow:
            return with_condition(self.decider, self.scope)
        tests = (*syntax.conjuncts(self.scope), *syntax.conjuncts(self.decider.rule.condition))
        return with_condition(self.decider, syntax.Logic("and", tests, self.place.span))


@dataclass
class LimitedField:
    path: FieldPath
    wanted: type | None = None
    """Its limits take ``float`` or ``str``. It is None if they compare it with custom fields alone."""
    limits: list[RuleLimit] = field(default_factory=list)
    """There is one for each rule, in the order of the source."""


def limited_fields(policies: Sequence[syntax.RulePolicy]) -> list[LimitedField]:
    """Returns the fields that the rules of a set limit, starting with the amount."""
    found: dict[FieldPath, LimitedField] = {}
    for policy in policies:
        for index, rule in enumerate(policy.rules):
            for place, wanted in _compared(rule.condition, rule.effect != "allow"):
                limited = found.setdefault(place.segments, LimitedField(place.segments))
                limited.wanted = limited.wanted or wanted
                if not limited.limits or limited.limits[-1].decider.rule is not rule:
                    limited.limits.append(RuleLimit(Decider(policy, index, rule), place))
    return sorted(found.values(), key=lambda each: each.path != AMOUNT)[:MOST_FIELDS]


def is_ordering(expr: syntax.Expr) -> bool:
    return isinstance(expr, syntax.Compare) and expr.operator in _OPPOSITE


def with_condition(decider: Decider, condition: syntax.Expr) -> Decider:
    return replace(decider, rule=replace(decider.rule, condition=condition))


def strict_allows(deciders: Iterable[Decider], path: FieldPath) -> list[Decider]:
    """Returns the allow rules as they are for a value that is beyond each of their limits on the field."""
    allows = (each for each in deciders if each.rule.effect == "allow")
    return [with_condition(each, _exceeded(each.rule.condition, path, False)) for each in allows]


def _exceeded(expr: syntax.Expr, path: FieldPath, stops: bool) -> syntax.Expr:
    match expr:
        case syntax.Not():
            return replace(expr, operand=_exceeded(expr.operand, path, not stops))
        case syntax.Logic():
            return replace(expr, operands=tuple(_exceeded(each, path, stops) for each in expr.operands))
    return syntax.Constant(True) if _limits(expr, path, stops) else expr


def _limits(expr: syntax.Expr, path: FieldPath, stops: bool) -> bool:
    return any(place.segments == path for place, _ in _compared(expr, stops))


def _compared(expr: syntax.Expr, stops: bool) -> Iterator[tuple[syntax.Path, type | None]]:
    """Yields each field that is compared by order, with the type that takes.

    ``stops`` says whether the expression stops a case by being true. Any other test already fails closed.
    """
    if isinstance(expr, syntax.Logic | syntax.Not):
        for operand in syntax.children(expr):
            yield from _compared(operand, stops != isinstance(expr, syntax.Not))
    elif stops and is_ordering(expr):
        sides = syntax.children(expr)
        types = set(filter(None, map(_type_of, sides)))
        if types in (set(), {float}, {str}):  # any other test never holds, which has a warning of its own
            places = (place for side in sides for place in _terms(side))
            wanted = next(iter(types), None)
            yield from ((place, wanted) for place in places if place.segments not in (KIND, AUTONOMY))


def _type_of(side: syntax.Expr) -> type | None:
    match side:
        case syntax.Path():
            return DOCUMENTED.get(side.segments)
        case syntax.Constant():
            return type(side.value)
    return float if isinstance(side, syntax.Sum | syntax.Negate) else object


def _terms(side: syntax.Expr) -> Iterator[syntax.Path]:
    if isinstance(side, syntax.Path):
        yield side
    elif isinstance(side, syntax.Sum | syntax.Negate):
        for operand in syntax.children(side):
            yield from _terms(operand) if _type_of(operand) in (None, float) else ()


def _scope(expr: syntax.Expr, path: FieldPath, positive: bool, in_allow: bool) -> syntax.Expr:
    """Takes every test of the field as met, and drops the alternatives that put no limit on it."""
    match expr:
        case syntax.Not():
            return replace(expr, operand=_scope(expr.operand, path, not positive, in_allow))
        case syntax.Logic():
            operands = list(expr.operands)
            if (expr.operator == "or") == positive:
                limiting = [o for o in operands if _limits(o, path, positive != in_allow)]
                operands = limiting or operands
            parts = tuple(_scope(operand, path, positive, in_allow) for operand in operands)
            return replace(expr, operands=parts) if len(parts) > 1 else parts[0]
    if path in syntax.paths_read(expr):
        return syntax.Constant(positive)
    if positive and not in_allow and isinstance(expr, syntax.Compare) and is_ordering(expr):
        # This form also holds of a missing value, so a row that lacks two fields counts for both.
        return syntax.Not(replace(expr, operator=_OPPOSITE[expr.operator]), expr.span)
    return expr

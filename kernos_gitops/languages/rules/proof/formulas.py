"""This module applies the language's operators to symbolic values.

Order against a constant is exact, and needs no theory of numbers or strings: the constants cut a field's
values into ranges ``[low, high)``, none of them empty, and each cut implies those below it. ``x > c`` is
``x >= successor(c)``, so nothing lies between neighbours. Atoms that relate two fields, or look into a list,
are left free here; ``search`` adds what it finds out about them.
"""

import math
from bisect import bisect_left
from itertools import combinations
from typing import Any

from kernos_gitops.core.values import FieldPath
from kernos_gitops.languages.rules import fields
from kernos_gitops.languages.rules.proof import doubles
from kernos_gitops.languages.rules.proof.budget import Spend
from kernos_gitops.languages.rules.proof.circuit import FALSE, TRUE, Circuit, Formula
from kernos_gitops.languages.rules.proof.terms import (
    Among,
    At,
    AtLeast,
    Atom,
    Below,
    Filled,
    Has,
    Holds,
    IsNan,
    Listed,
    Ordered,
    Same,
    Term,
    Total,
    Touches,
    Truth,
    Value,
    is_constant,
    lies_in,
    operands,
    type_of,
)

NULL: Value = ((TRUE, None),)
LONG_LIST = 16
STEPS_PER_OPERAND = 400
"""Each operand of a compared sum costs this much, since finding the turning point computes it 64 times."""


def successor(value: float | str) -> float | str:
    return value + "\0" if isinstance(value, str) else math.nextafter(value, math.inf)


def least(term: At | Total) -> float | str:
    return -math.inf if isinstance(term, Total) else "" if term.type is str else -doubles.LARGEST


def _domain(path: FieldPath) -> list[Term]:
    """Returns what a field can hold besides null, if it lies in an object."""
    if path == fields.AUTONOMY:
        return list(fields.AUTONOMIES)
    types = [fields.DOCUMENTED[path]] if path in fields.DOCUMENTED else [bool, float, str, list, dict]
    return [term for kind in types for term in (list(Truth) if kind is bool else [At(path, kind)])]


class Formulas(Circuit[Atom]):
    """This is a circuit whose atoms speak of a case's fields. The package calls an instance ``f``."""

    def __init__(self, spend: Spend) -> None:
        super().__init__(spend)
        self._fields: dict[FieldPath, Value] = {}
        self._cuts: dict[At | Total, list[Any]] = {}
        self._equalities: dict[tuple[Value, Value], Formula] = {}
        self.clashes = 0
        """This counts the lemmas about long lists."""

    def field(self, path: FieldPath) -> Value:
        if path not in self._fields:
            self.spend(len(path) ** 2)
            for length in range(1, len(path) + 1):
                if path[:length] not in self._fields:
                    self._fields[path[:length]] = self._declare(path[:length])
        return self._fields[path]

    def _declare(self, path: FieldPath) -> Value:
        parent = At(path[:-1], dict)
        inside = next((when for when, term in self._fields.get(parent.path, ()) if term == parent), FALSE)
        if parent.path and inside == FALSE:
            return NULL
        options = [(self.atom(Holds(path, term)), term) for term in _domain(path)]
        for (one, _), (other, _) in combinations(options, 2):
            self.require(-one, -other)
        null = self.all(-when for when, _ in options)
        if parent.path:
            self.require(null, inside)
        return (null, None), *options

    def truthy(self, value: Value) -> Formula:
        return self.any(self.all((when, self._truthy(term))) for when, term in value)

    def _truthy(self, term: Term) -> Formula:
        kind = type_of(term)
        if kind is float or kind is str:
            return -self.same(term, kind())
        if isinstance(term, At | Listed) and kind is list:
            return self.filled(term)
        return FALSE if term is None or term is Truth.NO else TRUE

    def equal(self, a: Value, b: Value) -> Formula:
        if (a, b) not in self._equalities:
            constants = {term: [(when, term)] for when, term in b if is_constant(term)}
            others = [option for option in b if not is_constant(option[1])]
            self._equalities[a, b] = self.any(
                self.all((when_a, when_b, self.same(term_a, term_b)))
                for when_a, term_a in a
                for when_b, term_b in (constants.get(term_a, []) + others if is_constant(term_a) else b)
            )
        return self._equalities[a, b]

    def same(self, a: Any, b: Any) -> Formula:
        kind = type_of(a)
        if kind is not type_of(b):
            return FALSE
        if kind is float or kind is str:
            return self.all((self.ordered(a, "<=", b), self.ordered(b, "<=", a)))
        if isinstance(a, Listed) and isinstance(b, Listed):
            return self.all(map(self.equal, a.items, b.items)) if len(a.items) == len(b.items) else FALSE
        if a == b or is_constant(a):
            return TRUE if a == b else FALSE
        if isinstance(a, Listed) or (isinstance(b, At) and b.path < a.path):
            a, b = b, a
        if isinstance(b, Listed):
            return self.atom(Same(a, b)) if b.items else -self.filled(a)
        return FALSE if kind is dict and lies_in(b.path, a.path) else self.atom(Same(a, b))

    def ordered(self, a: Ordered, operator: str, b: Ordered) -> Formula:
        """Returns when ``<`` or ``<=`` holds between two numbers or two strings."""
        self.spend(STEPS_PER_OPERAND * (len(operands(a)) + len(operands(b)) - 2))
        nan = self.any((self._nan(a), self._nan(b)))
        if nan == TRUE:
            return FALSE
        return self.all((-nan, self.below(a, b) if operator == "<" else -self.below(b, a)))

    def _nan(self, term: Ordered) -> Formula:
        if isinstance(term, Total) and doubles.may_be_nan(term):
            return self.atom(IsNan(term))
        return TRUE if isinstance(term, float) and math.isnan(term) else FALSE

    def below(self, a: Any, b: Any) -> Formula:
        if is_constant(b):
            return (TRUE if a < b else FALSE) if is_constant(a) else -self.at_least(a, b)
        if is_constant(a):
            return FALSE if a == math.inf else self.at_least(b, successor(a))
        return FALSE if a == b else self.atom(Below(a, b))

    def at_least(self, term: At | Total, bound: Any) -> Formula:
        if bound <= least(term):
            return TRUE
        if isinstance(term, At) and bound == math.inf:
            return FALSE
        if isinstance(term, Total) and (slope := doubles.slope(term)):
            return slope * self.at_least(*doubles.turning_point(term, bound))
        cut, cuts = self.atom(AtLeast(term, bound)), self._cuts.setdefault(term, [])
        place = bisect_left(cuts, bound)
        if cuts[place : place + 1] != [bound]:
            if place:
                self.require(-cut, self.atom(AtLeast(term, cuts[place - 1])))
            if place < len(cuts):
                self.require(cut, -self.atom(AtLeast(term, cuts[place])))
            cuts.insert(place, bound)
        return cut

    def among(self, term: At, strings: frozenset[str]) -> Formula:
        if len(strings) >= LONG_LIST:
            return self.atom(Among(term, strings))
        return self.any(self.same(term, each) for each in sorted(strings))

    def filled(self, items: At | Listed) -> Formula:
        return self.atom(Filled(items)) if isinstance(items, At) else TRUE if items.items else FALSE

    def contains(self, items: At | Listed, value: Value) -> Formula:
        if isinstance(items, Listed):
            return self.any(self.equal(value, item) for item in items.items)
        return self.any(self.all((when, self._has(items, term))) for when, term in value)

    def _has(self, items: At, term: Term) -> Formula:
        if items.path in fields.DOCUMENTED and type_of(term) is not str:
            return FALSE
        if isinstance(term, At) and (term == items or (term.type is dict and lies_in(items.path, term.path))):
            return FALSE  # no JSON value holds itself
        has = self.atom(Has(items, term))
        self.require(-has, self.filled(items))
        self.require(-has, self._finite(term))
        return has

    def _finite(self, term: Term) -> Formula:
        """Returns when JSON can spell the term, which it cannot for NaN or infinity."""
        if isinstance(term, Listed):
            return self.all(
                self.any((-when, self._finite(inner))) for item in term.items for when, inner in item
            )
        if isinstance(term, float | Total):
            return self.all((self.ordered(-math.inf, "<", term), self.ordered(term, "<", math.inf)))
        return TRUE

    def touches(self, items: At, pattern: str | At) -> Formula:
        if isinstance(pattern, str) and set(pattern.split("/")) - {""} == {"**"}:
            return self.filled(items)
        touches = self.atom(Touches(items, pattern))
        self.require(-touches, self.filled(items))
        return touches

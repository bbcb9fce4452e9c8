"""This module finds numbers and strings that fit a model's facts about order, or a lemma against them."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from kernos_gitops.languages.rules.proof import long_lists, plain
from kernos_gitops.languages.rules.proof.arithmetic import Numbers
from kernos_gitops.languages.rules.proof.circuit import Formula
from kernos_gitops.languages.rules.proof.formulas import Formulas, least, successor
from kernos_gitops.languages.rules.proof.terms import At, AtLeast, Below, Fact, IsNan, Total, leaves

STEPS_PER_RELATION = 100


def solve(
    f: Formulas, facts: Sequence[Fact], solve_numbers: Callable[[tuple[Fact, ...]], Numbers | None]
) -> dict[At, Any] | None:
    """Returns a value for each field that the facts order, or None if a new lemma rules the facts out."""
    ranges = _Ranges(facts)
    relations = [fact for fact in facts if isinstance(fact.atom, Below)]
    lowest = _lowest(f, ranges, relations)
    if lowest is None:
        return None
    values: dict[At, Any] = {}
    for term in ranges.terms:
        if isinstance(term, At):
            pick = plain.string_in if term.type is str else plain.number_in
            values[term] = pick(ranges.low(term), ranges.high(term))
    for field, lists in long_lists.by_field(facts).items():
        low, high = ranges.low(field), ranges.high(field)
        values[field] = long_lists.pick(f, lists, low, high)
        if values[field] is None:
            ends = [side[field][1].formula for side in (ranges.lows, ranges.highs) if field in side]
            ends = ends if long_lists.pick(f, lists, "", None) is not None else []
            clash = long_lists.clash(f, lists, *((low, high) if ends else ("", None)))
            f.require(*(-fact for fact in (*ends, *clash)))
            return None
    values.update({term: lowest[term] for term in _terms(relations) if isinstance(term, At)})
    ties = [*ranges.tightest(), *(fact for fact in facts if isinstance(fact.atom, Below | IsNan))]
    f.spend(len(ties) * sum(not _is_range(fact) for fact in ties))
    for group in _tied(ties):
        numbers = solve_numbers(group)
        if numbers is None:
            f.require(*(-fact.formula for fact in group))
            return None
        values.update(numbers)
    return values


class _Ranges:
    """Holds the tightest bounds that the facts put on each term."""

    def __init__(self, facts: Sequence[Fact]) -> None:
        self.lows: dict[At | Total, tuple[Any, Fact]] = {}
        self.highs: dict[At | Total, tuple[Any, Fact]] = {}
        for fact in facts:
            if isinstance(fact.atom, AtLeast):
                term, bound = fact.atom.term, fact.atom.bound
                if fact.formula > 0 and bound > self.low(term):
                    self.lows[term] = bound, fact
                elif fact.formula < 0 and (term not in self.highs or bound < self.high(term)):
                    self.highs[term] = bound, fact
        self.terms = list({**self.lows, **self.highs})

    def low(self, term: At | Total) -> Any:
        return self.lows[term][0] if term in self.lows else least(term)

    def high(self, term: At | Total) -> Any:
        """Returns the first value that is too large, if there is one."""
        if term in self.highs:
            return self.highs[term][0]
        return math.inf if isinstance(term, At) and term.type is float else None

    def tightest(self) -> list[Fact]:
        return [fact for _, fact in (*self.lows.values(), *self.highs.values())]


def _terms(facts: Iterable[Fact]) -> Iterator[At | Total]:
    for fact in facts:
        if isinstance(fact.atom, Below):
            yield from (fact.atom.left, fact.atom.right)
        elif isinstance(fact.atom, AtLeast | IsNan):
            yield fact.atom.term


def _lowest(f: Formulas, ranges: _Ranges, relations: Sequence[Fact]) -> dict[At | Total, Any] | None:
    """Returns the least values that are in the order asked for, taking each sum as a number of its own."""
    values = {term: ranges.low(term) for term in _terms(relations)}
    reasons: dict[At | Total, list[Formula]] = {
        term: [ranges.lows[term][1].formula] if term in ranges.lows else [] for term in values
    }
    settled = False
    while not settled:
        settled = True
        f.spend(STEPS_PER_RELATION * len(relations))
        for fact in relations:
            strict = fact.formula > 0
            lower, upper = list(_terms([fact]))[:: 1 if strict else -1]
            floor = values[lower]
            if floor < values[upper] or (floor == values[upper] and not strict):
                continue
            why = reasons[lower]
            f.spend(len(why))
            if fact.formula in why:  # a cycle, along which the value has risen
                f.require(*(-formula for formula in why[why.index(fact.formula) :]))
                return None
            values[upper], reasons[upper] = successor(floor) if strict else floor, [*why, fact.formula]
            high = ranges.high(upper)
            if (strict and floor == math.inf) or (high is not None and values[upper] >= high):
                raised = f.below(floor, upper) if strict else f.at_least(upper, floor)
                f.require(*(-formula for formula in reasons[upper]), raised)
                return None
            settled = False
    return values


def _tied(facts: Sequence[Fact]) -> Iterator[tuple[Fact, ...]]:
    """Returns the facts about numbers in groups that share no field, without the ranges of a lone field."""
    groups: list[tuple[set[At], list[Fact]]] = []
    for fact in sorted(facts, key=_is_range):
        fields = {leaf for term in _terms([fact]) for leaf in leaves(term) if leaf.type is float}
        touched = [group for group in groups if not fields.isdisjoint(group[0])]
        if touched or (fields and not _is_range(fact)):
            groups = [group for group in groups if fields.isdisjoint(group[0])]
            members = [member for _, others in touched for member in others]
            groups.append((fields.union(*(known for known, _ in touched)), [*members, fact]))
    return (tuple(sorted(members, key=lambda fact: fact.formula)) for _, members in groups)


def _is_range(fact: Fact) -> bool:
    return isinstance(fact.atom, AtLeast) and isinstance(fact.atom.term, At)

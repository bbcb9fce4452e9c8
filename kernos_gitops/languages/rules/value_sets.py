"""This module defines sets of the values that a field can hold, such as "above 500" or "not EUR"."""

from __future__ import annotations

import hashlib
import json
import math
from bisect import bisect_right
from collections.abc import Iterable
from functools import cached_property
from typing import TypeAlias

import msgspec

from kernos_gitops.core.values import Json

Word: TypeAlias = str | bool | None
"""A word is a constant that is no number."""

_LONGEST_TEXT = 80


class ValueSet(msgspec.Struct, frozen=True, dict=True):
    """A set of JSON values has one form, so two sets are equal exactly if they hold the same values."""

    cuts: tuple[float, ...] = ()
    """The numbers in the set run from the first cut to just below the second, from the third, and so on."""
    words: frozenset[Word] = frozenset()
    inverted: bool = False
    """If so, the set holds every value that is no number and is not among ``words``, also every list."""

    def __bool__(self) -> bool:
        return bool(self.cuts or self.words or self.inverted)

    def __contains__(self, value: Json) -> bool:
        if type(value) is float:
            return bisect_right(self.cuts, value) % 2 == 1
        return (type(value) not in (list, dict) and value in self.words) != self.inverted

    def __invert__(self) -> ValueSet:
        cuts = self.cuts[1:] if self.cuts[:1] == (-math.inf,) else (-math.inf, *self.cuts)
        return ValueSet(cuts, self.words, not self.inverted)

    def __and__(self, other: ValueSet) -> ValueSet:
        if self.inverted:
            words = self.words | other.words if other.inverted else other.words - self.words
        else:
            words = self.words - other.words if other.inverted else self.words & other.words
        return ValueSet(_common(self.cuts, other.cuts), words, self.inverted and other.inverted)

    @cached_property
    def text(self) -> str:
        """Returns one spelling of the set, which is a hash if it would be long. Ids cover this."""
        cuts, words = [(cut + 0.0).hex() for cut in self.cuts], sorted(map(json.dumps, self.words))
        text = f"{'not' if self.inverted else ''}[{','.join(words)};{','.join(cuts)}]"
        return text if len(text) <= _LONGEST_TEXT else f"#{hashlib.sha256(text.encode()).hexdigest()}"


EVERY_VALUE = ~ValueSet()


def one_of(constants: Iterable[Json]) -> ValueSet:
    """Returns the set of the values that equal one of these constants."""
    constants = list(constants)
    numbers = {each for each in constants if type(each) is float}
    ends = {math.nextafter(number, math.inf) for number in numbers}
    return ValueSet(tuple(sorted(numbers ^ ends)), frozenset(c for c in constants if type(c) is not float))


def ordered(relation: str, bound: float) -> ValueSet:
    """Returns the set of the numbers that are ``<``, ``<=``, ``>`` or ``>=`` a finite bound."""
    cut = bound if relation in ("<", ">=") else math.nextafter(bound, math.inf)
    return ValueSet((cut,) if relation[0] == ">" else (-math.inf, cut))


def intersection(sets: list[ValueSet]) -> ValueSet:
    """Joins halves, because one by one a chain of thousands of `or` would take quadratic time."""
    half = len(sets) // 2
    return intersection(sets[:half]) & intersection(sets[half:]) if half else sets[0]


def union(sets: list[ValueSet]) -> ValueSet:
    return ~intersection([~each for each in sets])


def _common(first: tuple[float, ...], second: tuple[float, ...]) -> tuple[float, ...]:
    if not (first and second):
        return ()
    cuts: list[float] = []
    for cut in sorted({*first, *second}):
        if (bisect_right(first, cut) & bisect_right(second, cut) & 1) != len(cuts) % 2:
            cuts.append(cut)
    return tuple(cuts)

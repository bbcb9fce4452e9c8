"""This module defines what a condition's value can be, and the atoms that formulas are made of.

Every atom is true or false of every case, so a lemma about atoms is right if it holds of all cases. To that
end ``At`` stands for 0, "" or [] where its field has another type, an atom about an object that is not there
is false, and NaN is ordered as 0.
"""

from __future__ import annotations

from collections.abc import Iterator
from enum import Enum
from typing import TypeAlias

from msgspec import Struct

from kernos_gitops.core.approvers import Approver
from kernos_gitops.core.values import FieldPath
from kernos_gitops.languages.rules.proof.circuit import Formula


class Truth(Enum):
    """This is a bool that, unlike Python's, equals no number."""

    NO = False
    YES = True


class At(Struct, frozen=True):
    """This is the value of a field, where it has this type: ``float``, ``str``, ``list`` or ``dict``."""

    path: FieldPath
    type: type


class Total(Struct, frozen=True, cache_hash=True):
    """A total adds signed numbers from left to right, rounding each time. At least one of them is a field."""

    parts: tuple[tuple[int, Number], ...]


class Listed(Struct, frozen=True, cache_hash=True):
    """This is a list that a rule writes out."""

    items: tuple[Value, ...]


Number: TypeAlias = float | At | Total
Ordered: TypeAlias = str | float | At | Total
Term: TypeAlias = Truth | str | float | At | Total | Listed | Approver | None
Value: TypeAlias = tuple[tuple[Formula, Term], ...]
"""A value lists each term that an expression can stand for, and when. Exactly one formula holds."""


class Holds(Struct, frozen=True):
    """The field is not null, and its value is this term."""

    path: FieldPath
    term: Term


class AtLeast(Struct, frozen=True):
    term: At | Total
    bound: float | str


class Below(Struct, frozen=True):
    left: At | Total
    right: At | Total


class IsNan(Struct, frozen=True):
    term: Total


class Among(Struct, frozen=True):
    """The string is one of a long list's."""

    term: At
    strings: frozenset[str]


class Filled(Struct, frozen=True):
    """The list is not empty."""

    field: At


class Has(Struct, frozen=True):
    field: At
    term: Term


class Touches(Struct, frozen=True):
    """Some string in the list matches the glob."""

    field: At
    term: str | At


class Same(Struct, frozen=True):
    """Two lists, or two objects, are equal."""

    field: At
    term: At | Listed


Atom: TypeAlias = Holds | AtLeast | Below | IsNan | Among | Filled | Has | Touches | Same


class Fact(Struct, frozen=True):
    """A fact is an atom with the value that a model gives it."""

    atom: Atom
    formula: Formula
    """It is positive if the atom is true."""


def type_of(term: Term) -> type:
    if isinstance(term, At):
        return term.type
    return float if isinstance(term, Total) else list if isinstance(term, Listed) else type(term)


def is_constant(term: Term) -> bool:
    return not isinstance(term, At | Total | Listed)


def operands(term: Ordered) -> list[Ordered]:
    """Returns the fields and constants in a term, as often as they occur."""
    return [each for _, part in term.parts for each in operands(part)] if isinstance(term, Total) else [term]


def leaves(term: Ordered) -> Iterator[At]:
    return (each for each in operands(term) if isinstance(each, At))


def lies_in(inner: FieldPath, outer: FieldPath) -> bool:
    return len(inner) > len(outer) and inner[: len(outer)] == outer

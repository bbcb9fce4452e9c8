"""This module states what is true of all lists and objects, only for the atoms that a model relies on."""

from collections.abc import Iterator, Sequence

from kernos_gitops.languages.rules.proof import patterns
from kernos_gitops.languages.rules.proof.circuit import TRUE, Formula
from kernos_gitops.languages.rules.proof.conditions import of_type
from kernos_gitops.languages.rules.proof.formulas import Formulas
from kernos_gitops.languages.rules.proof.terms import (
    At,
    Atom,
    Fact,
    Filled,
    Has,
    Holds,
    Listed,
    Same,
    Touches,
    is_constant,
    lies_in,
)


def laws(f: Formulas, facts: Sequence[Fact]) -> Iterator[Formula]:
    """Yields formulas that hold of every case, and that a case built from these facts has to heed."""
    for fact in facts:
        atom = fact.atom
        if isinstance(atom, Has | Touches) and fact.formula > 0:
            yield from _differs_from_absent(f, atom, fact.formula, facts)
        elif isinstance(atom, Same) and fact.formula > 0:
            yield from (f.any((-fact.formula, law)) for law in _alike(f, atom, facts))
        elif isinstance(atom, Same) and atom.field.type is list and isinstance(atom.term, At):
            yield f.any((-fact.formula, f.filled(atom.field), f.filled(atom.term)))


def _differs_from_absent(
    f: Formulas, found: Has | Touches, formula: Formula, facts: Sequence[Fact]
) -> Iterator[Formula]:
    for fact in facts:
        absent = fact.atom
        if (
            fact.formula < 0
            and isinstance(absent, type(found))
            and absent.field == found.field
            and not (is_constant(found.term) and is_constant(absent.term))
        ):
            yield f.any((-formula, -fact.formula, -f.same(found.term, absent.term)))


def _alike(f: Formulas, same: Same, facts: Sequence[Fact]) -> Iterator[Formula]:
    """Yields what follows if two containers are equal: whatever is said of one holds of the other."""
    pairs: list[tuple[At, At | Listed]] = [(same.field, same.term)]
    if isinstance(same.term, At):
        pairs.append((same.term, same.field))
    else:
        yield from (f.contains(same.field, item) for item in same.term.items)
    for one, other in pairs:
        for fact in facts:
            atom = fact.atom
            if isinstance(atom, Holds) and isinstance(other, At):
                if one.type is dict and lies_in(atom.path, one.path):
                    key = atom.path[len(one.path)]
                    yield f.equal(f.field((*one.path, key)), f.field((*other.path, key)))
            elif (mirrored := _mirrored(f, atom, one, other)) is not None:
                yield f.iff(abs(fact.formula), mirrored)


def _mirrored(f: Formulas, atom: Atom, one: At, other: At | Listed) -> Formula | None:
    """Returns the same statement about ``other``, if the atom is about ``one`` and there is one."""
    if isinstance(atom, Same) and one in (atom.field, atom.term):
        return f.same(other, atom.term if atom.field == one else atom.field)
    if isinstance(atom, Filled) and atom.field == one:
        return f.filled(other)
    if isinstance(atom, Has) and atom.field == one:
        return f.contains(other, ((TRUE, atom.term),))
    if isinstance(atom, Touches) and atom.field == one and isinstance(other, Listed):
        paths = [option for item in other.items for option in of_type(item, str)]
        if isinstance(atom.term, str) and all(isinstance(path, str) for _, path in paths):
            return f.any(when for when, path in paths if patterns.matches(atom.term, path, f.spend))
    return None

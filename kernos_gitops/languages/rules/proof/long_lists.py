"""This module treats a long list of strings as a set, so z3 sees one atom and not two for each string."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, TypeAlias

from kernos_gitops.languages.rules.proof import plain
from kernos_gitops.languages.rules.proof.circuit import Formula
from kernos_gitops.languages.rules.proof.formulas import Formulas, successor
from kernos_gitops.languages.rules.proof.terms import Among, At, Below, Fact

MOST_CLASHES = 60
"""After this many lemmas about lists, they are spelt out, and z3 does the rest."""

_ListFact: TypeAlias = tuple[frozenset[str], Formula]
"""This is a list's strings, and the fact that a field is or is not among them."""


def laws(f: Formulas, facts: Sequence[Fact]) -> Iterator[Formula]:
    """Spells out the lists for which sets are not enough, such as those of a field compared with another."""
    relations = (fact.atom for fact in facts if isinstance(fact.atom, Below))
    compared = {term for atom in relations for term in (atom.left, atom.right)}
    for fact in facts:
        atom = fact.atom
        if isinstance(atom, Among) and (atom.term in compared or f.clashes > MOST_CLASHES):
            yield f.iff(abs(fact.formula), f.any(f.same(atom.term, each) for each in sorted(atom.strings)))


def by_field(facts: Sequence[Fact]) -> dict[At, list[_ListFact]]:
    found = defaultdict(list)
    for fact in facts:
        if isinstance(fact.atom, Among):
            found[fact.atom.term].append((fact.atom.strings, fact.formula))
    return found


def pick(f: Formulas, lists: Sequence[_ListFact], low: str, high: str | None) -> str | None:
    """Returns a string with ``low <= string < high`` that is in the lists that it must be in, and no more."""
    f.spend(sum(len(strings) for strings, _ in lists))
    wanted = [strings for strings, fact in lists if fact > 0]
    avoided = frozenset[str]().union(*(strings for strings, fact in lists if fact < 0))
    if wanted:
        left = frozenset.intersection(*wanted) - avoided
        return min((each for each in left if low <= each and (high is None or each < high)), default=None)
    text: Any = plain.string_in(low, high)
    text = low if text in avoided else text
    while text in avoided:
        text = successor(text)
    return text if high is None or text < high else None


def clash(f: Formulas, lists: Sequence[_ListFact], low: str, high: str | None) -> list[Formula]:
    """Returns a few of the facts that together leave no string to pick."""
    f.clashes += 1
    needed = list(lists)
    for each in lists:
        fewer = [other for other in needed if other is not each]
        if pick(f, fewer, low, high) is None:
            needed = fewer
    return [fact for _, fact in needed]

"""This module builds a case from the facts of a model. A field that no fact needs is left out."""

from collections.abc import Container, Sequence
from itertools import count
from typing import Any

from kernos_gitops.core.values import FieldPath, Json
from kernos_gitops.languages.rules import fields
from kernos_gitops.languages.rules.proof import doubles, patterns, plain
from kernos_gitops.languages.rules.proof.budget import Inexact
from kernos_gitops.languages.rules.proof.circuit import Formula
from kernos_gitops.languages.rules.proof.formulas import Formulas
from kernos_gitops.languages.rules.proof.terms import (
    At,
    Fact,
    Filled,
    Has,
    Holds,
    Listed,
    Same,
    Term,
    Total,
    Touches,
    Truth,
)
from kernos_gitops.languages.rules.syntax import CALLS

DEEPEST = 64
PATHS = At(CALLS["action.touches_path"], list)
UNREADABLE_KEY = "other field"
"""No policy can name this key, so it tells two objects apart and does nothing else."""


class CaseBuilder:
    """Builds one case. If no paths fit the facts about globs, it adds a lemma, and the case is of no use."""

    def __init__(
        self, f: Formulas, facts: Sequence[Fact], true: Container[Formula], scalars: dict[At, Any]
    ) -> None:
        self._f, self._true, self._scalars = f, true, scalars
        self._children: dict[FieldPath, dict[str, Term]] = {}
        self._about: dict[At, list[tuple[Any, Formula]]] = {}
        self._depth = 0
        for fact in facts:
            atom = fact.atom
            if isinstance(atom, Holds) and fact.formula > 0:
                self._place(atom.path, atom.term)
            elif isinstance(atom, Filled | Has | Touches | Same):
                self._about.setdefault(atom.field, []).append((atom, fact.formula))
                if isinstance(atom, Same) and isinstance(atom.term, At):
                    self._about.setdefault(atom.term, []).append((Same(atom.term, atom.field), fact.formula))

    def _place(self, path: FieldPath, term: Term) -> None:
        for length in range(len(path)):
            inner = term if length == len(path) - 1 else At(path[: length + 1], dict)
            self._children.setdefault(path[:length], {})[path[length]] = inner

    def case(self) -> Json:
        return self._object(At((), dict))

    def _value(self, term: Term) -> Json:
        self._f.spend(20)
        if isinstance(term, Truth):
            return term.value
        if isinstance(term, Total):
            return doubles.compute(term, self._value)
        if not isinstance(term, At | Listed):
            return term
        if isinstance(term, At) and term.type in (float, str):
            return self._scalars.get(term, plain.OTHER if term.type is str else 1.0)
        if self._depth == DEEPEST:  # also where the facts ask for a value that holds itself
            raise Inexact
        self._depth += 1
        if isinstance(term, Listed):
            value = [self._value(next(t for when, t in item if when in self._true)) for item in term.items]
        else:
            value = self._list(term) if term.type is list else self._object(term)
        self._depth -= 1
        return value

    def _facts(self, field: At, kind: type[Has | Touches | Same], true: bool) -> list[tuple[Any, Formula]]:
        """Returns the terms that atoms of this kind relate to the field, each with its fact."""
        about = self._about.get(field, [])
        return [
            (atom.term, formula) for atom, formula in about if type(atom) is kind and (formula > 0) == true
        ]

    def _original(self, field: At) -> At | Listed:
        """Returns, of the lists or objects that equal this one, the one about which most is known."""
        equal: list[At | Listed] = [field, *(term for term, _ in self._facts(field, Same, True))]
        return min(equal, key=_rank)

    def _object(self, field: At) -> Json:
        value = {key: self._value(term) for key, term in sorted(self._children.get(field.path, {}).items())}
        if self._facts(field, Same, False):
            value[UNREADABLE_KEY] = ".".join(_rank(self._original(field))[2])
        return value

    def _list(self, field: At) -> Json:
        if (original := self._original(field)) != field:
            return self._value(original)
        items = [self._value(term) for term, _ in self._facts(field, Has, True)]
        absent = [self._value(term) for term, _ in self._facts(field, Has, False)]
        wanted = any(type(atom) is Filled and formula > 0 for atom, formula in self._about.get(field, []))
        if field == PATHS:
            items += self._paths(absent, wanted and not items)
        elif wanted and not items:
            names = (f"{plain.OTHER}-{n}" if n > 1 else plain.OTHER for n in count(1))
            items.append(next(name for name in names if name not in absent))
        rivals = [
            term if isinstance(term, Listed) else self._original(term)
            for term, _ in self._facts(field, Same, False)
        ]
        taken = [self._value(rival) for rival in rivals if _rank(rival) < _rank(field)]
        while items and items in taken:
            items = [*items, items[0]]  # another list, with the same members
        return items

    def _paths(self, absent: list[Json], needs_one: bool) -> list[str]:
        avoided = self._facts(PATHS, Touches, False)
        texts = [self._value(term) for term, _ in avoided]
        for member in self._facts(PATHS, Has, True):
            path = self._value(member[0])
            for glob, text in zip(avoided, texts, strict=True):
                if patterns.matches(text, path, self._f.spend):
                    self._rule_out([member, glob])
        wanted = self._facts(PATHS, Touches, True) or ([("**", self._f.filled(PATHS))] if needs_one else [])
        paths = []
        for glob in wanted:
            path = patterns.escape(self._value(glob[0]), texts, self._f.spend)
            if isinstance(path, list):
                self._rule_out([glob, *(avoided[index] for index in path)])
                continue
            while path in absent:
                path += "/"  # another string, and the same path to a glob
            paths.append(path)
        return paths

    def _rule_out(self, facts: list[tuple[Any, Formula]]) -> None:
        """Adds the lemma that these facts cannot all hold while their fields keep their present values."""
        moved = [-self._f.same(term, self._value(term)) for term, _ in facts]
        self._f.require(*moved, *(-formula for _, formula in facts))


def _rank(container: At | Listed) -> tuple[bool, bool, FieldPath]:
    if isinstance(container, Listed):
        return False, False, ()
    return container != PATHS, container.path not in fields.DOCUMENTED, container.path

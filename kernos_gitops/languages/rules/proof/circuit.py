"""This module holds Boolean formulas as a graph of shared "and" gates over atoms of any meaning."""

from collections.abc import Callable, Iterable
from typing import Final, Generic, TypeAlias, TypeVar

from kernos_gitops.languages.rules.proof.budget import Spend

A = TypeVar("A")

Formula: TypeAlias = int
"""A formula is the number of a node, or minus that number for its negation."""

TRUE: Final = 1
FALSE: Final = -1

STEPS_TO_GROW = 400
"""Each node and clause costs this much to build and to read into z3."""


class Circuit(Generic[A]):
    """A circuit only grows. Equal gates or atoms are one node, so what both sides share is paid for once.

    ``spend`` may raise at any point. A circuit that was cut short lacks clauses, and holds no wrong one.
    """

    def __init__(self, spend: Spend) -> None:
        self.spend = spend
        self.gates: dict[int, tuple[Formula, ...]] = {TRUE: ()}
        self.atoms: dict[int, A] = {}
        self.clauses: list[tuple[Formula, ...]] = []
        self.size = 1
        self._numbers: dict[object, int] = {}
        self._required: set[tuple[Formula, ...]] = set()

    def fresh(self) -> Formula:
        """Returns a variable without a meaning, to switch clauses on."""
        self.spend(STEPS_TO_GROW)
        self.size += 1
        return self.size

    def atom(self, atom: A) -> Formula:
        number = self._numbers.get(atom)
        if number is None:
            number = self._numbers[atom] = self.fresh()
            self.atoms[number] = atom
        return number

    def all(self, formulas: Iterable[Formula]) -> Formula:
        parts = dict.fromkeys(formulas)
        parts.pop(TRUE, None)
        if len(parts) < 2:
            return next(iter(parts), TRUE)
        if FALSE in parts or any(-part in parts for part in parts):
            return FALSE
        key = frozenset(parts)
        number = self._numbers.get(key)
        if number is None:
            number = self._numbers[key] = self.fresh()
            self.gates[number] = tuple(parts)
        return number

    def any(self, formulas: Iterable[Formula]) -> Formula:
        return -self.all(-formula for formula in formulas)

    def iff(self, a: Formula, b: Formula) -> Formula:
        return self.any((self.all((a, b)), self.all((-a, -b))))

    def require(self, *clause: Formula) -> None:
        """Adds a clause: from now on, at least one of these formulas holds."""
        if TRUE not in clause and clause not in self._required:
            self.spend(STEPS_TO_GROW)
            self._required.add(clause)
            self.clauses.append(clause)

    def justify(
        self, formulas: Iterable[Formula], holds: Callable[[Formula], bool], reasons: dict[Formula, None]
    ) -> None:
        """Adds to ``reasons`` the formulas, which hold, and enough of their parts to make them hold.

        Atoms that are left out may have any value. That keeps witnesses small.
        """
        pending = list(formulas)[::-1]
        while pending:
            formula = pending.pop()
            if formula in reasons:
                continue
            reasons[formula] = None
            parts = self.gates.get(abs(formula))
            if parts is None:
                continue
            if formula > 0:
                pending.extend(reversed(parts))
            elif not any(-part in reasons for part in parts):
                pending.append(next(-part for part in parts if holds(-part)))

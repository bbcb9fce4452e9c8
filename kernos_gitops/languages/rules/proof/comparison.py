"""This module finds the pairs of deciding rules under which the sides of a change differ in one scope."""

from collections.abc import Container, Iterator, Sequence
from typing import TypeAlias

from kernos_gitops.languages.rules.outcomes import Decider
from kernos_gitops.languages.rules.proof import decisions
from kernos_gitops.languages.rules.proof.circuit import Formula
from kernos_gitops.languages.rules.proof.scopes import Rulebook, Scope
from kernos_gitops.languages.rules.proof.search import Search
from kernos_gitops.languages.rules.proof.solver import Engine

Place: TypeAlias = Decider | bool
"""It names a choice in every scope: by its rule or, for a default, by whether it asks for approval."""
ChoicePair: TypeAlias = tuple[Place, Place]


class ScopeComparison:
    """Holds the formulas of both sides within one scope, and the solver that answers for them."""

    def __init__(self, books: Sequence[Rulebook], scope: Scope, alone: bool, engine: Engine) -> None:
        self.scope, self._alone = scope, alone
        self.search = Search(engine)
        f = self.search.formulas
        self._inside = scope.formula(f)
        f.require(self._inside)
        self.before, self.after = (
            {c.decider or bool(c.terms): c for c in decisions.choices(f, book.within(scope))}
            for book in books
        )

    def goal(self, cause: ChoicePair) -> list[Formula]:
        """Returns the formulas that hold of exactly the cases that flip for this cause."""
        before, after = self.before[cause[0]], self.after[cause[1]]
        differ = decisions.pair_flips(self.search.formulas, before, after, self._alone)
        return [before.matches, after.matches, self._inside, differ, before.decides, after.decides]

    def suspects(self, edited: Container[Place], known: Sequence[ChoicePair]) -> Iterator[ChoicePair]:
        """Yields, once each, the causes that are not known yet and that the solver cannot rule out."""
        f, solver = self.search.formulas, self.search.solver
        sides, asking = (self.before, self.after), f.fresh()
        f.require(-asking, decisions.flip(f, self.before.values(), self.after.values(), self._alone))
        # This follows from the clause above, but the solver would have to find that out rule by rule.
        f.require(-asking, *(side[at].decides for side in sides for at in side if at in edited))
        for before, after in known:
            if before in self.before and after in self.after:
                f.require(-asking, -self.before[before].decides, -self.after[after].decides)
        while solver.check([asking]):
            before, after = (next(at for at in side if solver.holds(side[at].decides)) for side in sides)
            f.require(-asking, -self.before[before].decides, -self.after[after].decides)
            yield before, after

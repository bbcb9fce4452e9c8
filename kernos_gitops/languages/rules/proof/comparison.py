"""Both sides of a change within one scope, and the pairs of deciding rules under which they differ."""

from collections.abc import Container, Iterator, Sequence
from typing import TypeAlias

from kernos_gitops.languages.rules.outcomes import Decider
from kernos_gitops.languages.rules.proof import decisions
from kernos_gitops.languages.rules.proof.circuit import Formula
from kernos_gitops.languages.rules.proof.scopes import Rulebook, Scope
from kernos_gitops.languages.rules.proof.search import Search
from kernos_gitops.languages.rules.proof.solver import Engine

Place: TypeAlias = Decider | bool
"""What names a choice in every scope: its rule or, of a default, whether it asks for approval."""
Cause: TypeAlias = tuple[Place, Place]


class Comparison:
    def __init__(self, books: Sequence[Rulebook], scope: Scope, alone: bool, engine: Engine) -> None:
        self.scope, self._alone = scope, alone
        self.search = Search(engine)
        f = self.search.formulas
        self._inside = scope.formula(f)
        f.require(self._inside)
        self.a, self.b = (
            {c.decider or bool(c.terms): c for c in decisions.choices(f, book.within(scope))}
            for book in books
        )

    def goal(self, cause: Cause) -> list[Formula]:
        """What holds of exactly the cases that flip for this cause."""
        a, b = self.a[cause[0]], self.b[cause[1]]
        differ = decisions.pair_flips(self.search.formulas, a, b, self._alone)
        return [a.matches, b.matches, self._inside, differ, a.decides, b.decides]

    def suspects(self, edited: Container[Place], known: Sequence[Cause]) -> Iterator[Cause]:
        """Every cause that is not known yet and that the solver cannot rule out, once."""
        f, solver = self.search.formulas, self.search.solver
        asking = f.fresh()
        f.require(-asking, decisions.flip(f, list(self.a.values()), list(self.b.values()), self._alone))
        # This follows from the clause above, but the solver would have to find that out rule by rule.
        f.require(-asking, *(side[at].decides for side in (self.a, self.b) for at in side if at in edited))
        for a, b in known:
            if a in self.a and b in self.b:
                f.require(-asking, -self.a[a].decides, -self.b[b].decides)
        while solver.check([asking]):
            a, b = (next(at for at in side if solver.holds(side[at].decides)) for side in (self.a, self.b))
            f.require(-asking, -self.a[a].decides, -self.b[b].decides)
            yield a, b

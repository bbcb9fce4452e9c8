"""This module searches for a case of which some formulas hold.

z3 knows only some of what is true of the atoms, so "no model" is final and a model is a proposal. One that no
case can have is answered with a lemma, which holds of all cases and serves every later question too.
"""

from collections.abc import Callable, Iterator, Sequence

from kernos_gitops.core.values import Json
from kernos_gitops.languages.rules.proof import arithmetic, containers, long_lists, order
from kernos_gitops.languages.rules.proof.budget import Inexact
from kernos_gitops.languages.rules.proof.building import CaseBuilder
from kernos_gitops.languages.rules.proof.circuit import Formula
from kernos_gitops.languages.rules.proof.formulas import Formulas
from kernos_gitops.languages.rules.proof.solver import Engine, Solver
from kernos_gitops.languages.rules.proof.terms import Fact, Has, Listed, Same, Term

MOST_ROUNDS = 200
MOST_MISSES = 8
STEPS_PER_REASON = 30


class Search:
    def __init__(self, engine: Engine) -> None:
        self.formulas = Formulas(engine.spend)
        self.solver = Solver(self.formulas, engine)
        self._engine = engine
        self._sums: dict[tuple[Fact, ...], arithmetic.Numbers | None] = {}
        self._too_hard: set[tuple[Fact, ...]] = set()

    def find(self, goal: Sequence[Formula], accepts: Callable[[Json], bool]) -> Json | None:
        """Returns a case that ``accepts`` confirms, None if there is provably none, or raises ``Inexact``."""
        missed: list[Formula] = []
        for _ in range(MOST_ROUNDS):
            if not self.solver.check([*goal, *missed]):
                if missed:
                    break
                return None
            reasons: dict[Formula, None] = {}
            facts = self._explain(goal, reasons)
            try:
                case = None if self.solver.stale else self._build(facts, reasons)
            except Inexact:
                case = None
            if self.solver.stale:
                continue
            if case is not None and accepts(case):
                return case
            missed.append(-self.formulas.all(fact.formula for fact in facts))
            if len(missed) == MOST_MISSES:
                break
        raise Inexact

    def _explain(self, goal: Sequence[Formula], reasons: dict[Formula, None]) -> list[Fact]:
        """Returns the facts that make the goal hold in the model. It stops at a law that is new to z3."""
        f, holds = self.formulas, self.solver.holds
        facts: list[Fact] = []
        while goal and not self.solver.stale:
            f.justify(goal, holds, reasons)
            facts = [Fact(f.atoms[abs(reason)], reason) for reason in reasons if abs(reason) in f.atoms]
            written = [fact.atom.term for fact in facts if isinstance(fact.atom, Has | Same)]
            choices = [when for term in written for when in _choices(term) if holds(when)]
            self._engine.budget.spend(STEPS_PER_REASON * len(reasons) + len(written) * len(facts))
            laws = [*containers.laws(f, facts), *long_lists.laws(f, facts)]
            for law in laws:
                f.require(law)
            goal = [formula for formula in (*choices, *laws) if formula not in reasons]
        return facts

    def _build(self, facts: list[Fact], reasons: dict[Formula, None]) -> Json | None:
        scalars = order.solve(self.formulas, facts, self._numbers)
        if scalars is None:
            return None
        return CaseBuilder(self.formulas, facts, reasons, scalars).case()

    def _numbers(self, facts: tuple[Fact, ...]) -> arithmetic.Numbers | None:
        """Solves facts about numbers once, because arithmetic is slow and many causes ask the same of it."""
        if facts in self._too_hard:
            raise Inexact
        if facts not in self._sums:
            try:
                self._sums[facts] = arithmetic.solve(facts, self._engine)
            except Inexact:
                self._too_hard.add(facts)
                raise
        return self._sums[facts]


def _choices(term: Term) -> Iterator[Formula]:
    """Yields the formulas that say what the items of a written list stand for."""
    if isinstance(term, Listed):
        for item in term.items:
            for when, inner in item:
                yield when
                yield from _choices(inner)

"""This module searches for a case that meets a condition and gets an outcome that a demand rules out."""

from collections.abc import Iterator
from functools import partial
from itertools import groupby

from kernos_gitops.core.values import Json, look_up
from kernos_gitops.languages.interface import Outcome
from kernos_gitops.languages.rules import bounds, normal, outcomes
from kernos_gitops.languages.rules.edits import APPROVAL
from kernos_gitops.languages.rules.guarantees.claims import Demand
from kernos_gitops.languages.rules.normal import ALWAYS, NEVER, Form
from kernos_gitops.languages.rules.outcomes import Decider
from kernos_gitops.languages.rules.proof import decisions, witnesses
from kernos_gitops.languages.rules.proof.circuit import FALSE, Formula
from kernos_gitops.languages.rules.proof.forms import Encoder
from kernos_gitops.languages.rules.proof.scopes import EVERYTHING, Rulebook, Scope, steps_per_character
from kernos_gitops.languages.rules.proof.search import Search
from kernos_gitops.languages.rules.proof.solver import Engine

STEPS_PER_RULE = 200


def rules_within(book: Rulebook, form: Form) -> Iterator[tuple[Decider, Form]]:
    """Yields the rules that may decide a case of which the form holds, in the order of precedence.

    Each comes with its condition, narrowed to those cases. That is right whatever types their fields have.
    """
    inside = bounds.of(form)
    kinds, narrowed = bounds.kinds(inside), bounds.Narrowing(inside)
    for decider in book.within(EVERYTHING if kinds is None else Scope(kinds)):
        if (matches := narrowed(normal.form_of(decider.rule.condition))) is not NEVER:
            yield decider, matches
        if matches is ALWAYS:
            return


class BreachSearch:
    """Has a solver of its own, which sees only the rules that bear on the condition."""

    def __init__(self, book: Rulebook, form: Form, demand: Demand, engine: Engine) -> None:
        self._form, self._demand, self._engine = form, demand, engine
        self.rules = list(rules_within(book, form))
        engine.spend(STEPS_PER_RULE * len(self.rules))
        self._search = Search(engine)
        self._encode = Encoder(self._search.formulas)

    def find(self) -> Json | None:
        """Returns such a case, or None if there is provably none. Raises ``Inexact`` or ``OutOfBudget``."""
        breach = self._breach()
        return None if breach == FALSE else self._search.find([self._encode(self._form), breach], self.shows)

    def never_applies(self) -> bool:
        """Whether the condition is proved to hold of no case. It raises as ``find`` does."""
        return self._search.find([self._encode(self._form)], lambda _: True) is None

    def shows(self, case: Json) -> bool:
        """Whether this is such a case. It is quicker than the reference, as many cases are tried."""
        known: dict[str, bool] = {}
        applies = witnesses.in_domain(case) and normal.holds(self._form, case, known)
        shown = applies and self._demand.is_broken_by(self._outcome(case, known))
        self._engine.spend(steps_per_character(case) * sum(map(len, known)) // 4)
        return shown

    def _outcome(self, case: Json, known: dict[str, bool]) -> Outcome:
        first = next((decider for decider, form in self.rules if normal.holds(form, case, known)), None)
        field = partial(look_up, case)
        return outcomes.outcome(first, field) if first else outcomes.default_outcome(field)

    def _breach(self) -> Formula:
        """Returns when the outcome is ruled out. Rules in a row that the demand takes alike count as one."""
        f, demand = self._search.formulas, self._demand

        def answer(rule: tuple[Decider, Form]) -> object:
            effect, terms = rule[0].rule.effect, rule[0].rule.terms
            return terms.approver if terms and demand.approver else effect

        runs = [list(run) for _, run in groupby(self.rules, answer)]
        matches = [f.any(self._encode(form) for _, form in run) for run in runs]
        choices = decisions.ranked(f, [run[0][0] for run in runs], matches)
        ways = [choice.decides for choice in choices if choice.effect in demand.forbidden]
        if demand.approver:
            approval = f.any(choice.decides for choice in choices if choice.effect == APPROVAL)
            ways.append(f.all((approval, -decisions.asks(f, choices, demand.approver))))
        return f.any(ways)

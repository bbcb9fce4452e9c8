"""This module searches for a case that meets a condition and gets an outcome that a demand rules out."""

from collections.abc import Iterator
from functools import partial
from itertools import groupby

from kernos_gitops.core.approvers import Approver
from kernos_gitops.core.values import Json, look_up
from kernos_gitops.languages.interface import Outcome
from kernos_gitops.languages.rules import bounds, normal, outcomes
from kernos_gitops.languages.rules.edits import APPROVAL
from kernos_gitops.languages.rules.guarantees.claims import Demand
from kernos_gitops.languages.rules.normal import ALWAYS, NEVER, Form
from kernos_gitops.languages.rules.outcomes import Decider
from kernos_gitops.languages.rules.proof import decisions, witnesses
from kernos_gitops.languages.rules.proof.budget import Spend
from kernos_gitops.languages.rules.proof.circuit import Formula
from kernos_gitops.languages.rules.proof.forms import Encoder
from kernos_gitops.languages.rules.proof.formulas import Formulas
from kernos_gitops.languages.rules.proof.scopes import EVERYTHING, Rulebook, Scope, steps_per_character
from kernos_gitops.languages.rules.proof.search import Search
from kernos_gitops.languages.rules.proof.solver import Engine
from kernos_gitops.languages.rules.syntax import Rule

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


class BreachQuestion:
    """Describes the cases that meet a condition and break a demand, by the rules that bear on them."""

    def __init__(self, book: Rulebook, form: Form, demand: Demand, spend: Spend) -> None:
        self.form, self._demand, self._spend = form, demand, spend
        self.rules = list(rules_within(book, form))
        spend(STEPS_PER_RULE * len(self.rules))

    def shows(self, case: Json) -> bool:
        """Whether this is such a case. It is quicker than the reference, as many cases are tried."""
        known: dict[str, bool] = {}
        applies = witnesses.in_domain(case) and normal.holds(self.form, case, known)
        shown = applies and self._demand.is_broken_by(self._outcome(case, known))
        self._spend(steps_per_character(case) * sum(map(len, known)) // 4)
        return shown

    def _outcome(self, case: Json, known: dict[str, bool]) -> Outcome:
        first = next((decider for decider, form in self.rules if normal.holds(form, case, known)), None)
        field = partial(look_up, case)
        return outcomes.outcome(first, field) if first else outcomes.default_outcome(field)

    def is_plainly_impossible(self) -> bool:
        """Whether some rule matches every case, and neither it nor a rule before it can break the demand."""
        if not self.rules or self.rules[-1][1] is not ALWAYS:
            return False
        rules = (decider.rule for decider, _ in self.rules)
        return not any(self._demand.refuses(rule.effect, _named_approver(rule)) for rule in rules)

    def formula(self, f: Formulas, encode: Encoder) -> Formula:
        """Returns when the outcome is ruled out. Rules in a row that the demand takes alike count as one."""
        demand = self._demand

        def answer(rule: tuple[Decider, Form]) -> object:
            effect, terms = rule[0].rule.effect, rule[0].rule.terms
            return terms.approver if terms and demand.approver else effect

        runs = [list(run) for _, run in groupby(self.rules, answer)]
        matches = [f.any(encode(form) for _, form in run) for run in runs]
        choices = decisions.ranked(f, [run[0][0] for run in runs], matches)
        ways = [choice.decides for choice in choices if choice.effect in demand.forbidden]
        if demand.approver:
            approval = f.any(choice.decides for choice in choices if choice.effect == APPROVAL)
            ways.append(f.all((approval, -decisions.asks(f, choices, demand.approver))))
        return f.any(ways)


class ClaimSolver:
    """Answers the questions about one claim, which share most of their formulas.

    Each may raise ``Inexact`` or ``OutOfBudget``.
    """

    def __init__(self, engine: Engine) -> None:
        self._search = Search(engine)
        self._encode = Encoder(self._search.formulas)

    def find(self, breach: BreachQuestion) -> Json | None:
        """Returns a case that shows the breach, or None if there is provably none."""
        if breach.is_plainly_impossible():
            return None
        goal = [self._encode(breach.form), breach.formula(self._search.formulas, self._encode)]
        return self._search.find(goal, breach.shows)

    def never_holds(self, form: Form) -> bool:
        return self._search.find([self._encode(form)], lambda _: True) is None


def _named_approver(rule: Rule) -> Json:
    """Returns the rule's approver as an outcome holds it, or None if it has none or reads it from a field."""
    approver = rule.terms and rule.terms.approver
    return approver.as_json() if isinstance(approver, Approver) else None

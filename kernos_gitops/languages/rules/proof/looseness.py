"""This module finds a case that some policies decide more loosely than others, or proves there is none.

From strict to loose, the decisions are deny, approval and allow. Who approves plays no part.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from kernos_gitops.core.values import Json
from kernos_gitops.languages.interface import Outcome
from kernos_gitops.languages.rules import outcomes, reference
from kernos_gitops.languages.rules.outcomes import Decider
from kernos_gitops.languages.rules.proof import decisions, witnesses
from kernos_gitops.languages.rules.proof.budget import Budget, Inexact, OutOfBudget
from kernos_gitops.languages.rules.proof.causes import STEPS_TO_PROVE, STEPS_TO_TIDY
from kernos_gitops.languages.rules.proof.circuit import Formula
from kernos_gitops.languages.rules.proof.formulas import Formulas
from kernos_gitops.languages.rules.proof.scopes import Rulebook, Scope, partition
from kernos_gitops.languages.rules.proof.search import Search
from kernos_gitops.languages.rules.proof.solver import Engine
from kernos_gitops.languages.rules.proof.stopping import stoppable
from kernos_gitops.languages.rules.syntax import PRECEDENCE, RulePolicy


@dataclass(frozen=True)
class LooserCase:
    """This is a made-up case, with what the evaluator gives it."""

    case: Json
    outcome: Outcome
    stricter: tuple[Outcome, ...]
    """These are its outcomes on each of the other sides."""

    @property
    def needs_an_allow(self) -> bool:
        """Whether the default still asks for approval, so that it is looser only beside an ``allow``."""
        return any(self.outcome.decision.strictness == each.decision.strictness for each in self.stricter)


@dataclass(frozen=True)
class Undecided:
    """No looser case was found, and none was ruled out."""

    reason: str


def loosening_rules(before: Sequence[RulePolicy], after: Sequence[RulePolicy]) -> list[Decider]:
    """Returns the lost denials and approvals and the gained allows. Every loosened case matches one."""
    old, new = outcomes.deciders(before), outcomes.deciders(after)
    kept = {each.rule.canonical for each in old} & {each.rule.canonical for each in new}
    lost = [each for each in old if each.rule.effect != "allow"]
    gained = [each for each in new if each.rule.effect == "allow"]
    return [each for each in lost + gained if each.rule.canonical not in kept]


def find_looser_case(
    policies: Sequence[RulePolicy], others: Sequence[Sequence[RulePolicy]]
) -> LooserCase | Undecided | None:
    """Finds one case that ``policies`` decide more loosely than every one of ``others`` does.

    None is a proof that there is no such case, even if any further policies are added to all sides alike.
    """
    suspects = min((loosening_rules(other, policies) for other in others), key=len)
    books, engine = [Rulebook(each) for each in (policies, *others)], Engine(STEPS_TO_PROVE)
    return stoppable(engine, partial(_search, books, suspects, engine))


def _search(books: list[Rulebook], suspects: list[Decider], engine: Engine) -> LooserCase | Undecided | None:
    undecided = None
    try:
        for scope in partition(books, suspects):
            search = Search(engine)
            for beside_allow, goal in enumerate(_goals(search.formulas, books, scope)):
                shows = partial(_shows, books, engine, bool(beside_allow))
                try:
                    case = search.find([scope.formula(search.formulas), goal], shows)
                except Inexact:
                    undecided = Undecided("the prover could neither find a looser case nor rule one out")
                    continue
                if case is not None:
                    budget = engine.budget = Budget(STEPS_TO_TIDY)
                    around = [decider for book in books for decider in book.around(case)]
                    with suppress(OutOfBudget):
                        case = witnesses.Tidier(budget).tidy(case, shows, around, around)
                    return _replayed(books, witnesses.as_written(case))
    except OutOfBudget:
        return Undecided("the prover reached its limit of work")
    return undecided


def _goals(f: Formulas, books: Sequence[Rulebook], scope: Scope) -> tuple[Formula, Formula]:
    """Says when the first book is the loosest: by itself, and beside a policy that allows the case.

    No other kind of further policy can make it the loosest, because any other only makes sides agree.
    """
    denied, stopped, stopped_by_rule = [], [], []
    for book in books:
        *rules, default_asks, _ = decisions.choices(f, book.within(scope))
        deny, approval, _ = (
            f.any(each.matches for each in rules if each.decider and each.decider.rule.effect == effect)
            for effect in PRECEDENCE
        )
        denied.append(deny)
        stopped_by_rule.append(f.any((deny, approval)))
        stopped.append(f.any((deny, approval, default_asks.decides)))

    def all_but_first(formulas: list[Formula]) -> Formula:
        return f.all((-formulas[0], *formulas[1:]))

    return f.any((all_but_first(denied), all_but_first(stopped))), all_but_first(stopped_by_rule)


def _shows(books: Sequence[Rulebook], engine: Engine, beside_allow: bool, case: Json) -> bool:
    decided = (book.decide(case, engine.budget).decision for book in books)
    own, *others = (0 if beside_allow and d is outcomes.DEFAULT_APPROVAL else d.strictness for d in decided)
    return own < min(others) and witnesses.in_domain(case)


def _replayed(books: Sequence[Rulebook], case: Json) -> LooserCase:
    own, *others = (reference.decide(book.policies, case) for book in books)
    return LooserCase(case, own, tuple(others))

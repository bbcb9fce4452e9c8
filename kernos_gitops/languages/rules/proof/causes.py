"""A proof from start to end: find each cause, make its witness readable, and replay it."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial

from kernos_gitops.core.text import counted
from kernos_gitops.core.values import Json
from kernos_gitops.languages.interface import Outcome, Proof, Witness, cause_of
from kernos_gitops.languages.rules import edits, outcomes, reference
from kernos_gitops.languages.rules.compiler import required_kinds
from kernos_gitops.languages.rules.outcomes import Decider
from kernos_gitops.languages.rules.proof import regions, witnesses
from kernos_gitops.languages.rules.proof.budget import Budget, Inexact, OutOfBudget
from kernos_gitops.languages.rules.proof.comparison import Cause, Comparison
from kernos_gitops.languages.rules.proof.decisions import Choice
from kernos_gitops.languages.rules.proof.scopes import (
    EVERYTHING,
    Rulebook,
    Scope,
    partition,
    steps_per_character,
)
from kernos_gitops.languages.rules.proof.solver import Engine
from kernos_gitops.languages.rules.proof.stopping import stoppable
from kernos_gitops.languages.rules.syntax import RulePolicy

STEPS_TO_PROVE = 400_000_000
STEPS_TO_TIDY = 100_000_000
STEPS_TO_DESCRIBE = 200_000_000
MOST_CAUSES = 1_000


def prove(before: Sequence[RulePolicy], after: Sequence[RulePolicy], *, alone: bool = False) -> Proof:
    """A witness for every cause under which some case flips, in the order of precedence of their rules.

    With ``alone``, "no rule matched" is an outcome unlike any other. Where the list may be incomplete,
    ``doubt`` says why.
    """
    edited = edits.changed(before, after)
    if not any(edited):
        return Proof("equivalent")
    engine = Engine(STEPS_TO_PROVE)
    prover = _Prover([Rulebook(before), Rulebook(after)], edited, alone, engine)
    return prover.conclude(stoppable(engine, prover.search))


@dataclass
class _Finding:
    before: Choice
    after: Choice
    case: Json = None
    region: str | None = None

    @property
    def deciders(self) -> list[Decider]:
        return [choice.decider for choice in (self.before, self.after) if choice.decider]


class _Prover:
    def __init__(
        self, books: Sequence[Rulebook], edited: Sequence[list[Decider]], alone: bool, engine: Engine
    ) -> None:
        self._books, self._alone = books, alone
        self._edited: set[Decider] = set()
        for book, side in zip(books, edited, strict=True):
            places = {(decider.policy, decider.index) for decider in side}
            self._edited.update(d for d in book.deciders if (d.policy, d.index) in places)
        self._engine = engine
        self._comparisons: list[Comparison] = []
        self._found: dict[Cause, _Finding] = {}
        self._unsettled: dict[Cause, _Finding] = {}

    def search(self) -> str | None:
        """Every stage that has a budget. Returns what ``find_causes`` does."""
        stopped = self.find_causes()
        self.tidy()
        self.describe()
        return stopped

    def find_causes(self) -> str | None:
        """Why it stopped before the end, if it did."""
        for scope in partition(self._books, self._edited):
            try:
                comparison = self._compare(scope)
                for cause in comparison.suspects(self._edited, list(self._found)):
                    if len(self._found) == MOST_CAUSES:
                        return f"the change has more causes of flips than the {MOST_CAUSES:,} that are listed"
                    self._settle(comparison, cause)
            except OutOfBudget:
                return f"the prover reached its limit of work {_where(scope)}"
        return None

    def _compare(self, scope: Scope) -> Comparison:
        self._comparisons.append(Comparison(self._books, scope, self._alone, self._engine))
        return self._comparisons[-1]

    def _settle(self, comparison: Comparison, cause: Cause) -> None:
        finding = _Finding(comparison.before[cause[0]], comparison.after[cause[1]])
        try:
            finding.case = comparison.search.find(comparison.goal(cause), partial(self._shows, finding))
        except Inexact:
            self._unsettled[cause] = finding
        if finding.case is not None:
            self._found[cause] = finding
            self._unsettled.pop(cause, None)
            # Its replay is paid for now, so that every witness that was found can be returned.
            self._engine.spend(steps_per_character(finding.case) * sum(book.size for book in self._books))

    def _shows(self, finding: _Finding, case: Json) -> bool:
        before, after = (book.decide(case, self._engine.budget) for book in self._books)
        return self._confirms(finding, before, after) and witnesses.in_domain(case)

    def _confirms(self, finding: _Finding, before: Outcome, after: Outcome) -> bool:
        one_unmatched = self._alone and len(finding.deciders) == 1
        same_cause = cause_of(before.decision, after.decision) == cause_of(
            finding.before.decision, finding.after.decision
        )
        return same_cause and (one_unmatched or outcomes.flips(before, after))

    def _bearing_on(self, finding: _Finding) -> tuple[list[Decider], list[Decider]]:
        """The rules that decide the witness or were edited, and the other rules of its kind."""
        around = [decider for book in self._books for decider in book.around(finding.case)]
        return finding.deciders + [d for d in around if d in self._edited], around

    def tidy(self) -> None:
        """This and ``describe`` have budgets of their own: running out costs polish, never a cause."""
        budget = self._engine.budget = Budget(STEPS_TO_TIDY)
        tidier = witnesses.Tidier(budget)
        with suppress(OutOfBudget):
            for finding in self._found.values():
                moved, around = self._bearing_on(finding)
                finding.case = tidier.tidy(finding.case, partial(self._shows, finding), moved, around)

    def describe(self) -> None:
        budget = self._engine.budget = Budget(STEPS_TO_DESCRIBE)
        limits = cache(witnesses.limits)
        with suppress(OutOfBudget):
            for cause, finding in self._found.items():
                required = [required_kinds(decider.rule.condition) for decider in finding.deciders]
                known = [kinds for kinds in required if kinds is not None]
                scope = Scope(frozenset.intersection(*known)) if known else EVERYTHING
                comparison = next((c for c in self._comparisons if c.scope.covers(scope)), None)
                comparison = comparison or self._compare(scope)
                region = regions.Region(
                    comparison.search, comparison.goal(cause), finding.case, budget, limits
                )
                finding.region = region.in_words(scope, *self._bearing_on(finding))

    def conclude(self, stopped: str | None) -> Proof:
        ranks = {decider: rank for book in self._books for rank, decider in enumerate(book.deciders)}

        def precedence(finding: _Finding) -> list[int]:
            return [
                ranks[c.decider] if c.decider else len(ranks) + (not c.terms)
                for c in (finding.before, finding.after)
            ]

        shown, unsettled = [], list(self._unsettled.values())
        for finding in sorted(self._found.values(), key=precedence):
            case = witnesses.as_written(finding.case)
            before, after = (reference.decide(book.policies, case) for book in self._books)
            if self._confirms(finding, before, after):
                shown.append(Witness(case, before, after, finding.region))
            else:
                unsettled.append(finding)
        doubts = [stopped, _could_not_tell(sorted(unsettled, key=precedence))]
        reason = "; ".join(filter(None, doubts)) or None
        return Proof("differs" if shown else "unknown" if reason else "equivalent", tuple(shown), reason)


def _where(scope: Scope) -> str:
    if scope.inverted:
        return "on the rules that apply to actions of any kind"
    first, *others = sorted(scope.kinds)
    more = f" and {counted(len(others), 'other kind')}" if others else ""
    return f"on the rules for {regions.kind_in_words(first)}{more}"


def _could_not_tell(unsettled: Sequence[_Finding]) -> str | None:
    if not unsettled:
        return None
    before, after = (
        c.decision.clause.label if c.decider else "the default"
        for c in (unsettled[0].before, unsettled[0].after)
    )
    more = f", and likewise for {counted(len(unsettled) - 1, 'more pair')} of rules" if unsettled[1:] else ""
    flip = f"a flip that {before} decides before and {after} after"
    return f"the prover could neither find nor rule out {flip}{more}"

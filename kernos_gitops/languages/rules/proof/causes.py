"""This module does what `prove` does: it finds each cause, tidies its witness and replays it."""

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
from kernos_gitops.languages.rules.proof.comparison import ChoicePair, ScopeComparison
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
    """Returns a witness for every cause under which some case flips, in their rules' order of precedence.

    With ``alone``, "no rule matched" is an outcome unlike any other. Where the list may be incomplete,
    ``unknown_reason`` says why.
    """
    sides = edits.aligned(tuple(before), tuple(after)).sides
    # The sides may be files of different names, and a rule that only changes its policy flips nothing.
    edited = [[e.decider for e in side if not e.twin or e.twin.form.text != e.form.text] for side in sides]
    if not any(edited):
        return Proof("equivalent")
    engine = Engine(STEPS_TO_PROVE)
    prover = _Prover([Rulebook(before), Rulebook(after)], edited, alone, engine)
    return prover.conclude(stoppable(engine, prover.search))


@dataclass
class _Candidate:
    """This is a pair of deciding rules that may flip a case, with the case once one is found."""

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
        self._comparisons: list[ScopeComparison] = []
        self._found: dict[ChoicePair, _Candidate] = {}
        self._unsettled: dict[ChoicePair, _Candidate] = {}

    def search(self) -> str | None:
        """Runs every stage that has a budget. Returns why the search for causes stopped early, if it did."""
        stopped = self.find_causes()
        self.tidy()
        self.describe()
        return stopped

    def find_causes(self) -> str | None:
        """Finds a case for each cause. Returns why it stopped before the end, if it did."""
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

    def _compare(self, scope: Scope) -> ScopeComparison:
        self._comparisons.append(ScopeComparison(self._books, scope, self._alone, self._engine))
        return self._comparisons[-1]

    def _settle(self, comparison: ScopeComparison, cause: ChoicePair) -> None:
        candidate = _Candidate(comparison.before[cause[0]], comparison.after[cause[1]])
        try:
            candidate.case = comparison.search.find(comparison.goal(cause), partial(self._shows, candidate))
        except Inexact:
            self._unsettled[cause] = candidate
        if candidate.case is not None:
            self._found[cause] = candidate
            self._unsettled.pop(cause, None)
            # Its replay is paid for now, so that every witness that was found can be returned.
            self._engine.spend(steps_per_character(candidate.case) * sum(book.size for book in self._books))

    def _shows(self, candidate: _Candidate, case: Json) -> bool:
        before, after = (book.decide(case, self._engine.budget) for book in self._books)
        return self._confirms(candidate, before, after) and witnesses.in_domain(case)

    def _confirms(self, candidate: _Candidate, before: Outcome, after: Outcome) -> bool:
        one_unmatched = self._alone and len(candidate.deciders) == 1
        wanted = cause_of(candidate.before.decision, candidate.after.decision)
        same_cause = cause_of(before.decision, after.decision) == wanted
        return same_cause and (one_unmatched or outcomes.flips(before, after))

    def _bearing_on(self, candidate: _Candidate) -> tuple[list[Decider], list[Decider]]:
        """Returns the rules that decide the witness or were edited, and the other rules of its kind."""
        around = [decider for book in self._books for decider in book.around(candidate.case)]
        return candidate.deciders + [d for d in around if d in self._edited], around

    def tidy(self) -> None:
        """Makes the witnesses readable. It has its own budget, so running out never costs a cause."""
        budget = self._engine.budget = Budget(STEPS_TO_TIDY)
        tidier = witnesses.Tidier(budget)
        with suppress(OutOfBudget):
            for candidate in self._found.values():
                moved, around = self._bearing_on(candidate)
                candidate.case = tidier.tidy(candidate.case, partial(self._shows, candidate), moved, around)

    def describe(self) -> None:
        """Puts each cause's cases into words. It too has a budget of its own."""
        self._engine.budget = Budget(STEPS_TO_DESCRIBE)
        limits = cache(witnesses.limits)
        with suppress(OutOfBudget):
            for cause, candidate in self._found.items():
                required = [required_kinds(decider.rule.condition) for decider in candidate.deciders]
                known = [kinds for kinds in required if kinds is not None]
                scope = Scope(frozenset.intersection(*known)) if known else EVERYTHING
                comparison = next((c for c in self._comparisons if c.scope.covers(scope)), None)
                comparison = comparison or self._compare(scope)
                region = regions.Region(comparison.search, comparison.goal(cause), candidate.case, limits)
                candidate.region = region.in_words(scope, *self._bearing_on(candidate))

    def conclude(self, stopped: str | None) -> Proof:
        ranks = {decider: rank for book in self._books for rank, decider in enumerate(book.deciders)}

        def precedence(candidate: _Candidate) -> list[int]:
            return [
                ranks[c.decider] if c.decider else len(ranks) + (not c.terms)
                for c in (candidate.before, candidate.after)
            ]

        shown, unsettled = [], list(self._unsettled.values())
        for candidate in sorted(self._found.values(), key=precedence):
            case = witnesses.as_written(candidate.case)
            before, after = (reference.decide(book.policies, case) for book in self._books)
            if self._confirms(candidate, before, after):
                shown.append(Witness(case, before, after, candidate.region))
            else:
                unsettled.append(candidate)
        reasons = [stopped, _could_not_tell(sorted(unsettled, key=precedence))]
        reason = "; ".join(filter(None, reasons)) or None
        return Proof("differs" if shown else "unknown" if reason else "equivalent", tuple(shown), reason)


def _where(scope: Scope) -> str:
    if scope.inverted:
        return "on the rules that apply to actions of any kind"
    first, *others = sorted(scope.kinds)
    more = f" and {counted(len(others), 'other kind')}" if others else ""
    return f"on the rules for {regions.kind_in_words(first)}{more}"


def _could_not_tell(unsettled: Sequence[_Candidate]) -> str | None:
    if not unsettled:
        return None
    before, after = (
        c.decision.clause.label if c.decider else "the default"
        for c in (unsettled[0].before, unsettled[0].after)
    )
    more = f", and likewise for {counted(len(unsettled) - 1, 'more pair')} of rules" if unsettled[1:] else ""
    flip = f"a flip that {before} decides before and {after} after"
    return f"the prover could neither find nor rule out {flip}{more}"

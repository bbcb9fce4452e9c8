"""This module finds the rules that can never decide a case."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

from kernos_gitops.languages.interface import Clause
from kernos_gitops.languages.rules.outcomes import Decider
from kernos_gitops.languages.rules.proof import decisions
from kernos_gitops.languages.rules.proof.budget import Inexact, OutOfBudget
from kernos_gitops.languages.rules.proof.circuit import Formula
from kernos_gitops.languages.rules.proof.scopes import Rulebook, partition
from kernos_gitops.languages.rules.proof.search import Search
from kernos_gitops.languages.rules.proof.solver import Engine
from kernos_gitops.languages.rules.proof.stopping import stoppable
from kernos_gitops.languages.rules.syntax import RulePolicy

STEPS = 120_000_000
MOST_TO_NARROW = 12


def reachability(policies: Sequence[RulePolicy]) -> dict[str, list[Clause]]:
    """Returns the keys of the rules that are proved never to decide, in the order of precedence.

    Each has the rules that take precedence and together match all that it does; none if it never matches.
    """
    book, engine = Rulebook(policies), Engine(STEPS)
    return stoppable(engine, lambda: _unreachable(book, engine))


def _unreachable(book: Rulebook, engine: Engine) -> dict[str, list[Clause]]:
    scopes = [(scope, book.within(scope)) for scope in partition([book], book.deciders)]
    open_scopes = Counter(decider for _, deciders in scopes for decider in deciders)
    shadows: dict[Decider, set[Decider]] = {decider: set() for decider in book.deciders}
    with suppress(OutOfBudget):
        for scope, deciders in scopes:
            search = Search(engine)
            inside = scope.formula(search.formulas)
            earlier: dict[Formula, Decider] = {}
            for decider, choice in zip(deciders, decisions.choices(search.formulas, deciders), strict=False):
                if decider in shadows and _impossible(search, [inside, choice.decides]):
                    blocking = _blocking(search, [inside, choice.matches], list(earlier))
                    shadows[decider].update(earlier[formula] for formula in blocking)
                    open_scopes[decider] -= 1
                else:
                    shadows.pop(decider, None)
                earlier.setdefault(-choice.matches, decider)
    ranks = {decider: rank for rank, decider in enumerate(book.deciders)}
    return {
        decider.decision.clause.key: [each.decision.clause for each in sorted(others, key=ranks.__getitem__)]
        for decider, others in shadows.items()
        if not open_scopes[decider]
    }


def _impossible(search: Search, goal: Sequence[Formula]) -> bool:
    try:
        return search.find(goal, lambda _: True) is None
    except Inexact:
        return False


def _blocking(search: Search, matches: list[Formula], earlier: list[Formula]) -> list[Formula]:
    """Returns a few of the formulas "an earlier rule does not match" that keep this rule from matching."""
    if _impossible(search, matches):
        return []
    core = search.solver.core(earlier) if _impossible(search, [*matches, *earlier]) else earlier
    for formula in core[::-1] if len(core) <= MOST_TO_NARROW else ():
        fewer = [other for other in core if other != formula]
        if fewer and _impossible(search, [*matches, *fewer]):
            core = fewer
    return core

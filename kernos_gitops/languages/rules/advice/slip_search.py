"""This module asks the prover whether a value can get past a limit into an allow. It loads z3."""

from collections.abc import Callable, Sequence
from functools import cache, reduce
from typing import TypeVar

from kernos_gitops.core.values import FieldPath, Json
from kernos_gitops.languages.rules import reference, syntax, values
from kernos_gitops.languages.rules.advice.limits import RuleLimit, strict_allows, with_condition
from kernos_gitops.languages.rules.outcomes import Decider
from kernos_gitops.languages.rules.proof import decisions
from kernos_gitops.languages.rules.proof.budget import Inexact, OutOfBudget
from kernos_gitops.languages.rules.proof.circuit import Formula
from kernos_gitops.languages.rules.proof.conditions import condition
from kernos_gitops.languages.rules.proof.formulas import Formulas
from kernos_gitops.languages.rules.proof.scopes import EVERYTHING, Rulebook, Scope
from kernos_gitops.languages.rules.proof.search import Search
from kernos_gitops.languages.rules.proof.solver import Engine
from kernos_gitops.languages.rules.proof.stopping import stoppable
from kernos_gitops.languages.rules.rewriting import with_paths

T = TypeVar("T")

STEPS = 30_000_000
_STEPS_PER_SEARCH, _STEPS_PER_RULE = 50_000, 300


class SlipSearch:
    """Answers questions about one set, until its budget is spent."""

    def __init__(self, policies: Sequence[syntax.RulePolicy]) -> None:
        self._book, self._engine = Rulebook(policies), Engine(STEPS)

    def run(self, work: Callable[[], T]) -> T:
        """Runs work that asks questions, so that Ctrl-C can stop it."""
        return stoppable(self._engine, work)

    def first_passed(self, limits: Sequence[RuleLimit], kind: str | None, value: Json) -> RuleLimit | bool:
        """Returns the first limit that stops some case, which is allowed once its field has this value.

        False means that there is provably none, and True that there may be one. A kind of None is any kind.
        """
        try:
            self._engine.spend(_STEPS_PER_SEARCH)
            return self._first_passed(limits, EVERYTHING if kind is None else Scope(frozenset([kind])), value)
        except (Inexact, OutOfBudget):
            return True

    def _first_passed(self, limits: Sequence[RuleLimit], scope: Scope, value: Json) -> RuleLimit | bool:
        path, search, deciders = limits[0].place.segments, Search(self._engine), self._book.within(scope)
        self._engine.spend(_STEPS_PER_RULE * len(deciders))
        f = search.formulas
        fixed = [_fixed(each, path, value) for each in deciders if _may_match(each.rule, path, value)]
        allows = f.any(choice.decides for choice in decisions.choices(f, fixed) if choice.effect == "allow")
        allowed = [scope.formula(f), allows]
        if not search.solver.check(allowed):
            return False

        def is_allowed(case: Json) -> bool:
            outcome = self._book.decide(_with_value(case, path, value), self._engine.budget)
            return outcome.decision.effect == "allow"

        @cache
        def needs_a_limit() -> list[Formula]:
            """The default asks about the case, and would with the odd value too if the limits stopped it."""
            strict = [_fixed(each, path, value) for each in strict_allows(deciders, path)]
            return [_default_asks(f, deciders), _default_asks(f, strict)]

        for limit in limits:
            rule = limit.decider.rule
            self._engine.spend(decisions.STEPS_PER_CHARACTER * len(rule.canonical))
            if limit.is_in_allow:
                stopped = [*needs_a_limit(), condition(f, _fixed(limit.decider, path, value).rule.condition)]
            else:
                stopped = [condition(f, rule.condition)]
            if search.find([*allowed, *stopped, condition(f, limit.scope)], is_allowed):
                return limit
        return False


def _default_asks(f: Formulas, deciders: Sequence[Decider]) -> Formula:
    """Returns when none of these rules matches, and the default requires an approval."""
    return f.any(each.decides for each in decisions.choices(f, deciders) if each.terms and not each.decider)


def _may_match(rule: syntax.Rule, path: FieldPath, value: Json) -> bool:
    """Whether the value passes the rule's plain tests of the field. Most rules end here, unencoded."""
    for test in syntax.conjuncts(rule.condition):
        match test:
            case syntax.Compare(left=syntax.Path(segments=read), right=syntax.Constant()) if read == path:
                if not values.truthy(reference.evaluate(test, _with_value({}, path, value))):
                    return False
    return True


def _fixed(decider: Decider, path: FieldPath, value: Json) -> Decider:
    """Returns the rule with the value written in place of the field."""
    written = with_paths(
        decider.rule.condition, lambda p: syntax.Constant(value) if p.segments == path else p
    )
    return with_condition(decider, written)


def _with_value(case: Json, path: FieldPath, value: Json) -> Json:
    """Returns a copy of the case in which the field has this value."""
    parents = [case]
    for segment in path[:-1]:
        child = parents[-1].get(segment)
        parents.append(child if type(child) is dict else {})
    return reduce(lambda inner, at: parents[at] | {path[at]: inner}, reversed(range(len(path))), value)

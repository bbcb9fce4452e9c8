"""This module splits the cases by ``action.kind``, so that a solver sees only the rules that can match."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from kernos_gitops.core.values import Json, look_up
from kernos_gitops.languages.interface import Outcome
from kernos_gitops.languages.rules import outcomes, reference
from kernos_gitops.languages.rules.compiler import required_kinds
from kernos_gitops.languages.rules.fields import KIND
from kernos_gitops.languages.rules.outcomes import Decider
from kernos_gitops.languages.rules.program import index_by_kind
from kernos_gitops.languages.rules.proof.budget import Budget
from kernos_gitops.languages.rules.proof.circuit import TRUE, Formula
from kernos_gitops.languages.rules.proof.formulas import Formulas
from kernos_gitops.languages.rules.syntax import RulePolicy

RULES_WORTH_A_SOLVER = 12


@dataclass(frozen=True)
class Scope:
    """A scope is the cases of these kinds or, if ``inverted``, all other cases."""

    kinds: frozenset[str]
    inverted: bool = False

    def covers(self, other: "Scope") -> bool:
        if other.inverted:
            return self.inverted and self.kinds <= other.kinds
        return self.kinds.isdisjoint(other.kinds) if self.inverted else other.kinds <= self.kinds

    def formula(self, f: Formulas) -> Formula:
        among = f.any(f.equal(f.field(KIND), ((TRUE, kind),)) for kind in sorted(self.kinds))
        return -among if self.inverted else among


EVERYTHING = Scope(frozenset(), inverted=True)


class Rulebook:
    """Holds one side's rules, indexed by the kinds that they require."""

    def __init__(self, policies: Sequence[RulePolicy]) -> None:
        self.policies = policies
        self.deciders = outcomes.deciders(policies)
        self.size = sum(len(decider.rule.canonical) for decider in self.deciders)
        self.by_kind, self.kindless = index_by_kind(self.deciders)

    def within(self, scope: Scope) -> list[Decider]:
        """Returns the rules that may match there, in the order of precedence."""
        kinds = self.by_kind.keys() - scope.kinds if scope.inverted else scope.kinds
        places = set(self.kindless).union(*(self.by_kind.get(kind, ()) for kind in kinds))
        return [self.deciders[place] for place in sorted(places)]

    def around(self, case: Json) -> list[Decider]:
        """Returns the rules that may match a case of this one's kind."""
        return self.within(Scope(frozenset([look_up(case, KIND)])))

    def decide(self, case: Json, budget: Budget) -> Outcome:
        """Decides a case more quickly than the reference does, for the many that are tried and dropped."""
        steps = steps_per_character(case)
        for decider in self.around(case):
            budget.spend(steps * len(decider.rule.canonical))
            if reference.matches(decider.rule, case):
                return outcomes.outcome(decider, partial(look_up, case))
        return outcomes.default_outcome(partial(look_up, case))


def steps_per_character(case: Json) -> int:
    """Returns what a character of a rule costs on this case. Any part may search every list and path."""
    return max(2, _bulk(case))


def _bulk(value: Json) -> int:
    if type(value) is dict:
        return sum(map(_bulk, value.values()))
    if type(value) is list:
        return len(value) + sum(item.count("/") if type(item) is str else _bulk(item) for item in value)
    return 0


def partition(books: Sequence[Rulebook], wanted: Iterable[Decider]) -> Iterator[Scope]:
    """Yields scopes that do not overlap, and that hold every case which one of the wanted rules matches."""
    named = frozenset(kind for book in books for kind in book.by_kind)
    required = [required_kinds(decider.rule.condition) for decider in wanted]
    if None in required:
        yield Scope(named, inverted=True)
    kinds = named if None in required else frozenset[str]().union(*filter(None, required))
    places = {
        kind: [(side, place) for side, book in enumerate(books) for place in book.by_kind.get(kind, ())]
        for kind in kinds
    }
    # Every scope repeats the rules without a kind. Gathering as many others at most doubles the work.
    enough = max(RULES_WORTH_A_SOLVER, sum(len(book.kindless) for book in books))
    batch: list[str] = []
    rules: set[tuple[int, int]] = set()
    for kind in sorted(kinds, key=lambda kind: (places[kind], kind)):
        if len(rules) >= enough and not rules.issuperset(places[kind]):
            yield Scope(frozenset(batch))
            batch, rules = [], set()
        batch.append(kind)
        rules.update(places[kind])
    if batch:
        yield Scope(frozenset(batch))

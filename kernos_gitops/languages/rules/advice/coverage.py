"""This module counts the cases that each rule matches and decides."""

from collections import Counter
from collections.abc import Sequence

from kernos_gitops.corpus.cases import Rows
from kernos_gitops.languages.advisor import ClauseCounter
from kernos_gitops.languages.interface import Clause
from kernos_gitops.languages.rules import outcomes
from kernos_gitops.languages.rules.frame import Projection
from kernos_gitops.languages.rules.program import Program
from kernos_gitops.languages.rules.syntax import RulePolicy

_DEFAULT = Clause("default", "default", "no rule matches")


def clause_counter(policies: Sequence[RulePolicy]) -> ClauseCounter:
    deciders = outcomes.deciders(policies)
    program, keys = Program(deciders), [decider.decision.clause.key for decider in deciders]
    projection = Projection(program.condition_paths())

    def count(rows: Rows) -> tuple[Counter[str], Counter[str]]:
        matches: Counter[str] = Counter()
        decides: Counter[str] = Counter()
        undecided = set(range(len(rows)))
        for position, hits in sorted(program.matches(projection.frame(rows)), key=lambda found: found[0]):
            before = len(undecided)
            undecided.difference_update(hits)
            matches[keys[position]] += len(hits)
            decides[keys[position]] += before - len(undecided)
        matches[_DEFAULT.key] = decides[_DEFAULT.key] = len(undecided)
        return matches, decides

    written = sorted(deciders, key=lambda decider: (policies.index(decider.policy), decider.index))
    return ClauseCounter([decider.decision.clause for decider in written], [_DEFAULT], count)

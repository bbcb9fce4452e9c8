"""This package is the ``Advisor`` of constraint policies, for `check`, `explain` and `coverage`."""

from collections import Counter

from kernos_gitops.languages.advisor import Advisor
from kernos_gitops.languages.constraints.advice.cases import clause_counter, traces
from kernos_gitops.languages.constraints.advice.lint import Linter
from kernos_gitops.languages.constraints.advice.survey import surveyor

CONSTRAINT_ADVISOR = Advisor(
    surveyor=surveyor,
    lint=lambda policy, source, survey, look_up: Linter(policy, source, survey).findings(),
    # None is idle: a path has one constraint, and the parser refuses one that nothing meets.
    idle_clauses=lambda policies: (),
    # Nothing slips past a constraint: a case whose value is missing or of another type is never allowed.
    slip_counter=lambda policies: lambda rows: Counter(),
    slip_notes=lambda policies, survey, rows, prove: (),
    traces=traces,
    clause_counter=clause_counter,
)

"""This package is the ``Advisor`` of rule policies: what `check`, `explain` and `coverage` ask of them."""

from kernos_gitops.languages.advisor import Advisor
from kernos_gitops.languages.rules.advice.coverage import clause_counter
from kernos_gitops.languages.rules.advice.idle import idle_rules
from kernos_gitops.languages.rules.advice.lint import lint
from kernos_gitops.languages.rules.advice.slipped_rows import SlipCounter
from kernos_gitops.languages.rules.advice.slips import slip_notes
from kernos_gitops.languages.rules.advice.survey import Surveyor
from kernos_gitops.languages.rules.advice.traces import traces

RULE_ADVISOR = Advisor(
    surveyor=Surveyor,
    lint=lint,
    idle_clauses=idle_rules,
    slip_counter=SlipCounter,
    slip_notes=slip_notes,
    traces=traces,
    clause_counter=clause_counter,
)

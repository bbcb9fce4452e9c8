"""This package is the ``Advisor`` of rule policies: what `check`, `explain` and `coverage` ask of them."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import cast

from kernos_gitops.corpus.cases import Rows
from kernos_gitops.languages.advisor import ApproverLookUp, ClauseCounter, CorpusSurvey, Finding, Trace
from kernos_gitops.languages.interface import Policy
from kernos_gitops.languages.rules.advice.coverage import clause_counter
from kernos_gitops.languages.rules.advice.lint import lint
from kernos_gitops.languages.rules.advice.survey import Surveyor
from kernos_gitops.languages.rules.advice.traces import traces
from kernos_gitops.languages.rules.syntax import RulePolicy


def _own(policies: Sequence[Policy]) -> Sequence[RulePolicy]:
    return cast(Sequence[RulePolicy], policies)


class RuleAdvisor:
    def surveyor(self, policies: Sequence[Policy], survey: CorpusSurvey) -> Callable[[Rows], Counter[str]]:
        return Surveyor(_own(policies), survey)

    def lint(
        self, policy: Policy, source: str, survey: CorpusSurvey, look_up: ApproverLookUp | None
    ) -> Iterable[Finding]:
        return lint(_own([policy])[0], survey, look_up)

    def idle_clauses(self, policies: Sequence[Policy]) -> Iterable[tuple[Finding, range]]:
        from kernos_gitops.languages.rules.advice.idle import idle_rules  # put off, because it loads z3

        return idle_rules(_own(policies))

    def traces(self, policies: Sequence[Policy], row: bytes) -> list[Trace]:
        return traces(_own(policies), row)

    def meter(self, policies: Sequence[Policy]) -> ClauseCounter:
        return clause_counter(_own(policies))

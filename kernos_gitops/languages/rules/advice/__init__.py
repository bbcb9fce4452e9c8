"""Rule policies as an ``Advisor``. A ``diff`` imports this, so each method imports what it needs."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import cast

from kernos_gitops.corpus.cases import Rows
from kernos_gitops.languages.advisor import ApproverLookUp, ClauseCounter, CorpusSurvey, Finding, Trace
from kernos_gitops.languages.interface import Policy
from kernos_gitops.languages.rules.syntax import RulePolicy


def _own(policies: Sequence[Policy]) -> Sequence[RulePolicy]:
    return cast(Sequence[RulePolicy], policies)


class RuleAdvisor:
    def surveyor(self, policies: Sequence[Policy], survey: CorpusSurvey) -> Callable[[Rows], Counter[str]]:
        from kernos_gitops.languages.rules.advice.survey import Surveyor

        return Surveyor(_own(policies), survey)

    def lint(
        self, policy: Policy, source: str, survey: CorpusSurvey, look_up: ApproverLookUp | None
    ) -> Iterable[Finding]:
        from kernos_gitops.languages.rules.advice.lint import lint

        return lint(_own([policy])[0], survey, look_up)

    def idle_clauses(self, policies: Sequence[Policy]) -> Iterable[tuple[Finding, range]]:
        from kernos_gitops.languages.rules.advice.idle import idle_rules  # loads z3

        return idle_rules(_own(policies))

    def traces(self, policies: Sequence[Policy], row: bytes) -> list[Trace]:
        from kernos_gitops.languages.rules.advice.traces import traces

        return traces(_own(policies), row)

    def meter(self, policies: Sequence[Policy]) -> ClauseCounter:
        from kernos_gitops.languages.rules.advice.meter import meter

        return meter(_own(policies))

"""Constraint policies as an ``Advisor``. A ``diff`` imports this, so each method imports what it needs."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import cast

from kernos_gitops.corpus.cases import Rows
from kernos_gitops.languages.advisor import ApproverLookUp, ClauseCounter, CorpusSurvey, Finding, Trace
from kernos_gitops.languages.constraints.language import _only
from kernos_gitops.languages.constraints.model import ConstraintPolicy
from kernos_gitops.languages.interface import Policy


class ConstraintAdvisor:
    def surveyor(self, policies: Sequence[Policy], survey: CorpusSurvey) -> Callable[[Rows], Counter[str]]:
        from kernos_gitops.languages.constraints.advice.survey import surveyor

        return surveyor(cast(Sequence[ConstraintPolicy], policies), survey)

    def lint(
        self, policy: Policy, source: str, survey: CorpusSurvey, look_up: ApproverLookUp | None
    ) -> Iterable[Finding]:
        from kernos_gitops.languages.constraints.advice.lint import Linter

        return Linter(cast(ConstraintPolicy, policy), source, survey).findings()

    def idle_clauses(self, policies: Sequence[Policy]) -> Iterable[tuple[Finding, range]]:
        """None: a path has one constraint, and the parser refuses one that nothing meets."""
        return ()

    def traces(self, policies: Sequence[Policy], row: bytes) -> list[Trace]:
        from kernos_gitops.languages.constraints.advice.cases import trace

        return [trace(_only(policies), row)]

    def meter(self, policies: Sequence[Policy]) -> ClauseCounter:
        from kernos_gitops.languages.constraints.advice.cases import meter

        policy = _only(policies)
        assert policy is not None
        return meter(policy)

"""This package is the ``Advisor`` of constraint policies, for `check`, `explain` and `coverage`."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import cast

from kernos_gitops.corpus.cases import Rows
from kernos_gitops.languages.advisor import ApproverLookUp, ClauseCounter, CorpusSurvey, Finding, Trace
from kernos_gitops.languages.constraints.advice.cases import clause_counter, trace
from kernos_gitops.languages.constraints.advice.lint import Linter
from kernos_gitops.languages.constraints.advice.survey import surveyor
from kernos_gitops.languages.constraints.model import ConstraintPolicy, sole_policy
from kernos_gitops.languages.interface import Policy


class ConstraintAdvisor:
    def surveyor(self, policies: Sequence[Policy], survey: CorpusSurvey) -> Callable[[Rows], Counter[str]]:
        return surveyor(cast(Sequence[ConstraintPolicy], policies), survey)

    def lint(
        self, policy: Policy, source: str, survey: CorpusSurvey, look_up: ApproverLookUp | None
    ) -> Iterable[Finding]:
        return Linter(cast(ConstraintPolicy, policy), source, survey).findings()

    def idle_clauses(self, policies: Sequence[Policy]) -> Iterable[tuple[Finding, range]]:
        """Finds none: a path has one constraint, and the parser refuses one that nothing meets."""
        return ()

    def traces(self, policies: Sequence[Policy], row: bytes) -> list[Trace]:
        return [trace(sole_policy(policies), row)]

    def meter(self, policies: Sequence[Policy]) -> ClauseCounter:
        policy = sole_policy(policies)
        assert policy is not None
        return clause_counter(policy)

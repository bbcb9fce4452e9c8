"""Rule policies as an ``Advisor``. A ``diff`` imports this, so each method imports what it needs."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import cast

from kernos_gitops.config.directory import Directory
from kernos_gitops.core.errors import Problem
from kernos_gitops.corpus.cases import Rows
from kernos_gitops.languages.advisor import Finding, Meter, Survey, Trace
from kernos_gitops.languages.interface import Policy
from kernos_gitops.languages.rules.advice.places import paths_in, problem_in
from kernos_gitops.languages.rules.fields import REQUESTER_ROLE
from kernos_gitops.languages.rules.syntax import RulePolicy

_ROLE = ".".join(REQUESTER_ROLE)


def _own(policies: Sequence[Policy]) -> Sequence[RulePolicy]:
    return cast(Sequence[RulePolicy], policies)


class RuleAdvisor:
    def kernel_objections(self, policy: Policy) -> list[Problem]:
        [own] = _own([policy])
        cause = f"Kernos 0.1.0 refuses a policy that reads `{_ROLE}`, because `role` is reserved"
        hint = "it is evaluated here; for that kernel, test `run.requested_by.id` or a grant"
        return [
            problem_in(own, rule, path.span, cause, hint)
            for rule in own.rules
            if _ROLE in rule.canonical
            for path in paths_in(rule)
            if path.segments == REQUESTER_ROLE
        ]

    def surveyor(self, policies: Sequence[Policy], survey: Survey) -> Callable[[Rows], Counter[str]]:
        from kernos_gitops.languages.rules.advice.survey import Surveyor

        return Surveyor(_own(policies), survey)

    def lint(
        self, policy: Policy, source: str, survey: Survey, directory: Directory | None
    ) -> Iterable[Finding]:
        from kernos_gitops.languages.rules.advice.lint import lint

        return lint(_own([policy])[0], survey, directory)

    def idle_clauses(self, policies: Sequence[Policy]) -> Iterable[tuple[Finding, range]]:
        from kernos_gitops.languages.rules.advice.idle import idle_rules  # loads z3

        return idle_rules(_own(policies))

    def traces(self, policies: Sequence[Policy], row: bytes) -> list[Trace]:
        from kernos_gitops.languages.rules.advice.traces import traces

        return traces(_own(policies), row)

    def meter(self, policies: Sequence[Policy]) -> Meter:
        from kernos_gitops.languages.rules.advice.meter import meter

        return meter(_own(policies))

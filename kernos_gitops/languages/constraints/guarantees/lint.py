"""This module finds likely mistakes in a claim, with the checks that a policy's constraints get."""

from collections.abc import Iterator
from typing import Any

from kernos_gitops.languages.advisor import CorpusSurvey, Finding
from kernos_gitops.languages.constraints.advice.lint import Linter
from kernos_gitops.languages.constraints.form import ATTRIBUTE
from kernos_gitops.languages.constraints.guarantees.claim import ConstraintClaim


def lint_claim(claim: ConstraintClaim, survey: CorpusSurvey) -> list[Finding]:
    """A claim names no action, and sets may share a corpus. So a finding must hold for every action."""
    actions = sorted({key[0] for key in survey.types}) or [""]
    first, *others = (list(_ClaimLinter(claim, action, survey).findings()) for action in actions)
    places = [{each.problem.place for each in other} for other in others]
    return [each for each in first if all(each.problem.place in other for other in places)]


class _ClaimLinter(Linter):
    def __init__(self, claim: ConstraintClaim, action: str, survey: CorpusSurvey) -> None:
        super().__init__(claim.as_policy(action), claim.source.text, survey)
        self._items: Any = claim.written.value

    def findings(self) -> Iterator[Finding]:
        for item in self._items:
            path, value = item.value["path"], item.value["value"]
            constraint = self._policy.constraints[path.value]
            if constraint.path.startswith(ATTRIBUTE):
                yield from self._attribute(constraint, path, value) if self._policy.action else ()
                yield from self._strings(constraint, value)

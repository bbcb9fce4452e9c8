"""This module says what a guarantee of rule policies claims, and which outcomes go against it."""

import json
from dataclasses import dataclass

from kernos_gitops.core.approvers import Approver
from kernos_gitops.core.text import printable
from kernos_gitops.core.values import Json
from kernos_gitops.languages.interface import Outcome
from kernos_gitops.languages.rules import canonical, normal, reference
from kernos_gitops.languages.rules.edits import APPROVAL
from kernos_gitops.languages.rules.guarantees.when import WhenClause
from kernos_gitops.languages.rules.syntax import PRECEDENCE, Effect


@dataclass(frozen=True)
class Demand:
    """A demand is what a guarantee asks of the outcome of each case that it applies to."""

    forbidden: frozenset[Effect]
    approver: Approver | None = None
    """Where approval is required, it must be this approver's. The admin fallback is not ``role("admin")``."""

    def refuses(self, effect: str, approver: Json) -> bool:
        """Whether it rules out this decision, with the approver as an outcome's JSON holds it."""
        if effect == APPROVAL and self.approver and approver != self.approver.as_json():
            return True
        return effect in self.forbidden

    def is_broken_by(self, outcome: Outcome) -> bool:
        return self.refuses(outcome.decision.effect, outcome.result["approver"])

    @property
    def words(self) -> str:
        left = [effect for effect in PRECEDENCE if effect not in self.forbidden]
        never = [f"never {effect}" for effect in self.forbidden]
        parts = [f"always {left[0]}"] if len(left) == 1 else never
        if self.approver:
            parts.append(f"approval only by {canonical.who(self.approver)}")
        return ", and ".join(parts)


@dataclass(frozen=True)
class RuleClaim:
    when: WhenClause
    demand: Demand

    @property
    def form(self) -> normal.Form:
        return normal.form_of(self.when.rule.condition)

    @property
    def canonical(self) -> str:
        approver = self.demand.approver
        return json.dumps(
            [self.form.text, sorted(self.demand.forbidden), approver and canonical.who(approver)]
        )

    @property
    def words(self) -> str:
        return printable(f"{self.demand.words} when {canonical.expression(self.when.rule.condition)}")

    def is_broken_by(self, case: Json, outcome: Outcome) -> bool:
        """Whether it applies to the case, by the reference evaluator, and rules out this outcome of it."""
        return reference.matches(self.when.rule, case) and self.demand.is_broken_by(outcome)

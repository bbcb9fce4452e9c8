"""This module is the plain evaluator. The fast path only finds the rows that must get the same answer."""

from typing import NamedTuple

from kernos_gitops.core.values import Json, look_up
from kernos_gitops.languages.constraints.form import PAYMENT, Reason, action_fault, body_faults
from kernos_gitops.languages.constraints.model import UNDECIDED, ConstraintPolicy

ALLOW, INDETERMINATE, DENY = DECISIONS = ("ALLOW", "INDETERMINATE", "DENY")
"""Each decision overrides those before it."""


class Result(NamedTuple):
    decision: str
    reasons: tuple[Reason, ...] = ()
    """These are all the reasons that lead to this decision, in the order of their paths."""

    def as_json(self) -> dict[str, Json]:
        return {
            "decision": self.decision,
            "can_execute": self.decision == ALLOW,
            "reasons": [reason._asdict() for reason in self.reasons],
        }


def decide(policy: ConstraintPolicy | None, case: Json) -> Result:
    """Decides a case, which may be any JSON value. Where there is no policy, everything is denied."""
    if policy is None:
        return Result(DENY, (Reason("no_policy", "action"),))
    if fault := action_fault(case):
        return Result(INDETERMINATE, (fault,))
    if case["action"] != policy.action:
        return Result(DENY, (Reason("action_mismatch", "action"),))
    if faults := body_faults(case):
        return Result(INDETERMINATE, tuple(faults))
    unmet = [
        Reason(code, path)
        for path, constraint in policy.constraints.items()
        if (code := constraint.check(look_up(case, constraint.field)))
    ]
    if case.get(PAYMENT) is not None and not policy.pays:
        unmet.append(Reason("payment_not_allowed", PAYMENT))
    if violations := tuple(reason for reason in unmet if reason.code not in UNDECIDED):
        return Result(DENY, violations)
    return Result(INDETERMINATE if unmet else ALLOW, tuple(unmet))

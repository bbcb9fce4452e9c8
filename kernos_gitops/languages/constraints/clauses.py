"""This module names the parts of a policy that can decide. Ids cover their keys, so those never change."""

from functools import cached_property

from kernos_gitops.core.values import FieldPath
from kernos_gitops.languages.constraints.form import AMOUNT, CURRENCY, FAULTS, PAYMENT
from kernos_gitops.languages.constraints.model import ConstraintPolicy
from kernos_gitops.languages.constraints.money import whole_units
from kernos_gitops.languages.constraints.reference import ALLOW, Result
from kernos_gitops.languages.constraints.words import grant, stated
from kernos_gitops.languages.interface import Clause, Decision, Outcome

# Besides these, each constraint is a clause under its path, and a policy without payment has ``PAYMENT``.
ACTION = "action"
ALL = "all"
FORM = "form"
NO_POLICY = "none"

_MONEY: tuple[FieldPath, ...] = ((PAYMENT, "amount"), (PAYMENT, "currency"))


class FlipDecision(Decision, frozen=True):
    edit: int = 0
    """This is the index of the edit that is to blame."""


class Clauses:
    """Holds the clauses of one side's policy."""

    def __init__(self, policy: ConstraintPolicy | None) -> None:
        self.policy = policy

    @cached_property
    def by_key(self) -> dict[str, Clause]:
        policy = self.policy
        if policy is None:
            text = "there is no policy, so everything is denied"
            return {NO_POLICY: Clause(NO_POLICY, "no policy", text, reads=((ACTION,),))}
        fields = tuple(constraint.field for constraint in policy.constraints.values())
        clauses = [
            _clause(policy, ACTION, f"the action is {policy.action}", (), policy.line),
            _clause(policy, ALL, f"allow {grant(policy)}", fields, policy.line),
            _clause(
                policy, FORM, "a case must be well formed and hold every constrained value", fields, None
            ),
            *(_constraint_clause(policy, path) for path in policy.constraints),
        ]
        if not policy.pays:
            clauses.append(_clause(policy, PAYMENT, "there is no payment", _MONEY, None))
        return {clause.key: clause for clause in clauses}

    def deciding_key(self, result: Result) -> str:
        """Returns the key of the clause behind a result's first reason, for when nothing is compared."""
        if self.policy is None:
            return NO_POLICY
        if result.decision == ALLOW:
            return ALL
        first = result.reasons[0]
        return FORM if first.code in FAULTS else first.path

    def outcome(self, result: Result, key: str, edit: int | None = None) -> Outcome:
        parts = self.by_key[key], result.decision, 0 if result.decision == ALLOW else 2
        return Outcome(
            Decision(*parts) if edit is None else FlipDecision(*parts, edit=edit), result.as_json()
        )


def _constraint_clause(policy: ConstraintPolicy, path: str) -> Clause:
    each = stated(policy, path)
    assert each is not None
    fields = _MONEY if path in (AMOUNT, CURRENCY) else (each.constraint.field,)
    return _clause(policy, path, each.sentence, fields, each.constraint.line)


def _clause(
    policy: ConstraintPolicy, key: str, text: str, fields: tuple[FieldPath, ...], line: int | None
) -> Clause:
    amount = stated(policy, AMOUNT) if key in (AMOUNT, ALL) else None
    limit = whole_units(int(amount.constraint.operands[0]), amount.currency) if amount else None
    label = f"{policy.name}@{policy.version}#{key}"
    limits = () if limit is None else (limit,)
    name = policy.constraints[key].name if key in policy.constraints else None
    return Clause(key, label, text, policy.file, line, ((ACTION,), *fields), limits, name)

"""This module proves claims exactly, for every JSON value and without a solver."""

from collections.abc import Sequence
from dataclasses import replace

from kernos_gitops.languages.constraints.flips import ConstraintChange
from kernos_gitops.languages.constraints.form import AMOUNT, CURRENCY, is_amount
from kernos_gitops.languages.constraints.guarantees.breaches import replayed
from kernos_gitops.languages.constraints.guarantees.claim import ConstraintClaim
from kernos_gitops.languages.constraints.model import Constraint, ConstraintPolicy
from kernos_gitops.languages.constraints.proof import prove, telling_values
from kernos_gitops.languages.constraints.reference import ALLOW, DENY
from kernos_gitops.languages.guarantor import ClaimProof


def prove_claim(policy: ConstraintPolicy | None, claim: ConstraintClaim) -> ClaimProof:
    """Compares the policy with one made of the claim. What only the first allows is a counterexample."""
    if policy is None:
        return ClaimProof("holds")
    # A claim that is silent on payments takes the policy's own, or else it would deny them all.
    payment = {path: each for path, each in policy.constraints.items() if path in (AMOUNT, CURRENCY)}
    bound = replace(
        claim.as_policy(policy.action), constraints=dict(sorted((payment | claim.constraints).items()))
    )
    witnesses = prove(ConstraintChange(policy, bound)).witnesses
    breaking = [each for each in witnesses if each.before.decision.effect == ALLOW]
    if not breaking:
        return ClaimProof("holds")
    # A value past a limit says more than a missing one.
    plainest = min(breaking, key=lambda each: each.after.decision.effect != DENY)
    return ClaimProof("broken", replayed(policy, claim, plainest.case))


def implies(stronger: Sequence[ConstraintClaim], weaker: ConstraintClaim) -> bool:
    """Whether the stronger claims together are as narrow on each path. Paths do not bear on each other."""
    return all(
        _narrower([claim.constraints[path] for claim in stronger if path in claim.constraints], wide)
        for path, wide in weaker.constraints.items()
    )


def _narrower(narrow: Sequence[Constraint], wide: Constraint) -> bool:
    values = (value for value in telling_values([*narrow, wide]) if wide.path != AMOUNT or is_amount(value))
    outside = (value for value in (None, *values) if wide.check(value))
    return all(any(each.check(value) for each in narrow) for value in outside)

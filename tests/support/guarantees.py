"""A repository whose payments are under a guarantee that only the director may weaken."""

from tests.support.gate import NAMED, POLICY
from tests.support.repos import limit_policy

GUARANTEES = "policies/finance.guarantees.yml"
NAME = "Large payments need a person"
REVIEW = 'review: {approver: role("director")}\n'
NO_AMOUNT = 'deny when action.kind == "payment.issue" and not action.amount >= 0\n'


def guarantee(amount=20000, name=NAME, says="never: allow"):
    return (
        f"  - name: {name}\n"
        f'    when: action.kind == "payment.issue" and action.amount >= {amount}\n'
        f"    {says}\n"
    )


def guarantees(*entries, review=REVIEW, path=GUARANTEES):
    return {path: f"{review}guarantees:\n{''.join(entries or [guarantee()])}"}


GUARDED = NAMED | guarantees()
EXEMPT = {POLICY: limit_policy('5000 and run.department != "vip"')}
"""This breaks the guarantee, and flips no recorded case."""

"""This module puts flips into a reviewer's words."""

from kernos_gitops.core.text import counted
from kernos_gitops.corpus.cases import Rows
from kernos_gitops.languages.constraints.batch import Payment, TypedBatch
from kernos_gitops.languages.constraints.money import money, whole_units
from kernos_gitops.languages.constraints.reference import ALLOW, DENY, INDETERMINATE
from kernos_gitops.languages.interface import Decision

_PARTICIPLES = {ALLOW: "allowed", INDETERMINATE: "indeterminate", DENY: "denied"}


def describe(before: Decision, after: Decision, rows: Rows) -> str:
    """Returns words such as ``3 cases of EUR 155.00 are now allowed instead of denied``."""
    subject = counted(len(rows), "case") + _money_in_words(rows) if rows else "Some cases"
    verb = "is" if len(rows) == 1 else "are"
    was, now = _PARTICIPLES[before.effect], _PARTICIPLES[after.effect]
    return f"{subject} {verb} now {now} instead of {was}"


def amounts(rows: Rows) -> list[float | None]:
    payments = _payments(rows)
    return [whole_units(p.amount, p.currency) if (p := payments.get(at)) else None for at in range(len(rows))]


def _payments(rows: Rows) -> dict[int, Payment]:
    batch = TypedBatch(rows)
    return {
        index: case.payment for index, case in zip(batch.indexes, batch.cases, strict=True) if case.payment
    }


def _money_in_words(rows: Rows) -> str:
    """Returns the range of the rows' payments, or nothing unless every row pays in one currency."""
    payments = _payments(rows).values()
    currencies = {payment.currency for payment in payments}
    if len(payments) < len(rows) or len(currencies) > 1:
        return ""
    currency, found = currencies.pop(), [payment.amount for payment in payments]
    low, high = money(min(found), currency), money(max(found), currency)
    return f" of {low}" if low == high else f" from {low} to {high}"

"""This module puts flips into a reviewer's words."""

from kernos_gitops.core.money import Money
from kernos_gitops.core.text import counted
from kernos_gitops.corpus.cases import Rows
from kernos_gitops.languages.constraints.batch import TypedBatch
from kernos_gitops.languages.constraints.money import from_minor_units
from kernos_gitops.languages.constraints.reference import ALLOW, DENY, INDETERMINATE
from kernos_gitops.languages.interface import Decision

_PARTICIPLES = {ALLOW: "allowed", INDETERMINATE: "indeterminate", DENY: "denied"}


def describe(before: Decision, after: Decision, rows: Rows) -> str:
    """Returns words such as ``3 cases are now allowed instead of denied``."""
    subject = counted(len(rows), "case") if rows else "Some cases"
    verb = "is" if len(rows) == 1 else "are"
    was, now = _PARTICIPLES[before.effect], _PARTICIPLES[after.effect]
    state = "now" if ALLOW in (before.effect, after.effect) else "still stopped, now as"
    return f"{subject} {verb} {state} {now} instead of {was}"


def amounts(rows: Rows) -> list[Money | None]:
    """Returns each row's payment. A case that is not well formed has none."""
    batch = TypedBatch(rows)
    paid = {index: case.payment for index, case in zip(batch.indexes, batch.cases, strict=True)}
    payments = map(paid.get, range(len(rows)))
    return [from_minor_units(each.amount, each.currency) if each else None for each in payments]

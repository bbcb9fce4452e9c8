"""This module finds the amounts of flipped cases, and withholds those that a report may not show."""

from collections.abc import Sequence

from kernos_gitops.core.money import ShownAmount
from kernos_gitops.core.values import FieldPath
from kernos_gitops.impact.model import Flip
from kernos_gitops.languages.interface import Language


def shown_amounts(flips: Sequence[Flip], language: Language, shown: Sequence[FieldPath]) -> list[ShownAmount]:
    """Returns each flip's amount, if one of its two deciding clauses reads that, or ``shown`` holds it."""
    field = language.amount_field
    holders = {field[:depth] for depth in range(1, len(field) + 1)}
    amounts = language.amounts([flip.row for flip in flips])
    if not holders.isdisjoint(shown):
        return list(amounts)
    return [
        "withheld"
        if amount and holders.isdisjoint(flip.before.decision.clause.reads + flip.after.decision.clause.reads)
        else amount
        for flip, amount in zip(flips, amounts, strict=True)
    ]

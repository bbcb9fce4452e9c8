"""This module turns an item's flips into the data that the HTML page searches, sorts and draws.

It holds nothing that the report may not show. ``templates/html/script/cases.js`` reads it.
"""

from collections.abc import Hashable, Iterable, Sequence
from decimal import Decimal
from functools import cache
from typing import Literal

import msgspec

from kernos_gitops.core.money import Money, ShownAmount, Unit, digits_of
from kernos_gitops.core.text import printable
from kernos_gitops.impact.model import Item
from kernos_gitops.languages.interface import Decision
from kernos_gitops.report.item_block import decision_in_words
from kernos_gitops.report.links import Links, has_lines, web_address
from kernos_gitops.report.shown_fields import MISSING, FieldsByCause

_MONEY_FIELDS = {"action.amount", "action.currency", "payment.amount", "payment.currency"}


class CaseColumn(msgspec.Struct):
    """A column holds each of its values once, and for each case the index of its value."""

    values: list[Hashable]
    cells: list[int]

    @classmethod
    def of(cls, cells: Iterable[Hashable]) -> "CaseColumn":
        indexes: dict[Hashable, int] = {}
        numbers = [indexes.setdefault(cell, len(indexes)) for cell in cells]
        return cls(list(indexes), numbers)


class _CorpusPlace(msgspec.Struct, frozen=True):
    name: str
    url: str | None
    lined: bool
    removed: bool


class _WrittenAmount(msgspec.Struct, frozen=True, gc=False):
    """This is money as ``str`` writes it, in three parts, so that the script can write a total alike."""

    prefix: str
    digits: str
    suffix: str
    unit: Unit


class CaseTable(msgspec.Struct, rename="camel"):
    ids: Sequence[str]
    corpora: CaseColumn
    lines: list[int]
    decisions: CaseColumn
    """A value is the decisions before and after in words, then the ids of their two rules."""
    fields: list[tuple[str, CaseColumn]]
    """A value is JSON text, the word ``missing``, or None where it is withheld."""
    amount_field: str
    amounts: CaseColumn
    """A value is money, None where it is withheld, and otherwise the field's text or, failing that, False."""


def case_table(item: Item, amounts: Sequence[ShownAmount], links: Links | None) -> CaseTable:
    assert item.language
    amount_field = ".".join(item.language.amount_field)
    by_flip = list(map(FieldsByCause(item).all_texts, item.flips))
    names = dict.fromkeys(name for own in by_flip for name in own if name != amount_field)
    # The settings of `init` list the money of both languages, and the other's would be missing in every case.
    for name in names.keys() & _MONEY_FIELDS:
        if not name.startswith(item.language.amount_field[0]) and all(
            own.get(name, MISSING) == MISSING for own in by_flip
        ):
            del names[name]
    around = {unit: _around(unit) for unit in {each.unit for each in amounts if isinstance(each, Money)}}

    @cache
    def corpus(side: Literal["a", "b"], name: str) -> _CorpusPlace:
        url = web_address(links.to_file(side, name)) if links else None
        return _CorpusPlace(printable(name), url, has_lines(name), side == "a")

    def amount_cell(amount: ShownAmount, fields: dict[str, str]) -> Hashable:
        if isinstance(amount, Money):
            prefix, suffix = around[amount.unit]
            return _WrittenAmount(prefix, digits_of(amount.amount), suffix, amount.unit)
        return None if amount == "withheld" else fields.get(amount_field, False)

    return CaseTable(
        item.flip_ids,
        CaseColumn.of(corpus(flip.side, flip.corpus) for flip in item.flips),
        [flip.line for flip in item.flips],
        _decisions(item),
        [(printable(name), CaseColumn.of(own.get(name) for own in by_flip)) for name in names],
        amount_field,
        CaseColumn.of(map(amount_cell, amounts, by_flip)),
    )


def _around(unit: Unit) -> tuple[str, str]:
    """Returns the words that stand before and after the digits of an amount."""
    zero, one = (printable(unit.write(Decimal(number))) for number in (0, 1))
    at = next(index for index, (a, b) in enumerate(zip(zero, one, strict=True)) if a != b)
    return zero[:at], zero[at + 1 :]


def _decisions(item: Item) -> CaseColumn:
    # Many flips share one decision, and hashing one would read its whole rule.
    words: dict[tuple[int, int], tuple[str, ...]] = {}

    def cell(before: Decision, after: Decision) -> tuple[str, ...]:
        if (pair := (id(before), id(after))) not in words:
            parts = (
                decision_in_words(before),
                decision_in_words(after),
                before.clause.label,
                after.clause.label,
            )
            words[pair] = tuple(map(printable, parts))
        return words[pair]

    return CaseColumn.of(cell(flip.before.decision, flip.after.decision) for flip in item.flips)

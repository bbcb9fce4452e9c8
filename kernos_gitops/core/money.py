"""This module adds up amounts of money exactly, one currency at a time, and writes them as people do."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import MAX_EMAX, MAX_PREC, MIN_EMIN, Context, Decimal
from functools import reduce
from typing import Literal, TypeAlias

import msgspec

from kernos_gitops.core.text import counted, listed

EXACT = Context(prec=MAX_PREC, Emax=MAX_EMAX, Emin=MIN_EMIN)
_CURRENCIES_NAMED = 4


class Unit(msgspec.Struct, frozen=True, gc=False):
    """A unit is what an amount is counted in. Amounts in different units are never added up."""

    currency: str | None
    minor: bool = False
    """Whether it counts minor units, because nobody knows how many decimals the currency has."""

    def write(self, amount: Decimal) -> str:
        """Returns words such as ``USD 10,234`` or ``EUR 150.00``."""
        digits = digits_of(amount)
        if self.currency is None:
            return f"{digits} without a currency"
        return f"{digits} minor units of {self.currency}" if self.minor else f"{self.currency} {digits}"


class Money(msgspec.Struct, frozen=True, gc=False):
    amount: Decimal
    unit: Unit

    def __str__(self) -> str:
        return self.unit.write(self.amount)


ShownAmount: TypeAlias = Money | Literal["withheld"] | None
"""This is what a report may say of a case's amount. None means that the case has none."""


@dataclass(frozen=True)
class CurrencyTotal:
    unit: Unit
    count: int
    total: Decimal
    lowest: Decimal
    highest: Decimal

    def __str__(self) -> str:
        return self.unit.write(self.total)


@dataclass(frozen=True)
class Totals:
    """This is what some recorded cases are worth. Each case is counted in exactly one place."""

    currencies: tuple[CurrencyTotal, ...] = ()
    """The currency with the most cases comes first."""
    without_amount: int = 0
    withheld: int = 0
    """This many cases have an amount that the report may not show."""

    @classmethod
    def of(cls, amounts: Iterable[ShownAmount]) -> Totals:
        by_unit: dict[Unit, list[Decimal]] = defaultdict(list)
        others = {None: 0, "withheld": 0}
        for each in amounts:
            if isinstance(each, Money):
                by_unit[each.unit].append(each.amount)
            else:
                others[each] += 1
        totals = (CurrencyTotal(unit, len(n), _sum(n), min(n), max(n)) for unit, n in by_unit.items())
        return cls(_in_order(totals), others[None], others["withheld"])

    @classmethod
    def joined(cls, parts: Iterable[Totals]) -> Totals:
        by_unit: dict[Unit, list[CurrencyTotal]] = defaultdict(list)
        without_amount = withheld = 0
        for part in parts:
            without_amount, withheld = without_amount + part.without_amount, withheld + part.withheld
            for each in part.currencies:
                by_unit[each.unit].append(each)
        totals = (
            CurrencyTotal(
                unit,
                sum(each.count for each in alike),
                _sum(each.total for each in alike),
                min(each.lowest for each in alike),
                max(each.highest for each in alike),
            )
            for unit, alike in by_unit.items()
        )
        return cls(_in_order(totals), without_amount, withheld)

    def in_words(self, *, with_range: bool = False) -> str:
        """Returns words such as ``USD 10,234, plus 1 case without an amount``, or none if no case has one."""
        if not self.currencies:
            return "amounts not shown" if self.withheld else ""
        first, rest = self.currencies[0], self.currencies[_CURRENCIES_NAMED:]
        sums = sorted(str(each) for each in self.currencies[:_CURRENCIES_NAMED])
        if rest:
            sums.append(f"sums in {counted(len(rest), 'more currency', 'more currencies')}")
        words = listed(sums)
        if any(each.lowest < 0 < each.highest for each in self.currencies):
            words += " net of negative amounts"
        if with_range and len(self.currencies) == 1 and first.count > 1:
            ends = dict.fromkeys(map(digits_of, (first.lowest, first.highest)))
            words += f" ({' to '.join(ends)} each)"
        apart = (self.without_amount, "without an amount"), (self.withheld, "with the amount not shown")
        others = [f"{counted(count, 'case')} {why}" for count, why in apart if count]
        return f"{words}, plus {listed(others)}" if others else words


def digits_of(amount: Decimal) -> str:
    """Returns an amount with its thousands apart. One decimal gets a second, as money is written."""
    digits = f"{amount:,f}"
    return f"{digits}0" if digits[-2:-1] == "." else digits


def _sum(amounts: Iterable[Decimal]) -> Decimal:
    return reduce(EXACT.add, amounts)


def _in_order(totals: Iterable[CurrencyTotal]) -> tuple[CurrencyTotal, ...]:
    return tuple(sorted(totals, key=lambda each: (-each.count, each.unit.currency or "", each.unit.minor)))

"""This module writes amounts in minor units as people write money."""

from decimal import Decimal
from functools import cache

from kernos_gitops.core.money import EXACT, Money, Unit


@cache
def decimals(currency: str) -> int | None:
    """Returns a currency's decimal places, or None if ISO 4217 lacks it or, as for gold, gives it none."""
    from iso4217 import Currency

    try:
        exponent: int | None = Currency(currency).exponent
    except ValueError:
        return None
    return exponent


def from_minor_units(amount: int, currency: str) -> Money:
    """Returns the amount in whole units, where those are known. It never guesses where the point goes."""
    places = decimals(currency)
    return Money(Decimal(amount).scaleb(-(places or 0), EXACT), Unit(currency, minor=places is None))


def money(amount: int, currency: str) -> str:
    """Returns ``EUR 1,500.00``, ``JPY 1,500`` or ``KWD 1.500``."""
    return str(from_minor_units(amount, currency))


def whole_units(amount: int, currency: str) -> float | None:
    """Returns the amount in whole units, or None if that is unknown. It rounds, so it is only for charts."""
    places = decimals(currency)
    try:
        return None if places is None else amount / int(10**places)
    except OverflowError:
        return None

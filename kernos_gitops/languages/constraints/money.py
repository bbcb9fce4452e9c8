"""This module writes amounts in minor units as people write money."""

from functools import cache

from kernos_gitops.core.integers import to_digits


@cache
def decimals(currency: str) -> int | None:
    """Returns a currency's decimal places, or None if ISO 4217 lacks it or, as for gold, gives it none."""
    from iso4217 import Currency

    try:
        exponent: int | None = Currency(currency).exponent
    except ValueError:
        return None
    return exponent


def money(amount: int, currency: str) -> str:
    """Returns ``EUR 1,500.00``, ``JPY 1,500`` or ``KWD 1.500``. It never guesses where the point goes."""
    places, digits = decimals(currency), to_digits(amount)
    if places is None:
        return f"{grouped(digits)} minor units of {currency}"
    if not places:
        return f"{currency} {grouped(digits)}"
    digits = digits.zfill(places + 1)
    return f"{currency} {grouped(digits[:-places])}.{digits[-places:]}"


def whole_units(amount: int, currency: str) -> float | None:
    """Returns the amount in whole units, or None if that is unknown. It rounds, so it is only for charts."""
    places = decimals(currency)
    try:
        return None if places is None else amount / int(10**places)
    except OverflowError:
        return None


def grouped(digits: str) -> str:
    first = len(digits) % 3 or 3
    return ",".join([digits[:first], *(digits[at : at + 3] for at in range(first, len(digits), 3))])

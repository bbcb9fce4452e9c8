"""Minor units as people write them."""

from functools import cache

from kernos_gitops.core.integers import to_digits


@cache
def decimals(currency: str) -> int | None:
    """None for a code that ISO 4217 does not list, or gives no minor unit (gold, for one)."""
    from iso4217 import Currency

    try:
        exponent: int | None = Currency(currency).exponent
    except ValueError:
        return None
    return exponent


def money(amount: int, currency: str) -> str:
    """``EUR 1,500.00``, ``JPY 1,500``, ``KWD 1.500``. Never guesses where the point goes."""
    places, digits = decimals(currency), to_digits(amount)
    if places is None:
        return f"{grouped(digits)} minor units of {currency}"
    if not places:
        return f"{currency} {grouped(digits)}"
    digits = digits.zfill(places + 1)
    return f"{currency} {grouped(digits[:-places])}.{digits[-places:]}"


def whole_units(amount: int, currency: str) -> float | None:
    """For charts only: it rounds, and is None where there is no such number."""
    places = decimals(currency)
    try:
        return None if places is None else amount / int(10**places)
    except OverflowError:
        return None


def grouped(digits: str) -> str:
    first = len(digits) % 3 or 3
    return ",".join([digits[:first], *(digits[at : at + 3] for at in range(first, len(digits), 3))])

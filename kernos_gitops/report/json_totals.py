"""This module gives totals of money as the JSON report has them."""

import math
from decimal import Decimal

from kernos_gitops.core.money import CurrencyTotal, Totals
from kernos_gitops.core.values import Json

_LARGEST_EXACT_INTEGER = 2**53


def totals_as_json(totals: Totals) -> Json:
    return {
        "currencies": [_currency(each) for each in totals.currencies],
        "without_amount": totals.without_amount,
        "withheld": totals.withheld,
    }


def _currency(total: CurrencyTotal) -> Json:
    return {
        "currency": total.unit.currency,
        "minor_units": total.unit.minor,
        "count": total.count,
        "total": _number(total.total),
        "lowest": _number(total.lowest),
        "highest": _number(total.highest),
        "text": str(total),
    }


def _number(amount: Decimal) -> Json:
    """Returns the nearest double, as an integer where it is one, or None if there is none so large."""
    number = float(amount)
    if number.is_integer() and abs(number) <= _LARGEST_EXACT_INTEGER:
        return int(number)
    return number if math.isfinite(number) else None

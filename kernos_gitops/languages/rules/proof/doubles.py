"""This module computes sums of doubles, rounded as the evaluator rounds them."""

import math
import struct
import sys
from collections.abc import Callable, Sequence

from kernos_gitops.languages.rules.proof.terms import At, Number, Total, leaves

LARGEST = sys.float_info.max


def total(operands: Sequence[tuple[int, Number]]) -> Number:
    """Adds the signed operands from left to right, regrouping them only where no rounding can change."""
    parts: list[tuple[int, Number]] = []
    for sign, operand in operands:
        if isinstance(operand, Total) and (not parts or len(operand.parts) == 1):
            parts.extend(_signed(sign * inner, part) for inner, part in operand.parts)
        elif isinstance(operand, float) and len(parts) == 1 and isinstance(parts[0][1], float):
            parts[0] = 1, parts[0][1] + sign * operand
        else:
            parts.append(_signed(sign, operand))
    if any(isinstance(part, float) and math.isnan(part) for _, part in parts):
        return math.nan
    if len(parts) == 1 and parts[0][0] == 1:
        return parts[0][1]
    # The first addition commutes, and `a + b` against `b + a` then needs no arithmetic.
    parts[:2] = sorted(parts[:2], key=lambda signed: signed[1].path if isinstance(signed[1], At) else ())
    return Total(tuple(parts))


def _signed(sign: int, part: Number) -> tuple[int, Number]:
    return (1, sign * part) if isinstance(part, float) else (sign, part)


def compute(term: Number, value_of: Callable[[At], float]) -> float:
    if isinstance(term, Total):
        result = 0.0
        for sign, part in term.parts:
            result += sign * compute(part, value_of)
        return result
    return value_of(term) if isinstance(term, At) else term


def slope(term: Number) -> int:
    """Returns 1 or -1 if the term only rises or falls with its one field, else 0. Rounding keeps order."""
    if not isinstance(term, Total):
        return int(isinstance(term, At))
    variable = [(sign, part) for sign, part in term.parts if not isinstance(part, float)]
    if len(variable) > 1 or any(isinstance(part, float) and math.isinf(part) for _, part in term.parts):
        return 0
    return variable[0][0] * slope(variable[0][1])


def may_be_nan(term: Total) -> bool:
    """Whether the sum can be NaN. That takes two infinities, and a field is finite."""
    return not slope(term) and any(
        isinstance(part, Total) or (isinstance(part, float) and math.isinf(part)) for _, part in term.parts
    )


def turning_point(term: Total, bound: float) -> tuple[At, float]:
    """Returns the field of a term with a slope, and its least value that has crossed the bound, or infinity.

    A rising term has crossed when it is at least the bound, a falling one when it is below.
    """
    rising = slope(term) > 0

    def crossed(value: float) -> bool:
        return (compute(term, lambda _: value) >= bound) == rising

    low, high = -_INFINITY_RANK + 1, _INFINITY_RANK
    while low < high:
        middle = (low + high) // 2
        low, high = (low, middle) if crossed(_ranked(middle)) else (middle + 1, high)
    return next(leaves(term)), _ranked(low)


_INFINITY_RANK = 0x7FF << 52


def _ranked(rank: int) -> float:
    """Returns the double of this rank. Doubles of one sign are in the order of their bits."""
    return math.copysign(struct.unpack("<d", struct.pack("<q", abs(rank)))[0], rank)

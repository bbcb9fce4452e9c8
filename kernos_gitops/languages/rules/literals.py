"""This module reads and writes strings, numbers and durations, as a policy writes them."""

import math
import re
from decimal import Decimal

STRING_PATTERN = r'"(?:[^"\\\n]|\\.)*+"'
COMMENT_PATTERN = r"#[^\n]*"

_UNITS = {"d": 86400, "h": 3600, "m": 60, "s": 1}
_UNESCAPES = {"\\\\": "\\", '\\"': '"', "\\n": "\n", "\\t": "\t"}
_MAX_SECONDS = 2**64 - 1


def read_string(literal: str) -> str:
    return re.sub(r"\\.", lambda escape: _UNESCAPES.get(escape[0], escape[0]), literal[1:-1])


def write_string(text: str) -> str:
    escaped = text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n").replace("\t", "\\t")
    return f'"{escaped}"'


def write_number(number: float, *, grouped: bool = False) -> str:
    """Returns the shortest digits that give this double, with no exponent; ``grouped`` is for people."""
    digits = int(number) if number.is_integer() and abs(number) < 1e16 else Decimal(repr(number))
    return format(digits, ("," if grouped else "") + ("d" if type(digits) is int else "f"))


def read_duration(literal: str) -> int:
    """Returns the duration in whole seconds."""
    return math.floor(min(float(literal[:-1]) * _UNITS[literal[-1]], _MAX_SECONDS))


def write_duration(seconds: int) -> str:
    """Returns the duration in the largest exact unit, except that a day is ``24h``, as people write it."""
    if seconds in (0, _UNITS["d"]):
        return "24h" if seconds else "0s"
    return next(f"{seconds // size}{unit}" for unit, size in _UNITS.items() if seconds % size == 0)

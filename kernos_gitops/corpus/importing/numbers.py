"""This module reads numbers as spreadsheets write them, with a decimal point or a decimal comma."""

import math
import re
import unicodedata
from decimal import Decimal
from typing import NamedTuple

from kernos_gitops.core.documents import quoted
from kernos_gitops.corpus.importing.records import LogPlace

MARKS = ("point", "comma")
_LONGEST = 100
_NOT_A_NUMBER = "a cell may hold a number with a currency's sign but no words, or be empty"
_SIGNED = re.compile(r"\+?([^-(]+)|-(.+)|(.+)-|\((.+)\)")
"""Its first group is a positive number. The others are the ways in which accounts write a negative one."""


def _pattern(decimal: str, thousands: str) -> re.Pattern[str]:
    in_threes = (
        rf"[1-9][0-9]{{0,2}}(?P<gap>[{thousands} '\u2019\xa0\u202f\u2009])[0-9]{{3}}(?:(?P=gap)[0-9]{{3}})*"
    )
    in_lakhs = rf"[1-9][0-9]?(?:[{thousands}][0-9]{{2}})+[{thousands}][0-9]{{3}}"
    whole = rf"[0-9]+|{in_threes}|{in_lakhs}|(?=[{decimal}])"
    return re.compile(
        rf"(?P<whole>{whole})(?:[{decimal}](?P<fraction>[0-9]+))?(?P<exponent>[eE][-+]?[0-9]{{1,3}})?"
    )


_PATTERNS = {"point": _pattern(".", ","), "comma": _pattern(",", ".")}


def _readings(text: str) -> dict[str, int | float]:
    """Returns the value of the text under each decimal mark by which it is a number."""
    if len(text) > _LONGEST:
        return {}
    bare = text.replace("\u2212", "-")
    if sign := next((c for c in bare if unicodedata.category(c) == "Sc"), None):
        bare = re.sub(rf"(?<![0-9.,]){re.escape(sign)}\s*|\s*{re.escape(sign)}(?![0-9.,])", "", bare, count=1)
        if bare.strip() == "-":  # The accounting format writes zero so.
            bare = "0"
    signed = _SIGNED.fullmatch(bare.strip())
    digits = signed[signed.lastindex or 1].strip() if signed else bare.strip()
    readings: dict[str, int | float] = {}
    for mark, pattern in _PATTERNS.items():
        if found := pattern.fullmatch(digits):
            whole = re.sub("[^0-9]", "", found["whole"])
            minus = "-" if signed and signed.lastindex != 1 else ""
            exact = Decimal(f"{minus}{whole}.{found['fraction'] or 0}{found['exponent'] or ''}")
            if math.isfinite(value := float(exact)):
                readings[mark] = int(exact) if exact == exact.to_integral_value() else value
    return readings


def is_number(text: str) -> bool:
    return bool(_readings(text))


def lone_number(text: str, mark: str | None) -> int | float | None:
    """Returns a number without a column to go by, or None for other text. Raises ``ValueError`` in doubt."""
    readings = _readings(text)
    if mark and readings and mark not in readings:
        raise ValueError(f"{quoted(text)} is not a number with a decimal {mark}, which --decimal asks for")
    if not mark and len(set(readings.values())) > 1:
        raise ValueError(f"{quoted(text)} can be read two ways; pass --decimal point or --decimal comma")
    return readings.get(mark or next(iter(readings), ""))


class EitherNumber(NamedTuple):
    """This is a number such as 1,234, whose value depends on a decimal mark that is not known yet."""

    origin: str
    readings: dict[str, int | float]


class DecimalMarks:
    """Reads the numbers of one file, and learns from them which decimal mark each column has."""

    def __init__(self, given: str | None) -> None:
        self._given = given
        self._shown: dict[str, tuple[str, str, int]] = {}
        """This holds, by column, its mark, the first number that showed it, and that number's line."""
        self.waiting: dict[str, tuple[str, LogPlace]] = {}
        """This holds the first number of each column in which every one so far can be read both ways."""

    def read(self, text: str, origin: str, place: LogPlace) -> int | float | EitherNumber:
        if len(text) <= _LONGEST and text.isascii() and text.isdigit():
            return int(text)
        readings = _readings(text)
        if not readings:
            raise place.error(f"{quoted(text)} in {quoted(origin)} is not a number", _NOT_A_NUMBER)
        shown = self._shown.get(origin)
        if mark := self._given or (shown and shown[0]):
            if mark in readings:
                return readings[mark]
            why = f"{quoted(shown[1])} on line {shown[2]} has" if shown else "--decimal asks for"
            cause = f"{quoted(text)} in {quoted(origin)} is not a number with a decimal {mark}, which {why}"
            raise place.error(cause, "write all the numbers of a column in one way")
        if len(readings) == 1:
            self._shown[origin] = next(iter(readings)), text, place.line
            self.waiting.pop(origin, None)
        elif readings["point"] != readings["comma"]:
            self.waiting.setdefault(origin, (text, place))
            return EitherNumber(origin, readings)
        return next(iter(readings.values()))

    def settled(self, number: EitherNumber) -> int | float:
        return number.readings[self._shown[number.origin][0]]

    def require_settled(self) -> None:
        """Raises ``InputError`` if the file ended and a column can still be read both ways."""
        for origin, (text, place) in self.waiting.items():
            point, comma = (_readings(text)[mark] for mark in MARKS)
            cause = f"the numbers in {quoted(origin)} can be read two ways, as {quoted(text)} can"
            raise place.error(
                cause, f"pass --decimal point to read it as {point}, or --decimal comma for {comma}"
            )

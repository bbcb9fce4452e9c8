"""This module picks the value that a person would pick from a range."""

import math
from collections.abc import Iterator

from kernos_gitops.languages.rules.proof.doubles import LARGEST

OTHER = "other"


def is_plain(number: float) -> bool:
    """Whether it looks written, rather than like the neighbour of something that was."""
    return number == 0 or (abs(number) > 1e-300 and float(f"{number:.14g}") == number)


def number_in(low: float, high: float) -> float:
    """Picks a number with ``low <= number < high``: an end if it is plain, else a round one near an end."""
    last = math.nextafter(high, -math.inf)
    ends = [end for end in (low, last) if abs(end) < LARGEST]
    candidates = [*filter(is_plain, ends), *(near for end in ends for near in beside(end)), 1.0]
    return next((number for number in candidates if low <= number < high), low) + 0.0


def beside(number: float) -> Iterator[float]:
    """Yields round numbers on both sides of one, the roundest first."""
    for digits in (0, 1, 2, 3, 6, 9):
        rounded, step = round(number, digits), 10.0**-digits
        yield from (round(near, digits) for near in (rounded, rounded + step, rounded - step))


def string_in(low: str, high: str | None) -> str:
    """Picks a readable string with ``low <= string < high``."""
    stem = low.rstrip("\0")
    candidates = [low] if stem == low and low else [OTHER, stem + "a", stem + "0", stem + " "]
    return next((text for text in candidates if low <= text and (high is None or text < high)), low)

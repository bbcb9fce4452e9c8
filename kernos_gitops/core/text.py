"""This module has the small turns of phrase that messages share."""

import difflib
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """Returns a count with its noun, such as ``1 case`` or ``1,200 cases``."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def listed(words: Sequence[str], joint: str = "and") -> str:
    """Joins words as in ``a, b and c``."""
    return f"{', '.join(words[:-1])} {joint} {words[-1]}" if len(words) > 1 else "".join(words)


def some_listed(words: Sequence[str], most: int, joint: str = "and") -> str:
    """Joins the first few words and counts the rest, as in ``a, b and 3 others``."""
    rest = [counted(len(words) - most, "other")] if len(words) > most else []
    return listed([*words[:most], *rest], joint)


def nearest(word: str, known: Iterable[str]) -> str | None:
    """Returns the known word that a typo probably meant."""
    matches = difflib.get_close_matches(word[:200], sorted(known), n=1, cutoff=0.7)
    return matches[0] if matches else None


def printable(text: str) -> str:
    """Returns one line in which control, direction and other invisible characters are spelt out."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def clip(text: str, width: int) -> str:
    """Returns one printable line of at most ``width`` characters. Always clip first and escape after."""
    text = printable(text[: width + 1])
    return text if len(text) <= width else text[: width - 1] + "…"


def utc_minute(moment: datetime) -> str:
    """Returns a time as people read it, such as ``2026-11-02 12:00 UTC``."""
    return moment.astimezone(UTC).strftime("%Y-%m-%d %H:%M UTC")

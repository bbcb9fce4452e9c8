"""This module has the small turns of phrase that messages share."""

import difflib
from collections.abc import Iterable, Sequence


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """Returns a count with its noun, such as ``1 case`` or ``1,200 cases``."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def listed(words: Sequence[str], joint: str = "and") -> str:
    """Joins words as in ``a, b and c``."""
    return f"{', '.join(words[:-1])} {joint} {words[-1]}" if len(words) > 1 else "".join(words)


def nearest(word: str, known: Iterable[str]) -> str | None:
    """Returns the known word that a typo probably meant."""
    matches = difflib.get_close_matches(word[:200], sorted(known), n=1, cutoff=0.7)
    return matches[0] if matches else None


def printable(text: str) -> str:
    """Returns one line in which control, direction and other invisible characters are spelt out."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)

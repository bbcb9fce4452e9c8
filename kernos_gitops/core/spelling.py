"""This module tells a typo or a pasted look-alike from a word that is merely similar."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property

_LONGEST_WORD = 100
_MOST_WORDS = 10_000
"""A field with more values than this holds ids, among which near misses are normal."""
_SHORTEST_TYPO, _SHORTEST_SWAP = 4, 6
"""A word needs 4 letters for one more or less to be a typo, and 6 for a wrong one (get/set, close/clone)."""

_LOOKS_LIKE = {
    **dict(zip("\u0430\u0441\u0435\u0456\u0458\u043e\u0440\u0455\u0445\u0443", "aceijopsxy", strict=True)),
    **dict(zip("\u0410\u0412\u0421\u0415\u041d\u0406\u041a\u041c\u041e", "ABCEHIKMO", strict=True)),
    **dict(zip("\u0420\u0405\u0422\u0425\u03bf\u0391\u0392\u0395\u0397", "PSTXoABEH", strict=True)),
    **dict(zip("\u0399\u039a\u039c\u039d\u039f\u03a1\u03a4\u03a7\u0396", "IKMNOPTXZ", strict=True)),
    "\u2010": "-",
    "\u2011": "-",
    "\u2024": ".",
    "\u2044": "/",
    "\u2215": "/",
}
"""Most fonts draw these Cyrillic and Greek letters, and marks, like the ASCII ones that they map to."""
_TO_LATIN = str.maketrans(_LOOKS_LIKE)
_BLANK = re.compile("[\u034f\u115f\u1160\u2800\u3164\ufe00-\ufe0f\uffa0]")
"""These characters draw nothing, though Python calls them printable."""
_REORDERS = re.compile("[\u202d\u202e]")


def deceptive_character(text: str) -> str | None:
    """Names a character that a reader would not see, or take for another; None if there is none.

    Only in a run that is otherwise ASCII: other scripts need their joiners, spaces and letters.
    """
    if text.isascii() and text.isprintable():
        return None
    for run in text.split(" "):
        odd = [c for c in run if _is_hidden(c) or c in _LOOKS_LIKE]
        plain = "".join(c for c in run if c not in odd) if len(odd) < _LONGEST_WORD else ""
        if found := _REORDERS.search(run):
            return _describe(found[0])
        if odd and plain.isascii() and (re.search("[A-Za-z]", plain) or all(map(_is_hidden, odd))):
            return _describe(odd[0])
    return None


def _is_hidden(character: str) -> bool:
    return (not character.isprintable() and character not in "\n\t") or bool(_BLANK.match(character))


def _describe(character: str) -> str:
    name = f"U+{ord(character):04X} {unicodedata.name(character, '')}".rstrip()
    twin = _LOOKS_LIKE.get(character)
    return f"{name}, which looks like `{twin}`" if twin else f"{name}, which cannot be seen"


class Speller:
    """Finds typos. It is stricter than ``text.nearest``, since it raises a warning and not just a hint."""

    def __init__(self, known: Iterable[str]) -> None:
        self._known = set(known)

    def meant(self, word: str) -> str | None:
        """Returns the known word of which this unknown one is a typo, if there is one."""
        if word in self._known or len(word) > _LONGEST_WORD:
            return None
        folded = _folded(word)
        near = {each for key in _shortened(folded) for each in self._index.get(key, ())}
        typos = [each for each in near if _is_typo(folded, _folded(each))]
        return min(typos, key=lambda each: (_folded(each) != folded, each), default=None)

    @cached_property
    def _index(self) -> dict[str, list[str]]:
        """Indexes the known words so that two which are one typo apart share a key."""
        index = defaultdict(list)
        for word in self._known if len(self._known) <= _MOST_WORDS else ():
            for key in _shortened(_folded(word)) if len(word) <= _LONGEST_WORD else ():
                index[key].append(word)
        return index


def _folded(word: str) -> str:
    seen = "".join(c for c in unicodedata.normalize("NFKC", word) if not _is_hidden(c))
    return re.sub(r"[\s._-]+", ".", seen.translate(_TO_LATIN).casefold()).strip(".")


def _shortened(word: str) -> Iterator[str]:
    yield word
    yield from (word[:at] + word[at + 1 :] for at in range(len(word)))


def _is_typo(one: str, other: str) -> bool:
    if one.replace(".", "") == other.replace(".", "") and not re.search(r"\d\.\d", one + " " + other):
        return True
    parts = one.split("."), other.split(".")
    differing = [pair for pair in zip(*parts, strict=False) if pair[0] != pair[1]]
    if len(parts[0]) != len(parts[1]) or len(differing) != 1:
        return one == other
    short, long = sorted(differing[0], key=len)
    if not (short + long).isalpha() or len(long) < _SHORTEST_TYPO:
        return False
    at = next((at for at, letter in enumerate(short) if letter != long[at]), len(short))
    if len(short) < len(long):
        return short[at:] == long[at + 1 :]
    if short[at + 1 :] == long[at + 1 :]:
        return len(long) >= _SHORTEST_SWAP
    return short[at : at + 2] == long[at : at + 2][::-1] and short[at + 2 :] == long[at + 2 :]

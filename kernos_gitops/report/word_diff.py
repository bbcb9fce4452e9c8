"""This module compares two versions of a rule word by word, and a list by its values in any order."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import groupby
from typing import NamedTuple

# Only a constraint's money has commas between its thousands. In a rule, they part the values of a list.
_MONEY = r"(?<=[A-Z]{3} )\d++(?:,\d{3})*+(?:\.\d++)?+|\d++(?:,\d{3})*+(?= minor units)"
_VALUE = rf'"(?:[^"\\]|\\.)*+"|{_MONEY}|-?\d++(?:\.\d++)?+(?!\w)'
_WORD = re.compile(rf"{_VALUE}|[\w.]++|->|[<>=!]++|\S")
_LIST = re.compile(rf"(?:{_VALUE})(?:, ?(?:{_VALUE}))++(?: or (?:{_VALUE}))?")
_PHRASE = re.compile(rf"(?P<list>{_LIST.pattern})|{_WORD.pattern}")
_MOST_COMPARED_EXACTLY = 400
_LONGEST_LIST, _VALUES_KEPT = 12, 3


class Piece(NamedTuple):
    """A piece is a run of a rule's text, with whether the other version lacks it."""

    text: str
    changed: bool = False


def compared(before: str, after: str) -> tuple[list[Piece], list[Piece]]:
    """Returns each version in pieces, which together are its whole text."""
    old, new = list(_PHRASE.finditer(before)), list(_PHRASE.finditer(after))
    keys = [["" if phrase["list"] else phrase[0] for phrase in side] for side in (old, new)]
    matcher = SequenceMatcher(None, keys[0], keys[1], autojunk=len(old) + len(new) > _MOST_COMPARED_EXACTLY)
    removed: list[re.Match[str]] = []
    added: list[re.Match[str]] = []
    for verb, start, end, other_start, other_end in matcher.get_opcodes():
        was, now = old[start:end], new[other_start:other_end]
        runs = [([a], [b]) for a, b in zip(was, now, strict=True)] if verb == "equal" else [(was, now)]
        for one, other in runs:
            removed += _lacking(one, other)
            added += _lacking(other, one)
    return _pieces(before, removed), _pieces(after, added)


def abridged(pieces: Sequence[Piece]) -> str:
    """Returns the text, in which a long run of a list's unchanged values is counted and not spelt out."""
    return "".join(piece.text if piece.changed else _shortened(piece.text) for piece in pieces)


def _shortened(text: str) -> str:
    def shorten(phrase: re.Match[str]) -> str:
        values = re.findall(_VALUE, phrase["list"] or "")
        if len(values) <= _LONGEST_LIST:
            return phrase[0]
        return f"{', '.join(values[:_VALUES_KEPT])}, \u2026 {len(values) - _VALUES_KEPT:,} more"

    return _PHRASE.sub(shorten, text)


def _words(phrases: Sequence[re.Match[str]]) -> Iterator[re.Match[str]]:
    for phrase in phrases:
        words = _WORD.finditer(phrase.string, *phrase.span())
        yield from (word for word in words if not (phrase["list"] and word[0] == ","))


def _lacking(phrases: Sequence[re.Match[str]], others: Sequence[re.Match[str]]) -> list[re.Match[str]]:
    known = {word[0] for word in _words(others)}
    return [word for word in _words(phrases) if word[0] not in known]


def _pieces(text: str, changed: Sequence[re.Match[str]]) -> list[Piece]:
    pieces, end = [], 0
    for word in changed:
        gap = text[end : word.start()]
        pieces += [Piece(gap, end > 0 and not gap.strip(", ")), Piece(word[0], True)]
        end = word.end()
    pieces.append(Piece(text[end:]))
    runs = groupby((piece for piece in pieces if piece.text), lambda piece: piece.changed)
    return [Piece("".join(piece.text for piece in run), changed) for changed, run in runs]

"""This module matches path globs: ``**`` spans segments, ``*`` stays inside one, and all else is literal."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import groupby
from typing import TypeVar

T = TypeVar("T", bound=Sequence[str])


@lru_cache(maxsize=1 << 14)
def matches(pattern: str, path: str) -> bool:
    return _fits(_runs(pattern), _segments(path), _find_run)


def longest_literal(pattern: str) -> str:
    """Returns the longest text without ``*`` or ``/`` in the pattern. Every path that matches holds it."""
    return max(pattern.replace("*", "/").split("/"), key=len)


def _segments(text: str) -> tuple[str, ...]:
    return tuple(filter(None, text.split("/")))


@lru_cache(maxsize=1 << 12)
def _runs(pattern: str) -> list[tuple[str, ...]]:
    """Returns the segments between one ``**`` and the next."""
    runs: list[tuple[str, ...]] = [()]
    for spans, group in groupby(_segments(pattern), "**".__eq__):
        if spans:
            runs.append(())
        else:
            runs[-1] = tuple(group)
    return runs


def _fits(pieces: list[T], whole: T, find: Callable[[T, T, int, int], int]) -> bool:
    """Whether ``whole`` is these pieces with anything between them.

    The earliest place for each middle piece is always the best, so there is no backtracking.
    """
    first, last = pieces[0], pieces[-1]
    start, end = len(first), len(whole) - len(last)
    if len(pieces) == 1:
        return end == 0 and find(whole, first, 0, start) == 0
    if start > end or find(whole, first, 0, start) < 0 or find(whole, last, end, len(whole)) < 0:
        return False
    for piece in pieces[1:-1]:
        found = find(whole, piece, start, end)
        if found < 0:
            return False
        start = found + len(piece)
    return True


def _find_run(segments: tuple[str, ...], run: tuple[str, ...], start: int, end: int) -> int:
    for at in range(start, end - len(run) + 1):
        if all(_fits(glob.split("*"), segments[at + i], str.find) for i, glob in enumerate(run)):
            return at
    return -1

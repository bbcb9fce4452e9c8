"""This module works out how globs overlap, by looking for a path that one matches and others do not.

Globs have no negation, and there is always a character that none of them holds. Put it for each ``*``, and
some segments of it for each ``**``: whatever glob matches that path matches every path of its shape. So only
the number of those segments has to be searched, which a walk over the other globs' states does in full.
"""

from collections import deque
from collections.abc import Sequence
from itertools import chain, count
from typing import TypeAlias

from kernos_gitops.core import globs
from kernos_gitops.languages.rules.proof.budget import Inexact, Spend

MOST_STATES = 20_000
STEPS_PER_SEGMENT = 40

_States: TypeAlias = frozenset[tuple[int, int]]
"""Each state is the index of a glob, and how many of its segments have been matched."""


def matches(pattern: str, path: str, spend: Spend) -> bool:
    """Whether the glob matches the path. It pays for the worst case: each segment tried on each other."""
    spend(STEPS_PER_SEGMENT * (pattern.count("/") + 1) * (path.count("/") + 1))
    return globs.matches(pattern, path)


def escape(pattern: str, others: Sequence[str], spend: Spend) -> str | list[int]:
    """Returns a path that only ``pattern`` matches, or else the indexes of the others that cover it."""
    plain = "/".join(segment.replace("**", "*").replace("*", "x") for segment in _segments(pattern))
    if not any(matches(other, plain, spend) for other in others):
        return plain
    used = set(pattern).union(*others)
    fresh = next(c for c in chain("xyzqwkj0123456789", map(chr, count(0xE000))) if c not in used)
    return _search(_segments(pattern), [_segments(other) for other in others], fresh, spend)


def _segments(pattern: str) -> list[str]:
    return [segment for segment in pattern.split("/") if segment]


def _search(own: list[str], others: list[list[str]], fresh: str, spend: Spend) -> str | list[int]:
    start = _closed(others, [(index, 0) for index in range(len(others))])
    queue: deque[tuple[int, _States, str]] = deque([(0, start, "")])
    seen: set[tuple[int, _States]] = set()
    cover: set[int] = set()
    while queue:
        place, states, path = queue.popleft()
        if (place, states) in seen:
            continue
        seen.add((place, states))
        spend(2 * STEPS_PER_SEGMENT * (len(states) + 1))
        if len(seen) > MOST_STATES:
            raise Inexact
        if place == len(own):
            matching = {index for index, done in states if done == len(others[index])}
            if not matching:
                return path[1:]
            cover.add(min(matching & cover or matching))
            continue
        repeats = own[place] == "**"
        if repeats:
            queue.appendleft((place + 1, states, path))
        segment = fresh if repeats else own[place].replace("*", fresh)
        queue.append((place + (not repeats), _after(others, states, segment), f"{path}/{segment}"))
    return sorted(cover)


def _after(others: list[list[str]], states: _States, segment: str) -> _States:
    reached = []
    for index, done in states:
        if done < len(others[index]) and globs.matches(others[index][done], segment):
            reached.append((index, done + (others[index][done] != "**")))
    return _closed(others, reached)


def _closed(others: list[list[str]], pending: list[tuple[int, int]]) -> _States:
    """Returns the states, with every state that skipping a ``**`` leads to."""
    states = set()
    while pending:
        index, done = state = pending.pop()
        if state not in states:
            states.add(state)
            if others[index][done : done + 1] == ["**"]:
                pending.append((index, done + 1))
    # A glob that has reached a `**` can go on in every way in which it could from before it.
    furthest = {index: done for index, done in sorted(states) if others[index][done : done + 1] == ["**"]}
    return frozenset(state for state in states if state[1] >= furthest.get(state[0], 0))

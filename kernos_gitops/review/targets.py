"""Looks up what an id in a command stands for."""

import re
from bisect import bisect_left
from functools import cached_property
from itertools import chain
from typing import NamedTuple

from kernos_gitops.impact.model import Impact, Item

_SHORTEST_PREFIX = 6
_SHORTEST_OF_A_FLIP = 8
_WORD = re.compile(rf"[a-z2-7]{{{_SHORTEST_PREFIX},}}")


class Target(NamedTuple):
    item: Item
    flip: str | None = None
    """This is the id of one of its flips, or None for the whole item."""


class Targets:
    def __init__(self, impact: Impact) -> None:
        self._items = {item.id: item for item in impact.items}
        self._sets = {one.id: one.item_ids for one in impact.sets}

    def of(self, named: str) -> list[Target] | None:
        """Returns the items or the flip that an id names, or None if the change has no such id."""
        if named in self._items:
            return [Target(self._items[named])]
        if named in self._sets:
            return [Target(self._items[item]) for item in self._sets[named]]
        return [Target(self._flips[named], named)] if named in self._flips else None

    def shortened_in(self, text: str) -> str | None:
        """Returns the first word of the text that is the start of one of the change's ids, if any is."""
        for word in (found[0] for found in _WORD.finditer(text.lower())):
            # Hashing every flip is slow, and among thousands one may start with a plain word by chance.
            may_be_a_flip = len(word) >= _SHORTEST_OF_A_FLIP and not word.isalpha()
            if _has_start(self._wholes, word[:_SHORTEST_PREFIX]) or (
                may_be_a_flip and _has_start(self._sorted_flips, word)
            ):
                return word
        return None

    def is_mistyped(self, named: str) -> bool:
        """Whether the change lacks this id, but has one that starts or ends alike, as no lapsed id would."""
        if self.of(named) is not None:
            return False
        return named[:_SHORTEST_OF_A_FLIP] in self._ends or named[-_SHORTEST_OF_A_FLIP:] in self._ends

    @cached_property
    def _wholes(self) -> list[str]:
        return sorted(filter(None, chain(self._items, self._sets)))

    @cached_property
    def _sorted_flips(self) -> list[str]:
        return sorted(self._flips)

    @cached_property
    def _ends(self) -> set[str]:
        ids = chain(self._wholes, self._flips)
        return {end for each in ids for end in (each[:_SHORTEST_OF_A_FLIP], each[-_SHORTEST_OF_A_FLIP:])}

    @cached_property
    def _flips(self) -> dict[str, Item]:
        """Returns each flip's item by the flip's id. This hashes every flip, so look here last."""
        return {flip: item for item in self._items.values() if item.kind == "flips" for flip in item.flip_ids}


def _has_start(ordered: list[str], start: str) -> bool:
    place = bisect_left(ordered, start)
    return place < len(ordered) and ordered[place].startswith(start)

"""What an id in a command stands for."""

from __future__ import annotations

import re
from functools import cached_property
from typing import NamedTuple

from kernos_gitops.impact.model import Impact, Item

_SHORTEST_PREFIX = 6
_WORD = re.compile(rf"[a-z2-7]{{{_SHORTEST_PREFIX},}}")


class Target(NamedTuple):
    item: Item
    flip: str | None = None
    """The id of one of its flips; None is the whole item."""


class Targets:
    def __init__(self, impact: Impact) -> None:
        self._items = {item.id: item for item in impact.items}
        self._sets = {one.id: one.item_ids for one in impact.sets}

    def of(self, named: str) -> list[Target] | None:
        """None if the change has no such id."""
        if named in self._items:
            return [Target(self._items[named])]
        if named in self._sets:
            return [Target(self._items[item]) for item in self._sets[named]]
        return [Target(self._flips[named], named)] if named in self._flips else None

    def shortened_in(self, text: str) -> str | None:
        """The first word of the text that starts like the id of an item or a set, if there is one."""
        return next(
            (word for word in _WORD.findall(text.lower()) if word[:_SHORTEST_PREFIX] in self._starts), None
        )

    @cached_property
    def _starts(self) -> set[str]:
        return {each[:_SHORTEST_PREFIX] for each in (*self._items, *self._sets) if each}

    @cached_property
    def _flips(self) -> dict[str, Item]:
        """Hashes every flip, so it is the last place to look."""
        return {flip: item for item in self._items.values() if item.kind == "flips" for flip in item.flip_ids}

"""Looks up what an id in a command stands for, also if the first release made that id."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain
from typing import NamedTuple

from kernos_gitops.impact.model import Flip, Impact, Item

_SHORTEST_PREFIX = 6
_SHORTEST_OF_A_FLIP = 8
_SHORTEST_WITHOUT_A_DIGIT = 12
_WORD = re.compile(rf"[a-z2-7]{{{_SHORTEST_PREFIX},}}")


class Target(NamedTuple):
    item: Item
    flip: str | None = None
    """This is the id of one of its flips, or None for the whole item."""
    part: str | None = None
    """If the id is of the first release, this is the id of the former item that it names or belongs to."""


class Targets:
    def __init__(self, impact: Impact) -> None:
        self._impact = impact
        self._items = {item.id: item for item in impact.items}
        self._sets = {one.id: one.item_ids for one in impact.sets}

    def of(self, named: str) -> list[Target] | None:
        """Returns the items or the flip that an id names, or None if the change has no such id.

        Only an id that it does not have today is looked for among the former ones, which is slow.
        """
        if (found := self._present(named)) is not None:
            return found
        return [new for old in self._former._present(named) or () for new in self._successors(old)] or None

    def has(self, named: str) -> bool:
        """Whether the change has this id today."""
        return self._present(named) is not None

    def parts(self, item_id: str) -> list[Item]:
        """Returns the former items that must all be approved for a present one to count as approved."""
        return [self._former._items[part] for part in self._impact.former().parts.get(item_id, ())]

    def _present(self, named: str) -> list[Target] | None:
        if named in self._items:
            return [Target(self._items[named])]
        if named in self._sets:
            return [Target(self._items[item]) for item in self._sets[named]]
        return [Target(self._flips[named][0], named)] if named in self._flips else None

    def _successors(self, old: Target) -> Iterator[Target]:
        """Yields what a former item or flip is in each present item that it is a part of."""
        flips = [self._former._flips[old.flip][1]] if old.flip else []
        for item in self._successors_by_part.get(old.item.id, ()):
            ids = item.ids_of(flips)
            if ids or not flips:
                yield Target(item, ids[0] if ids else None, None if item.id == old.item.id else old.item.id)

    def shortened_in(self, text: str, ids: Iterable[str]) -> str | None:
        """Returns the first word of a reason that starts an id of the change, old ones too if ``ids`` are."""
        is_former = any(self._present(named) is None for named in ids)
        return self._shortened_in(text) or (self._former._shortened_in(text) if is_former else None)

    def _shortened_in(self, text: str) -> str | None:
        for word in (found[0] for found in _WORD.finditer(text.lower())):
            # Hashing every flip is slow, and among thousands one may start with a plain word by chance.
            may_be_a_flip = len(word) >= (
                _SHORTEST_WITHOUT_A_DIGIT if word.isalpha() else _SHORTEST_OF_A_FLIP
            )
            if _has_start(self._wholes, word[:_SHORTEST_PREFIX]) or (
                may_be_a_flip and _has_start(self._sorted_flips, word)
            ):
                return word
        return None

    def is_mistyped(self, named: str) -> bool:
        """Whether the change lacks this id, but has one that starts or ends alike, as no lapsed id would."""
        return not self.has(named) and self.near(named) is not None

    def near(self, named: str) -> str | None:
        """Returns an id of the change that starts or ends as this one does."""
        return self._ends.get(named[:_SHORTEST_OF_A_FLIP]) or self._ends.get(named[-_SHORTEST_OF_A_FLIP:])

    @cached_property
    def _former(self) -> Targets:
        return Targets(self._impact.former().impact)

    @cached_property
    def _successors_by_part(self) -> dict[str, list[Item]]:
        found = defaultdict(list)
        for item in self._items.values():
            for part in self.parts(item.id):
                found[part.id].append(item)
        return found

    @cached_property
    def _wholes(self) -> list[str]:
        return sorted(filter(None, chain(self._items, self._sets)))

    @cached_property
    def _sorted_flips(self) -> list[str]:
        return sorted(self._flips)

    @cached_property
    def _ends(self) -> dict[str, str]:
        ids = chain(self._wholes, self._flips)
        return {end: one for one in ids for end in (one[:_SHORTEST_OF_A_FLIP], one[-_SHORTEST_OF_A_FLIP:])}

    @cached_property
    def _flips(self) -> dict[str, tuple[Item, Flip]]:
        """Returns each flip with its item by the flip's id. This hashes every flip, so look here last."""
        items = (item for item in self._items.values() if item.kind == "flips")
        return {
            key: (item, flip) for item in items for key, flip in zip(item.flip_ids, item.flips, strict=True)
        }


def _has_start(ordered: list[str], start: str) -> bool:
    place = bisect_left(ordered, start)
    return place < len(ordered) and ordered[place].startswith(start)

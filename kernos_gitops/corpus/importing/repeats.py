"""This module notices a tool call that a log holds more than once, though the agent made it only once."""

from collections import OrderedDict
from collections.abc import Sequence

import msgspec

from kernos_gitops.core.values import Json

_REMEMBERED = 5000
"""Only this many of the latest conversations or spans are remembered, so that the memory does not grow."""
_ENCODE = msgspec.json.Encoder().encode


class RepeatedCalls:
    def __init__(self) -> None:
        self._latest: OrderedDict[int, tuple[int, int, int]] = OrderedDict()

    def in_history(self, messages: list[Json], calls: Sequence[Json]) -> int:
        """Returns how many of a line's first calls an earlier request of the same conversation had.

        That request has fewer messages, the same first words of the user, and the same calls up to there.
        """
        opening = next((each for each in messages if each.get("role") == "user"), None)
        key = _digest((opening, calls[0]))
        length, count, digest = self._latest.pop(key, (0, 0, 0))
        self._remember(key, (len(messages), len(calls), _digest(calls)))
        return count if count and length < len(messages) and digest == _digest(calls[:count]) else 0

    def is_in_trace(self, ids: tuple[Json, Json, Json], call: Json) -> bool:
        """Whether this very span came before, or its parent or child did with the same call.

        A framework and the MCP client below it may each make a span of one call.
        """
        trace, own, parent = ids
        if not own:
            return False
        digest = _digest(call)
        itself, its_parent = (_digest((trace, each, digest)) for each in (own, parent))
        as_parent = ~itself  # This is how a child that came first has left word of it.
        is_repeat = any(key in self._latest for key in (itself, its_parent, as_parent))
        self._remember(itself, (0, 0, 0))
        self._remember(~its_parent, (0, 0, 0))
        return is_repeat

    def _remember(self, key: int, value: tuple[int, int, int]) -> None:
        self._latest[key] = value
        if len(self._latest) > _REMEMBERED:
            self._latest.popitem(last=False)


def _digest(value: Json) -> int:
    return hash(_ENCODE(value))

"""This module notices a tool call that a log holds more than once, though the agent made it only once."""

from collections.abc import Iterator, Sequence

import msgspec

from kernos_gitops.core.values import Json
from kernos_gitops.corpus.importing.messages import result_text

_REMEMBERED = 10_000
"""At least this many of the latest calls are remembered, and at most twice as many."""
_RANDOM_ID = 16
"""A shorter id, such as ``call_0``, may well be in two conversations."""
_ENCODE = msgspec.json.Encoder(order="sorted").encode


class RepeatedCalls:
    def __init__(self) -> None:
        self._newer: set[int] = set()
        self._older: set[int] = set()

    def in_history(self, messages: list[Json], calls: Sequence[tuple[Json, Json, Json]]) -> Iterator[bool]:
        """Says for each of a line's calls, given by id, tool and arguments, whether another line had it.

        That line has the same first words of the user, and the same calls up to this one.
        """
        opening = next((each.get("content") for each in messages if each.get("role") == "user"), None)
        digest = _digest(result_text(opening))
        for call in calls:
            digest = _digest((digest, call))
            is_random = type(call[0]) is str and len(call[0]) >= _RANDOM_ID
            yield is_random and self._knows(digest)
            self._remember(digest)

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
        is_repeat = any(map(self._knows, (itself, its_parent, as_parent)))
        self._remember(itself)
        self._remember(~its_parent)
        return is_repeat

    def _knows(self, digest: int) -> bool:
        return digest in self._newer or digest in self._older

    def _remember(self, digest: int) -> None:
        self._newer.add(digest)
        if len(self._newer) >= _REMEMBERED:
            self._older, self._newer = self._newer, set()


def _digest(value: Json) -> int:
    return hash(_ENCODE(value))

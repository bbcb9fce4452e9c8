"""This module joins a tool call with the results that came before it in its conversation."""

from collections import Counter
from collections.abc import Callable
from typing import TypeAlias

import msgspec

from kernos_gitops.core.values import Json
from kernos_gitops.corpus.importing.maps import FieldMap, ResultLookup
from kernos_gitops.corpus.importing.records import LogRecord

AnsweredCall: TypeAlias = tuple[dict[str, Json], Json]
"""This holds the arguments of a call, and its result."""


class EarlierResults:
    """Gives a record the ``results`` and ``lookups`` that the map reads.

    A source files each result of one of ``tools`` under its ``keys``. It then lets ``add_to`` ask for the
    latest result under a key that the conversation had received when a call was made.
    """

    def __init__(self, field_map: FieldMap | None) -> None:
        self._map = field_map
        reads = field_map.reads() if field_map else ()
        self._latest = sorted({keys[1] for keys in reads if keys[0] == "results" and len(keys) > 1})
        self._lookups = field_map.lookups if field_map else {}
        self.tools = {*self._latest, *(each.tool for each in self._lookups.values())}
        """The map reads the results of these tools. No other result has to be kept."""
        self.mismatches: Counter[tuple[str, str, str]] = Counter()
        """This counts, by tool, earlier tool and argument, calls whose latest result was for other data."""

    def keys(self, tool: str, arguments: dict[str, Json]) -> list[str]:
        """Returns the keys under which the result of this call is found again."""
        keys = [_key("results", [tool])] if tool in self._latest else []
        for name, lookup in self._lookups.items():
            if lookup.tool == tool:
                keys.append(_key(f"lookups.{name}", [arguments.get(each) for each in lookup.by]))
        return keys

    def add_to(self, record: LogRecord, latest: Callable[[str], AnsweredCall | None]) -> None:
        results = record.values["results"] = {}
        for tool in self._latest:
            if answered := latest(_key("results", [tool])):
                results[tool] = answered[1]
                self._count_mismatch(record, tool, answered[0])
        record.values["lookups"] = {
            name: self._look_up(name, lookup, record, latest) for name, lookup in self._lookups.items()
        }

    def _look_up(
        self, name: str, lookup: ResultLookup, record: LogRecord, latest: Callable[[str], AnsweredCall | None]
    ) -> Json:
        wanted = [path.find(record.values, record.place) for path in lookup.by.values()]
        answered = None if None in wanted else latest(_key(f"lookups.{name}", wanted))
        return answered and answered[1]

    def _count_mismatch(
        self, record: LogRecord, earlier_tool: str, earlier_arguments: dict[str, Json]
    ) -> None:
        """Counts a call that takes a field from a result about something else, such as another booking."""
        assert self._map
        assert record.tool
        own = record.values["args"] or {}
        differing = (
            k for k, value in earlier_arguments.items() if k in own and _text(own[k]) != _text(value)
        )
        if record.tool != earlier_tool and (argument := next(differing, None)) is not None:
            paths = filter(None, (each.path for each in self._map.fields_for(record.tool)))
            if any(keys[:2] == ("results", earlier_tool) for path in paths for keys in path.reads):
                self.mismatches[record.tool, earlier_tool, argument] += 1


def _key(name: str, values: list[Json]) -> str:
    return repr([name, *map(_text, values)])


def _text(value: Json) -> str | None:
    """Returns a value as text, because a model may send an id as a number once and in quotes later."""
    if value is None or type(value) is str:
        return value
    return msgspec.json.encode(value, order="sorted").decode()

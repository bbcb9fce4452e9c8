"""This module applies a map to records."""

import pickle
from collections.abc import Iterable, Iterator
from itertools import groupby
from tempfile import SpooledTemporaryFile
from typing import IO

from kernos_gitops.core import limits
from kernos_gitops.core.values import FieldPath, Json, look_up
from kernos_gitops.corpus.importing.conversions import converted, whole_if_wanted
from kernos_gitops.corpus.importing.maps import FieldMap
from kernos_gitops.corpus.importing.numbers import DecimalMarks, EitherNumber
from kernos_gitops.corpus.importing.records import LogPlace, LogRecord
from kernos_gitops.corpus.importing.summary import ImportSummary

_HELD_IN_MEMORY = 4 * limits.MIB


class CaseMaker:
    """Makes the case of each record, with just the fields that the map names and the record has."""

    def __init__(self, field_map: FieldMap, summary: ImportSummary, decimal: str | None, key: bytes) -> None:
        self._map, self._summary, self._decimal, self._key = field_map, summary, decimal, key

    def cases(self, records: Iterable[LogRecord]) -> Iterator[tuple[LogPlace, Json]]:
        """Yields the cases in the records' order.

        While a column's numbers can be read two ways, the mapped values wait for one that tells.
        """
        for _, of_file in groupby(filter(self._is_wanted, records), lambda record: record.place.file):
            marks = DecimalMarks(self._decimal)
            with SpooledTemporaryFile(_HELD_IN_MEMORY) as held:
                for record in of_file:
                    mapped = record.place, record.tool, self._values(record, marks)
                    if marks.waiting:
                        pickle.dump(mapped, held)
                        continue
                    for earlier in _emptied(held) if held.tell() else ():
                        yield self._case(*earlier, marks)
                    yield self._case(*mapped, marks)
                marks.require_settled()

    def _is_wanted(self, record: LogRecord) -> bool:
        where, summary = self._map.where, self._summary
        if record.looks_like == "title":
            summary.titles.add(record.place)
            return False
        if where:
            summary.where_found.update(keys for keys in where.reads if _has(record.values, keys))
            answer = where.find(record.values, record.place, self._decimal)
            if answer is None or answer is False or answer in ("", [], {}):  # What JMESPath takes for false.
                summary.filtered += 1
                return False
        elif record.looks_like == "total":
            hint = "delete it, or say with the map's `where` which rows are actions"
            raise record.place.error("the row looks like a total", hint)
        if record.looks_like:
            summary.doubtful.add(record.place)
        return True

    def _values(self, record: LogRecord, marks: DecimalMarks) -> list[Json]:
        values, summary = [], self._summary
        for field in self._map.fields_for(record.tool):
            value = field.path.find(record.values, record.place, self._decimal) if field.path else field.value
            if value is not None and field.conversion:
                value = converted(value, field, record.place, marks, self._key)
            summary.sought[field] += 1
            if value is not None:
                summary.found[field] += 1
                if value or value is False:
                    summary.filled.add(field)
            values.append(value)
        return values

    def _case(
        self, place: LogPlace, tool: str | None, values: list[Json], marks: DecimalMarks
    ) -> tuple[LogPlace, Json]:
        case: dict[str, Json] = {}
        for field, value in zip(self._map.fields_for(tool), values, strict=True):
            if isinstance(value, EitherNumber):
                value = whole_if_wanted(marks.settled(value), field, place)
            if value is not None:
                parent = case
                for segment in field.name[:-1]:
                    parent = parent.setdefault(segment, {})
                parent[field.name[-1]] = value
        return place, case


def _has(values: Json, keys: FieldPath) -> bool:
    """Whether a record has a key, if only with null or an empty cell."""
    parent = look_up(values, keys[:-1])
    return not keys or (type(parent) is dict and keys[-1] in parent)


def _emptied(held: IO[bytes]) -> Iterator[tuple[LogPlace, str | None, list[Json]]]:
    end = held.tell()
    held.seek(0)
    while held.tell() < end:
        yield pickle.load(held)
    held.seek(0)

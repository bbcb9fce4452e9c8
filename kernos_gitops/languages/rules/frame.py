"""This module turns a batch of rows into columns, decoding only the fields that some rules read."""

from __future__ import annotations

import sys
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cached_property
from math import nan
from operator import attrgetter
from typing import Any

import msgspec

from kernos_gitops.core.values import FieldPath, Json, look_up
from kernos_gitops.corpus.cases import BadRow, Rows, decode_rows
from kernos_gitops.languages.case_shapes import RULE_CASE
from kernos_gitops.languages.rules import values
from kernos_gitops.languages.rules.fields import DOCUMENTED, KIND, TYPE_NAMES

_NOT_OBJECT: Any = float | str | bool | list[Any] | None
_ANYTHING: Any = _NOT_OBJECT | dict[str, Any]
_DEEPEST, _WIDEST = 6, 64
"""Past these, a struct saves nothing, and the object is decoded whole."""


class Projection:
    """Decodes only the given fields of each row. It lets a value of any type through, as rules do."""

    def __init__(self, paths: Iterable[FieldPath]) -> None:
        self.slots: dict[FieldPath, str] = {}
        self.objects: set[FieldPath] = set()
        """These paths are decoded to a struct."""
        self._decode = msgspec.json.Decoder(self._struct((), {KIND, *paths})).decode

    def frame(self, rows: Rows) -> Frame:
        return Frame(self, decode_rows(self._decode, rows))

    def frame_of(self, rows: Rows, chosen: list[int]) -> Frame:
        """Returns a frame of only the chosen rows. A bad one is reported by its index among all."""
        try:
            return self.frame([rows[index] for index in chosen])
        except BadRow as error:
            raise BadRow(chosen[error.index], error.cause, error.column) from None

    def case(self, row: bytes) -> Json:
        """Returns the row as plain JSON values, cut down to the given fields. A missing one is None."""
        return msgspec.to_builtins(decode_rows(self._decode, [row])[0])

    def _struct(self, prefix: FieldPath, paths: set[FieldPath]) -> Any:
        self.objects.add(prefix)
        below = defaultdict(set)
        for path in paths:
            below[path[: len(prefix) + 1]].add(path)
        fields = []
        for number, (child, under) in enumerate(sorted(below.items())):
            slot = self.slots[child] = sys.intern(f"field{number}")  # or every look-up is a slow one
            whole = child in under or len(child) == _DEEPEST or len(under) > _WIDEST
            shape = _ANYTHING if whole else self._struct(child, under) | _NOT_OBJECT
            fields.append((slot, shape, msgspec.field(default=None, name=child[-1])))
        return msgspec.defstruct("Fields", fields, gc=False)


class Frame:
    """Holds a decoded batch, and gives any of its fields as a column with one value a row."""

    def __init__(self, projection: Projection, decoded: list[Any]) -> None:
        self._projection = projection
        self._columns: dict[FieldPath, list[Json]] = {(): decoded}
        self._numbers: dict[FieldPath, list[float]] = {}
        self._type_warnings: dict[FieldPath, Counter[str]] = {}
        self.indexes = list(range(len(decoded)))

    def column(self, path: FieldPath) -> list[Json]:
        if path not in self._columns:
            self._columns[path] = self._extract(path)
        return self._columns[path]

    def numbers(self, path: FieldPath) -> list[float]:
        """Returns the column with NaN, which no ordering holds for, in place of all that is no number."""
        if path not in self._numbers:
            self._numbers[path] = [value if type(value) is float else nan for value in self.column(path)]
        return self._numbers[path]

    @cached_property
    def by_kind(self) -> dict[str, list[int]]:
        return self.group_by_kind(self.indexes)

    def group_by_kind(self, indexes: list[int]) -> dict[str, list[int]]:
        return self.group_by(KIND, indexes)

    def group_by(self, path: FieldPath, indexes: list[int]) -> dict[str, list[int]]:
        """Returns these rows by the string in a field. A row that has no string there is left out."""
        column, groups = self.column(path), defaultdict(list)
        for index in indexes:
            if type(value := column[index]) is str:
                groups[value].append(index)
        return groups

    def type_warnings(self, paths: Iterable[FieldPath]) -> Counter[str]:
        """Counts the rows in which one of these fields is not of its documented type."""
        total: Counter[str] = Counter()
        for path in sorted(DOCUMENTED.keys() & {KIND, *paths}):
            if path not in self._type_warnings:
                self._type_warnings[path] = self._count_wrong_types(path)
            total.update(self._type_warnings[path])
        return total

    def _count_wrong_types(self, path: FieldPath) -> Counter[str]:
        name, documented = ".".join(path), DOCUMENTED[path]
        found: Counter[str] = Counter()
        types = list(map(type, self.column(path)))
        if types.count(documented) == len(types):  # without this, a replay takes 1.15 times as long
            return found
        for actual, count in Counter(types).items():
            if actual not in (documented, type(None)):
                found[f"{name} is {TYPE_NAMES[actual]}, not {TYPE_NAMES[documented]}"] = count
            elif actual is not documented and path == KIND:
                strays = sum(not isinstance(each, dict | msgspec.Struct) for each in self.column(KIND[:-1]))
                found += Counter({RULE_CASE.lack: strays, f"{name} is missing": count - strays})
        return found

    def _extract(self, path: FieldPath) -> list[Json]:
        slots = self._projection.slots
        if path not in slots:
            whole = next(path[:n] for n in range(min(len(path), _DEEPEST), 0, -1) if path[:n] in slots)
            assert whole not in self._projection.objects, f"{path} is not in the projection"
            rest = path[len(whole) :]
            return [values.read(look_up(value, rest)) for value in self.column(whole)]
        slot, parents = slots[path], self.column(path[:-1])
        try:
            return list(map(attrgetter(slot), parents))
        except AttributeError:  # a parent is no object
            return [getattr(parent, slot, None) for parent in parents]

"""This module picks out of a recorded case the fields that a report may show."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, lru_cache
from operator import attrgetter
from typing import Any

import msgspec

from kernos_gitops.core.values import FieldPath
from kernos_gitops.impact.model import Flip, Item

MISSING = "missing"

_FEW_ROWS, _DEEPEST = 20, 6
_ESCAPE = re.compile(rb"\\\\|\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)", re.IGNORECASE)
_members = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode


class ShownFields:
    """This picks some fields out of rows. Values stay as they were written, so no number loses a digit."""

    def __init__(self, paths: Sequence[FieldPath]) -> None:
        self.paths = tuple(dict.fromkeys(paths))
        self.names = [".".join(path) for path in self.paths]
        self._parents: dict[FieldPath, list[tuple[str, str]]] = {(): []}
        for path in paths:
            for depth in range(1, len(path)):
                self._parents.setdefault(path[:depth], [])
            self._parents[path[:-1]].append((path[-1], ".".join(path)))

    def objects(self, rows: Sequence[bytes]) -> Sequence[object]:
        """Returns for each row a value whose JSON is an object of the row's fields, by dotted path."""
        if len(rows) > _FEW_ROWS and (quick := _quick_projection(self.paths)):
            with suppress(msgspec.DecodeError):  # on some row, a path leads through what is no object
                return list(map(quick, rows))
        return list(map(self, rows))

    def __call__(self, row: bytes) -> dict[str, msgspec.Raw]:
        """Returns the fields that the row has, by dotted path."""
        try:
            return self._pick(row)
        except msgspec.DecodeError:  # valid JSON may hold half a surrogate pair, which msgspec refuses
            return self._pick(_ESCAPE.sub(lambda found: b"\\" + found[1] if found[1] else found[0], row))

    def _pick(self, row: bytes) -> dict[str, msgspec.Raw]:
        found = {}
        objects: dict[FieldPath, dict[str, msgspec.Raw]] = {}
        for parent, leaves in self._parents.items():  # an object comes before those inside it
            source = objects[parent[:-1]].get(parent[-1]) if parent else row
            try:
                members = objects[parent] = {} if source is None else _members(source)
            except msgspec.ValidationError:
                members = objects[parent] = {}
            for key, name in leaves:
                if key in members:
                    found[name] = members[key]
        return found

    def texts(self, row: bytes) -> list[str]:
        """Returns the row's value, as text, for each of ``names``."""
        found = self(row)
        return [_readable(found[name]) if name in found else MISSING for name in self.names]


class FieldsByCause:
    """This picks the fields of an item's flips. Which ones depends on the clauses that decide each flip."""

    def __init__(self, item: Item) -> None:
        self._item, self._for_paths = item, cache(ShownFields)
        self._edited = {path for edit in item.edits[:1] for path in edit.reads}
        self._known: dict[tuple[tuple[FieldPath, ...], ...], ShownFields] = {}

    def texts(self, flip: Flip) -> dict[str, str]:
        """Returns the flip's values as text, by dotted path. A missing one is named if a rule reads it."""
        shown, read = self._of(flip), flip.before.decision.clause.reads + flip.after.decision.clause.reads
        fields = zip(shown.paths, shown.names, shown.texts(flip.row), strict=True)
        return {
            name: text
            for path, name, text in fields
            if text != MISSING or path in read or path in self._edited
        }

    def all_texts(self, flip: Flip) -> dict[str, str]:
        """Returns what ``texts`` does, but names every missing field that may be shown."""
        shown = self._of(flip)
        return dict(zip(shown.names, shown.texts(flip.row), strict=True))

    def objects(self, flips: Sequence[Flip]) -> list[object]:
        """Returns what ``ShownFields.objects`` does."""
        pickers = list(map(self._of, flips))
        rows = defaultdict(list)
        for picker, flip in zip(pickers, flips, strict=True):
            rows[picker].append(flip.row)
        picked = {picker: iter(picker.objects(own)) for picker, own in rows.items()}
        return [next(picked[picker]) for picker in pickers]

    def _of(self, flip: Flip) -> ShownFields:
        before, after = flip.before.decision, flip.after.decision
        found = self._known.get(read := (before.clause.reads, after.clause.reads))
        if found is None:
            found = self._known[read] = self._for_paths(self._item.shown_of(before, after))
        return found


@lru_cache(maxsize=256)
def _quick_projection(paths: tuple[FieldPath, ...]) -> Callable[[bytes], object] | None:
    """Returns a decoder made for these paths, or None unless they are several plain ones that do not overlap.

    It takes 3 microseconds for three fields of a benchmark row, where ``ShownFields._pick`` takes 11.
    A change can flip 200,000 rows.
    """
    inner = {path[:depth] for path in paths for depth in range(1, len(path))}
    plain = all(len(path) <= _DEEPEST and all(map(str.isidentifier, path)) for path in paths)
    if len(paths) < 2 or not plain or not inner.isdisjoint(paths):
        return None
    slots = {path: f"field{number}" for number, path in enumerate([*paths, *inner])}

    def struct(parent: FieldPath) -> type[msgspec.Struct]:
        fields: list[tuple[str, Any, Any]] = []
        for path in (each for each in slots if each[:-1] == parent):
            shape = struct(path) if path in inner else msgspec.Raw
            missing = shape() if path in inner else None
            fields.append((slots[path], shape, msgspec.field(default=missing, name=path[-1])))
        return msgspec.defstruct("Nested", fields, frozen=True, gc=False)

    decode = msgspec.json.Decoder(struct(())).decode
    values = attrgetter(*(".".join(slots[p[: n + 1]] for n in range(len(p))) for p in paths))
    flat_fields = [(slots[p], Any, msgspec.field(default=None, name=".".join(p))) for p in paths]
    flat = msgspec.defstruct("Flat", flat_fields, omit_defaults=True, gc=False)
    return lambda row: flat(*values(decode(row)))


def _readable(value: msgspec.Raw) -> str:
    """Returns a value on one line, and with ``\\u00e9`` as the letter that it stands for."""
    text = bytes(value).decode(errors="replace")
    if "\\u" not in text and text[0] not in "[{":
        return text
    try:
        return json.dumps(json.loads(text), ensure_ascii=False)
    except (ValueError, RecursionError):  # an integer of thousands of digits, or deep nesting
        return text

"""This module picks the cases to show: recorded ones with only the permitted fields, and witnesses whole."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TypeAlias

from kernos_gitops.core.values import FieldPath, Json
from kernos_gitops.impact.model import Flip, Item
from kernos_gitops.report.shown_fields import ShownFields

Field: TypeAlias = tuple[str, str]
"""This is a dotted path and its value, as JSON text."""


@dataclass(frozen=True)
class Sample:
    id: str
    flip: Flip
    fields: tuple[Field, ...]


@dataclass(frozen=True)
class Samples:
    shared: tuple[Field, ...]
    """These are the fields in which all samples agree. The samples leave them out."""
    cases: tuple[Sample, ...]


def samples_of(item: Item, count: int) -> Samples:
    """Returns at most ``count`` flips, spread evenly from the first to the last."""
    count = min(count, len(item.flips))
    flips = [item.flips[n * (len(item.flips) - 1) // max(1, count - 1)] for n in range(count)]
    shown = ShownFields(item.shown)
    rows = [list(zip(shown.names, shown.texts(flip.row), strict=True)) for flip in flips]
    shared = set(rows[0]).intersection(*rows) if count > 1 else set()
    return Samples(
        tuple(field for row in rows[:1] for field in row if field in shared),
        tuple(
            Sample(name, flip, tuple(field for field in row if field not in shared))
            for name, flip, row in zip(item.ids_of(flips), flips, rows, strict=True)
        ),
    )


def fields_of(case: Json, path: FieldPath = ()) -> Iterator[Field]:
    """Yields every field of a witness."""
    if isinstance(case, dict) and case:
        for key, value in case.items():
            yield from fields_of(value, (*path, key))
    else:
        yield ".".join(path) or "case", json.dumps(case, ensure_ascii=False)

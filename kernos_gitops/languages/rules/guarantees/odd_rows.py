"""This module finds the rows that may lie outside the domain of a proof, so that only they are decided."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any, Literal

import msgspec

from kernos_gitops.core.values import FieldPath
from kernos_gitops.corpus.cases import Rows
from kernos_gitops.languages.rules.fields import AUTONOMIES, AUTONOMY, DOCUMENTED

_SCALAR: Any = float | str | bool
"""A list or an object could hide a documented field of a wrong type, or a number past the largest double."""
_DEEPEST = 8


class OddRowFinder:
    """Has msgspec check the types of the given fields, which is far quicker than to look at them in Python.

    It finds every row in which one of them is outside the domain, every row that is not JSON, and a few more.
    """

    def __init__(self, paths: Iterable[FieldPath]) -> None:
        self._decode = msgspec.json.Decoder(_shape((), set(paths))).decode

    def __call__(self, rows: Rows) -> list[int]:
        decode, odd = self._decode, []
        for index, row in enumerate(rows):
            try:
                decode(row)
            except msgspec.DecodeError:
                odd.append(index)
        return odd


def _shape(prefix: FieldPath, paths: set[FieldPath]) -> Any:
    """Returns the type that a field must have, given the paths at it and within it."""
    if prefix == AUTONOMY:
        return Literal[AUTONOMIES]
    if prefix in DOCUMENTED:
        return list[str] if DOCUMENTED[prefix] is list else DOCUMENTED[prefix]
    if prefix in paths or len(prefix) == _DEEPEST:
        return _SCALAR
    below = defaultdict(set)
    for path in paths:
        below[path[len(prefix)]].add(path)
    fields = [
        (f"field{number}", _shape((*prefix, key), under) | None, msgspec.field(default=None, name=key))
        for number, (key, under) in enumerate(sorted(below.items()))
    ]
    return msgspec.defstruct("Typed", fields, gc=False)

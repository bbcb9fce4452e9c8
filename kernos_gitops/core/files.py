"""This module describes a file to read, whether it is a git object or lies on disk."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from io import BufferedReader
from typing import Literal

from kernos_gitops.core import packing, text


@dataclass(frozen=True)
class File:
    path: str
    digest: str
    """It is the id of the git blob, so equal digests mean equal bytes. It is empty outside git."""
    size: Callable[[], int] = field(compare=False)
    open: Callable[[], BufferedReader] = field(compare=False)
    kind: Literal["file", "symbolic link", "submodule", "conflict", "ambiguous"] = "file"

    def read(self, limit: int) -> bytes:
        if self.size() <= limit:
            with self.open() as stream:
                data = stream.read(limit + 1)  # a pipe has no size to go by
            if len(data) <= limit:
                return data
        raise text.too_large(self.path, limit)

    def text(self, limit: int) -> str:
        data = self.read(limit)
        packing.refuse_packed_text(data, self.path)
        return text.decode(data, self.path, limit)


def stem_of(file: str, suffixes: Sequence[str]) -> str | None:
    """Returns a file's name without folder and ending, or None without one of these endings in any case."""
    name = file.rpartition("/")[2]
    return next((name[: -len(s)] for s in suffixes if name[-len(s) :].lower() == s), None)

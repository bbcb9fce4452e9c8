"""This module reads and writes the pointers that Git LFS commits in place of a file's content."""

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple, TypeAlias

from kernos_gitops.core.errors import OutsideError

FIRST_LINE = b"version https://git-lfs.github.com/spec/v1"
POINTER_BYTES = 1024
"""Every pointer is shorter than this."""
_POINTER = re.compile(re.escape(FIRST_LINE) + rb"\r?\noid sha256:([0-9a-f]{64})\r?\nsize ([0-9]{1,19})\s*")


class LfsPointer(NamedTuple):
    """A pointer names an object, which is the content of a file, by its SHA-256 and its size in bytes."""

    oid: str
    size: int

    @property
    def text(self) -> bytes:
        """Returns the pointer as git-lfs commits it."""
        return FIRST_LINE + f"\noid sha256:{self.oid}\nsize {self.size}\n".encode()


KeepObject: TypeAlias = Callable[[LfsPointer, Iterable[bytes]], None]
"""It is handed an object's content as that arrives. It may stop reading, and may be called again to retry."""


class LfsObjectError(OutsideError):
    """A corpus's object is missing, or is not the one that its pointer names.

    It is no ``InputError``, because a change that mends a broken file can be approved without reading it.
    """


def parse_pointer(data: bytes) -> LfsPointer | None:
    """Returns the pointer that these bytes are, if they are one. A checkout may have given it CRLF."""
    found = _POINTER.fullmatch(data)
    return LfsPointer(found[1].decode(), int(found[2])) if found else None

"""This module reads a file from git or from disk, and has the errors for one that cannot be read."""

import hashlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from io import BufferedReader, BytesIO
from typing import Literal

from kernos_gitops.core import lfs, limits, packing
from kernos_gitops.core.errors import InputError

_ONLY_A_POINTER = "this is a Git LFS pointer, not the file's content"


@dataclass(frozen=True)
class File:
    path: str
    digest: str
    """It is the id of the git blob, so equal digests mean equal bytes. It is empty outside git.

    For a corpus in Git LFS, that blob is the pointer.
    """
    size: Callable[[], int] = field(compare=False)
    open: Callable[[], BufferedReader] = field(compare=False)
    kind: Literal["file", "symbolic link", "submodule", "malformed folder", "conflict", "ambiguous"] = "file"
    pointer: Callable[[], lfs.LfsPointer | None] = field(default=lambda: None, compare=False)
    """It gives the pointer of a corpus that is in Git LFS, and downloads no object."""
    is_lost: bool = field(default=False, compare=False)
    """Whether it stands in for a corpus whose object is gone for good."""

    def read(self, limit: int) -> bytes:
        if self.size() <= limit:
            with self.open() as stream:
                data = stream.read(limit + 1)  # a pipe has no size to go by
            if len(data) <= limit:
                return data
        raise too_large(self.path, limit)

    def text(self, limit: int) -> str:
        """Returns the text of a UTF-8 file of at most ``limit`` bytes, without its byte-order mark."""
        data = self.read(limit)
        packing.refuse_packed_text(data, self.path)
        if data.startswith(lfs.FIRST_LINE):
            hint = (
                "only a corpus may be kept in Git LFS; take this file out of `filter=lfs` in .gitattributes, "
                "and commit its content with `git add --renormalize`"
            )
            raise InputError.at(self.path, _ONLY_A_POINTER, hint=hint)
        if b"\0" in data[:2]:  # UTF-16 without a mark is valid UTF-8
            raise not_utf8(self.path, 1)
        try:
            return data.decode("utf-8-sig")
        except UnicodeDecodeError as error:
            raise not_utf8(self.path, data.count(b"\n", 0, error.start) + 1) from None


def in_memory(path: str, data: bytes, digest: str = "") -> File:
    """Returns a file that holds these bytes, and can be read any number of times."""
    return File(path, digest, lambda: len(data), lambda: BufferedReader(BytesIO(data)))


def blob_id(corpus: File) -> str:
    """Returns the digest that a corpus has when its content is committed, also if it is kept in Git LFS.

    This reads the corpus. One that is too large to be read keeps its own digest.
    """
    if (size := corpus.size()) <= limits.CORPUS_BYTES:
        with suppress(InputError), corpus.open() as stream:
            return hashlib.file_digest(stream, lambda: hashlib.sha1(b"blob %d\0" % size)).hexdigest()
    return corpus.digest


def stem_of(file: str, suffixes: Sequence[str]) -> str | None:
    """Returns a file's name without folder and ending, or None without one of these endings in any case."""
    name = file.rpartition("/")[2]
    return next((name[: -len(s)] for s in suffixes if name[-len(s) :].lower() == s), None)


def not_utf8(file: str, line: int) -> InputError:
    return InputError.at(file, "the file is not UTF-8 text", line=line, hint="save it as UTF-8")


def too_large(file: str, limit: int) -> InputError:
    cause = f"the file is larger than the limit of {limits.size_in_words(limit)}"
    return InputError.at(file, cause, hint="split it")


def refuse_lfs_pointer(start: bytes, file: str) -> None:
    """Refuses a corpus that still reads as a pointer, because that is damaged or has no store to go with."""
    if lfs.parse_pointer(start):
        raise InputError.at(file, _ONLY_A_POINTER, hint="get the content with `git lfs pull` in its clone")
    if start.startswith(lfs.FIRST_LINE):
        cause = "this is a Git LFS pointer that is damaged, or that needs an extension of git-lfs"
        hint = "commit the corpus again; its pointer must have just the lines `version`, `oid` and `size`"
        raise InputError.at(file, cause, hint=hint)

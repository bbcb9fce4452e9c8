"""This module reads the corpora that are kept in Git LFS from a clone's store. It needs no git-lfs."""

import hashlib
import io
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property, partial
from pathlib import Path

import pygit2

from kernos_gitops.core.errors import OutsideError
from kernos_gitops.core.files import File, too_large
from kernos_gitops.core.lfs import POINTER_BYTES, LfsObjectError, LfsPointer, parse_pointer
from kernos_gitops.core.trace import timed
from kernos_gitops.corpus.reader import size_limit
from kernos_gitops.git.common_folder import common_folder


class LfsStore:
    """Finds the objects that a clone has. Its other methods are for a store that downloads as it goes."""

    def __init__(self, git: pygit2.Repository) -> None:
        self._git = git
        self._hashed: dict[Path, LfsPointer] = {}

    def corpus(self, stored: File, commits: str) -> File:
        """Returns a file that reads as its object if ``stored`` is a pointer. This reads nothing yet.

        It keeps the pointer's digest. ``commits`` are those for which git-lfs would fetch the object.
        """
        size, opened = partial(_size, stored), partial(self._open, stored, commits)
        return File(stored.path, stored.digest, size, opened, stored.kind, partial(pointer_in, stored))

    def prepare(self, corpora: Iterable[File]) -> None:
        """Downloads the objects of corpora that are all about to be read."""

    def would_download(self, corpus: File) -> bool:
        return False

    @contextmanager
    def without_downloads(self) -> Iterator[None]:
        """Makes an object that is not here yet count as missing."""
        yield

    def pointer_for(self, place: Path) -> LfsPointer:
        """Returns the pointer to a file's content. The file can then stand in for a missing object."""
        if place not in self._hashed:
            with timed(f"hashing {place.name}"), place.open("rb") as stream:
                oid = hashlib.file_digest(stream, "sha256").hexdigest()
                self._hashed[place] = LfsPointer(oid, stream.tell())
        return self._hashed[place]

    def _open(self, stored: File, commits: str) -> io.BufferedReader:
        if (pointer := pointer_in(stored)) is None:
            return stored.open()
        if pointer.size > size_limit(stored.path):
            raise too_large(stored.path, size_limit(stored.path))
        try:
            return self._find(pointer, stored.path, commits).open("rb")
        except OSError as error:
            raise OutsideError(f"{stored.path}: cannot read its Git LFS object: {error}") from None

    def _find(self, pointer: LfsPointer, path: str, commits: str) -> Path:
        """Returns a file that has the pointer's size and digest, or raises ``LfsObjectError``."""
        place = self._objects / pointer.oid[:2] / pointer.oid[2:4] / pointer.oid
        fetch = f"`git lfs fetch origin {commits}`"
        if place.exists():
            if self._holds(place, pointer):
                return place
            raise LfsObjectError(
                f"{path}: its Git LFS object does not have the size and digest that its pointer gives; "
                f"delete {place}, and run {fetch}"
            )
        checked_out = [Path(self._git.workdir, path)] if self._git.workdir else []
        for copy in [each for each, found in self._hashed.items() if found == pointer] + checked_out:
            if self._holds(copy, pointer):
                return copy
        raise LfsObjectError(f"{path}: this clone lacks its Git LFS object {pointer.oid[:12]}; run {fetch}")

    def _holds(self, place: Path, pointer: LfsPointer) -> bool:
        return place.is_file() and place.stat().st_size == pointer.size and self.pointer_for(place) == pointer

    @cached_property
    def _objects(self) -> Path:
        config = self._git.config
        storage = config["lfs.storage"] if "lfs.storage" in config else None  # noqa: SIM401
        return common_folder(self._git) / (storage or "lfs") / "objects"


def pointer_in(stored: File) -> LfsPointer | None:
    """Returns the pointer that a file holds, if it holds one. A larger file is not opened."""
    if stored.size() >= POINTER_BYTES:
        return None
    with stored.open() as stream:
        return parse_pointer(stream.read(POINTER_BYTES))


def _size(stored: File) -> int:
    pointer = pointer_in(stored)
    return pointer.size if pointer else stored.size()

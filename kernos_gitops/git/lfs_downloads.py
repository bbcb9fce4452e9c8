"""This module keeps the Git LFS objects that a run downloads from the forge, and checks each as it comes."""

import hashlib
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TypeAlias

import pygit2

from kernos_gitops.config.settings import SETTINGS_FILE
from kernos_gitops.core.errors import OutsideError
from kernos_gitops.core.files import File
from kernos_gitops.core.lfs import KeepObject, LfsObjectError, LfsPointer
from kernos_gitops.core.text import some_listed
from kernos_gitops.corpus.reader import size_limit
from kernos_gitops.git.lfs_store import LfsStore

LfsDownload: TypeAlias = Callable[[Collection[LfsPointer], KeepObject, int | None], Mapping[LfsPointer, str]]
"""It asks the repository or, given a pull request's number, its fork. It returns the refusals, in words."""

_NAMES_SHOWN = 3
_WRONG = "what it sent does not have the size and digest that the pointer gives"


@dataclass
class LfsSource:
    """Holds where objects come from, where a run keeps them, and which it could not get."""

    download: LfsDownload
    folder: Path
    refusals: dict[Path, str] = field(default_factory=dict)
    """It says why an object is not at its place, so that a run asks for it only once."""


class DownloadingStore(LfsStore):
    """Gets objects from the repository, and those that it lacks from the fork of one pull request.

    A fork's objects are kept apart. Another pull request that passed on them could be merged without them.
    """

    def __init__(self, git: pygit2.Repository, source: LfsSource, pull: int | None) -> None:
        super().__init__(git)
        self._source, self._owners = source, (None, pull) if pull else (None,)
        self._downloads = True

    def prepare(self, corpora: Iterable[File]) -> None:
        wanted = {pointer: file.path for file in corpora if (pointer := self._lacking(file))}
        self._download(wanted)

    def would_download(self, corpus: File) -> bool:
        return self._lacking(corpus) is not None

    @contextmanager
    def without_downloads(self) -> Iterator[None]:
        self._downloads = False
        try:
            yield
        finally:
            self._downloads = True

    def _find(self, pointer: LfsPointer, path: str, commits: str) -> Path:
        self._download({pointer: path})
        place = self._kept(pointer)
        assert place is not None
        return place

    def _lacking(self, corpus: File) -> LfsPointer | None:
        """Returns the pointer of a corpus whose object is not here, unless it is too large to be read."""
        pointer = corpus.pointer()
        is_wanted = pointer and pointer.size <= size_limit(corpus.path) and not self._kept(pointer)
        return pointer if is_wanted else None

    def _download(self, paths: Mapping[LfsPointer, str]) -> None:
        """Brings the objects of these corpora, or raises an error that names one which cannot be had."""
        refusals = self._source.refusals
        for owner in self._owners if self._downloads else ():
            wanted = [p for p in paths if not self._kept(p) and self._place(p, owner) not in refusals]
            try:
                refused = self._source.download(wanted, partial(self._keep, owner), owner) if wanted else {}
            except (OutsideError, OSError) as error:
                names = some_listed([paths[each] for each in wanted if not self._kept(each)], _NAMES_SHOWN)
                raise OutsideError(f"cannot download {names} from Git LFS: {error}") from None
            refusals.update({self._place(pointer, owner): why for pointer, why in refused.items()})
        for pointer, path in paths.items():
            if not self._kept(pointer):
                causes = (refusals.get(self._place(pointer, owner)) for owner in self._owners)
                raise LfsObjectError(
                    f"{path}: the forge did not give its Git LFS object ({'; '.join(filter(None, causes))}). "
                    f"In a clone that has it, run `git lfs push --object-id origin {pointer.oid}`, "
                    "and then run this again. If it is gone for good, replace or delete the corpus, and add "
                    f"`lost_objects: [{pointer.oid}]` to {SETTINGS_FILE}"
                )

    def _keep(self, owner: int | None, pointer: LfsPointer, chunks: Iterable[bytes]) -> None:
        """Writes a download to the disk. It gets its name only once it is whole and right."""
        place, digest, size = self._place(pointer, owner), hashlib.sha256(), 0
        place.parent.mkdir(parents=True, exist_ok=True)
        arriving = place.with_suffix(".part")
        try:
            with arriving.open("wb") as file:
                for chunk in chunks:
                    if (size := size + len(chunk)) > pointer.size:
                        break
                    digest.update(chunk)
                    file.write(chunk)
            if LfsPointer(digest.hexdigest(), size) == pointer:
                arriving.replace(place)
            else:
                self._source.refusals[place] = _WRONG
        finally:
            arriving.unlink(missing_ok=True)

    def _kept(self, pointer: LfsPointer) -> Path | None:
        return next(filter(Path.exists, (self._place(pointer, owner) for owner in self._owners)), None)

    def _place(self, pointer: LfsPointer, owner: int | None) -> Path:
        return self._source.folder / (f"pull-{owner}" if owner else "own") / f"{pointer.oid}-{pointer.size}"

"""Finds the files that a set's pattern matches, without trying every file."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from kernos_gitops.core import globs
from kernos_gitops.core.files import File


class FileIndex:
    """A path can match only if it holds the literal text of the pattern. So paths are indexed by each run of
    three characters in them, and a pattern is tried on those that hold its rarest run.
    """

    def __init__(self, files: Iterable[File]) -> None:
        self.files = tuple(files)

    def matching(self, pattern: str) -> list[File]:
        """In the order of ``files``. A pattern that names a folder matches all below it."""
        glob = f"{folded(pattern)}/**"
        holders = (self._holders.get(run, ()) for run in _runs(glob))
        candidates = min(holders, key=len, default=self.files)
        return [file for file in candidates if globs.matches(glob, folded(file.path))]

    @cached_property
    def _holders(self) -> dict[str, Sequence[File]]:
        found: dict[str, list[File]] = defaultdict(list)
        for file in self.files:
            for run in set(_runs(folded(file.path))):
                found[run].append(file)
        return dict(found)


def folded(path: str) -> str:
    """File systems and keyboards differ in case and in how they write accents."""
    return unicodedata.normalize("NFC", path).lower()


def _runs(path: str) -> Iterator[str]:
    """A slash marks each end of a segment, so that a short name has runs too. No run holds a star."""
    for segment in path.split("/"):
        for literal in f"/{segment}/".split("*"):
            yield from (literal[start : start + 3] for start in range(len(literal) - 2))

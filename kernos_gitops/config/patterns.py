"""This module finds the files that a set's pattern matches, without trying every file."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from kernos_gitops.core import globs
from kernos_gitops.core.files import File


class FileIndex:
    """Indexes paths by each run of three characters in them.

    A path can match only if it holds the pattern's literal text, so only those with its rarest run are tried.
    """

    def __init__(self, files: Iterable[File]) -> None:
        self.files = tuple(files)

    def matching(self, pattern: str) -> list[File]:
        """Returns the matches in the order of ``files``. A folder matches all that is below it."""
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
    """Returns a path without differences of case or of how accents are encoded, which vary by system."""
    return unicodedata.normalize("NFC", path).lower()


def _runs(path: str) -> Iterator[str]:
    """Yields each run of three characters without a star. Slashes pad a segment, so a short one has runs."""
    for segment in path.split("/"):
        for literal in f"/{segment}/".split("*"):
            yield from (literal[start : start + 3] for start in range(len(literal) - 2))

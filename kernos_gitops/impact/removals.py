"""This module finds the rows that a change removes, without decoding those that both sides spell alike."""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from kernos_gitops.core.errors import InputError, Problem
from kernos_gitops.core.files import File
from kernos_gitops.corpus.cases import Rows
from kernos_gitops.corpus.reader import Batch, batches
from kernos_gitops.languages.interface import Language

Key = TypeVar("Key", int, bytes)


class Removals:
    """Iterates over the removed rows. A row that is there n times fewer after the change comes n times."""

    def __init__(
        self,
        dropped: Sequence[File],
        added: Sequence[File],
        language: Language,
        replay: Callable[[Rows], object],
    ) -> None:
        """Rows that ``replay`` refuses are left out."""
        self._dropped, self._added, self._language = dropped, added, language
        self._validate, self._replay = language.replayer([]), replay
        self.digests: list[bytes] = []
        """These are the hashes of the canonical form of each row that has come so far."""
        self.unreadable: dict[File, Problem] = {}
        """These corpora had a problem before the change, and each has its first one here."""

    def __iter__(self) -> Iterator[Batch]:
        # A row's text is known by its 64-bit hash, whose key is new in every process.
        spelt: Counter[int] = Counter()
        if self._added:
            for batch in self._former():
                spelt.update(map(hash, batch.rows))
        respelt: Counter[bytes] = Counter()
        for file in self._added:
            for batch in batches(file):
                new = batch.only([i for i, key in enumerate(map(hash, batch.rows)) if not _take(spelt, key)])
                respelt.update(self._canonical_digests(new))
        if self._added and not any(spelt.values()):
            return
        for batch in self._former():
            if self._added:
                batch = batch.only([i for i, key in enumerate(map(hash, batch.rows)) if _take(spelt, key)])
            batch = self._readable(batch)
            digests = self._canonical_digests(batch)
            removed = [i for i, digest in enumerate(digests) if not _take(respelt, digest)]
            if removed:
                self.digests += [digests[i] for i in removed]
                yield batch.only(removed)

    def _former(self) -> Iterator[Batch]:
        for file in self._dropped:
            try:
                yield from batches(file)
            except InputError as error:
                self.unreadable.setdefault(file, error.problems[0])

    def _readable(self, batch: Batch) -> Batch:
        """Returns the batch without its bad rows, so that one of them hides no other."""
        try:
            batch.through(self._replay)
        except InputError as error:
            file = next(file for file in self._dropped if file.path == batch.file)
            self.unreadable.setdefault(file, error.problems[0])
            return batch.only([i for i in range(len(batch.rows)) if self._is_sound(batch.only([i]))])
        return batch

    def _is_sound(self, batch: Batch) -> bool:
        try:
            batch.through(self._replay)
        except InputError:
            return False
        return True

    def _canonical_digests(self, batch: Batch) -> list[bytes]:
        batch.through(self._validate)
        return [hashlib.sha256(self._language.canonical_case(row)).digest() for row in batch.rows]


def _take(counts: Counter[Key], key: Key) -> bool:
    if counts.get(key):
        counts[key] -= 1
        return True
    return False

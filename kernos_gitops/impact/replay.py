"""This module replays the rows of both sides through every changed set, and reads each corpus once."""

from __future__ import annotations

import hashlib
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache, cached_property, partial
from typing import Literal, TypeAlias

from kernos_gitops.core.errors import InputError, Problem
from kernos_gitops.core.files import File
from kernos_gitops.corpus.cases import Rows
from kernos_gitops.corpus.jobs import Job, JobRunner
from kernos_gitops.corpus.reader import Batch, scan
from kernos_gitops.impact.comparison import SetComparison
from kernos_gitops.impact.model import Flip
from kernos_gitops.impact.removals import Removals
from kernos_gitops.languages.interface import Language, ReplayResult

Watcher: TypeAlias = Callable[[Rows], bool]
"""It is shown the rows that a set has after the change, and says whether they need a closer look."""
_RowCounter: TypeAlias = Callable[[int], None]
_Files: TypeAlias = tuple[File, ...]
_MOST_KEPT_BYTES = 300 << 20


@dataclass
class SetReplay:
    """This is what the recorded cases showed for one set."""

    cases: int = 0
    flips: list[Flip] = field(default_factory=list)
    reached: set[int] = field(default_factory=set)
    type_warnings: Counter[tuple[str, str]] = field(default_factory=Counter)
    """This counts rows with a field of an unexpected type, by file and by the warning's words."""
    sizes: dict[str, int] = field(default_factory=dict)
    """This gives the number of rows in each corpus. A failed export leaves none."""
    removed: int = 0
    removed_digest: str = ""
    unreadable: dict[File, Problem] = field(default_factory=dict)
    is_suspect: bool = False
    """Whether a watcher of the set asked for a closer look."""

    def add(self, batch: Batch, side: Literal["a", "b"], found: ReplayResult) -> None:
        """Adds what one batch of rows showed."""
        self.cases += len(batch.rows)
        self.flips += [
            Flip(batch.file, batch.lines[i], side, batch.rows[i], old, new, edit)
            for (i, old, new), edit in zip(found.flips, found.blamed, strict=True)
        ]
        self.reached |= found.reached
        self.type_warnings.update({(batch.file, phrase): n for phrase, n in found.type_warnings.items()})

    def absorb(self, other: SetReplay) -> None:
        self.cases += other.cases
        self.flips += other.flips
        self.reached |= other.reached
        self.type_warnings += other.type_warnings
        self.sizes |= other.sizes
        self.removed += other.removed
        self.removed_digest += other.removed_digest
        self.unreadable |= other.unreadable
        self.is_suspect |= other.is_suspect


def replay(
    comparisons: Sequence[SetComparison], run: JobRunner, watchers: Mapping[SetComparison, Sequence[Watcher]]
) -> dict[SetComparison, SetReplay]:
    """Replays each set's corpora, and also the rows that the change removes from them."""
    readers: dict[tuple[File, Language], list[SetComparison]] = defaultdict(list)
    with_removals: dict[tuple[_Files, _Files, Language], list[SetComparison]] = defaultdict(list)
    for each in comparisons:
        for file in each.corpora:
            readers[file, each.language].append(each)
        if dropped := each.dropped:
            with_removals[dropped, each.added, each.language].append(each)

    group_of = cache(partial(_SetGroup, watchers=watchers))  # Jobs for the same sets share a replayer.
    jobs = [
        Job([file], partial(group_of(tuple(sets)).replay_file, file)) for (file, _), sets in readers.items()
    ] + [
        Job(dropped + added, partial(group_of(tuple(sets)).replay_removed, dropped, added))
        for (dropped, added, _), sets in with_removals.items()
    ]
    with _kept_open({file for dropped, added, _ in with_removals for file in dropped + added}):
        done = run(jobs)
    totals = {each: SetReplay() for each in comparisons}
    for group, results in zip([*readers.values(), *with_removals.values()], done, strict=True):
        for each, result in zip(group, results, strict=True):
            totals[each].absorb(result)
    return totals


@contextmanager
def _kept_open(files: Collection[File]) -> Iterator[None]:
    """Keeps changed corpora open. Each is read twice, and git unpacks an open file only once."""
    with ExitStack() as stack:
        for file in files if sum(file.size() for file in files) <= _MOST_KEPT_BYTES else ():
            with suppress(InputError):  # The replay says so, or makes a repair of it.
                stack.enter_context(file.open())
        yield


@dataclass
class _SetGroup:
    """Replays rows through several sets of one language at once. Each method returns a result per set."""

    sets: tuple[SetComparison, ...]
    watchers: Mapping[SetComparison, Sequence[Watcher]]

    @cached_property
    def _replayer(self) -> Callable[[Rows], list[ReplayResult]]:
        return self.sets[0].language.replayer([each.pair for each in self.sets])

    def replay_file(self, file: File, count: _RowCounter) -> list[SetReplay]:
        results = self._replay(file, "b", count)
        for each in results:
            each.sizes[file.path] = each.cases
        return results

    def replay_removed(self, dropped: _Files, added: _Files, count: _RowCounter) -> list[SetReplay]:
        removals = Removals(dropped, added, self.sets[0].language, self._replayer)
        results = self._replay(removals, "a", count)
        digest = hashlib.sha256(b"".join(sorted(removals.digests))).hexdigest()
        for each in results:
            each.removed, each.removed_digest, each.unreadable = each.cases, digest, removals.unreadable
            each.type_warnings.clear()
        return results

    def _replay(self, rows: File | Removals, side: Literal["a", "b"], count: _RowCounter) -> list[SetReplay]:
        results = [SetReplay() for _ in self.sets]
        for batch, found in scan(rows, lambda batch: self._replayer(batch), count):
            for comparison, result, each in zip(self.sets, results, found, strict=True):
                result.add(batch, side, each)
                for watcher in self.watchers.get(comparison, ()) if side == "b" else ():
                    result.is_suspect = result.is_suspect or batch.through(watcher)
        return results

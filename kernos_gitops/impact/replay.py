"""This module replays the rows of both sides through every changed set, and reads each corpus once."""

from __future__ import annotations

import hashlib
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Literal, TypeAlias

from kernos_gitops.core.errors import Problem
from kernos_gitops.core.files import File
from kernos_gitops.corpus.cases import Rows
from kernos_gitops.corpus.jobs import Job, JobRunner
from kernos_gitops.corpus.reader import Batch, scan
from kernos_gitops.impact.comparison import SetComparison
from kernos_gitops.impact.model import Flip
from kernos_gitops.impact.removals import Removals
from kernos_gitops.languages.interface import Language, ReplayResult

_RowCounter: TypeAlias = Callable[[int], None]
_SetGroup: TypeAlias = tuple[SetComparison, ...]
_Replayers: TypeAlias = Callable[[_SetGroup], Callable[[Rows], list[ReplayResult]]]
_MOST_KEPT_BYTES = 300 << 20


@dataclass
class SetReplay:
    """This is what the recorded cases showed for one set."""

    cases: int = 0
    flips: list[Flip] = field(default_factory=list)
    reached: set[int] = field(default_factory=set)
    type_warnings: Counter[tuple[str, str]] = field(default_factory=Counter)
    """This counts rows with a field of an unexpected type, by file and by the warning's words."""
    empty: list[str] = field(default_factory=list)
    """These corpora hold no case, as a failed export leaves them."""
    removed: int = 0
    removed_digest: str = ""
    unreadable: dict[File, Problem] = field(default_factory=dict)

    def add(self, batch: Batch, side: Literal["a", "b"], found: ReplayResult) -> None:
        """Adds what one batch of rows showed."""
        self.cases += len(batch.rows)
        self.flips += [
            Flip(batch.file, batch.lines[i], side, batch.rows[i], old, new) for i, old, new in found.flips
        ]
        self.reached |= found.reached
        self.type_warnings.update({(batch.file, phrase): n for phrase, n in found.type_warnings.items()})

    def absorb(self, other: SetReplay) -> None:
        self.cases += other.cases
        self.flips += other.flips
        self.reached |= other.reached
        self.type_warnings += other.type_warnings
        self.empty += other.empty
        self.removed += other.removed
        self.removed_digest += other.removed_digest
        self.unreadable |= other.unreadable


def replay(comparisons: Sequence[SetComparison], run: JobRunner) -> dict[SetComparison, SetReplay]:
    """Replays each set's corpora, and also the rows that the change removes from them."""
    readers: dict[tuple[File, Language], list[SetComparison]] = defaultdict(list)
    with_removals: dict[tuple[tuple[File, ...], tuple[File, ...], Language], list[SetComparison]] = (
        defaultdict(list)
    )
    for each in comparisons:
        for file in each.corpora:
            readers[file, each.language].append(each)
        if dropped := each.dropped:
            with_removals[dropped, each.added, each.language].append(each)

    replayers: _Replayers = cache(lambda group: group[0].language.replayer([each.pair for each in group]))
    jobs = [
        Job([file], partial(_replay_file, file, tuple(group), replayers))
        for (file, _), group in readers.items()
    ] + [
        Job(dropped + added, partial(_replay_removed, dropped, added, tuple(group), replayers))
        for (dropped, added, _), group in with_removals.items()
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
            stack.enter_context(file.open())
        yield


def _replay_file(file: File, group: _SetGroup, replayers: _Replayers, count: _RowCounter) -> list[SetReplay]:
    results = _replay_rows(file, "b", group, replayers, count)
    if not results[0].cases:
        results[0].empty.append(file.path)
    return results


def _replay_removed(
    dropped: Sequence[File],
    added: Sequence[File],
    group: _SetGroup,
    replayers: _Replayers,
    count: _RowCounter,
) -> list[SetReplay]:
    removals = Removals(dropped, added, group[0].language, replayers(group))
    results = _replay_rows(removals, "a", group, replayers, count)
    digest = hashlib.sha256(b"".join(sorted(removals.digests))).hexdigest()
    for result in results:
        result.removed, result.removed_digest, result.unreadable = result.cases, digest, removals.unreadable
        result.type_warnings.clear()
    return results


def _replay_rows(
    rows: File | Iterable[Batch],
    side: Literal["a", "b"],
    group: _SetGroup,
    replayers: _Replayers,
    count: _RowCounter,
) -> list[SetReplay]:
    results = [SetReplay() for _ in group]
    for batch, found in scan(rows, lambda batch: replayers(group)(batch), count):
        for result, each in zip(results, found, strict=True):
            result.add(batch, side, each)
    return results

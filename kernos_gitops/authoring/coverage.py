"""This module counts how many recorded cases each rule or constraint matches and decides."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial

from kernos_gitops.authoring.checked_files import CheckedFiles
from kernos_gitops.authoring.formats import clause_as_json
from kernos_gitops.core.errors import InputError
from kernos_gitops.core.files import File
from kernos_gitops.core.text import counted
from kernos_gitops.core.values import Json
from kernos_gitops.corpus.jobs import Job, JobRunner
from kernos_gitops.corpus.reader import scan
from kernos_gitops.languages.advisor import ClauseCounter
from kernos_gitops.languages.advisors import ADVISORS
from kernos_gitops.languages.interface import Clause
from kernos_gitops.report.styling import table

_TEXT_WIDTH = 70


@dataclass
class Counts:
    cases: int = 0
    matches: Counter[str] = field(default_factory=Counter)
    decides: Counter[str] = field(default_factory=Counter)

    def add(self, cases: int, matches: Counter[str], decides: Counter[str]) -> None:
        self.cases += cases
        self.matches += matches
        self.decides += decides

    def reaches(self, clause: Clause) -> bool:
        return clause.key in self.matches or clause.key in self.decides


@dataclass(frozen=True)
class SetCoverage:
    name: str
    counter: ClauseCounter
    counts: Counts = field(default_factory=Counts)


def measure(checked: CheckedFiles, run: JobRunner) -> list[SetCoverage]:
    """Returns the coverage of each set with a wanted file. Raises ``InputError`` if a file cannot be read."""
    side = checked.side
    sets = [
        each
        for each in side.sets.values()
        if any(file.path in checked.wanted for file in (*each.corpora, *(m.file for m in each.members)))
    ]
    if problems := [*side.faults, *(p for each in sets for m in each.members for p in m.problems)]:
        raise InputError(*dict.fromkeys(problems))
    found, readers = [], defaultdict[File, list[SetCoverage]](list)
    for each in sorted(sets, key=lambda each: each.name):
        policies = [member.policy for member in each.members if member.policy]
        found.append(SetCoverage(each.name, ADVISORS[each.language.name].clause_counter(policies)))
        for file in each.corpora:
            readers[file].append(found[-1])
    jobs = [Job([file], partial(_count, file, group)) for file, group in readers.items()]
    for group, results in zip(readers.values(), run(jobs), strict=True):
        for covered, counts in zip(group, results, strict=True):
            covered.counts.add(counts.cases, counts.matches, counts.decides)
    return found


def _count(file: File, group: Sequence[SetCoverage], progress: Callable[[int], None]) -> list[Counts]:
    results = [Counts() for _ in group]
    for batch, found in scan(file, lambda rows: [each.counter.count(rows) for each in group], progress):
        for counts, (matches, decides) in zip(results, found, strict=True):
            counts.add(len(batch.rows), matches, decides)
    return results


class Coverage:
    """This sums up several sets. A clause that they share counts once, and is reached if any reaches it."""

    def __init__(self, sets: Sequence[SetCoverage]) -> None:
        self._sets = sets
        written = [(clause, each.counts) for each in sets for clause in each.counter.written]
        self.total = len({clause for clause, _ in written})
        self.reached = len({clause for clause, counts in written if counts.reaches(clause)})

    @property
    def percent(self) -> float:
        """Returns the share of clauses that are reached, rounded down so that 100 means all."""
        return self.reached * 1000 // self.total / 10 if self.total else 100.0

    def as_json(self) -> Json:
        sets = [
            {
                "name": each.name,
                "cases": each.counts.cases,
                "clauses": [_clause(clause, each.counts) for clause in each.counter.written],
                "implied": [_clause(clause, each.counts) for clause in each.counter.implied],
            }
            for each in self._sets
        ]
        totals = {"total": self.total, "reached": self.reached, "percent": self.percent}
        return {"schema": "kernos-gitops.coverage/1", **totals, "sets": sets}

    def as_lines(self) -> Iterator[str]:
        for each in self._sets:
            counts = each.counts
            yield f"{each.name}: {counted(counts.cases, 'case')}"
            yield "    matches    decides"
            rows = [_row(c, counts, f"{c.file}:{c.line}") for c in each.counter.written]
            rows += [_row(c, counts, "") for c in each.counter.implied if counts.decides[c.key]]
            yield from table(rows)
            yield ""
        yield f"Cases reach {self.reached:,} of {self.total:,} rules and constraints ({self.percent:g}%)"


def _row(clause: Clause, counts: Counts, place: str) -> tuple[str, str, str]:
    text = clause.text if len(clause.text) <= _TEXT_WIDTH else f"{clause.text[: _TEXT_WIDTH - 3]}..."
    remark = "" if counts.reaches(clause) else "NOT REACHED: "
    return f"{counts.matches[clause.key]:11,}{counts.decides[clause.key]:11,}", place, remark + text


def _clause(clause: Clause, counts: Counts) -> Json:
    cases = {"matches": counts.matches[clause.key], "decides": counts.decides[clause.key]}
    return clause_as_json(clause) | cases | {"reached": counts.reaches(clause)}

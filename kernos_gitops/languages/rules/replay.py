"""This module replays rows. A case can flip only if a changed rule matches it, so only those are decided."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property

from kernos_gitops.corpus.cases import Rows
from kernos_gitops.languages.interface import Outcome, ReplayResult
from kernos_gitops.languages.rules import outcomes
from kernos_gitops.languages.rules.edits import Alignment
from kernos_gitops.languages.rules.fields import AMOUNT, CURRENCY
from kernos_gitops.languages.rules.frame import Frame, Projection
from kernos_gitops.languages.rules.program import Program
from kernos_gitops.languages.rules.syntax import RulePolicy

_FEW_RULES = 4


class _ReplayedPair:
    """Holds the two sides of one set, and screens rows with the rules that differ between them."""

    def __init__(self, alignment: Alignment) -> None:
        self._alignment = alignment
        changed = [(n, entry) for n, edit in enumerate(alignment.edits) for entry in edit.rules]
        self._edit_numbers = [number for number, _ in changed]
        self._screen = Program([entry.decider for _, entry in changed])
        self.decides_every_row = len(changed) > sum(map(len, alignment.sides)) / 2 + _FEW_RULES
        """Whether most rules changed. Screening the rows first would then take 1.6 times as long."""
        self._reached: set[int] = set()
        self._suspects: dict[tuple[str, str], tuple[Program, dict[str, int], int]] = {}
        # With nothing to replay, the rows are still checked for the types that the rules expect.
        self.screened_paths = (self._screen if changed else self.programs[1]).condition_paths()

    @cached_property
    def programs(self) -> list[Program]:
        return [Program([entry.decider for entry in side]) for side in self._alignment.sides]

    def screen(self, frame: Frame, result: ReplayResult) -> set[int]:
        """Returns the rows that may flip, and tells the result which edits the rows so far have reached."""
        by_edit: dict[int, set[int]] = defaultdict(set)
        for position, hits in self._screen.matches(frame, self._reached if self.decides_every_row else ()):
            self._reached.add(position)
            number = self._edit_numbers[position]
            if self._alignment.edits[number].only_changes_condition:
                by_edit[number].symmetric_difference_update(hits)
            else:
                by_edit[number].update(hits)
        result.reached = {self._edit_numbers[position] for position in self._reached}
        return set(frame.indexes) if self.decides_every_row else set[int]().union(*by_edit.values())

    def blame(self, frame: Frame, flips: Sequence[tuple[int, Outcome, Outcome]]) -> list[int]:
        """Returns the number of the edit that each of these flips of the frame's rows is blamed on."""
        blamed: dict[int, int] = {}
        doubtful: dict[tuple[str, str], list[int]] = defaultdict(list)
        for row, before, after in flips:
            cause = before.decision.clause.key, after.decision.clause.key
            if cause not in self._suspects:
                rules, otherwise = self._alignment.suspects(before.decision, after.decision)
                numbers = {entry.decider.key: number for entry, number in rules}
                self._suspects[cause] = Program([entry.decider for entry, _ in rules]), numbers, otherwise
            _, numbers, blamed[row] = self._suspects[cause]
            if numbers:
                doubtful[cause].append(row)
        for cause, rows in doubtful.items():
            program, numbers, otherwise = self._suspects[cause]
            for row, first in zip(rows, program.decide(frame, rows), strict=True):
                blamed[row] = numbers.get(first.decision.clause.key, otherwise)
        return list(blamed.values())


class RuleReplayer:
    """Finds the flips in a batch. It decodes the few fields that screen, then more of the rows that pass."""

    def __init__(self, alignments: Sequence[Alignment]) -> None:
        self._pairs = list(map(_ReplayedPair, alignments))
        self._narrow = Projection(path for each in self._pairs for path in each.screened_paths)

    @cached_property
    def _wide(self) -> Projection:
        programs = [program for each in self._pairs for program in each.programs]
        # An item's sentence reads the amount and currency, so a bad one must be reported here, with its line.
        return Projection({AMOUNT, CURRENCY}.union(*(program.decision_paths() for program in programs)))

    def __call__(self, rows: Rows) -> list[ReplayResult]:
        decides_every_row = any(each.decides_every_row for each in self._pairs)
        frame = (self._wide if decides_every_row else self._narrow).frame(rows)
        results = [ReplayResult(type_warnings=frame.type_warnings(p.screened_paths)) for p in self._pairs]
        candidates = [each.screen(frame, result) for each, result in zip(self._pairs, results, strict=True)]
        if chosen := sorted(set[int]().union(*candidates)):
            wide = frame if decides_every_row else self._wide.frame_of(rows, chosen)
            places = {row: place for place, row in enumerate(chosen)}
            for pair, own, result in zip(self._pairs, map(sorted, candidates), results, strict=True):
                at = [places[row] for row in own]
                before, after = (program.decide(wide, at) for program in pair.programs)
                decided = zip(at, before, after, strict=True)
                flips = [found for found in decided if outcomes.flips(found[1], found[2])]
                result.flips = [(chosen[place], old, new) for place, old, new in flips]
                result.blamed = pair.blame(wide, flips)
        return results


class BatchDecider:
    """Gives each row of a batch its outcome, and counts the fields of a wrong type."""

    def __init__(self, policies: Sequence[RulePolicy]) -> None:
        self._program = Program(outcomes.deciders(policies))
        self._paths = self._program.decision_paths()
        self._projection = Projection(self._paths)

    def __call__(self, rows: Rows) -> tuple[list[Outcome], Counter[str]]:
        frame = self._projection.frame(rows)
        return self._program.decide(frame, frame.indexes), frame.type_warnings(self._paths)

"""The fast path. A case can flip only if a changed rule matches it, so only those cases are decided."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property

from kernos_gitops.corpus.cases import BadRow, Rows
from kernos_gitops.languages.interface import Outcome, ReplayResult
from kernos_gitops.languages.rules import edits, outcomes
from kernos_gitops.languages.rules.fields import AMOUNT, CURRENCY
from kernos_gitops.languages.rules.frame import Frame, Projection
from kernos_gitops.languages.rules.program import Program
from kernos_gitops.languages.rules.syntax import RulePolicy

_FEW_RULES = 4


class _Comparison:
    def __init__(self, before: Sequence[RulePolicy], after: Sequence[RulePolicy]) -> None:
        self._policies = before, after
        sides = [
            (n, side)
            for n, pair in enumerate(edits.paired(before, after))
            for side in pair
            if side is not None
        ]
        self._edit_numbers = [number for number, _ in sides]
        self._screen = Program([decider for _, decider in sides])
        # With nothing to replay, the rows are still checked for the types that the rules expect.
        self.wholesale = len(sides) > sum(len(policy.rules) for policy in (*before, *after)) / 2 + _FEW_RULES
        """So many rules changed that screening the rows would cost more than it saves."""
        self._reached: set[int] = set()
        self.screened_paths = (self._screen if sides else self.programs[1]).condition_paths()

    @cached_property
    def programs(self) -> list[Program]:
        return [Program(outcomes.deciders(policies)) for policies in self._policies]

    def screen(self, frame: Frame, tally: ReplayResult) -> set[int]:
        """The rows that may flip. Tells the tally which edits the rows so far have reached."""
        candidates = set(frame.indexes if self.wholesale else ())
        for position, hits in self._screen.matches(frame, skip=self._reached if self.wholesale else ()):
            self._reached.add(position)
            candidates.update(hits)
        tally.reached = {self._edit_numbers[position] for position in self._reached}
        return candidates


class Replayer:
    def __init__(self, pairs: Sequence[tuple[Sequence[RulePolicy], Sequence[RulePolicy]]]) -> None:
        self._comparisons = [_Comparison(before, after) for before, after in pairs]
        self._narrow = Projection(path for each in self._comparisons for path in each.screened_paths)

    @cached_property
    def _wide(self) -> Projection:
        programs = [program for each in self._comparisons for program in each.programs]
        # With the fields that an item's sentence reads, so that a bad one is reported with its line.
        return Projection({AMOUNT, CURRENCY}.union(*(program.decision_paths() for program in programs)))

    def __call__(self, rows: Rows) -> list[ReplayResult]:
        wholesale = any(each.wholesale for each in self._comparisons)
        frame = (self._wide if wholesale else self._narrow).frame(rows)
        tallies = [
            ReplayResult(type_warnings=frame.type_warnings(each.screened_paths)) for each in self._comparisons
        ]
        candidates = [
            each.screen(frame, tally) for each, tally in zip(self._comparisons, tallies, strict=True)
        ]
        if chosen := sorted(set[int]().union(*candidates)):
            wide = frame if wholesale else self._decode_again(rows, chosen)
            places = {row: place for place, row in enumerate(chosen)}
            for comparison, own, tally in zip(
                self._comparisons, map(sorted, candidates), tallies, strict=True
            ):
                at = [places[row] for row in own]
                before, after = (program.decide(wide, at) for program in comparison.programs)
                tally.flips = [
                    found
                    for found in zip(own, before, after, strict=True)
                    if outcomes.flips(found[1], found[2])
                ]
        return tallies

    def _decode_again(self, rows: Rows, chosen: list[int]) -> Frame:
        try:
            return self._wide.frame([rows[index] for index in chosen])
        except BadRow as error:
            raise BadRow(chosen[error.index], error.cause, error.column) from None


class BatchDecider:
    def __init__(self, policies: Sequence[RulePolicy]) -> None:
        self._program = Program(outcomes.deciders(policies))
        self._paths = self._program.decision_paths()
        self._projection = Projection(self._paths)

    def __call__(self, rows: Rows) -> tuple[list[Outcome], Counter[str]]:
        frame = self._projection.frame(rows)
        return self._program.decide(frame, frame.indexes), frame.type_warnings(self._paths)

"""This module replays rows. A case can flip only if a changed rule matches it, so only those are decided."""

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


class _ReplayedPair:
    """Holds the two sides of one set, and screens rows with the rules that differ between them."""

    def __init__(self, before: Sequence[RulePolicy], after: Sequence[RulePolicy]) -> None:
        self._policies = before, after
        changed = [(n, rule) for n, pair in enumerate(edits.paired(before, after)) for rule in pair if rule]
        self._edit_numbers = [number for number, _ in changed]
        self._screen = Program([decider for _, decider in changed])
        rule_count = sum(len(policy.rules) for policy in (*before, *after))
        self.decides_every_row = len(changed) > rule_count / 2 + _FEW_RULES
        """Whether most rules changed. Screening the rows first would then take 1.6 times as long."""
        self._reached: set[int] = set()
        # With nothing to replay, the rows are still checked for the types that the rules expect.
        self.screened_paths = (self._screen if changed else self.programs[1]).condition_paths()

    @cached_property
    def programs(self) -> list[Program]:
        return [Program(outcomes.deciders(policies)) for policies in self._policies]

    def screen(self, frame: Frame, result: ReplayResult) -> set[int]:
        """Returns the rows that may flip, and tells the result which edits the rows so far have reached."""
        candidates, skip = (set(frame.indexes), self._reached) if self.decides_every_row else (set(), set())
        for position, hits in self._screen.matches(frame, skip):
            self._reached.add(position)
            candidates.update(hits)
        result.reached = {self._edit_numbers[position] for position in self._reached}
        return candidates


class RuleReplayer:
    """Finds the flips in a batch. It decodes the few fields that screen, then more of the rows that pass."""

    def __init__(self, pairs: Sequence[tuple[Sequence[RulePolicy], Sequence[RulePolicy]]]) -> None:
        self._pairs = [_ReplayedPair(before, after) for before, after in pairs]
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
            wide = frame if decides_every_row else self._decode_again(rows, chosen)
            places = {row: place for place, row in enumerate(chosen)}
            for pair, own, result in zip(self._pairs, map(sorted, candidates), results, strict=True):
                at = [places[row] for row in own]
                before, after = (program.decide(wide, at) for program in pair.programs)
                decided = zip(own, before, after, strict=True)
                result.flips = [found for found in decided if outcomes.flips(found[1], found[2])]
        return results

    def _decode_again(self, rows: Rows, chosen: list[int]) -> Frame:
        try:
            return self._wide.frame([rows[index] for index in chosen])
        except BadRow as error:
            raise BadRow(chosen[error.index], error.cause, error.column) from None


class BatchDecider:
    """Gives each row of a batch its outcome, and counts the fields of a wrong type."""

    def __init__(self, policies: Sequence[RulePolicy]) -> None:
        self._program = Program(outcomes.deciders(policies))
        self._paths = self._program.decision_paths()
        self._projection = Projection(self._paths)

    def __call__(self, rows: Rows) -> tuple[list[Outcome], Counter[str]]:
        frame = self._projection.frame(rows)
        return self._program.decide(frame, frame.indexes), frame.type_warnings(self._paths)

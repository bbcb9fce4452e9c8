"""This module finds the recorded rows that break claims."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from kernos_gitops.corpus.cases import Rows
from kernos_gitops.languages.guarantor import ClaimProof
from kernos_gitops.languages.rules import outcomes
from kernos_gitops.languages.rules.fields import KIND
from kernos_gitops.languages.rules.frame import Frame, Projection
from kernos_gitops.languages.rules.guarantees.claims import RuleClaim
from kernos_gitops.languages.rules.guarantees.odd_rows import OddRowFinder
from kernos_gitops.languages.rules.program import Program
from kernos_gitops.languages.rules.syntax import RulePolicy


class RuleBreachFinder:
    """Gives the rows that break each claim, ascending. A claim that no row breaks is left out.

    A claim that is proved is held only to the rows that its proof may not cover.
    """

    def __init__(
        self, policies: Sequence[RulePolicy], claims: Sequence[RuleClaim], proofs: Sequence[ClaimProof]
    ) -> None:
        self._claims = claims
        self._program = Program(outcomes.deciders(policies))
        self._conditions = Program([claim.when.decider for claim in claims])
        self._proved = {number for number, proof in enumerate(proofs) if proof.state == "holds"}
        paths = self._program.decision_paths() | self._conditions.condition_paths()
        self._projection = Projection(paths)
        self._odd_rows = OddRowFinder({KIND, *paths})

    def __call__(self, rows: Rows) -> Mapping[int, Sequence[int]]:
        found: dict[int, list[int]] = {}
        if len(self._proved) < len(self._claims):
            found = self._breaches(self._projection.frame(rows), skip=self._proved)
        if odd := self._odd_rows(rows):
            among_odd = self._breaches(self._projection.frame_of(rows, odd), skip=set())
            for number in self._proved & among_odd.keys():
                found[number] = [odd[place] for place in among_odd[number]]
        return found

    def _breaches(self, frame: Frame, skip: set[int]) -> dict[int, list[int]]:
        applying: dict[int, list[int]] = defaultdict(list)
        for number, hits in self._conditions.matches(frame, skip):
            applying[number] += hits
        chosen = sorted(set[int]().union(*applying.values()))
        decided = dict(zip(chosen, self._program.decide(frame, chosen), strict=True))
        found = {}
        for number, hits in applying.items():
            is_broken_by = self._claims[number].demand.is_broken_by
            if breaking := sorted(row for row in hits if is_broken_by(decided[row])):
                found[number] = breaking
        return found

"""Rule policies behind the interface that every language has."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, cast

from kernos_gitops.config.directory import Directory
from kernos_gitops.core.approvers import REPORTING_LINE, Approver
from kernos_gitops.core.values import Json
from kernos_gitops.corpus.cases import Rows
from kernos_gitops.languages.interface import DRAFT, Edit, Ground, Outcome, Pair, Policy, Proof, Tally
from kernos_gitops.languages.rules import canonical, edits, parser, wording
from kernos_gitops.languages.rules.replay import BatchDecider, Replayer
from kernos_gitops.languages.rules.syntax import RulePolicy

if TYPE_CHECKING:
    from kernos_gitops.languages.advisor import Advisor


def _own(policies: Sequence[Policy]) -> Sequence[RulePolicy]:
    return cast(Sequence[RulePolicy], policies)


class Rules:
    name = "rules"
    suffixes: tuple[str, ...] = parser.SUFFIXES
    combines = True
    runs_on_kernel = True

    def name_of(self, source: str, file: str) -> str:
        return parser.name_of(source, file)

    def parse(self, source: str, file: str, version: str = DRAFT) -> Policy:
        return parser.parse(source, file, version)

    def canonical_case(self, row: bytes) -> bytes:
        return canonical.case(row)

    def decider(self, policies: Sequence[Policy]) -> Callable[[Rows], tuple[list[Outcome], Counter[str]]]:
        return BatchDecider(_own(policies))

    def resolve(self, outcome: Outcome, directory: Directory) -> dict[str, Json]:
        approver, target = outcome.result["approver"], outcome.result["escalate_to"]
        if target == REPORTING_LINE:
            target = directory.escalation(Approver(**approver), REPORTING_LINE).as_json()
        return outcome.result | {"escalates_to": target}

    def edits(self, pair: Pair) -> list[Edit]:
        return [
            Edit(a.ground.clause if a else None, b.ground.clause if b else None, wording.edit_in_words(a, b))
            for a, b in edits.paired(_own(pair.a), _own(pair.b))
        ]

    def replayer(self, pairs: Sequence[Pair]) -> Callable[[Rows], list[Tally]]:
        return Replayer([(_own(pair.a), _own(pair.b)) for pair in pairs])

    def prove(self, pair: Pair, *, alone: bool = False) -> Proof:
        from kernos_gitops.languages.rules import proof  # loads z3

        return proof.prove(_own(pair.a), _own(pair.b), alone=alone)

    def describe(self, a: Ground, b: Ground, rows: Rows) -> str:
        return wording.sentence(a, b, rows)

    def amounts(self, rows: Rows) -> list[float | None]:
        return wording.amounts(rows)

    def advisor(self) -> "Advisor":
        from kernos_gitops.languages.rules.advice import RuleAdvisor

        return RuleAdvisor()


RULES = Rules()

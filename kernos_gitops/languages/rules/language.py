"""This module puts rule policies behind the ``Language`` interface, which documents each method."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import cast

from kernos_gitops.corpus.cases import Rows
from kernos_gitops.languages.interface import Edit, Outcome, Policy, PolicyPair, Proof, ReplayResult
from kernos_gitops.languages.rules import canonical, edits, parser, wording
from kernos_gitops.languages.rules.replay import BatchDecider, RuleReplayer
from kernos_gitops.languages.rules.single_case import CaseDecider
from kernos_gitops.languages.rules.syntax import RulePolicy


def _own(policies: Sequence[Policy]) -> Sequence[RulePolicy]:
    return cast(Sequence[RulePolicy], policies)


class Rules:
    name = "rules"
    suffixes: tuple[str, ...] = parser.SUFFIXES
    combines = True
    name_of = staticmethod(parser.name_of)
    parse = staticmethod(parser.parse)
    canonical_case = staticmethod(canonical.case)
    describe = staticmethod(wording.sentence)
    amounts = staticmethod(wording.amounts)

    def decider(self, policies: Sequence[Policy]) -> Callable[[Rows], tuple[list[Outcome], Counter[str]]]:
        return BatchDecider(_own(policies))

    def case_decider(self, policies: Sequence[Policy]) -> Callable[[bytes], Outcome]:
        return CaseDecider(_own(policies))

    def edits(self, pair: PolicyPair) -> list[Edit]:
        return [
            Edit(
                before.decision.clause if before else None,
                after.decision.clause if after else None,
                wording.edit_in_words(before, after),
            )
            for before, after in edits.paired(_own(pair.before), _own(pair.after))
        ]

    def replayer(self, pairs: Sequence[PolicyPair]) -> Callable[[Rows], list[ReplayResult]]:
        return RuleReplayer([(_own(pair.before), _own(pair.after)) for pair in pairs])

    def prove(self, pair: PolicyPair, *, alone: bool = False) -> Proof:
        from kernos_gitops.languages.rules import proof  # put off, because it loads z3

        return proof.prove(_own(pair.before), _own(pair.after), alone=alone)


RULES = Rules()

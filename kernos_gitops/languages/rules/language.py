"""This module puts rule policies behind the ``Language`` interface, which documents each method."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import cast

from kernos_gitops.core.values import FieldPath, Json
from kernos_gitops.corpus.cases import Rows
from kernos_gitops.languages.interface import (
    Edit,
    EditProof,
    Outcome,
    Policy,
    PolicyPair,
    Proof,
    ReplayResult,
)
from kernos_gitops.languages.rules import canonical, edits, parser, wording
from kernos_gitops.languages.rules.edit_words import edit_in_words, subject_of
from kernos_gitops.languages.rules.fields import AMOUNT
from kernos_gitops.languages.rules.neighbours import EditContents
from kernos_gitops.languages.rules.replay import BatchDecider, RuleReplayer
from kernos_gitops.languages.rules.single_case import CaseDecider
from kernos_gitops.languages.rules.syntax import RulePolicy


def _own(policies: Sequence[Policy]) -> Sequence[RulePolicy]:
    return cast(Sequence[RulePolicy], policies)


def _aligned(pair: PolicyPair) -> edits.Alignment:
    return edits.aligned(tuple(_own(pair.before)), tuple(_own(pair.after)))


class Rules:
    name = "rules"
    suffixes: tuple[str, ...] = parser.SUFFIXES
    combines = True
    amount_field: FieldPath = AMOUNT
    counts_minor_units = False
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
                edit.before.decider.decision.clause if edit.before else None,
                edit.after.decider.decision.clause if edit.after else None,
                edit_in_words(edit),
                tuple(dict.fromkeys(entry.policy for entry in edit.rules)),
                edit.moved,
                subject_of(edit),
            )
            for edit in _aligned(pair).edits
        ]

    def edit_contents(self, pair: PolicyPair) -> Callable[[int, bool], Json]:
        return EditContents(_aligned(pair))

    def replayer(self, pairs: Sequence[PolicyPair]) -> Callable[[Rows], list[ReplayResult]]:
        return RuleReplayer(list(map(_aligned, pairs)))

    def prove_edits(self, pair: PolicyPair, *, looser_alone: bool = False) -> list[EditProof]:
        from kernos_gitops.languages.rules import proof  # put off, because it loads z3

        return proof.prove_edits(_aligned(pair), looser_alone=looser_alone)

    def prove(self, pair: PolicyPair, *, alone: bool = False) -> Proof:
        from kernos_gitops.languages.rules import proof  # put off, because it loads z3

        return proof.prove(_own(pair.before), _own(pair.after), alone=alone)


RULES = Rules()

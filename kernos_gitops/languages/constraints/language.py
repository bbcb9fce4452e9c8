"""This module puts constraint policies behind the interface that every language has."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial

from kernos_gitops.core.files import stem_of
from kernos_gitops.core.values import FieldPath, Json
from kernos_gitops.corpus.cases import Rows
from kernos_gitops.languages.constraints import parser, proof, rows
from kernos_gitops.languages.constraints.describe import amounts, describe
from kernos_gitops.languages.constraints.flips import ConstraintChange
from kernos_gitops.languages.constraints.model import sole_policy
from kernos_gitops.languages.constraints.replay import ConstraintDecider, replay
from kernos_gitops.languages.interface import (
    DRAFT,
    Edit,
    EditProof,
    Outcome,
    Policy,
    PolicyPair,
    Proof,
    ReplayResult,
)


class ConstraintLanguage:
    name = "constraints"
    suffixes: tuple[str, ...] = (".constraints.yml", ".constraints.yaml", ".constraints.json")
    combines = False
    amount_field: FieldPath = ("payment", "amount")
    counts_minor_units = True
    canonical_case = staticmethod(rows.canonical_case)
    describe = staticmethod(describe)
    amounts = staticmethod(amounts)

    def name_of(self, source: str, file: str) -> str:
        stem = stem_of(file, self.suffixes)
        return file.rpartition("/")[2] if stem is None else stem

    def parse(self, source: str, file: str, version: str = DRAFT) -> Policy:
        return parser.parse(source, file, self.name_of(source, file), version)

    def decider(self, policies: Sequence[Policy]) -> Callable[[Rows], tuple[list[Outcome], Counter[str]]]:
        return ConstraintDecider(sole_policy(policies)).decide_batch

    def case_decider(self, policies: Sequence[Policy]) -> Callable[[bytes], Outcome]:
        return ConstraintDecider(sole_policy(policies)).decide_row

    def edits(self, pair: PolicyPair) -> list[Edit]:
        return _change(pair).edits

    def edit_contents(self, pair: PolicyPair) -> Callable[[int, bool], Json]:
        return _change(pair).content

    def prove_edits(self, pair: PolicyPair, *, looser_alone: bool = False) -> list[EditProof]:
        """Ignores ``looser_alone``, because a constraint policy always stands alone."""
        return proof.prove_edits(_change(pair))

    def replayer(self, pairs: Sequence[PolicyPair]) -> Callable[[Rows], list[ReplayResult]]:
        return partial(replay, [_change(pair) for pair in pairs])

    def prove(self, pair: PolicyPair, *, alone: bool = False) -> Proof:
        """Ignores ``alone``, because a constraint policy always stands alone."""
        return proof.prove(_change(pair))


def _change(pair: PolicyPair) -> ConstraintChange:
    return ConstraintChange(sole_policy(pair.before), sole_policy(pair.after))


CONSTRAINTS = ConstraintLanguage()

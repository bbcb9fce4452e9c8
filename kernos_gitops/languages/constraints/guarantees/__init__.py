"""This package is the ``Guarantor`` of constraint policies, whose interface documents each method."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import cast

from kernos_gitops.core.documents import Node, Source
from kernos_gitops.corpus.cases import Rows
from kernos_gitops.languages.advisor import CorpusSurvey, Finding
from kernos_gitops.languages.constraints.guarantees import breaches, proof
from kernos_gitops.languages.constraints.guarantees.claim import WITHIN, ConstraintClaim, read_claim
from kernos_gitops.languages.constraints.guarantees.lint import lint_claim
from kernos_gitops.languages.constraints.model import sole_policy
from kernos_gitops.languages.guarantor import Claim, ClaimProof, Counterexample
from kernos_gitops.languages.interface import Policy


def _own(claim: Claim) -> ConstraintClaim:
    return cast(ConstraintClaim, claim)


class ConstraintGuarantor:
    keys: tuple[str, ...] = (WITHIN,)
    proved_for = "every possible case"

    def read(self, guarantee: Node, source: Source) -> Claim:
        return read_claim(guarantee, source)

    def prove(self, policies: Sequence[Policy], claims: Sequence[Claim]) -> list[ClaimProof]:
        policy = sole_policy(policies)
        return [proof.prove_claim(policy, _own(claim)) for claim in claims]

    def implies(self, stronger: Sequence[Claim], weaker: Claim) -> bool:
        return proof.implies(list(map(_own, stronger)), _own(weaker))

    def breach_finder(
        self, policies: Sequence[Policy], claims: Sequence[Claim], proofs: Sequence[ClaimProof]
    ) -> Callable[[Rows], Mapping[int, Sequence[int]]]:
        """Skips the claims that hold, because a proof covers every JSON value."""
        suspects = {n: _own(claim) for n, claim in enumerate(claims) if proofs[n].state != "holds"}
        return partial(breaches.find_breaches, sole_policy(policies), suspects)

    def counterexample_in(self, policies: Sequence[Policy], claim: Claim, row: bytes) -> Counterexample:
        policy = sole_policy(policies)
        assert policy is not None
        return breaches.counterexample_in(policy, _own(claim), row)

    def as_policies(self, claims: Sequence[Claim]) -> Sequence[Policy]:
        """Returns none. The survey for the set's own policy records every attribute of its action."""
        return ()

    def lint(self, claim: Claim, survey: CorpusSurvey) -> Iterable[Finding]:
        return lint_claim(_own(claim), survey)


CONSTRAINT_GUARANTOR = ConstraintGuarantor()

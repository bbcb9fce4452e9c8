"""This module puts rule policies behind the ``Guarantor`` interface, which documents each method."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import cast

from msgspec.structs import replace

from kernos_gitops.core.documents import Node, Source
from kernos_gitops.corpus.cases import Rows
from kernos_gitops.languages.advisor import CorpusSurvey, Finding
from kernos_gitops.languages.guarantor import Claim, ClaimProof, Counterexample
from kernos_gitops.languages.interface import Policy
from kernos_gitops.languages.rules.guarantees import reading
from kernos_gitops.languages.rules.guarantees.breaches import RuleBreachFinder
from kernos_gitops.languages.rules.guarantees.claims import RuleClaim
from kernos_gitops.languages.rules.syntax import RulePolicy

_Policies = Sequence[RulePolicy]
_Claims = Sequence[RuleClaim]


class RuleGuarantor:
    """Imports the prover and the advice only where they are used, because both are slow to load."""

    keys: tuple[str, ...] = reading.KEYS
    proved_for = "every case whose documented fields have their documented types"

    def read(self, guarantee: Node, source: Source) -> Claim:
        return reading.read_claim(guarantee, source)

    def prove(self, policies: Sequence[Policy], claims: Sequence[Claim]) -> list[ClaimProof]:
        from kernos_gitops.languages.rules.guarantees.proving import prove_claims

        return prove_claims(cast(_Policies, policies), cast(_Claims, claims))

    def implies(self, stronger: Sequence[Claim], weaker: Claim) -> bool:
        from kernos_gitops.languages.rules.guarantees.implication import implies

        return implies(cast(_Claims, stronger), cast(RuleClaim, weaker))

    def breach_finder(
        self, policies: Sequence[Policy], claims: Sequence[Claim], proofs: Sequence[ClaimProof]
    ) -> Callable[[Rows], Mapping[int, Sequence[int]]]:
        return RuleBreachFinder(cast(_Policies, policies), cast(_Claims, claims), proofs)

    def counterexample_in(self, policies: Sequence[Policy], claim: Claim, row: bytes) -> Counterexample:
        from kernos_gitops.languages.rules.guarantees.cutting import cut_down

        return cut_down(cast(_Policies, policies), cast(RuleClaim, claim), row)

    def as_policies(self, claims: Sequence[Claim]) -> Sequence[Policy]:
        return [claim.when.policy for claim in cast(_Claims, claims)]

    def lint(self, claim: Claim, survey: CorpusSurvey) -> Iterator[Finding]:
        from kernos_gitops.languages.rules.advice import RULE_ADVISOR

        when = cast(RuleClaim, claim).when
        for finding in RULE_ADVISOR.lint(when.policy, when.policy.source, survey, None):
            yield replace(finding, problem=when.in_its_file(finding.problem))

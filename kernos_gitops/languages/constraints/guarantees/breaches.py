"""This module finds the recorded cases that break a claim, and replays counterexamples."""

from collections.abc import Mapping
from itertools import compress

from kernos_gitops.core.values import Json, look_up
from kernos_gitops.corpus.cases import Rows, decode_rows
from kernos_gitops.languages.constraints.batch import TypedBatch, codes
from kernos_gitops.languages.constraints.clauses import ACTION, ALL, Clauses
from kernos_gitops.languages.constraints.guarantees.claim import ConstraintClaim
from kernos_gitops.languages.constraints.model import ConstraintPolicy
from kernos_gitops.languages.constraints.reference import ALLOW, decide
from kernos_gitops.languages.constraints.replay import ConstraintDecider
from kernos_gitops.languages.constraints.rows import decode
from kernos_gitops.languages.guarantor import Counterexample


def find_breaches(
    policy: ConstraintPolicy | None, claims: Mapping[int, ConstraintClaim], rows: Rows
) -> dict[int, list[int]]:
    """Returns, for each claim that some row breaks, the indexes of those rows in ascending order."""
    if not claims:
        return {}
    outcomes, _ = ConstraintDecider(policy).decide_batch(rows)
    allowed = [index for index, outcome in enumerate(outcomes) if outcome.decision.effect == ALLOW]
    batch = TypedBatch([rows[index] for index in allowed])
    found = {}
    for number, claim in claims.items():
        breaking = {index for index, case in batch.irregular.items() if not claim.is_met_by(case)}
        for constraint in claim.constraints.values():
            breaking.update(compress(batch.indexes, codes(constraint, batch.cases)))
        if breaking:
            found[number] = [allowed[index] for index in sorted(breaking)]
    return found


def counterexample_in(policy: ConstraintPolicy, claim: ConstraintClaim, row: bytes) -> Counterexample:
    """Keeps of a row that breaks the claim only its action and the values that some constraint reads."""
    [whole] = decode_rows(decode, [row])
    case = {ACTION: whole[ACTION]}
    for part, name in sorted(each.field for each in (policy.constraints | claim.constraints).values()):
        if (value := look_up(whole, (part, name))) is not None:
            case.setdefault(part, {})[name] = value
    return replayed(policy, claim, case)


def replayed(policy: ConstraintPolicy, claim: ConstraintClaim, case: Json) -> Counterexample:
    """Returns the case as a counterexample, once the plain evaluator has confirmed that it is one."""
    result = decide(policy, case)
    if result.decision != ALLOW or claim.is_met_by(case):
        raise ValueError("a case was taken for a counterexample, but does not break its guarantee")
    return Counterexample(case, Clauses(policy).outcome(result, ALL))

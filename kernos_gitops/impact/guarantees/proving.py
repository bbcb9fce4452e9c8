"""This module proves guarantees of one set, and counts the recorded cases that break them."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

from kernos_gitops.config.guarantees import Example, Guarantee, claims_of
from kernos_gitops.config.side import PolicySet
from kernos_gitops.core.errors import InputError
from kernos_gitops.core.files import File
from kernos_gitops.core.trace import timed
from kernos_gitops.corpus.cases import Rows
from kernos_gitops.corpus.jobs import Job, JobRunner
from kernos_gitops.corpus.reader import scan
from kernos_gitops.impact.guarantees.results import GuaranteeResult, RecordedBreaches
from kernos_gitops.languages.guarantor import ClaimProof, Counterexample
from kernos_gitops.languages.guarantors import guarantor_of
from kernos_gitops.languages.interface import Language, Policy


@dataclass
class _CorpusBreaches:
    """This is what one corpus showed. Both mappings go by the index of a claim."""

    cases: int = 0
    counts: Counter[int] = field(default_factory=Counter)
    firsts: dict[int, tuple[int, bytes]] = field(default_factory=dict)


def prove_guarantees(
    policy_set: PolicySet, guarantees: Sequence[Guarantee], run: JobRunner
) -> list[GuaranteeResult]:
    """Returns a result for each, in order. Raises ``InputError`` if a policy or corpus cannot be read.

    The setting ``prove`` has no say here, or turning it off would be a way past every guarantee.
    """
    if problems := [problem for member in policy_set.members for problem in member.problems]:
        raise InputError(*problems)
    language, policies = policy_set.language, [m.policy for m in policy_set.members if m.policy]
    with timed(f"proving the guarantees of set {policy_set.name}"):
        proofs = proofs_of(language, policies, guarantees)
    recorded = [RecordedBreaches()] * len(guarantees)
    claims = {n: each.says for n, each in enumerate(guarantees) if not isinstance(each.says, Example)}
    if claims:
        guarantor, files = guarantor_of(language), policy_set.corpora
        find = guarantor.breach_finder(policies, list(claims.values()), [proofs[n] for n in claims])
        corpora: list[_CorpusBreaches] = run([Job([file], partial(_breaches, file, find)) for file in files])
        cases = sum(each.cases for each in corpora)
        for index, (n, claim) in enumerate(claims.items()):
            firsts = (
                (f.path, *c.firsts[index]) for f, c in zip(files, corpora, strict=True) if c.counts[index]
            )
            first = next(firsts, None)
            recorded[n] = RecordedBreaches(cases, sum(c.counts[index] for c in corpora), first and first[:2])
            if first and proofs[n].state != "broken":  # The row is outside what the proof assumes.
                proofs[n] = ClaimProof("broken", guarantor.counterexample_in(policies, claim, first[2]))
    return [
        GuaranteeResult(guarantee, policy_set.name, language, proof, breaches)
        for guarantee, proof, breaches in zip(guarantees, proofs, recorded, strict=True)
    ]


def proofs_of(
    language: Language, policies: Sequence[Policy], guarantees: Sequence[Guarantee]
) -> list[ClaimProof]:
    """Proves the guarantees and decides the examples, without looking at a corpus."""
    claims = claims_of(guarantees)
    proved = iter(guarantor_of(language).prove(policies, claims) if claims else ())
    decide = language.case_decider(policies)

    def tried(example: Example) -> ClaimProof:
        outcome = decide(example.row)
        if outcome.decision.effect == example.expect:
            return ClaimProof("holds")
        return ClaimProof("broken", Counterexample(example.case, outcome))

    return [tried(each.says) if isinstance(each.says, Example) else next(proved) for each in guarantees]


def _breaches(
    file: File, find: Callable[[Rows], Mapping[int, Sequence[int]]], count: Callable[[int], None]
) -> _CorpusBreaches:
    found = _CorpusBreaches()
    for batch, breaches in scan(file, find, count):
        found.cases += len(batch.rows)
        for index, rows in breaches.items():
            if rows:
                found.counts[index] += len(rows)
                found.firsts.setdefault(index, (batch.lines[min(rows)], batch.rows[min(rows)]))
    return found

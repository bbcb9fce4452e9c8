"""This module proves guarantees of one set, and counts the recorded cases that break them."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

from kernos_gitops.config.guarantees import Example, Guarantee, claims_of
from kernos_gitops.config.side import PolicySet
from kernos_gitops.core.errors import InputError
from kernos_gitops.core.files import File
from kernos_gitops.core.trace import timed
from kernos_gitops.corpus.cases import Rows
from kernos_gitops.corpus.jobs import Job, JobRunner
from kernos_gitops.corpus.reader import scan
from kernos_gitops.impact.guarantees.results import GuaranteeResult, RecordedBreaches
from kernos_gitops.languages.guarantor import BreachFinder, ClaimProof, Counterexample
from kernos_gitops.languages.guarantors import guarantor_of
from kernos_gitops.languages.interface import Language, Policy


@dataclass
class _CorpusBreaches:
    """This is what one corpus showed. Both mappings go by the index of a claim."""

    corpus: str
    cases: int = 0
    counts: Counter[int] = field(default_factory=Counter)
    firsts: dict[int, tuple[int, bytes]] = field(default_factory=dict)


class GuaranteeCheck:
    """This checks some guarantees of one set, in steps that a replay can run beside its own.

    The setting ``prove`` has no say here, or turning it off would be a way past every guarantee.
    """

    def __init__(self, policy_set: PolicySet, guarantees: Sequence[Guarantee]) -> None:
        """Raises ``InputError`` if a policy of the set cannot be read."""
        if problems := [problem for member in policy_set.members for problem in member.problems]:
            raise InputError(*problems)
        self.set, self._guarantees, self._claims = policy_set, guarantees, claims_of(guarantees)
        self._policies = [member.policy for member in policy_set.members if member.policy]

    def run(self, run: JobRunner) -> list[GuaranteeResult]:
        """Returns a result for each, in order. Raises ``InputError`` if a corpus cannot be read."""
        return self.results(self.proofs(), run)

    def proofs(self) -> list[ClaimProof]:
        with timed(f"proving the guarantees of set {self.set.name}"):
            return proofs_of(self.set.language, self._policies, self._guarantees)

    def is_suspect(self, rows: Rows) -> bool:
        """Whether one of the rows breaks a guarantee even if that is proved, as one of odd types can."""
        return bool(self._claims) and any(self._find_despite_proofs(rows).values())

    def results(
        self, proofs: Sequence[ClaimProof], run: JobRunner, *, cleared: bool = False
    ) -> list[GuaranteeResult]:
        """Adds to the proofs what the corpora show. ``cleared`` says that no row of theirs is suspect."""
        results = [
            GuaranteeResult(guarantee, self.set.name, self.set.language, proof)
            for guarantee, proof in zip(self._guarantees, proofs, strict=True)
        ]
        of_claims = [each for each in results if each.guarantee.kind == "guarantee"]
        if not of_claims or (cleared and all(each.state == "holds" for each in of_claims)):
            return results
        find = self._finder([each.proof for each in of_claims])
        corpora = run([Job([file], partial(_breaches, file, find)) for file in self.set.corpora])
        recorded = (self._with_rows(each, index, corpora) for index, each in enumerate(of_claims))
        return [next(recorded) if each.guarantee.kind == "guarantee" else each for each in results]

    @cached_property
    def _find_despite_proofs(self) -> BreachFinder:
        return self._finder([ClaimProof("holds")] * len(self._claims))

    def _finder(self, proofs: Sequence[ClaimProof]) -> BreachFinder:
        return guarantor_of(self.set.language).breach_finder(self._policies, self._claims, proofs)

    def _with_rows(
        self, result: GuaranteeResult, index: int, corpora: Sequence[_CorpusBreaches]
    ) -> GuaranteeResult:
        first = next((each for each in corpora if each.counts[index]), None)
        if first is None:
            return result
        line, row = first.firsts[index]
        if result.state != "broken":  # The row is outside what the proof assumes, or the prover gave up.
            found = guarantor_of(result.language).counterexample_in(self._policies, self._claims[index], row)
            result = replace(result, proof=ClaimProof("broken", found))
        count, cases = sum(each.counts[index] for each in corpora), sum(each.cases for each in corpora)
        return replace(result, recorded=RecordedBreaches(count, cases, first.corpus, line))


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


def _breaches(file: File, find: BreachFinder, count: Callable[[int], None]) -> _CorpusBreaches:
    found = _CorpusBreaches(file.path)
    for batch, breaches in scan(file, find, count):
        found.cases += len(batch.rows)
        for index, rows in breaches.items():
            if rows:
                found.counts[index] += len(rows)
                found.firsts.setdefault(index, (batch.lines[min(rows)], batch.rows[min(rows)]))
    return found

"""This module words what the proofs of guarantees show as the findings of ``check``."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from kernos_gitops.authoring.corpora import CheckedCorpus
from kernos_gitops.config.side import GuaranteesFile, PolicySet
from kernos_gitops.core.files import File
from kernos_gitops.core.text import clip
from kernos_gitops.corpus.jobs import JobRunner
from kernos_gitops.impact.guarantees.proving import GuaranteeCheck
from kernos_gitops.impact.guarantees.results import GuaranteeResult
from kernos_gitops.impact.guarantees.warnings import at_guarantee, gap_warnings, idle_warnings, titled
from kernos_gitops.languages.advisor import Finding
from kernos_gitops.languages.interface import Language
from kernos_gitops.report.guarantee_block import BrokenGuarantee

_LONGEST_CASE = 1000


def proof_findings(
    file: GuaranteesFile,
    sets: Sequence[PolicySet],
    corpora: Mapping[tuple[File, Language | None], CheckedCorpus],
    run: JobRunner,
) -> Iterator[Finding]:
    """Yields what the proofs show. A policy or a corpus that cannot be read has an error of its own."""
    results: list[GuaranteeResult] = []
    for each in sets:
        if all(member.policy for member in each.members):
            read = ((corpus, corpora.get((corpus, each.language))) for corpus in each.corpora)
            readable = tuple(corpus for corpus, checked in read if checked and checked.whole)
            results += GuaranteeCheck(replace(each, corpora=readable), file.entries).run(run)
    for result in results:
        if result.state == "broken":
            yield _broken(result)
        elif result.state == "unknown":
            cause = f"the prover could not tell whether {titled(result.guarantee)} holds in {result.set}"
            yield Finding(
                "guarantee-unproven", at_guarantee(result.guarantee, cause, result.proof.unknown_reason)
            )
    yield from (Finding("guarantee-never-applies", each) for each in idle_warnings(results))
    yield from (Finding("guarantee-gap", each, "note") for each in gap_warnings(results))


def _broken(result: GuaranteeResult) -> Finding:
    assert result.proof.counterexample
    block, case = BrokenGuarantee(result), json.dumps(result.proof.counterexample.case, ensure_ascii=False)
    clause = block.decision.clause
    source = f"{clause.file}:{clause.line}" if clause.file and clause.line else clause.label
    cause = (
        f"{titled(result.guarantee)} is broken in {result.set}: "
        f"{clip(case, _LONGEST_CASE)} gets {block.decision.decision} from {source}"
    )
    hint = " ".join(filter(None, [f"it says: {clip(block.says, _LONGEST_CASE)}.", block.recorded]))
    return Finding("guarantee-broken", at_guarantee(result.guarantee, cause, hint), "error")

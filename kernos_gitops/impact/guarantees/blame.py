"""This module works out why a guarantee is broken: by an edit, by a regrouping, or from before."""

from collections.abc import Sequence
from dataclasses import replace

import msgspec

from kernos_gitops.config.side import GuaranteesFile
from kernos_gitops.impact.comparison import SetComparison
from kernos_gitops.impact.guarantees.proving import proofs_of
from kernos_gitops.impact.guarantees.results import GuaranteeResult


def explained(
    results: Sequence[GuaranteeResult], changed: SetComparison | None, earlier: GuaranteesFile | None
) -> list[GuaranteeResult]:
    """Returns one set's results, in which each broken one says why. ``earlier`` is the base's file."""
    broken = [each.guarantee for each in results if each.state == "broken"]
    failed_before = set()
    if broken and changed and changed.pair.before:
        proofs = proofs_of(changed.language, changed.pair.before, broken)
        failed_before = {g.name for g, proof in zip(broken, proofs, strict=True) if proof.state == "broken"}
    return [
        _with_cause(each, changed, earlier, each.guarantee.name in failed_before)
        if each.state == "broken"
        else each
        for each in results
    ]


def _with_cause(
    result: GuaranteeResult,
    changed: SetComparison | None,
    earlier: GuaranteesFile | None,
    failed_before: bool,
) -> GuaranteeResult:
    guarantee, entries = result.guarantee, earlier.entries if earlier else ()
    is_kept = any(each.says.canonical == guarantee.says.canonical for each in entries)
    if earlier and (is_kept or any(each.name == guarantee.name for each in entries)):
        result = replace(result, weakened_by=earlier.review)
    if changed and not failed_before:
        assert result.proof.counterexample
        row = msgspec.json.encode(result.proof.counterexample.case)
        [replayed] = changed.language.replayer([changed.pair])([row])
        if replayed.blamed:
            return replace(result, cause="edit", blamed=changed.edits[replayed.blamed[0]])
    if changed and not changed.pair.before:
        return replace(result, cause="new policies")
    if earlier and is_kept:
        return replace(result, cause="base" if result.set in earlier.sets else "regrouping")
    return replace(result, cause="new guarantee")

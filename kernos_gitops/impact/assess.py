"""This module takes two sides through replay and proof, and collects everything that needs review."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from kernos_gitops.config.side import Side
from kernos_gitops.core.errors import InputError, Problem
from kernos_gitops.core.ids import content_id
from kernos_gitops.core.text import counted
from kernos_gitops.core.trace import timed
from kernos_gitops.corpus.cases import require_json
from kernos_gitops.corpus.jobs import JobRunner
from kernos_gitops.corpus.reader import scan
from kernos_gitops.impact.causes import prove_and_make_items
from kernos_gitops.impact.comparison import SetComparison, comparisons
from kernos_gitops.impact.governance import governance_items, removal_item
from kernos_gitops.impact.handover import handover_items
from kernos_gitops.impact.model import ApprovalRules, Impact, ProofState, SetImpact
from kernos_gitops.impact.repairs import layout_repair_items, repair_items_in_set
from kernos_gitops.impact.replay import SetReplay, replay
from kernos_gitops.languages.rules.objections import kernel_objections

_DIRECTIONS = ("loosens", None, "reroutes", "tightens")


def assess(
    before: Side,
    after: Side,
    base: str,
    head: str | None,
    changed_files: Sequence[str],
    *,
    prove: bool,
    run: JobRunner,
) -> Impact:
    """Returns what the change does. Raises ``InputError`` if the side after it cannot be read."""
    changed = set(changed_files)
    _refuse_invalid(after, changed)
    with timed("replaying the corpora"):
        replays = replay(comparisons(before, after), run)
    items = layout_repair_items(before, after)
    proofs: dict[SetComparison, ProofState] = {}
    for each, replayed in replays.items():
        proofs[each] = "unchanged"
        if each.edits:
            with timed(f"proving set {each.name} and making its items"):
                found, proofs[each] = prove_and_make_items(each, replayed.flips, prove and each.prove)
            items += found
        if each.repaired_files and proofs[each] in ("unchanged", "equivalent"):
            proofs[each] = "unknown"
        items += repair_items_in_set(each, replayed)
        lasts = each.name in before.sets and each.name in after.sets
        if replayed.removed and lasts and not (each.prove and after.sets[each.name].prove):
            items.append(removal_item(each, replayed))
    items += governance_items(before, after, reviewed={item.set for item in items if item.edits})
    items += handover_items(before, after, raised={item.id for item in items})
    items.sort(
        key=lambda item: (_DIRECTIONS.index(item.direction), -len(item.flips), item.set or "", item.id)
    )

    item_ids = defaultdict(list)
    for item in items:
        item_ids[item.set].append(item.id)
    return Impact(
        base=base,
        head=head,
        changed_files=tuple(changed_files),
        sets=tuple(_set_impact(each, replays[each], proofs[each], item_ids[each.name]) for each in replays),
        items=tuple(items),
        warnings=tuple(dict.fromkeys(_warnings(after, changed, replays))),
        approval_rules=ApprovalRules(before.directory, before.settings.self_review, before.settings_broken),
    )


def _refuse_invalid(after: Side, changed: set[str]) -> None:
    broken = [
        problem for each in after.policies.values() if each.file.path in changed for problem in each.problems
    ]
    if after.faults or broken:
        raise InputError(*after.faults, *broken)
    replayed = {file for each in after.sets.values() for file in each.corpora}
    for file in after.corpora:
        if file.path in changed and file not in replayed:
            for _ in scan(file, require_json):
                pass


def _set_impact(
    comparison: SetComparison, replayed: SetReplay, proof: ProofState, item_ids: list[str]
) -> SetImpact:
    return SetImpact(
        name=comparison.name,
        id=content_id("set", sorted(item_ids)),
        item_ids=tuple(item_ids),
        language=comparison.language,
        pair=comparison.pair,
        corpora=tuple(file.path for file in comparison.corpora),
        cases=replayed.cases,
        removed_cases=replayed.removed,
        edits=comparison.edits,
        unreached=tuple(edit for n, edit in enumerate(comparison.edits) if n not in replayed.reached),
        proof=proof,
    )


def _warnings(after: Side, changed: set[str], replays: dict[SetComparison, SetReplay]) -> Iterator[Problem]:
    yield from after.warnings
    for member in after.policies.values():
        if member.policy and member.file.path in changed:
            yield from kernel_objections(member.policy)
        for problem in member.problems[:1]:
            cause = f"this change leaves a broken policy alone: {problem.cause}"
            yield Problem(cause, problem.file, problem.line)
    for replayed in replays.values():
        for (file, phrase), count in sorted(replayed.type_warnings.items()):
            yield type_warning(file, phrase, count)
        yield from map(emptiness_warning, replayed.empty)


def emptiness_warning(file: str) -> Problem:
    return Problem("this corpus holds no cases", file)


def type_warning(file: str, phrase: str, count: int) -> Problem:
    return Problem(f"in {counted(count, 'row')}, {phrase}", file, hint="such rows are decided as they stand")

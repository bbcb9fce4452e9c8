"""Two sides in, everything that needs review out."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import partial

import msgspec

from kernos_gitops.config.side import Side
from kernos_gitops.core.errors import InputError, Problem
from kernos_gitops.core.ids import content_id
from kernos_gitops.core.text import counted
from kernos_gitops.corpus.cases import decode_rows
from kernos_gitops.corpus.jobs import Runner
from kernos_gitops.corpus.reader import batches
from kernos_gitops.impact.causes import rule_items
from kernos_gitops.impact.comparison import Comparison, comparisons
from kernos_gitops.impact.governance import governance_items, removal_item
from kernos_gitops.impact.handover import handover_items
from kernos_gitops.impact.mended import mended_in_set, mended_layout
from kernos_gitops.impact.model import Authority, Impact, ProofState, SetImpact
from kernos_gitops.impact.replay import Replayed, replay

_DIRECTIONS = ("loosens", None, "reroutes", "tightens")


def assess(
    a: Side, b: Side, *, base: str, head: str | None, changed_files: Sequence[str], prove: bool, run: Runner
) -> Impact:
    """Raises ``InputError`` if side b cannot be read."""
    _refuse_invalid(b, changed_files)
    replays = replay(comparisons(a, b), run)
    items = mended_layout(a, b)
    proofs: dict[Comparison, ProofState] = {}
    for each, replayed in replays.items():
        proofs[each] = "unchanged"
        if each.edits:
            found, proofs[each] = rule_items(each, replayed.flips, prove and each.prove)
            items += found
        if each.mended and proofs[each] in ("unchanged", "equivalent"):
            proofs[each] = "unknown"
        items += mended_in_set(each, replayed)
        lasts = each.name in a.sets and each.name in b.sets
        if replayed.removed and lasts and not (each.prove and b.sets[each.name].prove):
            items.append(removal_item(each, replayed))
    items += governance_items(a, b, reviewed={item.set for item in items if item.edits})
    items += handover_items(a, b, raised={item.id for item in items})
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
        warnings=tuple(dict.fromkeys(_warnings(b, changed_files, replays))),
        authority=Authority(a.directory, a.settings.self_review, a.settings_broken),
    )


def _refuse_invalid(b: Side, changed_files: Sequence[str]) -> None:
    changed = set(changed_files)
    broken = [
        problem for each in b.policies.values() if each.file.path in changed for problem in each.problems
    ]
    if b.faults or broken:
        raise InputError(*b.faults, *broken)
    replayed = {file for each in b.sets.values() for file in each.corpora}
    for file in b.corpora:
        if file.path in changed and file not in replayed:
            for batch in batches(file):
                batch.through(partial(decode_rows, msgspec.json.Decoder(msgspec.Raw).decode))


def _set_impact(
    comparison: Comparison, replayed: Replayed, proof: ProofState, item_ids: list[str]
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
        unreached=tuple(
            edit for number, edit in enumerate(comparison.edits) if number not in replayed.reached
        ),
        proof=proof,
    )


def _warnings(
    b: Side, changed_files: Sequence[str], replays: Mapping[Comparison, Replayed]
) -> Iterator[Problem]:
    yield from b.warnings
    changed = set(changed_files)
    for member in b.policies.values():
        if member.policy and member.file.path in changed:
            yield from member.language.advisor().kernel_objections(member.policy)
        for problem in member.problems[:1]:
            yield Problem(
                f"this change leaves a broken policy alone: {problem.cause}", problem.file, problem.line
            )
    for replayed in replays.values():
        for (file, phrase), count in sorted(replayed.oddities.items()):
            yield oddity_warning(file, phrase, count)
        yield from map(emptiness_warning, replayed.empty)


def emptiness_warning(file: str) -> Problem:
    return Problem("this corpus holds no cases", file)


def oddity_warning(file: str, phrase: str, count: int) -> Problem:
    return Problem(f"in {counted(count, 'row')}, {phrase}", file, hint="such rows are decided as they stand")

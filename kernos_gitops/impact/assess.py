"""This module takes two sides through replay and proof, and collects everything that needs review."""

from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import TypeAlias

from kernos_gitops.config.side import Side
from kernos_gitops.core.errors import InputError, Problem
from kernos_gitops.core.files import File
from kernos_gitops.core.ids import content_id
from kernos_gitops.core.text import counted
from kernos_gitops.core.trace import timed
from kernos_gitops.core.values import FieldPath
from kernos_gitops.corpus.cases import require_json
from kernos_gitops.corpus.jobs import Aside, Job, JobRunner
from kernos_gitops.corpus.reader import scan
from kernos_gitops.impact.comparison import SetComparison, comparisons, content_of
from kernos_gitops.impact.edit_items import items_by_edit
from kernos_gitops.impact.governance import governance_items, removal_item
from kernos_gitops.impact.guarantees.change import ChangeGuarantees
from kernos_gitops.impact.handover import handover_items
from kernos_gitops.impact.item_ids import ItemIds
from kernos_gitops.impact.model import ApprovalRules, FormerItems, Impact, Item, ProofState, SetImpact
from kernos_gitops.impact.repairs import layout_repair_items, repair_items_in_set
from kernos_gitops.impact.replay import SetReplay, replay
from kernos_gitops.impact.set_advice import set_advice
from kernos_gitops.languages.case_shapes import BY_LACK, SHAPES
from kernos_gitops.languages.interface import EditProof, Language
from kernos_gitops.languages.rules.objections import kernel_objections

_DIRECTIONS = ("loosens", None, "reroutes", "tightens")

_Found: TypeAlias = Mapping[SetComparison, tuple[list[Item], ProofState]]
"""This holds the items for each set's edits, and what its proof came to."""


def assess(
    before: Side,
    after: Side,
    base: str,
    head: str | None,
    changed_files: Sequence[str],
    *,
    prove: bool,
    run: JobRunner,
    aside: Aside,
    show: tuple[FieldPath, ...] = (),
    guarantees: bool = True,
    prepare: Callable[[Iterable[File]], None] = lambda corpora: None,
) -> Impact:
    """Returns what the change does. Raises ``InputError`` if the side after it cannot be read.

    A report may show the fields in ``show`` besides those that the settings list. ``guarantees`` is false
    only for the tags of the first release, which did not read such files. ``prepare`` is told of corpora
    that are about to be read, so that it can download them together.
    """
    if not guarantees:
        before, after = replace(before, guarantees=[]), replace(after, guarantees=[])
    _refuse_invalid(after, set(changed_files), prepare)
    compared = comparisons(before, after, show)
    to_prove = [each for each in compared if each.edits and prove and each.prove]
    guarded = ChangeGuarantees(before, after)
    prepare(file for each in compared for file in (*each.corpora, *each.dropped))
    watchers = guarded.watchers(compared)
    corpora = [file for each in compared for file in each.corpora] if to_prove or watchers else []
    with aside(Job(corpora, lambda _: (list(map(_prove, to_prove)), guarded.proofs()))) as proved:
        with timed("replaying the corpora"):
            replays = replay(compared, run, watchers)
        edit_proofs, guarantee_proofs = proved()
    proofs = dict(zip(to_prove, edit_proofs, strict=True))
    ids = {each: ItemIds(each) for each in compared}
    with timed("making the items"):
        found = {each: _items(each, ids[each], replays[each], proofs.get(each)) for each in compared}
    bare = Impact(
        base=base,
        head=head,
        changed_files=tuple(changed_files),
        sets=(),
        items=(),
        warnings=tuple(dict.fromkeys(_warnings(after, set(changed_files), replays))),
        approval_rules=ApprovalRules(before.directory, before.settings.self_review, before.settings_broken),
        advice=tuple(set_advice(before, after, compared)),
    )
    own = (item for items, _ in found.values() for item in items)
    covered = {(item.set, name) for item in own for name in item.edits[0].policies}
    impact = _with_items(bare, before, after, replays, found, covered, scheme=2)

    @cache
    def former() -> FormerItems:
        from kernos_gitops.impact import scheme1

        with timed("working out the ids of the first release"):
            old = {e: scheme1.items_by_cause(e, replays[e].flips, prove and e.prove) for e in compared}
        # An id of scheme 1 covers every policy of its set.
        whole = {(e.name, p.name) for e in compared if old[e][0] for p in e.pair.before + e.pair.after}
        first = _with_items(bare, before, after, replays, old, whole, scheme=1)
        return FormerItems(first, scheme1.parts_of(impact, first))

    sets = (
        replace(s, edit_ids=ids[each].of_every_edit) for s, each in zip(impact.sets, replays, strict=True)
    )
    return guarded.added_to(
        replace(impact, sets=tuple(sets), find_former=former), guarantee_proofs, replays, run
    )


def _prove(comparison: SetComparison) -> list[EditProof]:
    with timed(f"proving set {comparison.name}"):
        looser_alone = comparison.review.differs_by_direction
        return comparison.language.prove_edits(comparison.pair, looser_alone=looser_alone)


def _items(
    comparison: SetComparison, ids: ItemIds, replayed: SetReplay, proofs: Sequence[EditProof] | None
) -> tuple[list[Item], ProofState]:
    if comparison.edits:
        return items_by_edit(comparison, ids, replayed.flips, proofs)
    old, new = ([(name, text) for name, text in side if text] for side in content_of(comparison.pair))
    return [], "equivalent" if comparison.language.combines and old != new else "unchanged"


def _with_items(
    bare: Impact,
    before: Side,
    after: Side,
    replays: Mapping[SetComparison, SetReplay],
    found: _Found,
    covered: Container[tuple[str | None, str]],
    *,
    scheme: int,
) -> Impact:
    """Adds the items for edits, and all others. The last two arguments are as for ``governance_items``."""
    items = layout_repair_items(before, after)
    proofs: dict[SetComparison, ProofState] = {}
    for each, replayed in replays.items():
        own, proofs[each] = found[each]
        if each.repaired_files and proofs[each] in ("unchanged", "equivalent"):
            proofs[each] = "unknown"
        items += [*own, *repair_items_in_set(each, replayed)]
        lasts = each.name in before.sets and each.name in after.sets
        if replayed.removed and lasts and not (each.prove and after.sets[each.name].prove):
            # A set that changes its language is compared twice. The first time has the set's own terms.
            removal = removal_item(each, replayed)
            if all(item.id != removal.id for item in items):
                items.append(removal)
    items += governance_items(before, after, covered, scheme=scheme)
    items += handover_items(before, after, raised={item.id for item in items})
    items.sort(
        key=lambda item: (_DIRECTIONS.index(item.direction), -len(item.flips), item.set or "", item.id)
    )
    item_ids = defaultdict(list)
    for item in items:
        item_ids[item.set].append(item.id)
    sets = (_set_impact(each, replays[each], proofs[each], item_ids[each.name]) for each in replays)
    return replace(bare, sets=tuple(sets), items=tuple(items))


def _refuse_invalid(after: Side, changed: set[str], prepare: Callable[[Iterable[File]], None]) -> None:
    broken = [
        problem for each in after.policies.values() if each.file.path in changed for problem in each.problems
    ]
    if after.faults or broken:
        raise InputError(*after.faults, *broken)
    replayed = {file for each in after.sets.values() for file in each.corpora}
    others = [file for file in after.corpora if file.path in changed and file not in replayed]
    prepare(others)
    for file in others:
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
    for each, replayed in replays.items():
        for (file, phrase), count in sorted(replayed.type_warnings.items()):
            yield type_warning(file, phrase, count, replayed.sizes[file])
        yield from (emptiness_warning(file, each.language) for file, n in replayed.sizes.items() if not n)


def emptiness_warning(file: str, language: Language | None = None) -> Problem:
    return Problem("this corpus holds no cases", file, hint=SHAPES[language.name].hint if language else None)


def type_warning(file: str, phrase: str, count: int, total: int | None = None) -> Problem:
    """Returns the warning for ``count`` rows of a corpus, which has ``total`` rows if that is known."""
    if shape := BY_LACK.get(phrase):
        rows = f"{count:,} of {counted(total, 'row')}" if total else counted(count, "row")
        verdict = "is not a case: it has" if count == 1 else "are not cases: they have"
        return Problem(f"{rows} {verdict} {phrase}", file, hint=shape.hint)
    return Problem(f"in {counted(count, 'row')}, {phrase}", file, hint="such rows are decided as they stand")

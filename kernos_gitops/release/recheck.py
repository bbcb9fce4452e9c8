"""Compares one recorded step with what this version of the program finds in it.

Ids, counts and verdicts are recomputed; sentences never are. A later prover may decide what an earlier one
could not. Then the recorded ``unproven`` item stands for whatever is found now for that edit: its approver
accepted that the edit might flip any case.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from kernos_gitops.config.directory import Directory
from kernos_gitops.config.settings import DIRECTIONS, ReviewTerms
from kernos_gitops.config.side import Side
from kernos_gitops.core.ids import content_id
from kernos_gitops.impact.model import Impact, Item, SetImpact
from kernos_gitops.release import first_format
from kernos_gitops.release.evidence import ItemEntry, RecordedActor, StepEntry
from kernos_gitops.release.recorded_rejections import inconsistencies
from kernos_gitops.release.step_review import item_entry
from kernos_gitops.review.records import intact
from kernos_gitops.review.requirement import Requirement


def recheck_approvals(step: StepEntry, impact: Impact, base: Side) -> Iterator[str]:
    """Yields each way that the step is not as recorded. ``impact`` holds only what bears on the policy."""
    recorded, found = {e.id: e for e in step.items}, {item.id: item_entry(item) for item in impact.items}
    unseen = [entry for entry in (*step.items, *found.values()) if entry.kind == "unseen"]
    doubts_in = first_format.doubts_in if step.is_first_format else _doubts_in
    # Working out the ids of every edit takes time, and they excuse nothing where the items agree.
    doubts = [doubts_in(each, unseen) if recorded.keys() != found.keys() else {} for each in impact.sets]
    accepted, undecided = (
        {key for each in doubts for doubt in each.keys() & items for key in each[doubt]}
        for items in (recorded, found)
    )
    for changed, own in zip(impact.sets, doubts, strict=True):
        # The recorded set says who had to approve such an item, so the tag may not choose it.
        misfiled = (key for key in sorted(own.keys() & recorded) if recorded[key].set != changed.name)
        yield from (f"item {key} is not as recorded: it belongs to set {changed.name}" for key in misfiled)
    for item in impact.items:
        if item.id in recorded and _facts(recorded[item.id]) != _facts(found[item.id]):
            yield f"item {item.id} is not as recorded: its kind is {item.kind}, its count {len(item.flips)}"
        elif not (item.id in recorded or item.id in accepted or (item.added_later and step.is_first_format)):
            yield f"item {item.id} is left out: {item.sentence}"
    # A prover that still gives up may do so before it reaches a flip that an earlier one found.
    excused = undecided.union(*doubts)
    yield from (f"the change has no item {key}" for key in recorded.keys() - found.keys() - excused)
    if len(recorded) != len(step.items):
        yield "an item is listed twice"
    yield from _sets(step, impact)
    yield from inconsistencies(step)
    yield from _approvals(step, as_recorded(step, impact, base))


def as_recorded(step: StepEntry, impact: Impact, base: Side) -> Impact:
    """Returns the impact with the items and set ids that the reviewers were shown."""
    found = {item.id: item for item in impact.items}
    terms = {each.name: base.sets.get(each.name, base.settings).review for each in impact.sets}
    items = (
        found.get(entry.id) or _no_longer_found(entry, terms[entry.set or ""], impact)
        for entry in step.items
        if entry.id in found or entry.set in terms
    )
    shown = {entry.id for entry in step.items}
    sets = (
        replace(each, id=entry.id, item_ids=tuple(key for key in entry.items if key in shown))
        for each, entry in zip(impact.sets, step.sets, strict=False)
    )
    return replace(impact, items=tuple(items), sets=tuple(sets))


def _no_longer_found(entry: ItemEntry, terms: ReviewTerms, impact: Impact) -> Item:
    """Returns an item that only an earlier prover made. Its id tells its direction, as the tag may lie."""
    edits = (edit for each in impact.sets if each.name == entry.set for edit in each.edit_ids())
    direction = next((way for edit in edits for way in DIRECTIONS if getattr(edit, way) == entry.id), None)
    return Item(entry.id, "unproven", entry.set, entry.sentence, terms.for_direction(direction))


def _doubts_in(changed: SetImpact, unseen: list[ItemEntry]) -> dict[str, set[str]]:
    """Returns each ``unproven`` id that the set may have, with the ``unseen`` items of its edit."""
    doubts, ids = defaultdict[str, set[str]](set), {entry.id for entry in unseen}
    for edit in changed.edit_ids():
        doubts[edit.unproven] |= ids & {edit.loosens, edit.reroutes, edit.tightens}
    return doubts


def _facts(entry: ItemEntry) -> object:
    return entry.kind, entry.set, entry.direction, entry.count


def _sets(step: StepEntry, impact: Impact) -> Iterator[str]:
    unproven_sets = {entry.set for entry in step.items if entry.kind == "unproven"}
    if [each.name for each in impact.sets] != [entry.name for entry in step.sets]:
        yield "its sets are not those that changed"
        return
    for each, entry in zip(impact.sets, step.sets, strict=True):
        # Another set's entry is here only because its id can approve a governance item.
        foreign = not set(entry.items) <= {item.id for item in step.items}
        if entry.id != content_id("set", sorted(entry.items)) or entry.cases != each.cases:
            yield f"set {each.name} is not as recorded: it has {each.cases} cases"
        elif entry.proof != each.proof and not (
            entry.proof in ("unknown", "differs") and (foreign or each.name in unproven_sets)
        ):
            yield f"the proof for set {each.name} comes to `{each.proof}`, not `{entry.proof}`"


def _approvals(step: StepEntry, impact: Impact) -> Iterator[str]:
    if not intact(step.records) or any(r.get("run_id") != f"{step.base}..{step.head}" for r in step.records):
        yield "the hash chain of its records is broken"
        return
    listed = {entry.id for entry in step.items}
    for decided in step.decisions():
        if decided.approval_id not in listed:
            yield f"its records approve {decided.approval_id}, which is none of its items"
        if decided.actor not in _actors(decided.login, impact.approval_rules.directory):
            yield f"by the directory of the base, {decided.login} is not the actor that its records name"
    for item in impact.items:
        decisions, requirement = step.decisions(item.id), Requirement(item.terms, impact.approval_rules)
        if {decided.decision for decided in decisions} != {"approved"}:
            yield f"item {item.id} is not approved"
        elif not requirement.is_met_by(decided.login for decided in decisions):
            yield f"item {item.id} needs {item.terms.approvals} different people to approve it, and has fewer"
        for decided in decisions:
            for team in sorted(set(decided.teams).difference(requirement.teams)):
                yield f"the settings of the base do not name the team {team} for {item.id}"
            if not requirement.allows(decided.login, decided.basis, decided.teams):
                yield f"by the settings and directory of the base, {decided.login} cannot approve {item.id}"


def _actors(login: str, directory: Directory) -> list[RecordedActor]:
    users = directory.users.items()
    entries = [RecordedActor(user, each.role) for user, each in users if each.github == login.lower()]
    return entries or [RecordedActor(login, None)]

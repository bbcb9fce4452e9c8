"""Finds an entry of a merge queue that takes back what an entry ahead of it brings."""

from functools import cache
from typing import NamedTuple

from kernos_gitops.config.guarded_sets import owner_of
from kernos_gitops.core.errors import InputError
from kernos_gitops.forges.shapes import Pull
from kernos_gitops.gate.queue_group import MergeGroup, QueueEntry, own_lower_pulls
from kernos_gitops.gate.run import Run
from kernos_gitops.impact.model import Impact


class _Made(NamedTuple):
    """This sums up what one commit would change on the branch."""

    items: set[str]
    edits_guarantees: bool


def undoes(run: Run, group: MergeGroup, whole: Impact | InputError, members: list[Pull]) -> bool:
    """Whether an entry takes away an item of those ahead, which would then land and be gone unreviewed.

    A stack is reviewed as a whole, so it may revise the items of its own lower pull requests, unless
    a pull request outside that stack has them too. To add a guarantee is no item, so each entry behind one
    is also compared with the commit that it builds on.
    """

    @cache
    def made_by(commit: str) -> _Made:
        run.fetched_repo.require(commit)
        found = whole if commit == group.head else run.assess(group.base, commit)
        if isinstance(found, InputError):
            return _Made(set(), edits_guarantees=True)
        return _Made({item.id for item in found.items}, any(map(owner_of, found.changed_files)))

    def items_at(commit: str) -> set[str]:
        return made_by(commit).items

    def items_ahead(entry: QueueEntry) -> set[str]:
        return items_at(entry.onto) if entry.onto in group.commits else set()

    lower = cache(lambda: own_lower_pulls(run, members))

    def stack_of(number: int) -> set[int]:
        return {number, *lower().get(number, {}), *(above for above in lower() if number in lower()[above])}

    def revisable(number: int) -> set[str]:
        own, stack = lower().get(number, {}), stack_of(number)
        theirs = [items_at(pull.head.sha) for pull in members if pull.number not in stack]
        theirs += [items_at(e.head) - items_ahead(e) for e in group.entries if e.number not in stack]
        return {item for head in own.values() for item in items_at(head)}.difference(*theirs)

    def weakens_a_guarantee(entry: QueueEntry) -> bool:
        if not made_by(entry.onto).edits_guarantees:
            return False
        own = run.assess(entry.onto, entry.head)
        if isinstance(own, Impact) and {item.id for item in own.items if item.guards} <= items_at(entry.head):
            return False
        stack = stack_of(entry.number)
        others = [pull.head.sha for pull in members if pull.number not in stack]
        return not lower().get(entry.number) or any(made_by(each).edits_guarantees for each in others)

    behind = [entry for entry in group.entries if entry.onto in group.commits]
    lost = ((entry.number, items_at(entry.onto) - items_at(entry.head)) for entry in behind)
    if any(items - revisable(number) for number, items in lost if items):
        return True
    return any(map(weakens_a_guarantee, behind))

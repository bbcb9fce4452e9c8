"""Tells from git which landing of a step made an item, and which policy the item is about.

A tag records neither. Without the commits, any landing may have made it, and no policy is known.
"""

from collections.abc import Collection
from dataclasses import dataclass

from kernos_gitops.core.errors import InputError
from kernos_gitops.impact.model import Item
from kernos_gitops.release.change_details import file_at
from kernos_gitops.release.evidence import ItemEntry, MergedStep, StepEntry
from kernos_gitops.release.outline import ChangedThing
from kernos_gitops.release.sources import History
from kernos_gitops.release.step_review import as_shown
from kernos_gitops.release.steps import PolicyHistory


@dataclass(frozen=True)
class StepOrigins:
    history: History
    step: StepEntry
    is_in_clone: bool
    """Whether to read the step's files. That raises ``OutsideError`` if a partial clone lacks one."""

    def makers_of(self, item: ItemEntry) -> list[MergedStep]:
        """Returns the landings that have this very item by themselves, or else all that may have a part."""
        landings = list(self.step.merged_steps)
        if len(landings) == 1 or not self.is_in_clone:
            return landings
        exact = [each for each in landings if item.id in self._items(each)]
        if item.kind == "governance":
            governing = [
                each for each in landings if any(kind != "policy" for kind, _ in self._changes(each))
            ]
            return exact or governing or landings
        return exact or self.editors_of(self.policies_of(item) if item.set else ())

    def editors_of(self, names: Collection[str]) -> list[MergedStep]:
        """Returns the landings that changed the meaning of these policies, or all if none did."""
        landings = list(self.step.merged_steps)
        return [each for each in landings if self._edited(each).intersection(names)] or landings

    def policies_of(self, item: ItemEntry) -> set[str]:
        """Returns the policies whose meaning the item edits or, of a governance item, that it bears on."""
        if item.set is None:
            return self.guarded()
        if item.kind == "governance":
            return self.members(item.set)
        edited = self.edited_in(item.set)
        if len(edited) > 1 and (found := self._items(self.step).get(item.id)) and found.edits:
            return set(found.edits[0].policies) & edited or edited
        return edited

    def members(self, name: str) -> set[str]:
        ends = (self.step.base, self.step.head) if self.is_in_clone else ()
        return {member for end in ends for member in self.history.outline(end).sets.get(name, ())}

    def edited_in(self, name: str | None) -> set[str]:
        """Returns the policies whose meaning the step changes: those of one set, or all."""
        edited = self._edited(self.step)
        return edited & self.members(name) if name else edited

    def guarantee_files(self, part: StepEntry | MergedStep) -> list[str]:
        """Returns the paths of the files of guarantees whose meaning changes."""
        if not self.is_in_clone:
            return []
        if self.history.guarantee_digests(part.base) == self.history.guarantee_digests(part.head):
            return []
        return sorted(name for kind, name in self._changes(part) if kind == "guarantees")

    def guarded(self) -> set[str]:
        """Returns the policies whose guarantees the step changes."""
        paths, ends = self.guarantee_files(self.step), (self.step.base, self.step.head)
        files = (file_at(self.history.side(end), path) for end in ends for path in paths)
        return {member for file in files if file for name in file.sets for member in self.members(name)}

    def _edited(self, part: StepEntry | MergedStep) -> set[str]:
        return {name for kind, name in self._changes(part) if kind == "policy"}

    def _changes(self, part: StepEntry | MergedStep) -> set[ChangedThing]:
        if not self.is_in_clone:
            return set()
        names = {name for end in (part.base, part.head) for name in self.history.outline(end).digests}
        return PolicyHistory(self.history, names).changes(part.base, part.head)

    def _items(self, part: StepEntry | MergedStep) -> dict[str, Item]:
        """Compares the two commits again. That is slow, so only steps that leave a doubt come here."""
        found = self.history.assess(part.base, part.head, guarantees=not self.step.is_first_format)
        return {} if isinstance(found, InputError) else {i.id: i for i in as_shown(self.step, found).items}

"""This module makes the ids of the items for edits, by scheme 2. It uses no solver, clock or corpus.

The scheme has two properties, and never trades the first for the second.

1. One id, one effect. If two changes share an item's id, that item flips the same cases, from and to the same
   outcomes.
2. An id outlives what cannot touch its cases, on the branch or on the base.

So an id covers the set's name, the language, the direction, and what ``Language.edit_contents`` gives for the
edit. For rules, that is the following, all in the normal form of ``languages/rules/normal.py``.

- The names of the edit's policy before and after.
- Bounds on the cases that it can be blamed for. If only its condition changes, those are cases that just one
  of its two rules matches. Otherwise they are the cases that either matches.
- Each side's neighbours: the rules that may match a case within those bounds, narrowed to the bounds. The
  edit's own rules are marked among them.
- For approval rules, their order, and for each old one, which cases it still matches afterwards. Denies and
  allows are a set, in which those are marked that would be blamed before the edit's own.
- The policy of each neighbour that comes or goes, if another policy of the set has or had that rule.

In a change of thousands of edits, each id covers every rule instead, and so has only the first property.

For constraints it is the edited path and both policies, since each constraint bears on every case. An
``unproven`` item's id also covers the neighbours within the edit's own policy.

A flip's id covers its item's id and the case, and a set's id covers the ids of its items.
"""

from functools import cache

from kernos_gitops.core.ids import content_id
from kernos_gitops.impact.comparison import SetComparison
from kernos_gitops.impact.model import EditIds
from kernos_gitops.languages.interface import Direction


class ItemIds:
    """Gives the ids for one set's edits, each of which is named by its index."""

    def __init__(self, comparison: SetComparison) -> None:
        self._comparison = comparison
        self._contents = comparison.language.edit_contents(comparison.pair)
        self._digest = cache(self._digest_of)

    def of_direction(self, edit: int, direction: Direction) -> str:
        return content_id("item/2", self._digest(edit, False), direction)

    def of_unproven(self, edit: int) -> str:
        return content_id("item/2", self._digest(edit, True), "unproven")

    def of_every_edit(self) -> tuple[EditIds, ...]:
        return tuple(
            EditIds(
                self.of_direction(edit, "loosens"),
                self.of_direction(edit, "reroutes"),
                self.of_direction(edit, "tightens"),
                self.of_unproven(edit),
            )
            for edit in range(len(self._comparison.edits))
        )

    def _digest_of(self, edit: int, alone: bool) -> str:
        comparison = self._comparison
        return content_id("edit/2", comparison.name, comparison.language.name, self._contents(edit, alone))

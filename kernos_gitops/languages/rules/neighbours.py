"""This module finds all that an edit's effect depends on. Its ids cover that, and its proof reads it."""

from functools import cached_property
from typing import NamedTuple

from kernos_gitops.core.ids import content_id
from kernos_gitops.core.values import Json
from kernos_gitops.languages.rules import bounds
from kernos_gitops.languages.rules.edits import APPROVAL, Alignment, RuleEdit
from kernos_gitops.languages.rules.entries import Entry
from kernos_gitops.languages.rules.normal import NEVER, Form

MOST_EDITS_TIMES_RULES = 8_000_000
"""Past this, finding each edit's neighbours could take minutes, so its ids cover every rule instead."""


class Neighbour(NamedTuple):
    """A neighbour is a rule that may match a case of the edit's. The edit's own rules are among them."""

    entry: Entry
    form: Form
    """This is its condition, narrowed to those cases."""
    kept: Form
    """This says which of those cases it matches on the other side, with the same answer and precedence."""


class Neighbourhood:
    """Holds bounds on the cases that an edit can be blamed for, and each side's rules within those bounds."""

    def __init__(self, alignment: Alignment, number: int) -> None:
        self.number, self.edit = number, alignment.edits[number]
        rules = self.edit.rules
        if self.edit.only_changes_condition:
            self.bounds = bounds.of_difference(*(entry.form for entry in rules))
        else:
            self.bounds = bounds.around(entry.bounds for entry in rules)
        narrowed = bounds.Narrowing(self.bounds)
        self.sides = [
            [
                Neighbour(entry, form, narrowed(entry.twin.form) if entry.twin else NEVER)
                for entry in side
                if (form := narrowed(entry.form)) is not NEVER
            ]
            for side in alignment.of_kinds(bounds.kinds(self.bounds))
        ]

    @cached_property
    def own_sides(self) -> list[list[Neighbour]]:
        """Returns the neighbours that are in the edit's own policy."""
        policies = {entry.policy for entry in self.edit.rules}
        return [[each for each in side if each.entry.policy in policies] for side in self.sides]

    def content(self, *, alone: bool) -> Json:
        """Returns what fixes the cases that the edit flips in its set and, with ``alone``, in its policy."""
        policies = [entry and entry.policy for entry in (self.edit.before, self.edit.after)]
        views = [self.sides, self.own_sides] if alone else [self.sides]
        rules = [self._side(sides, side) for sides in views for side in (0, 1)]
        # The item may show an edit of another policy in place of a review, so it fixes which policy that is.
        old, new = ({(n.entry.policy, n.entry.answer, n.form.text) for n in side} for side in self.sides)
        # In the rules above, a copy of another policy's deny or allow would come and go unseen.
        theirs = {rule[1:] for rule in old | new if rule[0] not in policies}
        elsewhere = sorted((*rule, rule in old) for rule in old ^ new if rule[1:] in theirs)
        return [policies, bounds.as_form(self.bounds).text, rules, *elsewhere]

    def _side(self, sides: list[list[Neighbour]], side: int) -> Json:
        """Spells out approval rules in their order, and the other rules as a set."""
        own = self.edit.after if side else self.edit.before
        on_both_sides = {(each.entry.answer, each.form.text) for each in sides[1 - side]}
        approvals, others = [], set()
        for entry, form, kept in sides[side]:
            if entry.effect == APPROVAL:
                # Only an old rule can take the blame from another by no longer matching.
                approvals.append([entry.answer, form.text, None if side else kept.text, entry is own])
            elif entry is own:
                others.add((entry.answer, form.text, "own"))
            else:
                rival = own and own.effect == entry.effect and (entry.answer, form.text) not in on_both_sides
                outranks = own and rival and entry.key < own.key
                others.add((entry.answer, form.text, "ahead" if outranks else ""))
        return [approvals, sorted(others)]


class EditContents:
    """Gives what each edit's ids cover. Rules that go unchanged from one policy to another are one move."""

    def __init__(self, alignment: Alignment) -> None:
        self._alignment = alignment
        self._moves: dict[tuple[str, ...], str] = {}

    def __call__(self, number: int, alone: bool) -> Json:
        move = _move(self._alignment.edits[number])
        if not (alone and move):
            return self._content(number, alone)
        if move not in self._moves:
            numbers = (n for n, edit in enumerate(self._alignment.edits) if _move(edit) == move)
            parts = sorted(content_id("moved rule", self._content(n, alone)) for n in numbers)
            self._moves[move] = content_id("move", parts)
        return self._moves[move]

    def _content(self, number: int, alone: bool) -> Json:
        alignment = self._alignment
        if len(alignment.edits) * max(map(len, alignment.sides)) > MOST_EDITS_TIMES_RULES:
            return [number, self._every_rule]
        return Neighbourhood(alignment, number).content(alone=alone)

    @cached_property
    def _every_rule(self) -> str:
        sides = self._alignment.sides
        return content_id("rules/2", [[(e.key, e.decider.index) for e in side] for side in sides])


def _move(edit: RuleEdit) -> tuple[str, ...]:
    """Returns the policies that the rule goes from and to, or nothing if it stays in one."""
    return tuple(entry.policy for entry in edit.rules) if edit.changes_policy else ()

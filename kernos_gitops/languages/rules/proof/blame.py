"""This module gives the formulas for the cases that one edit flips, from its neighbours alone."""

from collections.abc import Sequence
from functools import cached_property
from itertools import combinations, groupby

from kernos_gitops.languages.interface import Decision
from kernos_gitops.languages.rules import bounds
from kernos_gitops.languages.rules.edits import APPROVAL
from kernos_gitops.languages.rules.entries import Entry
from kernos_gitops.languages.rules.neighbours import Neighbour, Neighbourhood
from kernos_gitops.languages.rules.proof import decisions
from kernos_gitops.languages.rules.proof.circuit import FALSE, TRUE, Formula
from kernos_gitops.languages.rules.proof.forms import Encoder
from kernos_gitops.languages.rules.proof.formulas import Formulas
from kernos_gitops.languages.rules.syntax import PRECEDENCE


class _SideFormulas:
    """Says how one side decides the cases within the edit's bounds."""

    def __init__(self, f: Formulas, encode: Encoder, rules: Sequence[Neighbour], own: Entry | None) -> None:
        self._f = f

        def group(each: Neighbour) -> object:
            """Denies, and allows, count as one rule, but for the edit's own and those blamed before it."""
            entry = each.entry
            return entry if entry.effect == APPROVAL or entry is own else (entry.effect, place(each))

        def place(each: Neighbour) -> int:
            if own is None or own.effect == APPROVAL or each.entry.effect != own.effect:
                return 0
            return (each.entry.key > own.key) - (each.entry.key < own.key)

        ranked = (
            each for _, run in groupby(rules, lambda r: r.entry.effect) for each in sorted(run, key=place)
        )
        groups = [list(members) for _, members in groupby(ranked, group)]
        matches = [f.any(encode(each.form) for each in members) for members in groups]
        self.choices = decisions.ranked(f, [members[0].entry.decider for members in groups], matches)
        self.rules = [(members[0], choice) for members, choice in zip(groups, self.choices, strict=False)]
        self.by_default = f.any(choice.decides for choice in self.choices[-2:])
        found = next((choice for each, choice in self.rules if each.entry is own), None)
        self.own_matches, self.own_decides = (found.matches, found.decides) if found else (FALSE, FALSE)

    def gives(self, effect: str) -> Formula:
        return self._f.any(choice.decides for choice in self.choices if choice.effect == effect)

    def gives_terms_of(self, decision: Decision) -> Formula:
        """Returns when the deciding rule has this decision's effect, approver, SLA and escalation."""
        alike = [choice for choice in self.choices if choice.effect == decision.effect]
        terms = next((choice.terms for choice in alike if choice.key == decision.clause.key), None)
        return self._f.any(choice.decides for choice in alike if choice.terms == terms)

    def own_counts(self, own: Entry | None) -> Formula:
        """Returns when the edit's rule decides, or matches beside another deny or allow that does."""
        if own is None or own.effect == APPROVAL:
            return self.own_decides
        return self._f.all((self.own_matches, self.gives(own.effect)))


class EditFormulas:
    """Holds the formulas for one edit. They are right only of the cases of which ``inside`` holds."""

    def __init__(self, f: Formulas, near: Neighbourhood) -> None:
        self._f, self._near, self._encode = f, near, Encoder(f)
        self._own = near.edit.before, near.edit.after
        self.inside = self._encode(bounds.as_form(near.bounds))
        self.before, self.after = self._sides(near.sides)
        self.flips = decisions.flip(f, self.before.choices, self.after.choices, alone=False)

    def blamed(self, before: str, after: str) -> list[Formula]:
        """Returns the formulas for a flip between these effects that ``Alignment.suspects`` blames on it."""
        return [self.inside, self._is_blamed, self.before.gives(before), self.after.gives(after), self.flips]

    def gives_terms_of(self, before: Decision, after: Decision) -> Formula:
        return self._f.all((self.before.gives_terms_of(before), self.after.gives_terms_of(after)))

    def has_a_part(self) -> list[Formula]:
        """Returns the formulas for a flip in which one of its rules decides, whichever edit is blamed."""
        return [self.inside, self._counts(self.before, self.after), self.flips]

    def flips_alone(self) -> list[Formula]:
        """Returns the formulas for a case that it flips in its policy alone, and no item shows it for."""
        before, after = self._sides(self._near.own_sides)
        differs = decisions.flip(self._f, before.choices, after.choices, alone=True)
        return [self.inside, self._counts(before, after), differs, -self._f.all(self.has_a_part())]

    def loosens_alone(self) -> list[Formula]:
        """Returns the formulas for a case that it loosens in its policy alone, but not in the set."""
        before, after = self._sides(self._near.own_sides)
        in_the_set = self._loosens(self.before, self.after)
        return [self.inside, self._counts(before, after), self._loosens(before, after), -in_the_set]

    def _loosens(self, before: _SideFormulas, after: _SideFormulas) -> Formula:
        f, steps_down = self._f, combinations(PRECEDENCE, 2)
        return f.any(f.all((before.gives(stricter), after.gives(looser))) for stricter, looser in steps_down)

    def _sides(self, sides: Sequence[Sequence[Neighbour]]) -> list[_SideFormulas]:
        return [_SideFormulas(self._f, self._encode, *each) for each in zip(sides, self._own, strict=True)]

    def _counts(self, before: _SideFormulas, after: _SideFormulas) -> Formula:
        f = self._f
        same = f.iff(before.own_matches, after.own_matches)
        counts = f.any((before.own_counts(self._own[0]), after.own_counts(self._own[1])))
        return f.all((counts, -same if self._near.edit.only_changes_condition else TRUE))

    @cached_property
    def _is_blamed(self) -> Formula:
        f, (old, new) = self._f, self._own
        approvals = [(each, choice) for each, choice in self.before.rules if each.entry.effect == APPROVAL]
        lets_go = {
            each.entry: f.all((choice.decides, -self._encode(each.kept)))
            for each, choice in approvals
            if each.entry.edit is not None
        }
        ways = []
        for own, side, other in (old, self.before, self.after), (new, self.after, self.before):
            if own and own.effect == APPROVAL:
                first = lets_go.get(own, FALSE) if own is old else -f.any(lets_go.values())
                ways.append(f.all((side.own_decides, -other.gives("deny"), first)))
            elif own:
                ways.append(f.all((side.own_decides, other.by_default if own.effect == "allow" else TRUE)))
        return f.any(ways)

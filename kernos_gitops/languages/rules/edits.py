"""This module aligns the two sides of a change in normal form, and says which edit a flip is blamed on.

The rules that are not edited are the same on both sides, and any two that can match one case keep their order
of precedence. So a case can flip only if an edited rule decides it on one side.
"""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

from kernos_gitops.languages.interface import Decision
from kernos_gitops.languages.rules import bounds, pairing
from kernos_gitops.languages.rules.entries import Entry, entries
from kernos_gitops.languages.rules.syntax import PRECEDENCE, RulePolicy

APPROVAL = "approval_required"


class RuleEdit(NamedTuple):
    """This is one rule that was added, removed, changed or moved."""

    before: Entry | None
    after: Entry | None
    moved: bool = False
    """Whether it changed places with an approval rule that can match the same cases."""

    @property
    def rules(self) -> list[Entry]:
        return [entry for entry in (self.before, self.after) if entry]

    @property
    def changes_policy(self) -> bool:
        return len({entry.policy for entry in self.rules}) > 1

    @property
    def only_changes_condition(self) -> bool:
        """If so, it can be blamed only for a case that one of its two rules matches, and not the other."""
        return bool(self.before and self.before.twin) and not self.changes_policy


class Suspects(NamedTuple):
    """A flip is blamed on the edit beside the first of these rules that matches it, or else on the last."""

    rules: list[tuple[Entry, int]]
    otherwise: int


class Alignment:
    """Holds both sides' rules, each in the order of precedence, and the edits between them."""

    def __init__(self, before: Sequence[RulePolicy], after: Sequence[RulePolicy]) -> None:
        self.policies = before, after
        self.sides = old_ones, new_ones = entries(before), entries(after)
        self._of_kinds: dict[frozenset[str], list[list[Entry]]] = {}
        by_key = {entry.key: entry for entry in new_ones}
        partners = {old: by_key[old.key] for old in old_ones if old.key in by_key}
        partners.update(pairing.changed_pairs(old_ones, new_ones, {*partners, *partners.values()}))
        pairs = [(old, partners[old]) for old in old_ones if old in partners]
        moved = pairing.moved([(a, b) for a, b in pairs if a.effect == b.effect == APPROVAL], new_ones)
        for old, new in pairs:
            if old.answer == new.answer and old not in moved:
                old.twin, new.twin = new, old
        paired = {entry for pair in pairs for entry in pair}
        edits = [RuleEdit(old, new, old in moved) for old, new in pairs if old in moved or old.key != new.key]
        edits += [RuleEdit(old, None) for old in old_ones if old not in paired]
        edits += [RuleEdit(None, new) for new in new_ones if new not in paired]
        self.edits = sorted(edits, key=lambda edit: [(e.policy, e.decider.index) for e in edit.rules])
        for number, edit in enumerate(self.edits):
            for entry in edit.rules:
                entry.edit = number

    def of_kinds(self, kinds: frozenset[str] | None) -> Sequence[list[Entry]]:
        """Returns each side's rules that may match an action of one of these kinds, or of any."""
        if kinds is None:
            return self.sides
        if kinds not in self._of_kinds:
            self._of_kinds[kinds] = [
                [each for each in side if each.kinds is None or not kinds.isdisjoint(each.kinds)]
                for side in self.sides
            ]
        return self._of_kinds[kinds]

    @cached_property
    def _edited(self) -> list[dict[str, Entry]]:
        """Returns each side's edited rules by the keys of their clauses, in the order of blame."""
        edited = ([entry for entry in side if entry.edit is not None] for side in self.sides)
        return [{e.decider.key: e for e in sorted(side, key=lambda entry: entry.key)} for side in edited]

    def suspects(self, before: Decision, after: Decision) -> Suspects:
        """Returns whom to blame for a flip between these decisions: the edit of the rule that ranks higher.

        Of several denies or allows that match, that is the first in normal form. Between two approval rules
        it is the old one, unless that still matches the case with the same terms and precedence.
        """
        old, new = self._edited[0].get(before.clause.key), self._edited[1].get(after.clause.key)
        if _rank(before) == _rank(after):
            if old and old.twin and new:
                return Suspects([(old.twin, _number(new))], _number(old))
            return Suspects([], _number(old or new))
        side, decider = (0, old) if _rank(before) < _rank(after) else (1, new)
        assert decider is not None
        if decider.effect == APPROVAL:
            return Suspects([], _number(decider))
        alike = (each for each in self._edited[side].values() if each.effect == decider.effect)
        ahead = [
            each for each in alike if each.key < decider.key and bounds.meet(each.bounds, decider.bounds)
        ]
        return Suspects([(each, _number(each)) for each in ahead], _number(decider))


@lru_cache(maxsize=64)  # The replay, the proof and the ids each ask for it.
def aligned(before: tuple[RulePolicy, ...], after: tuple[RulePolicy, ...]) -> Alignment:
    return Alignment(before, after)


def _rank(decision: Decision) -> int:
    is_rule = decision.clause.file is not None
    return next(n for n, effect in enumerate(PRECEDENCE) if effect == decision.effect) if is_rule else 3


def _number(entry: Entry | None) -> int:
    assert entry is not None
    assert entry.edit is not None
    return entry.edit

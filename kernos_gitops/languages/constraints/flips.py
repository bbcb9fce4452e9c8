"""This module decides which edit is to blame for a flip, and which clause decides it on each side."""

from dataclasses import replace
from functools import cache, cached_property

from kernos_gitops.core.values import Json
from kernos_gitops.languages.constraints.clauses import ALL, FORM, NO_POLICY, Clauses, FlipDecision
from kernos_gitops.languages.constraints.edits import edits
from kernos_gitops.languages.constraints.form import AMOUNT, PAYMENT
from kernos_gitops.languages.constraints.model import ConstraintPolicy
from kernos_gitops.languages.constraints.reference import ALLOW, DECISIONS, Result, decide
from kernos_gitops.languages.interface import Edit, Outcome

_COUNTERPARTS = {PAYMENT: AMOUNT, AMOUNT: PAYMENT, NO_POLICY: ALL}


class ConstraintChange:
    """Holds the policy of a set before and after a change."""

    def __init__(self, before: ConstraintPolicy | None, after: ConstraintPolicy | None) -> None:
        self.before, self.after = before, after
        self._clauses = Clauses(before), Clauses(after)
        self._blamed = cache(self._blame)

    @cached_property
    def edits(self) -> list[Edit]:
        return edits(*self._clauses)

    def flip(self, case: Json) -> tuple[Outcome, Outcome] | None:
        """Returns a case's outcome on each side, if its decision differs."""
        results = decide(self.before, case), decide(self.after, case)
        return None if results[0].decision == results[1].decision else self._blamed(*results)

    def _blame(self, before: Result, after: Result) -> tuple[Outcome, Outcome]:
        """Blames the stricter side's first reason. The other side lets that pass, so it was edited."""
        old, new = self._clauses
        if DECISIONS.index(before.decision) > DECISIONS.index(after.decision):
            old_key = old.deciding_key(before)
            new_key = _answering_key(old_key, after, new)
            edit = [e.before.key if e.before else NO_POLICY for e in self.edits].index(old_key)
        else:
            new_key = new.deciding_key(after)
            old_key = _answering_key(new_key, before, old)
            edit = [e.after.key if e.after else NO_POLICY for e in self.edits].index(new_key)
        return old.outcome(before, old_key, edit), new.outcome(after, new_key, edit)

    def content(self, number: int, alone: bool) -> Json:
        """Returns what an edit's ids cover. All constraints must hold, so each bears on every case."""
        edit = self.edits[number]
        keys = [clause and clause.key for clause in (edit.before, edit.after)]
        return [keys, *(policy and _normal_form(policy) for policy in (self.before, self.after))]


def edit_behind(flipped: Outcome) -> int:
    """Returns the index of the edit that is to blame, given either outcome of a flip."""
    assert isinstance(flipped.decision, FlipDecision)
    return flipped.decision.edit


def _normal_form(policy: ConstraintPolicy) -> Json:
    alike = (replace(each, op="in") if each.enumerates else each for each in policy.constraints.values())
    return [policy.name, policy.action, *(each.canonical for each in alike)]


def _answering_key(blamed: str, milder: Result, clauses: Clauses) -> str:
    """Returns the key of the clause that the milder side has in place of the blamed one.

    Whatever else leaves that side undecided is all ``FORM``; else one edit would make an item for every
    constraint whose value a case might lack.
    """
    if milder.decision == ALLOW:
        return next(key for key in (blamed, _COUNTERPARTS.get(blamed), ALL) if key and key in clauses.by_key)
    return blamed if any(reason.path == blamed for reason in milder.reasons) else FORM

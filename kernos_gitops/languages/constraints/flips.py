"""Which clause is to blame for a flip, and so which flips are one review item."""

from functools import cached_property

from kernos_gitops.core.values import Json
from kernos_gitops.languages.constraints.clauses import ALL, FORM, NO_POLICY, Clauses
from kernos_gitops.languages.constraints.edits import edits
from kernos_gitops.languages.constraints.form import AMOUNT, PAYMENT
from kernos_gitops.languages.constraints.model import ConstraintPolicy
from kernos_gitops.languages.constraints.reference import ALLOW, DECISIONS, Result, decide
from kernos_gitops.languages.interface import Edit, Outcome

_COUNTERPARTS = {PAYMENT: AMOUNT, AMOUNT: PAYMENT, NO_POLICY: ALL}


class Sides:
    """The policy of a set before and after a change."""

    def __init__(self, before: ConstraintPolicy | None, after: ConstraintPolicy | None) -> None:
        self.before, self.after = before, after
        self._clauses = Clauses(before), Clauses(after)
        self._flips: dict[tuple[Result, Result], tuple[Outcome, Outcome]] = {}

    @cached_property
    def edits(self) -> list[Edit]:
        return edits(*self._clauses)

    def flip(self, case: Json) -> tuple[Outcome, Outcome] | None:
        """A case's outcome on each side, if its decision differs."""
        results = decide(self.before, case), decide(self.after, case)
        if results[0].decision == results[1].decision:
            return None
        if results not in self._flips:
            self._flips[results] = self._blame(*results)
        return self._flips[results]

    def _blame(self, before: Result, after: Result) -> tuple[Outcome, Outcome]:
        """The stricter side objects to something that the other lets pass, so its first reason was edited."""
        clauses_a, clauses_b = self._clauses
        if DECISIONS.index(before.decision) > DECISIONS.index(after.decision):
            key_a = clauses_a.deciding_key(before)
            key_b = _answering_key(key_a, after, clauses_b)
            edit = next(e for e in self.edits if (e.before.key if e.before else NO_POLICY) == key_a)
        else:
            key_b = clauses_b.deciding_key(after)
            key_a = _answering_key(key_b, before, clauses_a)
            edit = next(e for e in self.edits if (e.after.key if e.after else NO_POLICY) == key_b)
        return clauses_a.outcome(before, key_a, edit.words), clauses_b.outcome(after, key_b, edit.words)


def _answering_key(blamed: str, milder: Result, clauses: Clauses) -> str:
    """The milder side's clause: what stands there in place of the blamed one.

    Whatever else leaves that side undecided is all ``FORM``; else one edit would make an item for every
    constraint whose value a case might lack.
    """
    if milder.decision == ALLOW:
        return next(key for key in (blamed, _COUNTERPARTS.get(blamed), ALL) if key and key in clauses.by_key)
    return blamed if any(reason.path == blamed for reason in milder.reasons) else FORM

"""This module puts into words which cases share a cause."""

from kernos_gitops.languages.constraints.clauses import ACTION, FORM, NO_POLICY
from kernos_gitops.languages.constraints.flips import ConstraintChange
from kernos_gitops.languages.constraints.form import AMOUNT, PAYMENT
from kernos_gitops.languages.constraints.model import (
    TYPE_NAMES,
    UNDECIDED,
    Constraint,
    ConstraintPolicy,
    Scalar,
)
from kernos_gitops.languages.constraints.reference import ALLOW, DECISIONS, DENY
from kernos_gitops.languages.constraints.words import ConstraintWords, grant, stated
from kernos_gitops.languages.interface import Outcome

_MOST_VALUES = 10


def region(change: ConstraintChange, before: Outcome, after: Outcome) -> str | None:
    """Describes the blamed field, taking the others to be in order. Returns None where that is not simple."""
    milder, stricter, mild, strict = change.before, change.after, before.decision, after.decision
    if DECISIONS.index(mild.effect) > DECISIONS.index(strict.effect):
        milder, stricter, mild, strict = stricter, milder, strict, mild
    assert milder is not None
    key = strict.clause.key
    if stricter is None or key in (ACTION, NO_POLICY):
        if mild.effect == ALLOW:
            return grant(milder)
        return f"{milder.action if stricter else 'a case'} that is ill-formed or lacks a constrained value"
    if mild.effect != ALLOW and mild.clause.key != FORM:
        return None
    words = _field(milder, stricter, key, denied=strict.effect == DENY)
    rest = "" if mild.effect == ALLOW else ", and another constrained value missing or of another type"
    return f"{milder.action} {words}{rest}"


def _field(milder: ConstraintPolicy, stricter: ConstraintPolicy, key: str, *, denied: bool) -> str:
    passes, fails = stated(milder, AMOUNT if key == PAYMENT else key), stated(stricter, key)
    if fails is None:
        assert passes is not None
        return f"with a payment of {passes.demand}"
    if passes is None and key == AMOUNT:
        return "without a payment"
    if passes is None:
        return f"with {key} {_outside(fails) if denied else _undecided(fails.constraint)}"
    return f"with {key} {_between(passes, fails, denied=denied)}"


def _undecided(constraint: Constraint) -> str:
    return f"missing or not {'a date' if constraint.dated else TYPE_NAMES[constraint.type]}"


def _outside(fails: ConstraintWords) -> str:
    if fails.constraint.enumerates:
        return f"other than {fails.values(fails.constraint.operands, 'and', _MOST_VALUES)}"
    low, high = fails.constraint.bounds
    below, above = ("before", "after") if fails.constraint.dated else ("below", "above")
    return " or ".join(
        f"{word} {fails.end(end)}" for word, end in ((below, low), (above, high)) if end is not None
    )


def _between(passes: ConstraintWords, fails: ConstraintWords, *, denied: bool) -> str:
    """Describes the values that one constraint passes and the other denies, or cannot decide."""
    if passes.constraint.enumerates:
        codes = ((value, fails.constraint.check(value)) for value in passes.constraint.operands)
        values = [value for value, code in codes if code and (code not in UNDECIDED) == denied]
        return passes.values(values, "or", _MOST_VALUES)
    if not denied:
        return passes.demand
    if fails.constraint.enumerates:
        inside = [value for value in fails.constraint.operands if not passes.constraint.check(value)]
        if rest := _without_ends(passes.constraint, inside):
            return passes.span(*rest)
        return passes.demand + (f" but not {passes.values(inside, 'or', _MOST_VALUES)}" if inside else "")
    return " or ".join(passes.span(*span) for span in _difference(passes.constraint, fails.constraint))


def _without_ends(whole: Constraint, taken: list[Scalar]) -> tuple[int | None, int | None] | None:
    """Returns what is left of a range of integers, if nothing but its ends was taken."""
    low, high = whole.bounds
    if whole.dated or not set(taken) <= {low, high}:
        return None
    return None if low is None else low + (low in taken), None if high is None else high - (high in taken)


def _difference(whole: Constraint, part: Constraint) -> list[tuple[int | None, int | None]]:
    (low, high), (start, end) = whole.bounds, part.bounds
    spans: list[tuple[int | None, int | None]] = []
    if start is not None and (low is None or low < start):
        spans.append((low, start - 1 if high is None else min(high, start - 1)))
    if end is not None and (high is None or high > end):
        spans.append((end + 1 if low is None else max(low, end + 1), high))
    return spans

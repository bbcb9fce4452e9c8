"""This module finds every cause of a flip, exactly and without a solver.

Attributes are independent of each other and of the payment, and two constraints divide an attribute's values
into at most nine classes, each of which holds a value on or next to one that a policy states. A flip is
blamed on one field. So it is enough to try each class of each field, with the other fields either left out
(then neither side denies them) or chosen to suit one side and to offend the other as little as they can.
"""

import datetime
from collections.abc import Iterator, Sequence
from itertools import count, product

from kernos_gitops.core.values import Json
from kernos_gitops.languages.constraints.flips import ConstraintChange, edit_behind
from kernos_gitops.languages.constraints.form import (
    AMOUNT,
    ATTRIBUTE,
    CURRENCY,
    MOST_ATTRIBUTES,
    PAYMENT,
    day_of,
)
from kernos_gitops.languages.constraints.model import UNDECIDED, Constraint, ConstraintPolicy, Scalar
from kernos_gitops.languages.constraints.regions import region
from kernos_gitops.languages.interface import EditProof, Proof, Witness, cause_of

Fields = dict[str, Json]
"""These are a case's attributes by path, and its payment under ``PAYMENT``. None leaves a field out."""
Levels = tuple[int, ...]
"""This holds one side's decision on each path of a field, as an index into ``DECISIONS``."""


def prove(change: ConstraintChange) -> Proof:
    """Returns a witness for every cause. Each has been through the real evaluator, which finds its cause."""
    witnesses: dict[tuple[str, ...], Witness] = {}
    for case in _trials(change.before, change.after):
        if (flip := change.flip(case)) and (
            cause := cause_of(flip[0].decision, flip[1].decision)
        ) not in witnesses:
            witnesses[cause] = Witness(case, *flip, region(change, *flip))
    return Proof("differs" if witnesses else "equivalent", tuple(witnesses.values()))


def prove_edits(change: ConstraintChange) -> list[EditProof]:
    """Sorts the witnesses by their edit. An edit without any is shown beside the first edit that has some."""
    witnesses = prove(change).witnesses
    own = [tuple(w for w in witnesses if edit_behind(w.after) == n) for n in range(len(change.edits))]
    first = next((number for number, found in enumerate(own) if found), None)
    return [EditProof(found, shown_by=None if found else first) for found in own]


def _trials(before: ConstraintPolicy | None, after: ConstraintPolicy | None) -> Iterator[Json]:
    if before and after and before.action == after.action:
        yield from _trials_of_one_action(before, after)
        return
    # Each side denies all that the other does not.
    for policy in filter(None, (before, after)):
        yield _case(policy, _allowed_fields(_classes(policy, policy), 0))
        yield _case(policy, {})


def _trials_of_one_action(before: ConstraintPolicy, after: ConstraintPolicy) -> Iterator[Json]:
    classes = _classes(before, after)
    bases = [(before, _allowed_fields(classes, 0)), (after, _allowed_fields(classes, 1)), (before, {})]
    for (policy, base), field in product(bases, classes):
        for decided, value in classes[field].items():
            if decided[0] != decided[1]:
                yield _case(policy, _within_limit(base | {field: value}, policy, field))


def _classes(
    before: ConstraintPolicy, after: ConstraintPolicy
) -> dict[str, dict[tuple[Levels, Levels], Json]]:
    """Returns for each field, in the order of paths, one value for each way that the sides can decide it."""
    paths = sorted(path for path in {*before.constraints, *after.constraints} if path.startswith(ATTRIBUTE))
    classes: dict[str, dict[tuple[Levels, Levels], Json]] = {}
    for field in (*paths, PAYMENT):
        found = classes[field] = {}
        for value in _payments(before, after) if field == PAYMENT else (None, *_values(field, before, after)):
            found.setdefault((_levels(before, field, value), _levels(after, field, value)), value)
    return classes


def _levels(policy: ConstraintPolicy, field: str, value: Json) -> Levels:
    if field != PAYMENT:
        return (_level(policy.constraints.get(field), value),)
    if not policy.pays:
        return (0, 0) if value is None else (2, 2)
    parts = (policy.constraints[AMOUNT], policy.constraints[CURRENCY])
    return tuple(_level(part, (value or {}).get(part.field[1])) for part in parts)


def _level(constraint: Constraint | None, value: Scalar | None) -> int:
    code = constraint.check(value) if constraint else None
    return 0 if code is None else 1 if code in UNDECIDED else 2


def _allowed_fields(classes: dict[str, dict[tuple[Levels, Levels], Json]], side: int) -> Fields:
    """Returns fields that one side allows, and that the other objects to as little as it can."""
    return {
        field: found[min(found, key=lambda decided: (max(decided[side]), max(decided[1 - side])))]
        for field, found in classes.items()
    }


def _within_limit(fields: Fields, policy: ConstraintPolicy, kept: str) -> Fields:
    """Drops attributes past the most that a case can hold. Blame goes to the first, so the last go."""
    present = [field for field, value in fields.items() if field != PAYMENT and value is not None]
    spare = [field for field in reversed(present) if field != kept and field not in policy.constraints]
    return fields | dict.fromkeys(spare[: max(0, len(present) - MOST_ATTRIBUTES)])


def _case(policy: ConstraintPolicy, fields: Fields) -> Json:
    present = {field: value for field, value in fields.items() if value is not None}
    attributes = {
        field.removeprefix(ATTRIBUTE): value for field, value in present.items() if field != PAYMENT
    }
    case: Json = {"action": policy.action}
    if attributes:
        case["attributes"] = attributes
    if PAYMENT in present:
        case[PAYMENT] = present[PAYMENT]
    return case


def _payments(before: ConstraintPolicy, after: ConstraintPolicy) -> Iterator[Json]:
    """Yields the payments to try. Whole ones come first, since they make the more natural witnesses."""
    yield None
    amounts = [amount for amount in _values(AMOUNT, before, after) if int(amount) > 0]
    stated = [side.constraints[CURRENCY].operands[0] for side in (before, after) if side.pays]
    currencies = [*stated, next(code for code in ("USD", "EUR", "GBP") if code not in stated)]
    yield from ({"amount": amount, "currency": code} for amount, code in product(amounts, currencies))
    yield from ({"amount": amount} for amount in amounts)
    yield from ({"currency": code} for code in currencies)


def _values(path: str, before: ConstraintPolicy, after: ConstraintPolicy) -> Iterator[Scalar]:
    return telling_values([side.constraints[path] for side in (after, before) if path in side.constraints])


def telling_values(constraints: Sequence[Constraint]) -> Iterator[Scalar]:
    """Yields the values that some constraints on one path state, then their neighbours.

    A value of yet another type is not needed: all of them take it as they take a missing one.
    """
    stated = [value for constraint in constraints for value in constraint.operands]
    yield from stated
    dated = any(constraint.dated for constraint in constraints)
    for value in stated:
        if isinstance(value, bool):
            yield not value
        elif isinstance(value, int):
            yield from (value + 1, value - 1)
        elif dated and (day := day_of(value)):
            days = (each for each in (day + 1, day - 1) if 1 <= each <= datetime.date.max.toordinal())
            yield from (datetime.date.fromordinal(each).isoformat() for each in days)
    if strings := {value for value in stated if isinstance(value, str)}:
        others = (f"other{number or ''}" for number in count())
        yield next(other for other in others if other not in strings)

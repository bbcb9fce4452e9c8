"""This module says in words what changed between two policies."""

from collections.abc import Iterator

from kernos_gitops.languages.author_names import quoted
from kernos_gitops.languages.constraints.clauses import ACTION, ALL, Clauses
from kernos_gitops.languages.constraints.form import AMOUNT, ATTRIBUTE, CURRENCY, PAYMENT
from kernos_gitops.languages.constraints.model import ConstraintPolicy
from kernos_gitops.languages.constraints.words import ConstraintWords, stated
from kernos_gitops.languages.interface import Clause, Edit

_MOST_NAMED = 5


def edits(before: Clauses, after: Clauses) -> list[Edit]:
    """Returns the edits. There are none exactly when the canonical forms are equal."""
    if before.policy and after.policy:
        changes = _changes(before.policy, after.policy)
        return [_edit(after.policy, before.by_key.get(a), after.by_key.get(b), how) for a, b, how in changes]
    if after.policy:
        return [_edit(after.policy, None, after.by_key[ALL], "a new policy grants this action")]
    if before.policy:
        return [_edit(before.policy, before.by_key[ALL], None, "the policy that grants it is deleted")]
    return []


def _edit(policy: ConstraintPolicy, before: Clause | None, after: Clause | None, words: str) -> Edit:
    first = before or after  # A change cannot give an existing constraint another name.
    name = first.name if first else None
    words = f"in {quoted(name)}, {words}" if name else words
    return Edit(before, after, words, (policy.name,), subject=policy.action)


def changed_paths(before: ConstraintPolicy, after: ConstraintPolicy) -> list[str]:
    """Returns the paths whose constraint was added, removed or changed, in order."""
    old, new = (
        {(path, each.canonical) for path, each in side.constraints.items()} for side in (before, after)
    )
    return sorted({path for path, _ in old ^ new})


def _changes(before: ConstraintPolicy, after: ConstraintPolicy) -> Iterator[tuple[str, str, str]]:
    """Yields each edit as its clause's key before and after, which a side may lack, and its words."""
    if before.action != after.action:
        yield ACTION, ACTION, f"action changed from {before.action} to {after.action}"
    for path in changed_paths(before, after):
        old, new = stated(before, path), stated(after, path)
        if old and new:
            yield path, path, _currency(before, after) if path == CURRENCY else _changed(old, new)
        elif new and path == AMOUNT:
            yield PAYMENT, AMOUNT, f"a payment of {new.demand} is now required, where none was allowed"
        elif old and path == AMOUNT:
            yield AMOUNT, PAYMENT, f"no payment is allowed any more, where it was {old.demand}"
        elif new and path != CURRENCY:
            yield path, path, f"{_field(path)} must now be {new.demand}"
        elif old and path != CURRENCY:
            yield path, path, f"{_field(path)} no longer has to be {old.demand}"


def _currency(before: ConstraintPolicy, after: ConstraintPolicy) -> str:
    old, new = stated(before, AMOUNT), stated(after, AMOUNT)
    assert old is not None
    assert new is not None
    return f"currency changed from {old.currency} to {new.currency}, so {old.demand} becomes {new.demand}"


def _changed(old: ConstraintWords, new: ConstraintWords) -> str:
    before, after = old.constraint, new.constraint
    if before.path == AMOUNT and before.op == after.op:
        noun = "cap" if after.op == "max" else "exact amount"
        first, second = int(before.operands[0]), int(after.operands[0])
        verb = "changed" if old.currency != new.currency else "raised" if second > first else "lowered"
        return f"{noun} {verb} from {old.value(first)} to {new.value(second)}"
    if before.type is after.type and before.enumerates and after.enumerates and "in" in (before.op, after.op):
        return f"{_field(after.path)} {_members(old, new)}"
    if before.op == after.op and not after.enumerates:
        return f"{_field(after.path)} has its {' and its '.join(_moved_ends(old, new))}"
    return f"{_field(after.path)} must now be {new.demand} (was {old.demand})"


def _field(path: str) -> str:
    return "the payment" if path == AMOUNT else path.removeprefix(ATTRIBUTE)


def _members(old: ConstraintWords, new: ConstraintWords) -> str:
    before, after = old.constraint.members, new.constraint.members
    parts = [
        f"{verb} {new.values(sorted(values), 'or', _MOST_NAMED)}"
        for values, verb in ((after - before, "may now be"), (before - after, "may no longer be"))
        if values
    ]
    rewritten = f"is tested with `{new.constraint.op}` instead of `{old.constraint.op}`, for the same value"
    return ", and ".join(parts) or rewritten


def _moved_ends(old: ConstraintWords, new: ConstraintWords) -> Iterator[str]:
    dated = new.constraint.dated
    nouns = ("first day", "last day") if dated else ("minimum", "maximum")
    for noun, before, after in zip(nouns, old.constraint.bounds, new.constraint.bounds, strict=True):
        if before is not None and after is not None and before != after:
            verb = "moved" if dated else "raised" if after > before else "lowered"
            yield f"{noun} {verb} from {old.end(before)} to {new.end(after)}"

"""This module says how a rule's condition changed: which cases it gains, which it loses, or what moved."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import NamedTuple

from kernos_gitops.core.values import FieldPath
from kernos_gitops.languages.rules import canonical, normal
from kernos_gitops.languages.rules.condition_words import (
    LONGEST_QUOTE,
    clipped,
    field_first,
    in_words,
    membership,
    value,
)
from kernos_gitops.languages.rules.literals import STRING_PATTERN
from kernos_gitops.languages.rules.syntax import (
    Call,
    Compare,
    Constant,
    Expr,
    ListOf,
    Logic,
    Not,
    Path,
    paths_read,
)
from kernos_gitops.languages.rules.values import ORDERINGS

_MOST_WORDS_COMPARED = 400
_WORD = re.compile(rf"{STRING_PATTERN}|[\w.]+|[<>=!]+|\S")


class ConditionChanges(NamedTuple):
    """This words the changes to one part of a condition, as what the rule now does."""

    verb: str
    """This says what the rule does to a case that it matches, such as ``denies``."""
    holds: bool = True
    """Whether the rule needs this part to hold. Under a ``not`` it needs it to fail."""
    is_one_way: bool = False
    """Whether this part is one of several ways to match, so that the rule may still match without it."""

    def between(self, old: Expr, new: Expr) -> Iterator[str]:
        """Yields a phrase for each part that differs in normal form."""
        if _meaning(old) == _meaning(new):
            return
        old, new = field_first(old), field_first(new)
        match old, new:
            case Not(), Not():
                yield from self._replace(holds=not self.holds).between(old.operand, new.operand)
            case (Logic(operator=joint), _) | (_, Logic(operator=joint)):
                yield from self._of_operands(old, new, joint)
            case Compare(left=Path() as path), Compare() if new.left == path:
                yield from self._of_comparison(old, new)
            case Call(arguments=[first]), Call(arguments=[_]) if old.name == new.name:
                yield self._replaced(old, new, value(first))
            case _:
                yield self._replaced(old, new)

    def _of_operands(self, old: Expr, new: Expr, joint: str) -> Iterator[str]:
        if isinstance(new, Logic) and _meaning(old) in map(_meaning, new.operands):
            joint = new.operator
        was, now = _operands(old, joint), _operands(new, joint)
        if not (was.keys() & now.keys() or len(was) > 1 < len(now)):
            yield self._replaced(old, new)
            return
        needs_all = (joint == "and") == self.holds
        inside = self._replace(is_one_way=self.is_one_way or not needs_all)
        removed, added = ([a[key] for key in a if key not in b] for a, b in ((was, now), (now, was)))
        for fields in dict.fromkeys(map(_fields, removed)):
            gone, come = ([part for part in side if _fields(part) == fields] for side in (removed, added))
            if len(gone) == 1 == len(come):
                removed.remove(gone[0])
                added.remove(come[0])
                yield from inside.between(gone[0], come[0])
        # A test that must hold as well takes away the cases that fail it. One that is enough adds its own.
        for parts, gains in (added, not needs_all), (removed, needs_all):
            cases = (clipped(in_words(part, holds=self.holds != needs_all)) for part in parts)
            yield from (self._gained_or_lost(each, gains) for each in cases)

    def _of_comparison(self, old: Compare, new: Compare) -> Iterator[str]:
        was, now = _members(old), _members(new)
        if was is None or now is None or "in" not in (old.operator, new.operator):
            alike = old.operator == new.operator
            only = alike and self.holds and _is_stricter(old, new)
            yield self._replaced(old, new, value(old.right) if alike else None, only=only)
            return
        for one, other, gains in (now, was, self.holds), (was, now, not self.holds):
            if values := [value(one[key]) for key in one if key not in other]:
                yield self._gained_or_lost(membership(values, old.left), gains)

    def _gained_or_lost(self, cases: str, gains: bool) -> str:
        if gains:
            return f"now also {self.verb} when {cases}"
        return f"no longer {self.verb} {'in some cases ' * self.is_one_way}when {cases}"

    def _replaced(self, old: Expr, new: Expr, old_value: str | None = None, *, only: bool = False) -> str:
        """Returns the new test with the old one, or just with its value if nothing else differs."""
        was, now = (in_words(each, holds=self.holds) for each in (old, new))
        if max(len(was), len(now)) > LONGEST_QUOTE or was == now:
            return _changed_words(old, new)
        before = f"was {old_value}" if old_value else f"was: {was}"
        if only and self.is_one_way and isinstance(new, Compare):
            field = value(new.left)
            return f"now {self.verb} because of {field} only when that{now.removeprefix(field)} ({before})"
        return f"now {self.verb} {'only when' if only else 'when'} {now} ({before})"


def _is_stricter(old: Compare, new: Compare) -> bool:
    """Whether a limit has moved so that fewer numbers pass it."""
    match old.right, new.right:
        case Constant(value=float(was)), Constant(value=float(now)) if new.operator in ORDERINGS:
            return (now > was) == new.operator.startswith(">")
    return False


def _operands(expr: Expr, joint: str) -> dict[str, Expr]:
    parts = expr.operands if isinstance(expr, Logic) and expr.operator == joint else [expr]
    return {_meaning(part): part for part in parts}


def _fields(expr: Expr) -> frozenset[FieldPath]:
    return frozenset(paths_read(expr))


def _members(test: Compare) -> dict[str, Expr] | None:
    """Returns the values of which the field must have one, by their canonical text."""
    if test.operator == "in" and isinstance(test.right, ListOf):
        return {canonical.expression(item): item for item in test.right.items}
    return {canonical.expression(test.right): test.right} if test.operator == "==" else None


def _changed_words(old: Expr, new: Expr) -> str:
    """Returns the last resort, which shows the runs of words that were added and removed."""
    texts = canonical.expression(old), canonical.expression(new)
    was, now = (list(_WORD.finditer(text)) for text in texts)
    short = len(was) + len(now) <= _MOST_WORDS_COMPARED
    matcher = SequenceMatcher(None, [word[0] for word in was], [word[0] for word in now], autojunk=not short)
    runs = [each[1:] for each in matcher.get_opcodes() if each[0] != "equal"]
    removed = [texts[0][was[start].start() : was[end - 1].end()] for start, end, _, _ in runs if start < end]
    added = [texts[1][now[start].start() : now[end - 1].end()] for _, _, start, end in runs if start < end]
    quotes = zip(("gains", "loses"), _quoted_apart(" ... ".join(added), " ... ".join(removed)), strict=True)
    return "has a condition that " + " and ".join(
        f"{verb} \u201c{text}\u201d" for verb, text in quotes if text
    )


def _quoted_apart(*texts: str) -> list[str]:
    """Cuts two texts, and leaves out so much of a long common start that the difference shows."""
    common = next((n for n, (a, b) in enumerate(zip(*texts, strict=False)) if a != b), 0)
    skipped = common - LONGEST_QUOTE // 2
    return [clipped(f"\u2026{text[skipped:]}" if skipped > 0 else text) for text in texts]


def _meaning(expr: Expr) -> str:
    return normal.form_of(expr).text

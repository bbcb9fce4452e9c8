"""This module says how a rule's condition changed: which cases it gains, which it loses, or what moved."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import Literal, NamedTuple

from kernos_gitops.core.values import FieldPath
from kernos_gitops.languages.rules import canonical, normal
from kernos_gitops.languages.rules.condition_words import (
    LONGEST_CONDITION,
    LONGEST_QUOTE,
    briefly,
    clipped,
    field_first,
    in_words,
    joined,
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
    leaves,
    paths_read,
)
from kernos_gitops.languages.rules.values import ORDERINGS

_MOST_WORDS_COMPARED = _MOST_PAIRS_COMPARED = 400
_WORD = re.compile(rf"{STRING_PATTERN}|[\w.]+|[<>=!]+|\S")


class ConditionChange(NamedTuple):
    words: str
    gains: bool | None = None
    """Whether the rule matches more cases for it, or fewer. It is None if that is not plain."""


class ConditionChanges(NamedTuple):
    """This words the changes to one part of a condition, as what the rule now does."""

    verb: str
    """This says what the rule does to a case that it matches, such as ``denies``."""
    holds: bool = True
    """Whether the rule needs this part to hold. Under a ``not`` it needs it to fail."""
    is_one_way: bool = False
    """Whether this part is one of several ways to match, so that the rule may still match without it."""
    where: tuple[str, ...] = ()
    """These unchanged tests tell that way from the others."""

    def between(self, old: Expr, new: Expr) -> Iterator[ConditionChange]:
        """Yields a phrase for each part that differs in normal form."""
        if _meaning(old) == _meaning(new):
            return
        old, new = field_first(old), field_first(new)
        match old, new:
            case Not(), Not():
                yield from self._replace(holds=not self.holds).between(old.operand, new.operand)
            case _, Logic(operator=joint) if _meaning(old) in map(_meaning, new.operands):
                yield from self._of_operands(old, new, joint)
            case (Logic(operator=joint), _) | (_, Logic(operator=joint)):
                yield from self._of_operands(old, new, joint)
            case Compare(left=Path() as path), Compare() if new.left == path:
                yield from self._of_comparison(old, new)
            case Call(arguments=[first]), Call(arguments=[_]) if old.name == new.name:
                yield self._replaced(old, new, value(first))
            case _:
                yield self._replaced(old, new)

    def _of_operands(self, old: Expr, new: Expr, joint: Literal["and", "or"]) -> Iterator[ConditionChange]:
        was, now = _operands(old, joint), _operands(new, joint)
        kept = [was[key] for key in was if key in now]
        if not (kept or len(was) > 1 < len(now)):
            yield self._replaced(old, new)
            return
        needs_all = (joint == "and") == self.holds
        inside = self._replace(is_one_way=self.is_one_way or not needs_all)
        if self.is_one_way and needs_all and kept:
            inside = inside._replace(where=(*self.where, briefly(joined(joint, kept), holds=self.holds)))
        removed, added = ([a[key] for key in a if key not in b] for a, b in ((was, now), (now, was)))
        for gone, come in _counterparts(removed, added):
            removed.remove(gone)
            added.remove(come)
            yield from inside.between(gone, come)
        if removed and added:  # What the one does depends on the other, so they are told together.
            yield inside._replaced(joined(joint, removed), joined(joint, added))
            return
        # A test that must hold as well takes away the cases that fail it. One that is enough adds its own.
        teller, gains = self._replace(where=inside.where), bool(removed) == needs_all
        for part in removed or added:
            yield teller._gained_or_lost(briefly(part, holds=self.holds != needs_all), gains)

    def _of_comparison(self, old: Compare, new: Compare) -> Iterator[ConditionChange]:
        was, now = _members(old), _members(new)
        if was is not None and now is not None and "in" in (old.operator, new.operator):
            for one, other, gains in (now, was, self.holds), (was, now, not self.holds):
                if values := [value(one[key]) for key in one if key not in other]:
                    yield self._gained_or_lost(membership(values, old.left), gains)
        elif old.operator != new.operator:
            yield self._replaced(old, new)
        elif (is_stricter := _is_stricter(old, new)) and self.holds:
            yield self._narrowed(old, new)
        else:
            change = self._replaced(old, new, value(old.right))
            yield change._replace(gains=None if is_stricter is None else is_stricter != self.holds)

    def _gained_or_lost(self, cases: str, gains: bool) -> ConditionChange:
        if gains:
            return self._said(f"now also {self.verb} when {cases}", gains)
        return self._said(f"no longer {self.verb} {'in some cases ' * self.is_one_way}when {cases}", gains)

    def _narrowed(self, old: Compare, new: Compare) -> ConditionChange:
        field, test = value(new.left), in_words(new)
        when = (
            f"because of {field} only when that{test.removeprefix(field)}"
            if self.is_one_way
            else f"only when {test}"
        )
        return self._said(f"now {self.verb} {when} (was {value(old.right)})", False)

    def _replaced(self, old: Expr, new: Expr, old_value: str | None = None) -> ConditionChange:
        """Returns the new test with the old one, or just with its value if nothing else differs."""
        was, now = (in_words(each, holds=self.holds) for each in (old, new))
        if max(len(was), len(now)) > LONGEST_CONDITION or was == now:
            return ConditionChange(_changed_words(old, new))
        return self._said(
            f"now {self.verb} when {now} ({f'was {old_value}' if old_value else f'was: {was}'})"
        )

    def _said(self, words: str, gains: bool | None = None) -> ConditionChange:
        return ConditionChange(f"{words}, where {' and '.join(self.where)}" if self.where else words, gains)


def _counterparts(removed: Sequence[Expr], added: Sequence[Expr]) -> list[tuple[Expr, Expr]]:
    """Pairs the parts that look like two versions of one, starting with those that are most alike."""
    if len(removed) * len(added) > _MOST_PAIRS_COMPARED:
        return []
    scored = [(_likeness(old, new), a, b) for a, old in enumerate(removed) for b, new in enumerate(added)]
    pairs: dict[int, int] = {}
    for likeness, a, b in sorted(scored, key=lambda each: each[0], reverse=True):
        if any(likeness) and a not in pairs and b not in pairs.values():
            pairs[a] = b
    return [(removed[a], added[pairs[a]]) for a in sorted(pairs)]


def _likeness(old: Expr, new: Expr) -> tuple[int, bool, bool]:
    """Returns how many tests two parts share, whether they read the same fields, and in the same way."""
    old, new = field_first(old), field_first(new)
    shared = len(_tests(old) & _tests(new))
    same_fields = _fields(old) == _fields(new)
    signs = {each.operator[0] if isinstance(each, Compare) else None for each in (old, new)}
    return shared, same_fields, same_fields and len(signs) == 1


def _tests(expr: Expr) -> set[str]:
    return set(map(canonical.expression, leaves(expr)))


def _is_stricter(old: Compare, new: Compare) -> bool | None:
    """Whether a limit has moved so that fewer numbers pass it. It is None for what is no limit."""
    match old.right, new.right:
        case Constant(value=float(was)), Constant(value=float(now)) if new.operator in ORDERINGS:
            return (now > was) == new.operator.startswith(">")
    return None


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

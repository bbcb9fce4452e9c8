"""This module says what an edit does to a rule: which value was added, which limit moved, or which words."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

from kernos_gitops.core.text import listed
from kernos_gitops.core.values import FieldPath
from kernos_gitops.languages.rules import canonical, normal
from kernos_gitops.languages.rules.edits import RuleEdit
from kernos_gitops.languages.rules.literals import STRING_PATTERN, write_number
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

_MOST_NAMED = 3
_LONGEST_QUOTE = 100
_MOST_WORDS_COMPARED = 400
_WORD = re.compile(rf"{STRING_PATTERN}|[\w.]+|[<>=!]+|\S")


def edit_in_words(edit: RuleEdit) -> str:
    if edit.before is None or edit.after is None:
        rule = edit.rules[0].decider.rule
        text = f"{canonical.KEYWORDS[rule.effect]} when {_quoted(rule.condition)}"
        return f"rule {'added' if edit.after else 'removed'}: {text}"
    before, after = edit.before.decider, edit.after.decider
    if edit.changes_policy:
        return f"rule moved from {before.policy.name} to {after.policy.name}: {_quoted(after.rule.condition)}"
    was, now = before.decision, after.decision
    changes = _some(list(_changes(before.rule.condition, after.rule.condition)), "more changes")
    if was.effect != now.effect:
        changes.append(" became ".join(canonical.KEYWORDS[side.rule.effect] for side in (before, after)))
    else:
        terms = (
            ("approver", was.approver, now.approver),
            ("SLA", was.sla, now.sla),
            ("escalation", was.escalation, now.escalation),
        )
        changes += [f"{what} changed from {old} to {new}" for what, old, new in terms if old != new]
    if edit.moved:
        changes.append("rule moved" if changes else f"rule moved: {_quoted(after.rule.condition)}")
    return "; ".join(changes) or "rule changed"


def _changes(old: Expr, new: Expr) -> Iterator[str]:
    """Yields a phrase for each part of a condition that differs in normal form."""
    if _meaning(old) == _meaning(new):
        return
    old, new = _field_first(old), _field_first(new)
    match old, new:
        case Not(), Not():
            yield from _changes(old.operand, new.operand)
        case (Logic(operator=joint), _) | (_, Logic(operator=joint)):
            yield from _changed_operands(old, new, joint)
        case Compare(left=Path() as path), Compare() if new.left == path:
            yield from _changed_comparison(canonical.expression(path), old, new)
        case Call(arguments=[first]), Call(arguments=[second]) if old.name == new.name:
            yield "{} changed from {} to {}".format(old.name, *_quoted_apart(first, second))
        case _:
            yield _changed_words(old, new)


def _changed_operands(old: Expr, new: Expr, joint: str) -> Iterator[str]:
    if isinstance(new, Logic) and _meaning(old) in map(_meaning, new.operands):
        joint = new.operator
    was, now = (
        {
            _meaning(part): part
            for part in (e.operands if isinstance(e, Logic) and e.operator == joint else [e])
        }
        for e in (old, new)
    )
    removed, added = ([part for key, part in a.items() if key not in b] for a, b in ((was, now), (now, was)))
    if not (was.keys() & now.keys() or len(was) > 1 < len(now)):
        yield _changed_words(old, new)
        return
    for fields in dict.fromkeys(map(_fields, removed)):
        gone, come = ([part for part in side if _fields(part) == fields] for side in (removed, added))
        if len(gone) == 1 == len(come):
            removed.remove(gone[0])
            added.remove(come[0])
            yield from _changes(gone[0], come[0])
    yield from (f"added to the condition: {joint} {_quoted(part)}" for part in added)
    yield from (f"removed from the condition: {joint} {_quoted(part)}" for part in removed)


def _fields(expr: Expr) -> frozenset[FieldPath]:
    return frozenset(paths_read(expr))


def _field_first(expr: Expr) -> Expr:
    """Returns ``500 < amount`` as ``amount > 500``, and anything else as it is."""
    match expr:
        case Compare(left=Constant(), right=Path()) if expr.operator != "in":
            return Compare(normal.MIRRORED[expr.operator], expr.right, expr.left, expr.span)
    return expr


def _changed_comparison(name: str, old: Compare, new: Compare) -> Iterator[str]:
    if {old.operator, new.operator} <= {"==", "in"} and "in" in (old.operator, new.operator):
        was, now = _members(old), _members(new)
        if was is not None and now is not None:
            for one, other, verb in (now, was, "added to"), (was, now, "removed from"):
                if values := [_clipped(each) for each in one if each not in other]:
                    yield f"{listed(_some(values, 'more'))} {verb} the list for {name}"
            return
    match old.right, new.right:
        case Constant(value=float(first)), Constant(value=float(second)) if (
            old.operator == new.operator and old.operator in ORDERINGS
        ):
            numbers = f"from {write_number(first, grouped=True)} to {write_number(second, grouped=True)}"
            yield f"limit on {name} {'raised' if second > first else 'lowered'} {numbers}"
        case _:
            yield " became ".join(_quoted_apart(old, new))


def _members(test: Compare) -> dict[str, None] | None:
    if test.operator == "==":
        return {canonical.expression(test.right): None}
    return (
        dict.fromkeys(map(canonical.expression, test.right.items)) if isinstance(test.right, ListOf) else None
    )


def _changed_words(old: Expr, new: Expr) -> str:
    """Returns the last resort, which shows the runs of words that were added and removed."""
    texts = canonical.expression(old), canonical.expression(new)
    was, now = (list(_WORD.finditer(text)) for text in texts)
    short = len(was) + len(now) <= _MOST_WORDS_COMPARED
    matcher = SequenceMatcher(None, [word[0] for word in was], [word[0] for word in now], autojunk=not short)
    runs = [each[1:] for each in matcher.get_opcodes() if each[0] != "equal"]
    removed = [texts[0][was[start].start() : was[end - 1].end()] for start, end, _, _ in runs if start < end]
    added = [texts[1][now[start].start() : now[end - 1].end()] for _, _, start, end in runs if start < end]
    parts = (
        f"{verb} {_clipped(' ... '.join(found))}"
        for verb, found in (("added", added), ("removed", removed))
        if found
    )
    return f"condition changed: {'; '.join(parts)}"


def _meaning(expr: Expr) -> str:
    return normal.form_of(expr).text


def _quoted(expr: Expr) -> str:
    return _clipped(canonical.expression(expr))


def _quoted_apart(old: Expr, new: Expr) -> list[str]:
    """Quotes two expressions, and leaves out so much of a long common start that the difference shows."""
    texts = [canonical.expression(old), canonical.expression(new)]
    skipped = (
        next((n for n, (a, b) in enumerate(zip(*texts, strict=False)) if a != b), 0) - _LONGEST_QUOTE // 2
    )
    return [_clipped(f"\u2026{text[skipped:]}" if skipped > 0 else text) for text in texts]


def _clipped(text: str) -> str:
    return text if len(text) <= _LONGEST_QUOTE else f"{text[: _LONGEST_QUOTE - 1]}\u2026"


def _some(phrases: Sequence[str], rest: str) -> list[str]:
    if len(phrases) <= _MOST_NAMED + 1:
        return list(phrases)
    return [*phrases[:_MOST_NAMED], f"{len(phrases) - _MOST_NAMED:,} {rest}"]

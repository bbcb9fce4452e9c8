"""This module words an edit: which actions it bears on, which rule it is, and what that rule now does."""

from collections.abc import Sequence

from kernos_gitops.core.text import listed
from kernos_gitops.languages.author_names import quoted
from kernos_gitops.languages.interface import Decision
from kernos_gitops.languages.rules import bounds, canonical
from kernos_gitops.languages.rules.condition_changes import ConditionChange, ConditionChanges
from kernos_gitops.languages.rules.condition_words import MOST_NAMED, briefly, clipped, in_words, joined
from kernos_gitops.languages.rules.edits import RuleEdit
from kernos_gitops.languages.rules.entries import Entry
from kernos_gitops.languages.rules.fields import KIND
from kernos_gitops.languages.rules.syntax import Call, Compare, Constant, Expr, Path, conjuncts

_MOST_IN_SCOPE = 2


def subject_of(edit: RuleEdit) -> str:
    """Returns the kinds of action that the edit bears on, and a few tests that narrow its rule further."""
    kinds = _kinds(edit)
    if not kinds:
        return "Any action" + _scope(edit)
    names = [clipped(kind) or '""' for kind in sorted(kinds)]
    return (listed(names) if len(names) <= MOST_NAMED else f"{len(names):,} kinds of action") + _scope(edit)


def edit_in_words(edit: RuleEdit) -> str:
    """Returns words such as ``“Refunds” now asks support_lead only when amount is over 1,000 (was 500)``."""
    first = edit.rules[0]
    # An edited rule has only the base's name, so that a change cannot pass for something else by naming it.
    name = first.decider.decision.clause.name
    if edit.before is None:
        return f"a new rule{f', {quoted(name)},' if name else ''} {_whole_rule(first)}"
    rule = quoted(name) if name else f"the rule on line {edit.rules[-1].decider.rule.line}"
    if edit.after is None:
        return f"{rule} is removed, and no longer {_whole_rule(first)}"
    if edit.changes_policy:
        return f"{rule} moves from {edit.before.policy} to {edit.after.policy}"
    return f"{rule} {'; '.join(_changes(edit.before, edit.after, moved=edit.moved)) or 'changes'}"


def _changes(before: Entry, after: Entry, *, moved: bool) -> list[str]:
    was, now = before.decider.decision, after.decider.decision
    conditions = before.decider.rule.condition, after.decider.rule.condition
    changes = _loosest_first(list(ConditionChanges(_verb(now)).between(*conditions)), now.effect == "allow")
    if was.effect != now.effect:
        changes.insert(0, f"now {_verb(now)} and no longer {_verb(was)}")
    else:
        terms = zip(("asks", "gives its approver", "escalates to"), was.terms, now.terms, strict=True)
        changes[:0] = [f"now {verb} {new} instead of {old}" for verb, old, new in terms if old != new]
    return [*changes, "changes places with another approval rule"] if moved else changes


def _loosest_first(changes: Sequence[ConditionChange], allows: bool) -> list[str]:
    """Returns the words of a few changes. Those that only make the rule stricter are the first left out."""
    stricter = [each for each in changes if each.gains == (not allows)]
    words = [each.words for each in (*(c for c in changes if c not in stricter), *stricter)]
    if (rest := len(words) - MOST_NAMED) > 1:
        ways = "only stricter" if rest <= len(stricter) else "maybe looser"
        words[MOST_NAMED:] = [f"has {rest:,} more changes, {ways}"]
    return words


def _verb(decision: Decision) -> str:
    return {"deny": "denies", "allow": "allows"}.get(decision.effect) or f"asks {decision.approver}"


def _whole_rule(entry: Entry) -> str:
    """Returns what a rule does and when, less the kinds of action if its subject names them."""
    are_named = entry.kinds and len(entry.kinds) <= MOST_NAMED
    tests = [
        test for test in conjuncts(entry.decider.rule.condition) if not (are_named and _is_of_kind(test))
    ]
    verb = _verb(entry.decider.decision)
    if not tests:
        return f"{verb} in every case"
    return f"{verb} when {briefly(joined('and', tests))}"


def _kinds(edit: RuleEdit) -> frozenset[str] | None:
    first, last = edit.rules[0], edit.rules[-1]
    if first.kinds == last.kinds and first.kinds and len(first.kinds) == 1:
        return first.kinds
    if edit.only_changes_condition:
        return bounds.kinds(bounds.of_difference(first.form, last.form))
    return None if first.kinds is None or last.kinds is None else first.kinds | last.kinds


def _scope(edit: RuleEdit) -> str:
    """Returns the tests that a changed rule keeps and that say whom it is for, such as a department."""
    if edit.before is None or edit.after is None:
        return ""
    old, new = (
        {
            canonical.expression(test): test
            for test in conjuncts(entry.decider.rule.condition)
            if _is_a_who(test)
        }
        for entry in edit.rules
    )
    kept = [clipped(in_words(test)) for text, test in old.items() if text in new][-_MOST_IN_SCOPE:]
    return f", where {listed(kept)}" if kept else ""


def _is_of_kind(test: Expr) -> bool:
    return isinstance(test, Compare) and test.operator in ("==", "in") and test.left == Path(KIND)


def _is_a_who(test: Expr) -> bool:
    match test:
        case Compare(operator="==", left=Path(), right=Constant(value=str())):
            return not _is_of_kind(test)
    return isinstance(test, Call)

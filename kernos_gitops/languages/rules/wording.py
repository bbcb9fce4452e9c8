"""This module puts the flips of rules in a reviewer's words."""

from collections import Counter

from kernos_gitops.core.text import counted, listed
from kernos_gitops.core.values import Json
from kernos_gitops.corpus.cases import Rows
from kernos_gitops.languages.interface import Decision
from kernos_gitops.languages.rules.fields import AMOUNT, CURRENCY, KIND
from kernos_gitops.languages.rules.frame import Frame, Projection
from kernos_gitops.languages.rules.literals import write_number

_SENTENCE_FIELDS = Projection([AMOUNT, CURRENCY])
_MOST_NAMED = 3


def amounts(rows: Rows) -> list[float | None]:
    return [each if type(each) is float else None for each in _SENTENCE_FIELDS.frame(rows).column(AMOUNT)]


def sentence(before: Decision, after: Decision, rows: Rows) -> str:
    """Returns a sentence such as ``4 payments from 5,500 to 9,800 USD no longer need finance_admin``."""
    if not rows:
        return f"Some actions {_predicate(before, after, 'are', '')}"
    frame = _SENTENCE_FIELDS.frame(rows)
    subject = _subject(frame)
    if AMOUNT in before.clause.reads + after.clause.reads:
        subject += _amounts_in_words(frame)
    verb, ending = ("is", "s") if len(rows) == 1 else ("are", "")
    return f"{subject} {_predicate(before, after, verb, ending)}"


def _subject(frame: Frame) -> str:
    count = len(frame.indexes)
    kinds = Counter(kind if type(kind) is str and kind else None for kind in frame.column(KIND))
    if list(kinds) == ["payment.issue"]:
        return counted(count, "payment")
    if None in kinds:
        return counted(count, "action")
    if len(kinds) > _MOST_NAMED:
        return f"{counted(count, 'action')} of {len(kinds):,} kinds"
    return counted(count, f"{listed(sorted(map(str, kinds)))} action")


def _amounts_in_words(frame: Frame) -> str:
    found: list[Json] = frame.column(AMOUNT)
    if any(type(amount) is not float for amount in found):
        return ""
    low, high = (write_number(amount, grouped=True) for amount in (min(found), max(found)))
    currencies = {each if type(each) is str else "" for each in frame.column(CURRENCY)}
    unit = f"(in {len(currencies)} currencies)" if len(currencies) > 1 else currencies.pop()
    return (f" of {low} {unit}" if low == high else f" from {low} to {high} {unit}").rstrip()


def _predicate(before: Decision, after: Decision, be: str, s: str) -> str:
    match before.effect, after.effect:
        case "approval_required", "allow":
            return f"no longer need{s} {before.approver}"
        case "deny", "allow":
            return f"{be} no longer denied, and need{s} no approval"
        case "deny", "approval_required":
            return f"{be} no longer denied, but need{s} {after.approver}"
        case "allow", "approval_required":
            return f"now need{s} {after.approver}"
        case "allow", "deny":
            return f"{be} now denied"
        case "approval_required", "deny":
            return f"{be} now denied instead of going to {before.approver}"
    parts = [
        (f"now need{s}", before.approver, after.approver),
        (f"now fall{s} due after", before.sla, after.sla),
        (f"now escalate{s} to", before.escalation, after.escalation),
    ]
    changes = [f"{verb} {new} instead of {old}" for verb, old, new in parts if old != new]
    return listed(changes) or f"now go{'es' if s else ''} to someone else"

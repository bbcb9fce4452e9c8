"""This module puts the flips of rules in a reviewer's words."""

import json
import math
from collections import Counter
from decimal import Decimal
from functools import cache

from kernos_gitops.core.money import Money, Unit
from kernos_gitops.core.text import counted, listed
from kernos_gitops.core.values import Json
from kernos_gitops.corpus.cases import Rows
from kernos_gitops.languages.interface import Decision
from kernos_gitops.languages.rules.fields import AMOUNT, CURRENCY, KIND
from kernos_gitops.languages.rules.frame import Frame, Projection
from kernos_gitops.languages.rules.literals import write_number

_MONEY, _KINDS = Projection([AMOUNT, CURRENCY]), Projection([KIND])
_MOST_NAMED = 3


def amounts(rows: Rows) -> list[Money | None]:
    frame, unit_of = _MONEY.frame(rows), cache(Unit)
    return [
        Money(Decimal(repr(amount).removesuffix(".0")), unit_of(_currency(code)))
        if type(amount) is float and math.isfinite(amount)
        else None
        for amount, code in zip(frame.column(AMOUNT), frame.column(CURRENCY), strict=True)
    ]


def _currency(code: Json) -> str | None:
    """Returns a currency's name. One of another type, such as the number 840, is still kept apart."""
    if code is None or type(code) is str:
        return code or None
    return f"currency {write_number(code) if type(code) is float else json.dumps(code)}"


def sentence(before: Decision, after: Decision, rows: Rows) -> str:
    """Returns a sentence such as ``4 payments no longer need finance_admin``."""
    verb, ending = ("is", "s") if len(rows) == 1 else ("are", "")
    subject = _subject(_KINDS.frame(rows)) if rows else "Some actions"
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

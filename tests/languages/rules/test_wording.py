"""Flips and edits are put in a reviewer's words."""

import json

import pytest

from kernos_gitops.languages.interface import PolicyPair
from kernos_gitops.languages.rules.language import RULES
from kernos_gitops.languages.rules.parser import parse
from tests.support.repos import payment

ASK = 'require approval when action.amount > 0 -> approver: role("boss")'


def pair(before, after):
    return PolicyPair((parse(before, "p.policy"),), (parse(after, "p.policy"),))


@pytest.mark.parametrize(
    ("before", "after", "cases", "sentence"),
    [
        (
            ASK,
            "",
            [payment(9800), payment(5500.5)],
            "2 payments from 5,500.5 to 9,800 USD no longer need boss",
        ),
        (ASK, "", [payment(7)], "1 payment of 7 USD no longer needs boss"),
        (
            "",
            ASK,
            [payment(7), payment(8, currency="EUR")],
            "2 payments from 7 to 8 (in 2 currencies) now need boss",
        ),
        ("", "deny when true", [payment(7, kind="code.merge")], "1 code.merge action is now denied"),
        ("deny when true", "", [{}, payment(1)], "2 actions are no longer denied, and need no approval"),
        (ASK, ASK + ", sla: 90m", [payment(7)], "1 payment of 7 USD now falls due after 90m instead of 24h"),
    ],
)
def test_flips_are_put_in_one_sentence(before, after, cases, sentence):
    rows = [json.dumps(case).encode() for case in cases]
    [replayed] = RULES.replayer([pair(before, after)])(rows)
    assert len(replayed.flips) == len(rows)
    assert RULES.describe(replayed.flips[0][1].decision, replayed.flips[0][2].decision, rows) == sentence


@pytest.mark.parametrize(
    ("before", "after", "words"),
    [
        (ASK, ASK.replace("0", "5000"), ["limit on action.amount raised from 0 to 5,000"]),
        (ASK, ASK.replace("boss", "clerk"), ["approver changed from boss to clerk"]),
        ("deny when a", "allow when a", ["deny became allow"]),
        ("deny when a > 1", "deny when a >= 1", ["a > 1 became a >= 1"]),
        ('deny when a in ["x", "y"]', 'deny when a in ["y", "x", "z"]', ['"z" added to the list for a']),
        (
            'deny when a == "x"',
            'deny when a in ["y", "z", "x"]',
            ['"y" and "z" added to the list for a'],
        ),
        (
            "deny when a in [1, 2, 3, 4, 5, 6]",
            "deny when a in [1, 7]",
            ["7 added to the list for a; 2, 3, 4 and 2 more removed from the list for a"],
        ),
        ('deny when a == "x" and b', 'deny when b and a == "y"', ['a == "x" became a == "y"']),
        ("deny when a", 'deny when a and b != "gold"', ['added to the condition: and b != "gold"']),
        ("deny when a or b or c", "deny when c or a", ["removed from the condition: or b"]),
        ("deny when a and b", "deny when (a and b) or c", ["added to the condition: or c"]),
        ("deny when (a and b) or c", "deny when a and b", ["removed from the condition: or c"]),
        ("deny when a and b", "deny when a or b", ["condition changed: added or; removed and"]),
        ("deny when a and not b", "deny when a and b", ["condition changed: removed not"]),
        ("deny when a + 1 > b", "deny when a + 2 > b", ["condition changed: added 2; removed 1"]),
        (
            'deny when run.remit.grants("x")',
            'deny when run.remit.grants("y")',
            ['run.remit.grants changed from "x" to "y"'],
        ),
        (
            "deny when a > 100 and n > 5",
            "deny when 6 < n and a > 200",
            ["limit on a raised from 100 to 200; limit on n raised from 5 to 6"],
        ),
        ("deny when n == 1", "deny when n == 2", ["n == 1 became n == 2"]),
        (
            f'deny when t == "{"x" * 200}a"',
            f'deny when t == "{"x" * 200}b"',
            [f'\u2026{"x" * 50}a" became \u2026{"x" * 50}b"'],
        ),
        (
            ASK.replace("when", "when k == 1 and"),
            ASK.replace("when", "when k == 2 and").replace("boss", "clerk"),
            ["k == 1 became k == 2; approver changed from boss to clerk"],
        ),
        ("deny when a > 1 and b", "deny when b and not not 1 < a", []),
        ("deny when a deny when b", "deny when b deny when a deny when b", []),
        (f"{ASK} require approval when b", f"require approval when b {ASK}", ["rule moved: b"]),
        (
            f"{ASK} require approval when action.amount < 0",
            f"require approval when action.amount < 0 {ASK}",
            [],
        ),
        ("deny when a allow when b", "allow when b deny when a", []),
        ("deny when a", "deny when a allow when b", ["rule added: allow when b"]),
    ],
)
def test_edits_are_put_in_words(before, after, words):
    assert [edit.words for edit in RULES.edits(pair(before, after))] == words

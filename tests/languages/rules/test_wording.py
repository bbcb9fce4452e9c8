"""Flips and edits are put in a reviewer's words."""

import json
import re

import pytest

from kernos_gitops.languages.interface import PolicyPair
from kernos_gitops.languages.rules.language import RULES
from kernos_gitops.languages.rules.parser import parse
from kernos_gitops.languages.rules.rule_names import names_of
from tests.support.repos import payment

ASK = 'require approval when action.amount > 0 -> approver: role("boss")'


def pair(before, after):
    return PolicyPair((parse(before, "p.policy"),), (parse(after, "p.policy"),))


@pytest.mark.parametrize(
    ("before", "after", "cases", "sentence"),
    [
        (ASK, "", [payment(9800), payment(5500.5)], "2 payments no longer need boss"),
        (ASK, "", [payment(7)], "1 payment no longer needs boss"),
        ("", ASK, [payment(7), payment(8, currency="EUR")], "2 payments now need boss"),
        ("", "deny when true", [payment(7, kind="code.merge")], "1 code.merge action is now denied"),
        ("deny when true", "", [{}, payment(1)], "2 actions are no longer denied, and need no approval"),
        (ASK, ASK + ", sla: 90m", [payment(7)], "1 payment now falls due after 90m instead of 24h"),
    ],
)
def test_flips_are_put_in_one_sentence(before, after, cases, sentence):
    rows = [json.dumps(case).encode() for case in cases]
    [replayed] = RULES.replayer([pair(before, after)])(rows)
    assert len(replayed.flips) == len(rows)
    assert RULES.describe(replayed.flips[0][1].decision, replayed.flips[0][2].decision, rows) == sentence


def fields(source):
    """Lets a one-letter name stand for a field of the action."""
    return re.sub(r'(?<![\w."])([a-z])(?![\w."])', r"action.\1", source)


def edits(before, after):
    return RULES.edits(pair(fields(before), fields(after)))


@pytest.mark.parametrize(
    ("before", "after", "words"),
    [
        ("a > 1", "a > 5000", "now denies only when a is over 5,000 (was 1)"),
        ("a > 1", "a >= 1", "now denies when a is at least 1 (was: a is over 1)"),
        ("not a > 1", "not a > 2", "now denies when a is not over 2 (was 1)"),
        ("a > 5", "a > 1", "now denies when a is over 1 (was 5)"),
        ("a < 5", "a < 1", "now denies only when a is under 1 (was 5)"),
        ("a > 1 or b", "a > 5 or b", "now denies because of a only when that is over 5 (was 1)"),
        ('k and (c == "IR" or a > 500)', 'k and c == "IR"', "no longer denies when a is over 500"),
        (
            "k and (a > 1 or b > 1)",
            "k and (a > 1 or b > 1 or n > 5000)",
            "now also denies when n is over 5,000",
        ),
        ("k and not (a or b)", "k and not a", "now also denies when b is true"),
        (
            "a > 100 and a < 1000",
            "a < 1001 and a > 900",
            "now denies only when a is over 900 (was 100); now denies when a is under 1,001 (was 1,000)",
        ),
        ("k and a > 1", "k and b > 1", "now denies when b is over 1 (was: a is over 1)"),
        (
            '(t == "gold" and a > 1) or (t == "basic" and a > 1)',
            '(t == "gold" and a > 1) or (t == "basic" and a > 9)',
            'now denies because of a only when that is over 9 (was 1), where t is "basic"',
        ),
        (
            "a > 5 and b > 5 and c > 5 and d > 5 and n > 5",
            "a > 4 and b > 4 and c > 4 and d > 4 and n > 900",
            "now denies only when n is over 900 (was 5); now denies when a is over 4 (was 5); "
            "now denies when b is over 4 (was 5); has 2 more changes, only stricter",
        ),
        (
            "k",
            f'k and not ((t == "{"x" * 90}" and c == "{"y" * 90}") or a > 0)',
            "no longer denies when a long condition on t, c and a applies (read the rule itself)",
        ),
        ("n == 1", "n == 2", "now denies when n is 2 (was 1)"),
        ('a == "x" and b', 'b and a == "y"', 'now denies when a is "y" (was "x")'),
        ('a in ["x", "y"]', 'a in ["y", "x", "z"]', 'now also denies when a is "z"'),
        ('not a in ["x", "y"]', 'not a in ["y", "x", "z"]', 'no longer denies when a is "z"'),
        ('a == "x"', 'a in ["y", "z", "x"]', 'now also denies when a is "y" or "z"'),
        (
            "a in [1, 2, 3, 4, 5, 6]",
            "a in [1, 7]",
            "no longer denies when a is 2, 3, 4 or one of 2 more; now also denies when a is 7",
        ),
        ("a", 'a and b != "gold"', 'no longer denies when b is "gold"'),
        ("a and not b", "a", "now also denies when b is true"),
        ("a", "a and (b or not c)", "no longer denies when b is not true and c is true"),
        ("a or b or c", "c or a", "no longer denies when b is true"),
        ("a and b", "(a and b) or c", "now also denies when c is true"),
        (
            "(a and b) or c",
            "(a and b and b < 5) or c",
            "no longer denies in some cases when b is not under 5, where a is true and b is true",
        ),
        (
            "(a > 1 and a < 9) or c",
            "(a > 1 and a < 9 and a != 5) or c",
            "no longer denies in some cases when a is 5, where a is over 1 and a is under 9",
        ),
        ("a and b", "a or b", "now denies when a is true or b is true (was: a is true and b is true)"),
        ("a and not b", "a and b", "now denies when b is true (was: b is not true)"),
        ("a + 1 > b", "a + 2 > b", "now denies when action.a + 2 is over b (was: action.a + 1 is over b)"),
        ("a", "a and amount > 5", "no longer denies when the field amount is not over 5"),
        (
            'not run.remit.grants("x")',
            'not (run.remit.grants("x") or run.remit.grants("y"))',
            'no longer denies when the run is granted "y"',
        ),
        (
            'action.touches_path("x/**")',
            'action.touches_path("x/prod/**")',
            'now denies when it touches the path "x/prod/**" (was "x/**")',
        ),
        (
            "a > 100 and n > 5",
            "6 < n and a > 200",
            "now denies only when a is over 200 (was 100); now denies only when n is over 6 (was 5)",
        ),
        (
            f't == "{"x" * 200}a"',
            f't == "{"x" * 200}b"',
            f'has a condition that gains “…{"x" * 50}b"” and loses “…{"x" * 50}a"”',
        ),
    ],
)
def test_a_changed_condition_says_which_cases_its_rule_gains_and_loses(before, after, words):
    [edit] = edits(f"deny when {before}", f"deny when {after}")
    assert edit.words == f"the rule on line 1 {words}"


PAY = 'action.kind == "pay"'


@pytest.mark.parametrize(
    ("before", "after", "titles"),
    [
        (
            f"# Limit\n{ASK}",
            f"# Limit\n{ASK.replace('boss', 'clerk')}, sla: 2h",
            ["Any action: “Limit” now asks clerk instead of boss; now gives its approver 2h instead of 24h"],
        ),
        ("deny when a", "allow when a", ["Any action: the rule on line 1 now allows and no longer denies"]),
        ("", f"# Stop\ndeny when {PAY}", ["pay: a new rule, “Stop”, denies in every case"]),
        (
            f"# Small\nallow when {PAY} and a < 5",
            "",
            ["pay: “Small” is removed, and no longer allows when a is under 5"],
        ),
        (
            f'deny when {PAY} and run.department == "sales" and a > 1',
            f'deny when {PAY} and run.department == "sales" and a > 2',
            [
                """pay, where the run's department is "sales": the rule on line 1 """
                "now denies only when a is over 2 (was 1)"
            ],
        ),
        (
            '# Known tools\ndeny when not action.kind in ["x", "y"]',
            '# Known tools\ndeny when not action.kind in ["x", "y", "wire"]',
            ['wire: “Known tools” no longer denies when the action is "wire"'],
        ),
        (
            "# Block fraud\ndeny when a > 1",
            "# Only a typo\ndeny when a > 9",
            ["Any action: “Block fraud” now denies only when a is over 9 (was 1)"],
        ),
        (
            f"{ASK}\nrequire approval when b",
            f"require approval when b\n{ASK}",
            ["Any action: the rule on line 1 changes places with another approval rule"],
        ),
        (
            "deny when a > 1",
            "# Only a typo\ndeny when a > 9",
            ["Any action: the rule on line 2 now denies only when a is over 9 (was 1)"],
        ),
        ("deny when a > 1 and b", "deny when b and not not 1 < a", []),
        ("deny when a deny when b", "deny when b deny when a deny when b", []),
        (
            f"{ASK} require approval when action.amount < 0",
            f"require approval when action.amount < 0 {ASK}",
            [],
        ),
        ("deny when a allow when b", "allow when b deny when a", []),
    ],
)
def test_a_title_names_the_action_the_rule_and_what_it_now_does(before, after, titles):
    assert [edit.title for edit in edits(before, after)] == titles


@pytest.mark.parametrize(
    ("source", "names"),
    [
        ("# Refunds.\ndeny when a", ["Refunds"]),
        ("  ## Refunds ##\r\n  deny when a\r\n", ["Refunds"]),
        ("# -----\n# Large\n# refunds\n# -----\ndeny when a", ["Large refunds"]),
        ("# Refunds\n# kernos: ignore unknown-field\ndeny when a", ["Refunds"]),
        ("# deny when action.old\n#   and action.older\ndeny when a", [None]),
        ("# Toys\n# allow when action.toy\ndeny when a", [None]),
        ("# allow when action.toy\n# Refunds\ndeny when a", ["Refunds"]),
        ("# About this file\n\ndeny when a", [None]),
        ('# About this file\npolicy "p"\ndeny when a', [None]),
        ("deny when a # of the first\ndeny when b", [None, None]),
        ("# First\ndeny when a deny when b", ["First", None]),
        ("# First\ndeny when a\ndeny when b", ["First", None]),
        (f"# Both\ndeny when {PAY}\n  and a\ndeny when {PAY} and b", ["Both", "Both"]),
        (f"# First\ndeny when {PAY} and a\n\ndeny when {PAY} and b", ["First", None]),
        (f"# First\ndeny when {PAY} and a\nallow when {PAY}", ["First", None]),
        (f"# {'word ' * 40}\ndeny when a", [f"{' '.join(['word'] * 12)}…"]),
        (f"# {'支' * 80}\ndeny when a", [f"{'支' * 60}…"]),
    ],
)
def test_a_rule_is_called_by_the_comment_right_above_it(source, names):
    assert names_of(parse(source, "p.policy")) == names

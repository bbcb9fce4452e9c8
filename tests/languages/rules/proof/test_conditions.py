"""Pairs of conditions that look alike. Each either is alike, or has a case that tells them apart."""

import pytest

from kernos_gitops.languages.rules import reference
from tests.languages.rules.proof.checks import denying, hold_against, side

HUGE = "1" + "0" * 308


def touches(*globs):
    return " or ".join(f'action.touches_path("{glob}")' for glob in globs)


def paths(*names):
    return {"action": {"paths": list(names)}}


ALIKE = [
    # doubles
    ("action.amount > 100", "action.amount >= 100.00000000000001"),
    ("action.amount == 9007199254740993", "action.amount == 9007199254740992"),
    ("action.amount + 1 > 5000", "action.amount > 4999"),
    ("-action.amount < -5", "action.amount > 5"),
    ("action.amount == 0", "action.amount == -0"),
    ("x + y > 5", "y + x > 5"),
    ("x + y > 5000 and y <= 0 and x <= 5000", "false"),
    # overflow
    (f"action.amount < {HUGE} + {HUGE}", "action.amount != null"),
    (f"{HUGE} + {HUGE} - ({HUGE} + {HUGE}) == x", "false"),
    # null and mixed types
    ("action.amount == null", "not (action.amount >= 0 or action.amount < 0)"),
    ('action.amount == "5000"', "false"),
    ("action.writes_to_system_of_record", "action.writes_to_system_of_record == true"),
    ("x == 1 and x == true", "false"),
    ("not x", 'x in [null, false, 0, "", []]'),
    ('x + 1 == null and x > ""', 'x > ""'),
    ('run.remit.autonomy in ["observe", "propose", "supervised", "autonomous"]', "run.remit.autonomy"),
    # lists
    ('action.currency in ["EUR", "USD"]', 'action.currency == "USD" or action.currency == "EUR"'),
    ('run.remit.grants("pii")', '"pii" in run.remit.grants'),
    ('action.touches_data_class("a", "b")', '"a" in action.data_classes'),
    ("action.touches_data_class(1) or run.remit.grants()", "false"),
    ('action.target in run.remit.tools and action.target == "a" and not "a" in run.remit.tools', "false"),
    ('x == ["a"] and "b" in x', "false"),
    ("[1] == [true]", "false"),
    ('"a" in action.kind', "false"),
    # the order of strings
    ('action.target > "a"', 'action.target >= "a\0"'),
    ('action.target >= ""', "action.target != null"),
    ("x < y and y < z and z <= x", "false"),
    ('"\uffff" < "\U00010000"', "true"),
    # globs
    (touches("infra/*.tf", "infra/**"), touches("infra/**")),
    (touches("infra/**"), touches("infra", "infra/*/**")),
    (touches("/infra//a**b/"), touches("infra/a*b")),
    (touches("**/*/**"), touches("*/**")),
    (touches("**"), "action.paths"),
    (f'"infra/a" in action.paths or {touches("infra/*")}', touches("infra/*")),
    # one path inside another
    ("a.b == 1 and a.b.c == 1", "false"),
    ("a.b or a.b.c", "a.b"),
    ("a == b and a.c != b.c", "false"),
    ("action.amount.value or run.remit.grants.pii", "false"),
]

APART = [
    # alike for reals, but not for doubles
    ("action.amount + 0.1 > 0.3", "action.amount > 0.2", {"action": {"amount": 0.2}}),
    ("action.amount + 1 > action.amount", "action.amount != null", {"action": {"amount": 1e16}}),
    ("x + y + z > 0", "x + (y + z) > 0", {"x": 1, "y": 1e17, "z": -1e17}),
    ("x + y > z", "x > z - y", {"x": 1, "y": 1e17, "z": 1e17}),
    # overflow
    ("x > 0 and x + x - x == x", "x > 0", {"x": 1e308}),
    ("x > 0 and (x + x) - (x + x) == 0", "x > 0", {"x": 1e308}),
    # null and mixed types
    ("action.amount < 5", "not action.amount >= 5", {}),
    ('action.currency != "EUR"', 'action.currency < "EUR" or action.currency > "EUR"', {}),
    ("x", "x == true", {"x": {}}),
    ("x == 1", "x == true", {"x": 1}),
    ("x != null", "x >= 0 or x < 0", {"x": "5"}),
    # lists
    ('action.paths == ["a", "b"]', 'action.paths == ["b", "a"]', paths("a", "b")),
    ('"a" in action.paths', 'action.paths == ["a"]', paths("a", "a")),
    ("null in x", "false", {"x": [None]}),
    (
        'run.remit.grants(run.remit.autonomy) and run.remit.autonomy == "supervised"',
        "false",
        {"run": {"remit": {"autonomy": "supervised", "grants": ["supervised"]}}},
    ),
    (
        'action.touches_path(run.remit.autonomy) and run.remit.autonomy == "propose"',
        "false",
        paths("propose") | {"run": {"remit": {"autonomy": "propose"}}},
    ),
    # the order of strings
    ('action.target > "a"', 'action.target >= "b"', {"action": {"target": "aa"}}),
    ('run.bundle.version < "9"', 'run.bundle.version < "10"', {"run": {"bundle": {"version": "10"}}}),
    # globs
    (touches("infra/*.tf"), touches("infra/**"), paths("infra/a")),
    (touches("infra/**"), touches("infra/*/**"), paths("infra")),
    (touches("infra/**/*.tf"), touches("infra/*.tf", "infra/*/*.tf"), paths("infra/a/b/c.tf")),
    (touches("Infra"), touches("infra"), paths("infra")),
    (touches("a?"), touches("a*"), paths("ab")),
    (f"{touches('a/*')} and {touches('*/b')}", touches("a/b"), paths("a/x", "x/b")),
    (touches("a"), '"a" in action.paths', paths("/a/")),
    # one path inside another
    ("a.b", "a.b.c", {"a": {"b": {}}}),
    ("a == b", "a == b or a.c == b.c", {"a": {"d": 1}, "b": {}}),
]


@pytest.mark.parametrize(("a", "b"), ALIKE)
def test_alike(a, b):
    assert denying(a, b).verdict == "equivalent"


@pytest.mark.parametrize(("a", "b", "case"), APART)
def test_apart(a, b, case):
    sources = [f"deny when {condition}" for condition in (a, b)]
    assert len({reference.matches(side(source)[0].rules[0], case) for source in sources}) == 2
    proof = hold_against(*sources, [case])
    assert (proof.verdict, proof.unknown_reason) == ("differs", None)


def test_what_can_be_neither_built_nor_refuted_is_unknown():
    proof = denying("x in y and y in x")
    assert proof.verdict == "unknown"
    assert "neither find nor rule out a flip that p@draft#0 decides before" in proof.unknown_reason

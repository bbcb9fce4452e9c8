"""What makes two outcomes differ: the decision, the people, the SLA, the default and precedence."""

import pytest

from kernos_gitops.languages.rules import proof
from kernos_gitops.languages.rules.parser import parse
from tests.languages.rules.proof.checks import hold_against, prove

MANAGER = "run.requested_by.manager"
WRITES = 'action.writes_to_system_of_record and run.remit.autonomy != "autonomous"'
FALLBACK = {"type": "role", "value": "admin", "fallback": True}


def asking(terms, when="true"):
    return f"require approval when {when} -> approver: {terms}"


def causes(a, b, **options):
    found = hold_against(a, b, [], **options)
    assert found.unknown_reason is None
    return [
        tuple(
            f"{each.decision.clause.key} {each.decision.effect}" for each in (witness.before, witness.after)
        )
        for witness in found.witnesses
    ]


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("require approval when true", asking(f"{MANAGER}, sla: 1d, escalate_to: reporting_line")),
        (asking('role("a"), sla: 90m'), asking('role("a"), sla: 1.5h')),
        (asking(MANAGER, f'{MANAGER} == "u-1"'), asking('user("u-1")', f'{MANAGER} == "u-1"')),
        (asking("x", "x == y"), asking("y", "x == y")),
        (asking("action.amount"), asking("action.paths")),
        (
            asking("run.remit.autonomy", 'run.remit.autonomy == "propose"'),
            asking('user("propose")', 'run.remit.autonomy == "propose"'),
        ),
        ("allow when x\ndeny when y", "deny when y\nallow when x"),
        ("deny when x\ndeny when y", "deny when y or x"),
        ("deny when x\nallow when x and y", "deny when x"),
    ],
)
def test_equivalent(a, b):
    assert prove(a, b).verdict == prove(a, b, alone=True).verdict == "equivalent"


@pytest.mark.parametrize(
    ("a", "b", "key"),
    [
        ('role("a")', 'role("b")', "approver"),
        ('role("a")', 'user("a")', "approver"),
        (MANAGER, "run.requested_by.id", "approver"),
        ('role("a"), sla: 4h', 'role("a"), sla: 14401s', "sla_seconds"),
        ('role("a")', 'role("a"), escalate_to: role("admin")', "escalate_to"),
        ('role("a"), escalate_to: x', 'role("a"), escalate_to: y', "escalate_to"),
    ],
)
def test_each_part_of_an_approval_can_flip_by_itself(a, b, key):
    [witness] = prove(asking(a), asking(b)).witnesses
    assert [each for each, value in witness.before.result.items() if witness.after.result[each] != value] == [
        key
    ]


def test_the_admin_fallback_is_not_the_admin_role():
    [witness] = prove(*(asking(who, f"not {MANAGER}") for who in (MANAGER, 'role("admin")'))).witnesses
    assert witness.before.result["approver"] == FALLBACK


def test_an_empty_string_names_nobody():
    [witness] = prove(*(asking(who, 'x == ""') for who in ("x", 'user("")'))).witnesses
    assert (witness.case, witness.before.result["approver"]) == ({"x": ""}, FALLBACK)


def test_every_autonomy_can_name_a_user():
    when = 'run.remit.autonomy == "supervised"'
    [witness] = prove(asking("run.remit.autonomy", when), asking("action.amount", when)).witnesses
    assert witness.before.result["approver"] == {"type": "user", "value": "supervised"}


def test_each_half_of_the_default_is_a_cause():
    assert causes("", "deny when x") == [
        ("default approval_required", "p#0 deny"),
        ("default allow", "p#0 deny"),
    ]
    assert causes("allow when x", "") == [("p#0 allow", "default approval_required")]


def test_a_rule_that_restates_the_default_differs_only_alone():
    restated = f"require approval when {WRITES}"
    assert causes(restated, "") == []
    assert causes(restated, "", alone=True) == [("p#0 approval_required", "default approval_required")]


def test_swapping_two_approvals_flips_their_overlap():
    rules = [asking('role("a")', "x > 1"), asking('role("b")', "x < 3")]
    [witness] = prove("\n".join(rules), "\n".join(reversed(rules))).witnesses
    assert (witness.case, witness.region) == ({"x": 2}, "any action with 1 < x < 3")


def test_deleting_a_deny_has_a_cause_for_each_rule_that_it_hid():
    rest = f"{asking('x', 'x > 5')}\nallow when x > 0"
    assert causes(f"{rest}\ndeny when x > 1", rest) == [
        ("p#2 deny", "p#0 approval_required"),
        ("p#2 deny", "p#1 allow"),
    ]


def test_the_policies_of_a_set_are_read_as_one():
    def both(first, second):
        return [parse(first, "one.policy"), parse(second, "two.policy")]

    before = both("deny when x > 5", "deny when x > 9")
    assert proof.prove(before, both("deny when x > 5", "deny when x > 7")).verdict == "equivalent"
    assert proof.prove(before, both("deny when x > 5", "deny when x > 3")).verdict == "differs"

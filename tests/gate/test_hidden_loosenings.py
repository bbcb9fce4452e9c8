"""An edit's tightening never carries a loosening past those who must approve loosenings."""

import pytest

from tests.support.gate import CORPUS, POLICY, SETTINGS, directory, limit
from tests.support.releases import booking, stay
from tests.support.repos import FINANCE, jsonl, payment

BY_DIRECTION = 'review:\n  approver: role("finance_admin")\n  loosens: {approver: role("director")}\n'
OFF = FINANCE | directory() | {SETTINGS: "prove: false\n" + BY_DIRECTION}
BOOKING = "policies/booking.constraints.yml"
HOTEL = booking(15000) | {"corpora/booking.jsonl": jsonl([stay(9000)])}
A, B = "policies/a.policy", "policies/b.policy"
SET = f"sets:\n  both:\n    policies: [{A}, {B}]\n"
JOINED = directory() | {SETTINGS: BY_DIRECTION + SET}
WIRE, TOY = 'deny when action.kind == "wire"\n', 'deny when action.kind == "toy"\n'
HELD = 'require approval when action.kind == "wire" -> approver: role("clerk")\n'
LARGE = 'require approval when action.kind == "wire" and action.amount > 9 -> approver: role("lead")\n'
OVER = "deny when action.amount > {}\n"


def states(start, base, change):
    """Returns the status once ``reviewer`` has approved everything, and once the director has too."""
    gate, hub = start(base)
    hub.permissions["director"] = "write"
    pull = hub.open_pull(change)
    assert gate.judge(pull) == "pending"
    return gate.approve(pull), gate.approve(pull, "director")


@pytest.mark.parametrize(
    ("base", "change"),
    [
        ({}, limit('4999 and run.department != "vip"')),
        (
            {POLICY: OVER.format(50000)},
            {POLICY: "deny when action.amount == 13\n", CORPUS: FINANCE[CORPUS] + jsonl([payment(13)])},
        ),
        (HOTEL, {BOOKING: HOTEL[BOOKING].replace("op: eq, value: Lisbon", "op: in, value: [Paris, Dubai]")}),
    ],
    ids=["an exemption", "the author brings the row", "another city"],
)
def test_without_the_prover_a_recorded_tightening_may_hide_a_loosening(start, base, change):
    assert states(start, OFF | base, change) == ("pending", "success")


@pytest.mark.parametrize(
    ("base", "change"),
    [
        ({A: WIRE, B: WIRE}, {A: TOY}),
        ({A: OVER.format(500), B: OVER.format(500)}, {A: OVER.format("499 and action.amount < 501")}),
        ({A: HELD, B: TOY}, {A: "", B: TOY + WIRE}),
        ({A: HELD, B: LARGE}, {A: "", B: LARGE + HELD}),
    ],
    ids=["another kind", "a narrow band", "behind another policy's new deny", "a move that reroutes"],
)
def test_a_policy_that_gets_looser_by_itself_takes_what_a_loosening_does(start, base, change):
    assert states(start, JOINED | base, change) == ("pending", "success")


def test_a_tightening_that_another_policy_partly_covers_stays_a_tightening(start):
    base = JOINED | {A: OVER.format(900), B: OVER.format(500)}
    assert states(start, base, {A: OVER.format(100)})[0] == "success"


@pytest.mark.parametrize(
    ("base", "change"),
    [
        (FINANCE | {SETTINGS: "prove: false\n"}, limit('4999 and run.department != "vip"')),
        ({SETTINGS: SET, A: WIRE, B: WIRE}, {A: TOY}),
    ],
)
def test_where_all_directions_take_the_same_no_further_item_is_raised(start, base, change):
    gate, hub = start(base)
    gate.judge(hub.open_pull(change))
    assert [item["direction"] for item in gate.last.report["items"]] == ["tightens"]


def test_an_approval_lapses_when_another_policys_allow_is_copied_in_behind_it(start):
    allow = 'allow when action.kind == "wire" and action.writes_to_system_of_record == true\n'
    gate, hub = start({SETTINGS: SET, A: TOY + WIRE, B: allow})
    pull = hub.open_pull({A: TOY})
    assert (gate.judge(pull), gate.approve(pull)) == ("pending", "success")
    hub.push(pull, {A: allow + TOY})
    assert gate.judge(pull) == "pending"

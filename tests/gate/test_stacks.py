"""A stacked pull request is judged as all that it would bring to its trunk, by the trunk's rules."""

import signal

import pytest

from tests.support.gate import NAMED, POLICY, RAISE, SETTINGS, limit
from tests.support.job import last_resort, stopped_run
from tests.support.repos import FINANCE


def test_the_settings_of_the_branch_below_do_not_apply(start):
    gate, hub = start(NAMED)
    upper = hub.stack(hub.open_pull({SETTINGS: "self_review: true\n"}), RAISE)
    assert gate.judge(upper) == "pending"
    assert [gate.approve(upper, by) for by in ("author", "colleague")] == ["pending", "pending"]
    assert gate.approve(upper) == "success"


def test_joining_a_stack_ends_a_green_against_the_branch_below(gate, hub, pull):
    upper = hub.open_pull({"README.md": "Agents\n"}, base=pull.branch)
    assert gate.judge(upper) == "success"
    upper.trunk = pull.trunk = "main"
    assert gate.after(hub.events.pull_request_target(upper, "stacked"), upper) == "pending"


@pytest.fixture
def stack(gate, hub, approved):
    upper = hub.stack(approved, limit(20000))
    gate.judge(upper)
    assert gate.approve(upper) == "success"
    return approved, upper


@pytest.mark.parametrize("finishes", [True, False])
def test_a_push_to_the_trunk_reaches_the_whole_stack(gate, hub, stack, finishes):
    hub.commit({POLICY: FINANCE[POLICY] + "\n\ndeny when action.amount > 9000\n"})
    gate.run(hub.events.push()) if finishes else last_resort(gate, hub.events.push())
    assert {gate.state(pull) for pull in stack} == {"pending" if finishes else "error"}


@pytest.mark.parametrize("method", ["merge", "squash"])
def test_a_stack_passes_the_queue_unless_a_part_of_it_is_rejected(gate, hub, stack, ids, method):
    lower, upper = stack
    hub.push(upper, {"notes.txt": "Notes\n"})
    group = hub.enqueue(upper, behind=hub.enqueue(lower), method=method)
    assert gate.after(hub.events.merge_group(group), group) == "success"
    hub.comment(lower, f"/kernos reject {ids} too high", by="colleague")
    assert gate.after(hub.events.merge_group(group), group) == "failure"


@pytest.mark.parametrize("ending", ["finishes", "cancelled", "killed", "never starts"])
def test_to_retarget_the_bottom_takes_the_greens_of_the_whole_stack(gate, hub, ending):
    hub.commit(RAISE, branch="lax")
    lower = hub.open_pull({"README.md": "Agents\n"}, base="lax")
    middle = hub.stack(lower, {"notes.txt": "Notes\n"})
    upper = hub.stack(middle, {"notes.txt": "More\n"})
    assert [gate.judge(middle), gate.judge(upper)] == ["success", "success"]
    lower.base = lower.trunk = middle.trunk = upper.trunk = "main"
    event = hub.events.pull_request_target(lower, "edited", changes={"base": {"ref": {"from": "lax"}}})
    if ending == "finishes":
        gate.run(event)
    elif ending == "never starts":
        last_resort(gate, event)
    else:
        stopped_run(gate, event, signal.SIGTERM if ending == "cancelled" else signal.SIGKILL, "/info/refs")
    assert {gate.state(middle), gate.state(upper)} <= {"pending", "error"}


def test_a_group_that_names_only_the_top_of_a_stack_is_held_by_a_rejection_below(gate, hub, stack, ids):
    lower, upper = stack
    hub.comment(lower, f"/kernos reject {ids} too high", by="colleague")
    group = hub.enqueue(upper, method="squash")
    assert gate.after(hub.events.merge_group(group), group) == "failure"


@pytest.mark.parametrize("named", ["both", "top"])
def test_a_lower_pull_request_that_has_moved_on_still_holds_the_group(gate, hub, stack, ids, named):
    lower, upper = stack
    hub.push(lower, {"notes.txt": "Notes\n"})
    hub.comment(lower, f"/kernos reject {ids} too high", by="colleague")
    group = hub.enqueue(upper, behind=hub.enqueue(lower) if named == "both" else None)
    assert gate.after(hub.events.merge_group(group), group) == "failure"


def test_a_rejection_above_does_not_hold_the_lower_pull_request(gate, hub, stack):
    lower, upper = stack
    assert gate.say(upper, f"/kernos reject {gate.last.ids} too high", by="colleague") == "failure"
    group = hub.enqueue(lower)
    assert gate.after(hub.events.merge_group(group), group) == "success"

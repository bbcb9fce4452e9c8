"""The gate, the queue, the release and `verify` agree on a rejection, in stacks and over time."""

from datetime import timedelta

import pytest

from kernos_gitops.api import Analysis
from kernos_gitops.git.change import merged
from kernos_gitops.git.repository import Repository
from tests.support.gate import NAMED, POLICY, RAISE, limit, terms
from tests.support.releases import approval_in
from tests.support.repos import FINANCE


def toys_over(amount):
    return {POLICY: FINANCE[POLICY] + f'deny when action.kind == "toy" and action.amount > {amount}\n'}


def two_limits(payments, refunds):
    refund = f'deny when action.kind == "refund" and action.amount > {refunds}\n'
    return {POLICY: limit(payments)[POLICY] + "#\n" * 5 + refund}


def states(r):
    return [each["state"] for step in r.evidence("finance/v2")["steps"] for each in step["rejections"]]


def test_a_rejection_low_in_a_stack_outlives_a_later_edit_until_it_is_lifted_there(start):
    r, hub = start()
    lower = hub.open_pull(toys_over(100))
    rejected = r.ids(lower)
    r.approve_against(lower, hub.tip())
    upper = hub.stack(lower, {"README.md": "x\n"})
    r.approve_against(upper, hub.tip())
    hub.comment(lower, f"/kernos reject {rejected} never", "colleague")
    r.merge_stack([lower, upper])
    r.land(toys_over(101))
    assert r.refused() == []
    last = list(hub.issues.values())[-1]
    hub.comment(last, approval_in(r.notice(last)), "reviewer")
    assert r.refused() == []
    hub.comment(lower, f"/kernos approve {rejected} settled now", "colleague")
    assert r.release() == ["finance/v2"]
    assert states(r) == ["lifted"]
    r.assert_confirmed()


@pytest.mark.parametrize(("above", "state"), [(RAISE, "failure"), (limit(6000), "success")])
def test_a_rejected_edit_cannot_move_up_its_stack(start, above, state):
    r, hub = start()
    lower = hub.open_pull(RAISE | {"README.md": "x\n"})
    assert r.say(lower, f"/kernos reject {r.ids(lower)} never", "colleague") == "failure"
    hub.push(lower, limit(5000))
    upper = hub.stack(lower, above)
    r.approve_against(upper, hub.tip())
    group = hub.enqueue(upper, hub.enqueue(lower))
    assert r.after(hub.events.merge_group(group), group) == state
    r.merge_stack([lower, upper])
    assert r.release() == ["finance/v2"] if state == "success" else r.refused() == []


def test_an_item_that_escalates_after_a_dismissal_is_confirmed(start):
    r, hub = start(NAMED | two_limits(5000, 100) | terms('user("u-1")', "      sla: 4h\n"))
    hub.permissions["director"] = "write"
    pull = hub.open_pull(two_limits(10000, 200))
    r.judge(pull)
    ids = r.ids(pull).split()
    hub.comment(pull, f"/kernos approve {' '.join(ids)} agreed")
    hub.comment(pull, f"/kernos reject {ids[0]} on second thoughts")
    hub.comment(pull, f"/kernos dismiss {ids[0]} on leave", "owner")
    hub.now += timedelta(hours=5)
    assert r.say(pull, f"/kernos approve {ids[0]} overdue, fine", "director") == "success"
    hub.merge(pull)
    assert r.release() == ["finance/v2"]
    r.assert_confirmed()


def test_an_old_id_lapses_in_a_merge_group_that_edits_its_set_again(start):
    r, hub = start(FINANCE | two_limits(5000, 100))
    first, second = hub.open_pull(two_limits(10000, 100)), hub.open_pull(two_limits(5000, 200))
    for pull in first, second:
        change = merged(Repository(hub.history.path), hub.tip(), pull.head)
        [former] = Analysis(change).assess().former().impact.sets
        assert r.say(pull, f"/kernos approve {former.id} agreed") == "success"
    ahead = hub.enqueue(first)
    behind = hub.enqueue(second, ahead)
    assert [r.after(hub.events.merge_group(each), each) for each in (ahead, behind)] == ["success", "failure"]


def test_a_rejected_id_that_moved_up_past_another_item_fails_the_group(start):
    r, hub = start()
    trunk, lower = hub.tip(), hub.open_pull(RAISE)
    hub.comment(lower, f"/kernos reject {r.ids(lower)} far too high")
    hub.push(lower, limit(5000) | {"policies/ops.policy": "deny when action.amount > 1\n"})
    r.approve_against(lower, trunk)
    upper = hub.stack(lower, RAISE)
    r.approve_against(upper, trunk, "colleague")
    group = hub.enqueue(upper, behind=hub.enqueue(lower))
    assert r.after(hub.events.merge_group(group), group) == "failure"


def test_an_admin_cannot_dismiss_below_the_rejection_of_their_own_edit_above(start):
    r, hub = start()
    lower = hub.open_pull(RAISE | {"README.md": "x\n"})
    ids = r.ids(lower)
    hub.comment(lower, f"/kernos reject {ids} far too high", "colleague")
    hub.push(lower, limit(5000))
    upper = hub.stack(lower, RAISE, by="owner")
    r.approve_against(upper, hub.tip())
    hub.comment(lower, f"/kernos dismiss {ids} I want my change", "owner")
    r.merge_stack([lower, upper])
    assert r.refused() == []


def test_a_line_above_the_marker_of_a_pushs_issue_does_not_lose_its_rejection(start):
    r, hub = start()
    hub.commit(RAISE, by="author")
    r.refused()
    (issue,) = r.issues
    approval = approval_in(issue.body)
    hub.comment(issue, approval.replace("approve", "reject"), "colleague")
    issue.body = f"Tracked in the weekly meeting.\n{issue.body}"
    r.refused()
    hub.comment(r.issues[-1], approval)
    assert (r.refused(), len(r.issues)) == ([], 1)

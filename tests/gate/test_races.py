"""One run is held still at a request while people, and other runs, carry on."""

import pytest

from tests.support.gate import POLICY, RAISE, limit
from tests.support.repos import FINANCE

STATUS, COMMENT = "POST .*/statuses/", r"POST .*/issues/\d+/comments"
MOMENTS = pytest.mark.parametrize("moment", ["git-upload-pack", "GET .*/permission", COMMENT, STATUS])


def during(gate, pull, moment, happening):
    hook = gate.hub.traffic.inject(moment, lambda request: happening())
    gate.run(gate.hub.events.pull_request_target(pull))
    assert hook.fired


@MOMENTS
def test_a_push_during_a_run_is_never_green(gate, hub, pull, approval, moment):
    hub.comment(pull, approval)

    def push_and_run():
        hub.push(pull, limit(50000))
        gate.judge(pull)

    during(gate, pull, moment, push_and_run)
    assert gate.state(pull) == "pending"
    assert "50000" in gate.report(pull).replace(",", "")


@MOMENTS
def test_a_slow_run_does_not_overwrite_a_rejection(gate, hub, pull, approval, ids, moment):
    hub.comment(pull, approval)
    during(gate, pull, moment, lambda: gate.say(pull, f"/kernos reject {ids} too high", by="colleague"))
    assert gate.state(pull) == "failure"
    assert "too high" in gate.report(pull)


@pytest.mark.parametrize("change", ["deletion", "edit", "retarget", "base"])
def test_a_slow_run_leaves_no_stale_green(gate, hub, pull, approval, change):
    comment = hub.comment(pull, approval)
    stricter = {POLICY: FINANCE[POLICY] + "\n\ndeny when action.amount > 9000\n"}
    hub.commit(stricter, branch="strict")
    happen = {
        "deletion": lambda: hub.delete(comment),
        "edit": lambda: hub.edit(comment, approval),
        "retarget": lambda: setattr(pull, "base", "strict"),
        "base": lambda: hub.commit(stricter),
    }[change]
    during(gate, pull, STATUS, lambda: (happen(), gate.judge(pull)))
    assert gate.state(pull) == "pending"


def test_a_twin_opened_during_a_run_is_not_left_green(gate, hub):
    hub.commit(RAISE, branch="lax")
    pull = hub.open_pull({"README.md": "Agents\n"}, base="lax")
    during(gate, pull, STATUS, lambda: gate.judge(hub.open_pull(head=pull.head)))
    assert gate.state(pull) == "pending"


def test_two_first_runs_leave_one_report_and_one_explanation(gate, hub, pull, approval):
    hub.comment(pull, approval, by="reader")
    during(gate, pull, COMMENT, lambda: gate.judge(pull))
    assert (len(gate.reports(pull)), len(gate.notices(pull))) == (1, 1)


def test_a_slow_run_does_not_shut_a_gate_that_was_opened_meanwhile(gate, pull, approval):
    during(gate, pull, STATUS, lambda: gate.say(pull, approval))
    assert gate.state(pull) == "success"

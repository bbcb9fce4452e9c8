"""The status links to the report, and the report to a run that holds the HTML report."""

import math
import re

import pytest

from tests.support.fake_github import failure
from tests.support.fake_github.shapes import comment_url
from tests.support.gate import POLICY, limit, report_of
from tests.support.repos import FINANCE

STATUS = "POST .*/statuses/"
STRICTER = {POLICY: FINANCE[POLICY] + "\n\ndeny when action.amount > 9000\n"}


def leads_to_report(hub, pull, status=None):
    link, marks = re.subn(r"\?review-started=\w+", "", (status or hub.status(pull.head)).target_url)
    return marks == 1 and link == comment_url(hub, report_of(pull))


def runs(gate, pull):
    return set(re.findall(r"/actions/runs/(\d+)", gate.report(pull)))


def test_each_state_links_to_the_report_and_only_the_first_takes_a_second_status(gate, hub, pull, approval):
    gate.judge(pull)
    gate.say(pull, approval)
    gate.say(pull, approval.replace("approve", "reject"))
    assert [status.state for status in hub.statuses] == ["pending", "pending", "success", "failure"]
    assert hub.statuses[0].created_at < report_of(pull).created_at
    assert all(leads_to_report(hub, pull, status) for status in hub.statuses[1:])
    hub.push(pull, {POLICY: "deny when > >\n"})
    assert (gate.judge(pull), leads_to_report(hub, pull)) == ("failure", True)


def test_an_error_links_to_the_report_which_links_to_the_log(gate, hub, approved):
    hub.traffic.inject("/permission", failure(500), times=math.inf)
    assert gate.run(hub.events.pull_request_target(approved), GITHUB_RUN_ID="7").code == 3
    assert (gate.state(approved), leads_to_report(hub, approved), runs(gate, approved)) == (
        "error",
        True,
        {"7"},
    )


def test_a_sweep_links_to_the_report_while_it_withdraws_a_green_too(gate, hub, approved):
    hub.commit(STRICTER)
    gate.run(hub.events.push())
    assert [leads_to_report(hub, approved, status) for status in hub.statuses] == [True] * 3


@pytest.mark.parametrize("state", ["pending", "success"])
@pytest.mark.parametrize("event", ["schedule", "comment"])
def test_the_link_follows_a_report_that_was_deleted(gate, hub, pull, approval, state, event):
    gate.say(pull, approval if state == "success" else "/kernos recheck")
    hub.delete(report := report_of(pull))
    happened = hub.events.schedule() if event == "schedule" else hub.events.issue_comment(report, "deleted")
    assert (gate.after(happened, pull), leads_to_report(hub, pull)) == (state, True)


def test_a_commit_that_takes_no_more_statuses_keeps_its_verdict_and_its_report(gate, hub, approved):
    hub.delete(report_of(approved))
    hub.traffic.inject(STATUS, failure(422, "Validation Failed"), times=math.inf)
    assert gate.judge(approved) == "success"
    assert "agreed with treasury" in gate.report(approved)


def test_the_second_status_does_not_bury_an_approval_that_came_meanwhile(gate, hub, pull, approval):
    hook = hub.traffic.inject(STATUS, lambda _: gate.say(pull, approval), skip=1)
    assert (gate.judge(pull), hook.fired) == ("success", 1)


def test_twins_agree_on_the_link_and_only_a_runs_own_report_links_to_it(gate, hub, pull):
    twin = hub.open_pull(head=pull.head)
    gate.run(hub.events.pull_request_target(twin), GITHUB_RUN_ID="1")
    assert (runs(gate, pull), runs(gate, twin)) == (set(), {"1"})
    gate.run(hub.events.workflow_run(pull), GITHUB_RUN_ID="2")
    assert (runs(gate, pull), runs(gate, twin)) == ({"2"}, {"1"})
    assert gate.last.outputs["report-html"]
    assert (len(hub.statuses), leads_to_report(hub, pull)) == (2, True)


@pytest.mark.parametrize("env", [{}, {"GITHUB_GRAPHQL_URL": ""}], ids=["together", "alone"])
def test_a_sweep_keeps_a_link_that_is_still_true_and_gives_none_of_its_own(gate, hub, pull, env):
    gate.run(hub.events.pull_request_target(pull), GITHUB_RUN_ID="1", **env)
    hub.commit({"README.md": "Agents\n"})
    gate.run(hub.events.push(), GITHUB_RUN_ID="2", **env)
    assert runs(gate, pull) == {"1"}
    hub.push(pull, limit(11000))
    gate.run(hub.events.schedule(), GITHUB_RUN_ID="3", **env)
    assert runs(gate, pull) == set()
    assert "/kernos recheck" in gate.report(pull)
    gate.run(hub.events.issue_comment(hub.comment(pull, "/kernos recheck")), GITHUB_RUN_ID="4", **env)
    assert runs(gate, pull) == {"4"}


def test_only_a_recheck_renews_the_link_of_a_report_that_is_still_true(gate, hub, pull):
    found = []
    for number, body in enumerate(["Hello", "Any news?", "/kernos recheck", "Thanks"]):
        gate.run(hub.events.issue_comment(hub.comment(pull, body)), GITHUB_RUN_ID=str(number))
        found += runs(gate, pull)
    assert found == ["0", "0", "2", "2"]

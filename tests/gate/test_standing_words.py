"""A reviewer's command stands until something that is known, and not guessed, ends it."""

import math

import pytest

from tests.support.fake_github import failure
from tests.support.gate import NAMED, RAISE, directory, terms


@pytest.fixture
def rejected(gate, approved, ids):
    assert gate.say(approved, f"/kernos reject {ids} too high", by="colleague") == "failure"
    return approved


@pytest.mark.parametrize("route", ["/colleague/permission", "/collaborators(/colleague/permission)?$"])
def test_a_404_does_not_drop_a_rejection(gate, hub, rejected, route):
    hub.traffic.inject(route, failure(404, "Not Found"), times=math.inf)
    assert gate.judge(rejected) == "failure"
    assert gate.after(hub.events.schedule(), rejected) == "failure"


@pytest.mark.parametrize("strangers", [0, 9, 40])
def test_the_rejection_of_a_team_member_whom_the_list_leaves_out_stands(
    gate, hub, rejected, approval, strangers
):
    hub.teams.add("colleague")
    for number in range(strangers):
        hub.comment(rejected, approval, by=f"stranger-{number}")
    rejected.comments.sort(key=lambda comment: comment.login == "colleague")
    for comment in rejected.comments:
        comment.created_at, comment.reactions = hub.tick(), []
    assert gate.after(hub.events.schedule(), rejected) == "failure"
    hub.traffic.inject("/colleague/permission", failure(404, "Not Found"), times=math.inf)
    assert gate.judge(rejected) == "failure"


def test_a_crowd_does_not_push_out_the_approval_of_a_team_member(gate, hub, approved, approval):
    hub.teams.add("reviewer")
    for number in range(40):
        hub.comment(approved, approval, by=f"stranger-{number}")
    assert gate.judge(approved) == "success"


def test_a_404_approves_nothing_and_opens_no_way_for_an_admin(start, approval):
    gate, hub = start(NAMED)
    pull = hub.open_pull(RAISE)
    hub.traffic.inject("/collaborators(/reviewer/permission)?$", failure(404, "Not Found"), times=math.inf)
    assert gate.say(pull, approval) == "pending"
    assert "does not say whether you have write permission" in gate.notices(pull)[0]
    assert gate.say(pull, approval, by="owner") == "pending"


def test_an_admin_decides_where_the_only_approver_is_no_user(start, approval):
    gate, hub = start(NAMED | directory(u4={"role": "typo", "github": "copilot"}) | terms('role("typo")'))
    assert gate.say(hub.open_pull(RAISE), approval, by="owner") == "success"


@pytest.mark.parametrize("login", ["colleague", "ghost"])
def test_the_report_says_when_a_rejection_went_with_its_writers_access(gate, hub, rejected, login):
    del hub.permissions["colleague"]
    if login == "ghost":
        rejected.comments[-1].login = None
    assert gate.judge(rejected) == "success"
    assert f"Rejections by {login} do not count" in gate.report(rejected).partition("<details")[0]


@pytest.mark.parametrize("sweep", [False, True])
def test_an_approval_outlives_the_rule_on_stale_approvals(gate, hub, pull, approval, sweep):
    hub.review(pull, approval)
    hub.push(pull, {"README.md": "Limits\n"})
    hub.dismiss_stale_approvals(pull)
    event = hub.events.schedule() if sweep else hub.events.pull_request_target(pull)
    assert gate.after(event, pull) == "success"


def test_a_repeated_approval_stays_refused_when_what_it_repeats_is_deleted(gate, hub, pull, approval):
    request = hub.comment(pull, f"Could you post this?\n\n{approval}", by="author")
    assert gate.say(pull, f"No, hold this.\n\nVon: Ann\n\nCould you post this?\n\n{approval}") == "pending"
    hub.delete(request)
    notices = gate.notices(pull)
    assert gate.after(hub.events.issue_comment(request, "deleted"), pull) == "pending"
    assert gate.notices(pull) == notices


def test_an_approval_that_repeats_the_description_does_not_count(gate, pull, approval):
    pull.body = f"Could you post this?\n\n{approval}"
    assert gate.say(pull, f"No, hold this.\n\nVon: Ann\n\n{pull.body}") == "pending"


@pytest.mark.parametrize("said", ["/kernos recheck", "/kernos approve {} fine\n/kernos recheck"])
def test_a_team_member_can_approve_after_a_crowd_that_got_our_reaction(gate, hub, pull, ids, approval, said):
    hub.teams.add("reviewer")
    for number in range(15):
        hub.comment(pull, said.format(ids), by=f"stranger-{number}")
    gate.judge(pull)
    assert [gate.say(pull, approval), gate.judge(pull)] == ["success", "success"]


def test_the_report_says_when_a_rejection_went_with_its_writers_role(start, approval):
    gate, hub = start(NAMED | directory(u4={"role": "finance_admin", "github": "colleague"}))
    pull = hub.open_pull(RAISE)
    hub.comment(pull, approval)
    assert gate.say(pull, approval.replace("approve", "reject"), by="colleague") == "failure"
    hub.commit(directory(u4={"role": "director", "github": "colleague"}))
    assert gate.after(hub.events.push(), pull) == "success"
    assert "Rejections by colleague do not count" in gate.report(pull).partition("<details")[0]

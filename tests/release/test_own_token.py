"""In a run that has a reviewer's own token, their rejection stands, and their approval may not count."""

import pytest

from tests.support.gate import RAISE
from tests.support.releases import approval_in

V2 = "policy/finance/v2"
APP, MACHINE = "policy-gate[bot]", "policy-gate"


def rejected_and_merged(start, gate_account, when):
    """`reviewer` approves, and the admin `owner` rejects before or just after the merge."""
    releases, hub = start()
    if gate_account:
        hub.permissions[MACHINE] = "admin"
        hub.token = hub.issue_token(gate_account)
    pull = hub.open_pull(RAISE)
    assert releases.judge(pull) == "pending"
    ids = releases.last.ids
    assert releases.approve(pull) == "success"
    rejection = f"/kernos reject {ids} treasury has not agreed"
    if when == "before the merge":
        assert releases.say(pull, rejection, by="owner") == "failure"
        hub.merge(pull)
    else:
        hub.merge(pull)
        hub.comment(pull, rejection, by="owner")
    assert releases.refused() == []
    return releases, hub


def judged_and_merged(releases):
    """The workflow's own token keeps the report, and `reviewer` approves."""
    pull = releases.reviewed(RAISE)
    assert releases.judge(pull) == "success"
    releases.hub.merge(pull)


def by_hand(releases, login, *args):
    hub = releases.hub
    return releases.clone().cli(*args, env=hub.runner_env | {"GITHUB_TOKEN": hub.issue_token(login)})


@pytest.mark.parametrize("when", ["before the merge", "after the merge"])
@pytest.mark.parametrize("gate_account", [APP, MACHINE])
def test_release_with_the_rejecters_own_token_keeps_the_rejection(start, gate_account, when):
    releases, hub = rejected_and_merged(start, gate_account, when)
    done = by_hand(releases, "owner", "release")
    assert (done.returncode, V2 in hub.tags()) == (1, False), done.stdout


def test_release_workflow_with_an_admins_token_keeps_that_admins_rejection(start):
    releases, hub = rejected_and_merged(start, APP, "before the merge")
    releases.run(hub.events.push(), KERNOS_ONLY="release", GITHUB_TOKEN=hub.issue_token("owner"))
    assert V2 not in hub.tags(), releases.last.log


@pytest.mark.parametrize("login", ["director", "owner"])
def test_default_set_up_release_by_hand_keeps_ones_own_rejection_of_a_push(start, login):
    """The workflow's own token made the issue, and the release by hand reads that same issue."""
    releases, hub = start()
    hub.permissions["director"] = "write"
    hub.commit(RAISE)
    releases.refused()
    (issue,) = releases.issues
    ids = releases.notice(issue).split("/kernos approve ")[1][:26]
    approval = hub.comment(issue, approval_in(releases.notice(issue)), by="reviewer")
    rejection = hub.comment(issue, f"/kernos reject {ids} treasury has not agreed", by="owner")
    for comment in approval, rejection:
        assert releases.refused(hub.events.issue_comment(comment)) == []
    done = by_hand(releases, login, "release")
    assert releases.issues == [issue]
    assert V2 not in hub.tags(), (done.stdout, issue.state)


def test_the_workflow_counts_no_approval_by_the_person_whose_token_it_has(start):
    releases, hub = start()
    judged_and_merged(releases)
    assert releases.release(code=1, GITHUB_RUN_ID="1", GITHUB_TOKEN=hub.issue_token("reviewer")) == []


def test_an_approver_can_release_by_hand_what_the_workflow_judged(start):
    releases, hub = start()
    judged_and_merged(releases)
    assert (by_hand(releases, "reviewer", "release").returncode, V2 in hub.tags()) == (0, True)

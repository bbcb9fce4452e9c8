"""A change to the governance that was merged on a green status is not reverted without a review."""

import pytest

from tests.support.fake_github import failure
from tests.support.gate import (
    CORPUS,
    DIRECTORY,
    IN_MONEY,
    MONEY,
    POLICY,
    RAISE,
    SETTINGS,
    TOY,
    directory,
    terms,
)
from tests.support.repos import FINANCE, jsonl, payment

BOTH = directory(**{"u-4": {"role": "finance_admin", "github": "colleague"}})
RETURN = {DIRECTORY: BOTH[DIRECTORY]}


def merged_green(releases, files):
    pull = releases.reviewed(files)
    assert releases.judge(pull) == "success"
    releases.hub.merge(pull)
    return pull


def removed(start):
    """`reviewer` approves the removal of the approver `colleague`."""
    releases, hub = start(FINANCE | BOTH | terms())
    hub.token = hub.issue_token("policy-gate[bot]")
    pull = merged_green(releases, directory())
    assert releases.release() == []
    return releases, hub, pull, releases.ids(pull)


@pytest.mark.parametrize("lapse", ["edit", "rejection", "lost access", "silence", "own token"])
def test_a_removed_approver_cannot_push_themselves_back_in(start, lapse):
    releases, hub, pull, ids = removed(start)
    hub.commit(RETURN, by="colleague")
    releases.land(RAISE, by="colleague")
    if lapse == "edit":
        approval = next(each for each in pull.comments if each.body.startswith("/kernos approve"))
        hub.edit(approval, "Never mind.", "colleague")
    elif lapse == "rejection":
        hub.comment(pull, f"/kernos reject {ids} I want to stay", by="colleague")
    elif lapse == "lost access":
        hub.permissions["reviewer"] = "read"
    elif lapse == "silence":
        hub.teams.add("reviewer")
        hub.traffic.inject("GET .*/collaborators/reviewer/permission", failure(404, "Not Found"), times=99)
    else:
        hub.token = hub.issue_token("reviewer")
    assert releases.refused() == []


def test_self_review_stays_off_when_the_approver_of_that_leaves_the_team(start):
    def settings(own):
        return {SETTINGS: f'review: {{approver: team("acme/treasury")}}\nself_review: {own}\n'}

    releases, hub = start(FINANCE | settings("true"))
    hub.token = hub.issue_token(reads_teams=True)
    hub.team_members["acme/treasury"] = {"reviewer", "author"}
    merged_green(releases, settings("false"))
    hub.commit(settings("true"), by="author")
    releases.land(RAISE, by="author")
    hub.team_members["acme/treasury"] = {"author"}
    assert releases.refused() == []


@pytest.mark.parametrize(
    ("base", "change"),
    [
        ({SETTINGS: MONEY, "policies/money/toy.policy": TOY}, {POLICY: None, IN_MONEY: FINANCE[POLICY]}),
        ({SETTINGS: "prove: false\n", CORPUS: jsonl([payment(1)])}, {CORPUS: FINANCE[CORPUS]}),
    ],
    ids=["a move into a guarded set", "other cases while the prover is off"],
)
def test_the_policies_and_cases_of_a_set_stay_when_their_approval_is_deleted(start, base, change):
    files = FINANCE | directory() | base
    releases, hub = start(files)
    pull = merged_green(releases, change)
    assert releases.release() == []
    hub.delete(next(each for each in pull.comments if each.body.startswith("/kernos approve")))
    hub.commit({path: files.get(path) for path in change}, by="author")
    hub.merge(hub.open_pull({POLICY: f"# A comment.\n{FINANCE[POLICY]}"}))
    assert releases.refused() == []
    (issue,) = releases.issues
    assert releases.approve_late(issue) == ["finance/v2"]


def test_the_order_of_a_set_stays_when_its_approval_is_deleted(start):
    def asks(role):
        return f'require approval when action.kind == "payment.issue" -> approver: role("{role}")\n'

    clerk, last, first = (f"policies/money/{name}.policy" for name in ("b", "c", "a/c"))
    releases, hub = start(directory() | {SETTINGS: MONEY, clerk: asks("clerk"), last: asks("director")})
    pull = merged_green(releases, {last: None, first: asks("director")})
    hub.delete(pull.comments[0])
    hub.commit({last: asks("director"), first: None}, by="author")
    hub.merge(hub.open_pull({clerk: f"# A comment.\n{asks('clerk')}"}))
    assert releases.refused() == []
    (issue,) = releases.issues
    assert releases.approve_late(issue) == ["b/v2"]


def test_a_merge_stays_green_when_an_issue_is_edited_to_call_it_a_rejected_push(start):
    releases, hub, _, ids = removed(start)
    merge = hub.tip("main")
    back = hub.commit(RETURN, by="colleague")
    assert releases.refused() == []
    (issue,) = releases.issues
    issue.body = issue.body.replace(f"kernos-gitops:push {back}", f"kernos-gitops:push {merge}")
    hub.comment(issue, f"/kernos reject {ids} I want to stay", by="colleague")
    releases.land(RAISE, by="colleague")
    assert releases.refused() == []


def test_a_merge_group_that_lands_on_green_counts_though_its_pull_request_is_no_longer_green(start):
    releases, hub = start(FINANCE | BOTH | terms())
    pull = releases.reviewed(directory())
    assert releases.judge(pull) == "success"
    group, approval = hub.enqueue(pull), pull.comments[0]
    assert releases.after(hub.events.merge_group(group), group) == "success"
    hub.edit(approval, "Never mind.", "colleague")
    assert releases.after(hub.events.issue_comment(approval, "edited"), pull) == "pending"
    hub.land(group)
    hub.commit(RETURN, by="colleague")
    releases.land(RAISE, by="colleague")
    assert releases.refused() == []


def test_a_reviewed_revert_ends_the_refusal_after_a_late_rejection(start):
    releases, hub, pull, ids = removed(start)
    hub.comment(pull, f"/kernos reject {ids} that was a mistake", by="reviewer")
    assert releases.refused() == []
    releases.land(RETURN)
    releases.land(RAISE, by="colleague")
    assert releases.release() == ["finance/v2"]


def test_a_change_that_was_merged_past_a_rejection_is_reverted_without_review(start):
    releases, hub = start(FINANCE | BOTH | terms())
    pull = releases.reviewed(directory())
    assert releases.judge(pull) == "success"
    assert releases.say(pull, f"/kernos reject {releases.ids(pull)} that was a mistake") == "failure"
    hub.merge(pull, by="owner")
    hub.commit(RETURN, by="colleague")
    releases.land(RAISE, by="colleague")
    assert releases.release() == ["finance/v2"]


def test_a_row_that_cannot_be_read_does_not_excuse_the_revert_that_it_comes_with(start):
    releases, hub, pull, _ = removed(start)
    hub.delete(next(each for each in pull.comments if each.login == "reviewer"))
    hub.commit(RETURN | {CORPUS: FINANCE[CORPUS] + "{cut off\n"}, by="colleague")
    hub.commit({CORPUS: FINANCE[CORPUS]}, by="colleague")
    releases.land(RAISE, by="colleague")
    assert releases.refused() == []

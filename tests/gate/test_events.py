"""Each event leads to the right commit, judged as things stand now."""

import pytest
import yaml

from tests.support.gate import CORPUS, POLICY, RAISE, is_acknowledged, limit
from tests.support.repos import FINANCE, ROOT


def test_a_change_to_other_files_is_green_and_gets_no_comment(gate, hub):
    pull = hub.open_pull({"README.md": "Agents\n"})
    assert gate.after(hub.events.pull_request(pull, "opened"), pull) == "success"
    assert pull.comments == []


def test_a_report_does_not_outlive_its_flips(gate, hub, pull):
    gate.judge(pull)
    hub.push(pull, FINANCE)
    assert gate.judge(pull) == "success"
    assert not any("/kernos approve" in report for report in gate.reports(pull))


def test_a_branch_that_is_behind_shows_only_its_own_flips(gate, hub, pull, local_report):
    for number in range(10):
        hub.commit({"policies/other.policy": f"deny when action.amount == {number}\n"})
    assert gate.judge(pull) == "pending"
    assert [item["id"] for item in gate.last.report["items"]] == [i["id"] for i in local_report["items"]]


def test_an_old_event_is_judged_by_the_present_head(gate, hub, approved):
    event = hub.events.pull_request_target(approved)
    hub.push(approved, limit(50000))
    assert gate.after(event, approved) == "pending"


def test_a_comment_on_an_issue_does_nothing(gate, hub, approval):
    issue = hub.open_issue("A question")
    assert gate.run(hub.events.issue_comment(hub.comment(issue, approval))).code == 0
    assert (hub.statuses, len(issue.comments)) == ([], 1)


@pytest.mark.parametrize(("author", "fork"), [("stranger", True), ("dependabot[bot]", False)])
def test_a_read_only_run_leaves_a_summary_and_workflow_run_does_the_rest(gate, hub, approval, author, fork):
    pull = hub.open_pull(RAISE, by=author, fork=fork)
    namesake = hub.open_pull(limit(7000), by="other", fork=True, branch=pull.branch)
    run = gate.run(hub.events.pull_request(pull, "opened"), GITHUB_TOKEN=hub.issue_token(writes=()))
    assert "/kernos approve" in run.summary
    assert run.outputs["state"] != "success"
    assert "read-only: comment /kernos recheck" in run.log
    assert (hub.statuses, pull.comments) == ([], [])
    assert gate.after(hub.events.workflow_run(pull), pull) == "pending"
    assert gate.report(pull)
    assert gate.say(pull, approval) == "success"
    assert gate.state(namesake) != "success"


def test_a_fork_is_judged_on_pull_request_target_and_none_of_it_is_checked_out(gate, hub):
    pull = hub.open_pull(
        RAISE | {"from-the-fork.py": "raise SystemExit"}, by="stranger", fork=True, branch="main"
    )
    assert gate.judge(pull) == "pending"
    assert list(gate.last.folder.rglob("from-the-fork.py")) == []


def test_green_against_a_lax_branch_does_not_survive_a_retarget(gate, hub):
    hub.commit(RAISE, branch="lax")
    pull = hub.open_pull({"README.md": "Agents\n"}, base="lax")
    assert gate.judge(pull) == "success"
    pull.base = "main"
    event = hub.events.pull_request_target(pull, "edited", changes={"base": {"ref": {"from": "lax"}}})
    assert gate.after(event, pull) == "pending"


def test_pull_requests_that_share_a_head_are_green_only_together(gate, hub, pull, approval):
    hub.commit(RAISE, branch="lax")
    twin = hub.open_pull(base="lax", head=pull.head, branch=pull.branch)
    assert gate.judge(pull) == "pending"
    assert gate.judge(twin) != "success"
    assert gate.say(pull, approval) == "success"


def test_the_author_cannot_approve_through_a_twin_that_someone_else_opens(gate, hub, pull, approval):
    twin = hub.open_pull(head=pull.head, by="colleague")
    assert gate.say(twin, approval, by="author") != "success"


def test_a_closed_pull_request_cannot_turn_its_open_twin_green(gate, hub, pull):
    hub.commit(RAISE, branch="lax")
    twin = hub.open_pull(base="lax", head=pull.head)
    twin.state = "closed"
    gate.judge(pull)
    assert gate.say(twin, "/kernos recheck", by="author") == "pending"


def test_reopening_judges_afresh(gate, hub, approved):
    approved.state = "closed"
    hub.delete(approved.comments[0])
    approved.state = "open"
    assert gate.after(hub.events.pull_request_target(approved, "reopened"), approved) == "pending"


def test_a_command_in_a_review_counts_until_the_review_is_dismissed(gate, hub, pull, approval):
    hub.review(pull, approval, by="colleague", state="PENDING")
    assert gate.after(hub.events.pull_request_review(hub.review(pull, "Looks good")), pull) == "pending"
    review = hub.review(pull, approval, state="COMMENTED")
    assert gate.after(hub.events.pull_request_review(review), pull) == "success"
    assert is_acknowledged(review)
    review.state = "DISMISSED"
    assert gate.after(hub.events.pull_request_review(review, "dismissed"), pull) == "pending"


def test_a_review_of_a_fork_arrives_by_workflow_run(gate, hub, approval):
    pull = hub.open_pull(RAISE, by="stranger", fork=True)
    hub.review(pull, approval)
    assert gate.after(hub.events.workflow_run(pull, "pull_request_review"), pull) == "success"


def test_a_push_to_the_base_refreshes_the_pull_requests_that_it_bears_on(gate, hub, approved):
    unrelated = hub.open_pull({"README.md": "Agents\n"})
    gate.judge(unrelated)
    hub.commit({POLICY: FINANCE[POLICY] + "\n\ndeny when action.amount > 9000\n"})
    assert gate.after(hub.events.push(), approved) == "pending"
    assert (gate.state(unrelated), unrelated.comments) == ("success", [])


def test_a_new_export_on_the_base_reopens_an_item_that_was_approved_flip_by_flip(gate, hub, pull, piecemeal):
    assert gate.say(pull, f"/kernos approve {' '.join(piecemeal)} just these") == "success"
    hub.commit({CORPUS: FINANCE[CORPUS].replace("4999", "5001")})
    assert gate.after(hub.events.push(), pull) == "pending"


def test_one_broken_pull_request_does_not_stop_the_refresh_of_others(gate, hub):
    pulls = [hub.open_pull(files) for files in (RAISE, {POLICY: "deny when"}, limit(7000))]
    gate.run(hub.events.schedule())
    assert [gate.state(pull) for pull in pulls] == ["pending", "failure", "pending"]


@pytest.mark.parametrize("name", ["policy-review.yml", "policy-review-public.yml"])
def test_the_permissions_of_a_shipped_workflow_are_enough(gate, hub, pull, approval, name):
    (job,) = yaml.safe_load((ROOT / "kernos_gitops" / "workflows" / name).read_text())["jobs"].values()
    hub.token = hub.issue_token(
        writes=[scope for scope, level in job["permissions"].items() if level == "write"]
    )
    hub.review(pull, approval, by="reader")
    assert gate.say(pull, approval) == "success"
    assert [str(request) for request in hub.traffic.requests if request.status == 403] == []
    assert is_acknowledged(pull.comments[0])

"""Where Gitea's answers leave something out or lag, the gate still does not turn green."""

import time

import pytest

from tests.e2e.test_gate_on_gitea import Proposal
from tests.e2e.test_release_on_gitea import Adopted
from tests.support.gate import NAMED, POLICY, RAISE, REWORDED, SETTINGS, TOY, directory
from tests.support.gitea import BOT, eventually
from tests.support.job import last_resort
from tests.support.malformed import rewritten
from tests.support.releases import approval_in
from tests.support.repos import FINANCE
from tests.support.runner import Runner

NEXT_SECOND = 1.1
"""Gitea's dates are in whole seconds."""


def events(project, number, kind):
    return [each for each in project.call("GET", f"/issues/{number}/timeline") if each["type"] == kind]


def test_a_reopened_pull_request_does_not_merge_on_its_twins_green(new_project, tmp_path):
    project = new_project(NAMED)
    change = Proposal(project, tmp_path, RAISE)
    number, branch = change.number, project.pull(change.number)["head"]["ref"]
    project.commit(RAISE, "lax", by="author", start="main")
    project.call("PATCH", f"/pulls/{number}", {"state": "closed"}, "author")
    head = project.commit({"README.md": "Agents"}, branch, by="author")
    eventually(lambda: project.call("GET", f"/branches/{branch}")["commit"]["id"] == head, "the push is seen")
    twin = project.call("POST", "/pulls", {"title": "twin", "head": branch, "base": "lax"}, "author")[
        "number"
    ]
    change.after(project.pull_event(twin))
    assert project.state(twin) == "success"
    project.call("PATCH", f"/pulls/{number}", {"state": "open"}, "author")
    assert change.after(project.pull_event(number, "reopened")) == "pending"
    assert change.after(project.pull_event(twin)) == "pending"
    assert not change.merges()


def test_a_review_that_was_begun_before_an_approval_still_rejects(new_project, tmp_path):
    project = new_project(NAMED)
    change = Proposal(project, tmp_path, RAISE)
    reviews, rejection = (
        f"/pulls/{change.number}/reviews",
        f"/kernos reject {change.last.ids} treasury said no",
    )
    note = {"path": POLICY, "body": "Let me ask treasury", "new_position": 1}
    draft = project.call(
        "POST", reviews, {"event": "PENDING", "body": "Notes", "comments": [note]}, "reviewer"
    )
    time.sleep(NEXT_SECOND)
    assert change.say(change.approval) == "success"
    time.sleep(NEXT_SECOND)
    project.call("POST", f"{reviews}/{draft['id']}", {"event": "COMMENT", "body": rejection}, "reviewer")
    assert (change.judge(), change.merges()) == ("failure", False)


@pytest.mark.parametrize(("method", "body"), [("PATCH", {"body": "I was wrong."}), ("DELETE", None)])
def test_an_approval_in_a_review_ends_with_its_text(new_project, tmp_path, method, body):
    project = new_project(NAMED)
    change = Proposal(project, tmp_path, RAISE)
    project.review(change.number, change.approval, event="COMMENT")
    assert change.judge() == "success"
    (shown,) = events(project, change.number, "review")
    project.call(method, f"/issues/comments/{shown['id']}", body, "reviewer")
    assert change.judge() == "pending"


def test_a_rejection_outlives_two_forced_pushes(new_project, tmp_path):
    toys = "policies/toys.policy"
    settings = f'{NAMED[SETTINGS]}  toys:\n    policies: [{toys}]\n    review: {{approver: user("u-9")}}\n'
    project = new_project(
        NAMED | {toys: TOY, SETTINGS: settings} | directory(**{"u-9": {"github": "colleague"}})
    )
    change = Proposal(project, tmp_path, RAISE)
    assert change.say(f"/kernos reject {change.last.ids} not agreed") == "failure"
    for notes in "first", "second":
        project.fetch()
        project._commit({toys: "", "README.md": notes}, "author")
        head = project._move_head(change.number, "author")
        eventually(lambda head=head: head in str(events(project, change.number, "pull_push")), "it is listed")
    change.judge()
    assert change.say(change.approval, by="colleague") == "failure"


def move_to_a_team(gitea, project, login, units, *, readable=True):
    """Gives the repository to an organisation, in which this person has access through a team alone."""
    owner = f"org-{next(gitea.names)}"
    gitea.call("POST", "/orgs", {"username": owner})
    moved = project.call("POST", "/transfer", {"new_owner": owner})
    project.full_name, project.clone_url = moved["full_name"], moved["clone_url"]
    project.call("DELETE", f"/collaborators/{login}")
    team = {"name": "People", "includes_all_repositories": True, "permission": "read", "units_map": units}
    made = gitea.call("POST", f"/orgs/{owner}/teams", team)
    for member in (login, BOT) if readable else (login,):
        gitea.call("PUT", f"/teams/{made['id']}/members/{member}")


WRITES = {"repo.code": "write", "repo.pulls": "write", "repo.issues": "write", "repo.wiki": "read"}


@pytest.mark.parametrize(("level", "readable"), [("write", True), ("admin", True), ("write", False)])
def test_someone_who_writes_through_a_team_rejects_and_keeps_their_place(
    gitea, new_project, tmp_path, level, readable
):
    project = new_project(NAMED)
    move_to_a_team(gitea, project, "reviewer", WRITES | {"repo.code": level}, readable=readable)
    change = Proposal(project, tmp_path, RAISE)
    approval = change.approval
    assert change.say(approval, by="owner") == "pending"
    assert change.say(approval.replace("approve", "reject")) == "failure"
    time.sleep(NEXT_SECOND)
    assert change.say(approval) == ("success" if readable else "failure")


def test_a_team_that_writes_only_issues_decides_nothing(gitea, new_project, tmp_path):
    project = new_project(FINANCE)
    move_to_a_team(
        gitea, project, "reader", {"repo.code": "read", "repo.pulls": "read", "repo.issues": "write"}
    )
    change = Proposal(project, tmp_path, RAISE)
    approval = change.approval
    assert change.say(approval, by="reader") == "pending"
    assert change.say(approval.replace("approve", "reject"), by="reader") == "pending"


def test_a_rebase_merge_does_not_swallow_a_rejected_direct_push(new_project, tmp_path):
    adopted = Adopted(project := new_project(NAMED), tmp_path)
    number = project.open_pull(RAISE)
    hotfix = project.pull(number)["head"]["sha"]
    time.sleep(NEXT_SECOND)
    project.push(number, {"README.md": "Limits"})
    adopted.run(project.pull_event(number))
    adopted.run(adopted.approve(number, project.said_by_gate(number)[0]))

    project.fetch()  # An admin cherry-picks the first commit onto main.
    who = {"GIT_COMMITTER_NAME": "owner", "GIT_COMMITTER_EMAIL": "owner@example.com"}
    project.clone.git("cherry-pick", hotfix, env=who)
    project.git("push", "-q", project.clone_url, "HEAD:refs/heads/main")
    assert adopted.run(project.push_event(), code=1) == []
    (issue,) = adopted.issues("open")
    time.sleep(NEXT_SECOND)
    line = approval_in(issue["body"], "treasury withdrew its consent").replace("approve", "reject")
    assert (
        adopted.run(project.comment_event(issue["number"], project.comment(issue["number"], line)), 1) == []
    )

    adopted.run(project.pull_event(number, "edited"))
    assert project.state(number) == "success"  # Only the README is left.
    assert project.merge(number, "rebase")
    assert adopted.run(project.push_event(), code=1) == []
    assert len(adopted.issues("open")) == 1


@pytest.fixture
def hidden_address(gitea):
    """Gitea then ties the reviewer's commits to them, but a search for their address finds nobody."""
    gitea.call("PATCH", "/user/settings", {"hide_email": True}, "reviewer")
    yield
    gitea.call("PATCH", "/user/settings", {"hide_email": False}, "reviewer")


def test_a_trailer_with_a_hidden_address_leaves_a_squashed_writer_barred(
    new_project, tmp_path, hidden_address
):
    project = new_project(NAMED)
    change = Proposal(project, tmp_path, {"README.md": "Limits"})
    project.push(change.number, RAISE, by="reviewer")
    change.judge()
    assert change.say(change.approval) == "pending"
    project.fetch()
    project._commit(RAISE, "author", message="Raise\n\nCo-authored-by: Rae Viewer <reviewer@example.com>")
    head = project._move_head(change.number, "author")
    eventually(lambda: head in str(events(project, change.number, "pull_push")), "it is listed")
    assert (change.judge(), change.merges()) == ("pending", False)


def test_a_page_of_unsubmitted_reviews_hides_no_rejection(gitea, new_project, tmp_path):
    project = new_project(NAMED)
    change = Proposal(project, tmp_path, RAISE)
    for _ in range(50):
        project.review(change.number, "A draft", gitea.new_account(f"guest-{next(gitea.names)}"), "PENDING")
    rejection = f"/kernos reject {change.last.ids} treasury said no"
    project.review(change.number, rejection, "reviewer", "REQUEST_CHANGES")
    assert project.call("GET", f"/pulls/{change.number}/reviews?limit=50&page=1", by=BOT) == []
    assert change.after(project.pull_event(change.number)) == "failure"


def test_a_malformed_folder_that_gitea_accepts_cannot_be_squashed_in(new_project, tmp_path):
    project = new_project(NAMED)
    project.fetch()
    hidden = rewritten(project.clone.path, project._commit({"README.md": "Notes\n"}, "author"))
    project.git("push", "-q", project.clone_url, f"{hidden}:refs/heads/tidy", by="author")
    pull = project.call("POST", "/pulls", {"title": "Tidy", "head": "tidy", "base": "main"}, "author")
    Runner(project, tmp_path).run(project.pull_event(pull["number"]))
    assert project.state(pull["number"]) == "failure"
    assert not project.merge(pull["number"], "squash")


@pytest.mark.parametrize("kind", ["heads", "tags"])
def test_a_ref_that_is_named_like_the_head_does_not_hide_its_green(new_project, tmp_path, kind):
    project = new_project(NAMED)
    change = Proposal(project, tmp_path, RAISE)
    approval, rejection = change.approval, f"/kernos reject {change.last.ids} treasury said no"
    assert change.say(rejection) == "failure"
    old = project.pull(change.number)["head"]["sha"]
    head = project.push(change.number, REWORDED)
    assert change.say(approval) == "success"
    project.git("push", "-q", project.clone_url, f"{old}:refs/{kind}/{head}", by="author")
    eventually(lambda: project.call("GET", f"/commits/{head}/status")["sha"] == old, "Gitea goes by the name")
    change.say(rejection)
    assert project.call("GET", f"/statuses/{head}?sort=leastindex")[0]["status"] == "failure"
    assert not change.merges()

    project.call("POST", f"/statuses/{head}", {"context": "kernos/flips", "state": "success"})
    last_resort(Runner(project, tmp_path), ("schedule", {}))
    assert project.call("GET", f"/statuses/{head}?sort=leastindex")[0]["status"] == "error"

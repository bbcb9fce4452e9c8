"""Whose word counts."""

import pytest

from tests.support.gate import (
    DIRECTORY,
    NAMED,
    POLICY,
    RAISE,
    REWORDED,
    SETTINGS,
    directory,
    is_acknowledged,
    limit,
    terms,
)
from tests.support.repos import FINANCE


def test_only_a_person_who_can_write_and_is_not_the_author_counts(gate, hub, pull, approval):
    hub.permissions |= {"triager": "triage", "helper[bot]": "admin", "maintainer": "maintain"}
    people = ["author", "reader", "triager", "stranger"]
    others = ["helper[bot]", "github-actions[bot]", "Copilot", None]
    comments = [hub.comment(pull, approval, by=login) for login in people + others]
    state = gate.judge(pull)
    assert [c.login for c in comments if is_acknowledged(c)] == []
    assert state == "pending"
    assert all(login in "".join(gate.notices(pull)) for login in people)
    assert gate.say(pull, approval, by="maintainer") == "success"


def test_a_reader_cannot_reject(gate, approved, ids):
    assert gate.say(approved, f"/kernos reject {ids} not for me", by="reader") == "success"


def test_an_approval_goes_with_the_permission(gate, hub, approved):
    del hub.permissions["reviewer"]
    assert gate.judge(approved) == "pending"


@pytest.mark.parametrize(
    ("author", "committer"),
    [
        ("reviewer", "author"),
        ("author", "reviewer"),
        (("R", "7+Reviewer@users.noreply.github.com"), "author"),
    ],
)
def test_whoever_pushed_to_it_cannot_approve_it(gate, hub, pull, approval, author, committer):
    hub.push(pull, REWORDED, author, committer)
    assert gate.say(pull, approval) == "pending"
    assert "commit" in gate.notices(pull)[0]


def test_a_commit_past_the_250_that_github_lists_is_seen(gate, hub, pull, approval):
    for number in range(250):
        hub.push(pull, {"notes.txt": str(number)})
    hub.push(pull, REWORDED, by="reviewer")
    assert gate.say(pull, approval) == "pending"


@pytest.mark.parametrize(
    ("slipped_in", "state"), [({}, "success"), ({"notes.txt": "Mine\n"}, "success"), (REWORDED, "failure")]
)
def test_only_a_clean_merge_from_the_base_leaves_a_reviewer_free(
    gate, hub, pull, approval, slipped_in, state
):
    hub.commit({"README.md": "Agents\n"}, by="reviewer")
    hub.update_branch(pull, by="reviewer", files=slipped_in)
    assert gate.say(pull, approval) == state


def test_whoever_resolves_a_conflict_in_a_policy_cannot_approve_it(gate, hub, pull):
    hub.set_head(pull, hub.history.commit([pull.head, hub.commit(limit(6000))], RAISE, "reviewer"))
    gate.judge(pull)
    assert [gate.approve(pull, by) for by in ("reviewer", "colleague")] == ["pending", "success"]


@pytest.mark.parametrize("approver", ['role("finance_admin")', 'user("u-1")'])
def test_a_named_approver_is_found_in_any_letter_case(start, approval, approver):
    gate, hub = start(NAMED | terms(approver))
    pull = hub.open_pull(RAISE)
    hub.comment(pull, approval, by="owner")
    assert gate.say(pull, approval, by="colleague") == "pending"
    assert gate.say(pull, approval, by="REVIEWER") == "success"


def test_a_named_approver_still_needs_write_permission(start, approval):
    gate, hub = start(NAMED | directory(u4={"role": "finance_admin", "github": "reader"}))
    assert gate.say(hub.open_pull(RAISE), approval, by="reader") == "pending"


@pytest.mark.parametrize(
    "change",
    [
        directory(u4={"role": "finance_admin", "github": "colleague"}),
        terms('role("director")'),
        {SETTINGS: None},
        {DIRECTORY: None},
        {POLICY: None, "policies/payments/spending.policy": FINANCE[POLICY], SETTINGS: None},
    ],
    ids=["joins the role", "other approver", "no settings", "no directory", "leaves the set"],
)
def test_a_change_to_who_approves_needs_the_present_approver(start, change):
    gate, hub = start(NAMED)
    hub.permissions["director"] = "write"
    pull = hub.open_pull(change)
    assert gate.judge(pull) == "pending"
    assert "governance" in {item["kind"] for item in gate.last.report["items"]}
    hub.comment(pull, f"/kernos approve {gate.last.ids} suits me", by="director")
    assert gate.approve(pull, by="colleague") == "pending"
    assert gate.approve(pull, by="reviewer") == "success"


def test_someone_whom_the_pull_request_appoints_is_refused_with_the_reason(start):
    gate, hub = start(NAMED)
    pull = hub.open_pull(RAISE | directory(u4={"role": "finance_admin", "github": "colleague"}))
    gate.judge(pull)
    assert gate.approve(pull, by="colleague") == "pending"
    assert gate.last.outputs["approved"] == "0"
    assert "finance_admin" in gate.notices(pull)[0]


@pytest.mark.parametrize(
    ("base", "change", "author"),
    [
        (NAMED | terms('role("nobody")'), RAISE, "author"),
        (NAMED, RAISE, "reviewer"),
        (NAMED | {SETTINGS: "sets: ["}, terms(), "author"),
        (NAMED | {DIRECTORY: "{"}, directory(), "author"),
    ],
    ids=["empty role", "the approver is the author", "broken settings", "broken directory"],
)
def test_an_admin_is_the_way_out_of_a_dead_end(start, base, change, author):
    gate, hub = start(base)
    pull = hub.open_pull(change, by=author)
    assert gate.judge(pull) == "pending"
    assert gate.approve(pull, by="colleague") == "pending"
    assert gate.approve(pull, by="owner") == "success"
    assert "admin" in gate.report(pull).replace("finance_admin", "")
    assert gate.last.records[-1]["payload"]["basis"] == "admin"


def test_self_review_counts_once_the_base_allows_it(gate, hub):
    opt_in = {SETTINGS: "self_review: true\n"}
    pull = hub.open_pull(RAISE | opt_in, by="owner")
    gate.judge(pull)
    assert gate.approve(pull, by="owner") == "pending"
    hub.commit(opt_in)
    gate.judge(pull)
    assert gate.approve(pull, by="owner") == "success"
    assert "self" in gate.report(pull).lower()
    assert gate.last.records[-1]["payload"]["basis"] == "self"

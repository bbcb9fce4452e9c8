"""Counts, directions and teams, as people see them on a pull request."""

import re
from pathlib import Path

import pytest

from tests.report.rendered import unfolded
from tests.support.gate import DIRECTORY, NAMED, POLICY, RAISE, SETTINGS, TWO_NEEDED, directory, limit, terms
from tests.support.repos import FINANCE, ROOT

TEAM = FINANCE | terms('team("Acme/Treasury")')


def team_token(hub, members):
    hub.team_members["acme/treasury"] = members
    return {"GITHUB_TOKEN_FOR_TEAMS": hub.issue_token("owner", writes=(), reads_teams=True)}


def approve(gate, pull, ids, by, **env):
    comment = gate.hub.comment(pull, f"/kernos approve {ids} agreed with treasury", by)
    return gate.after(gate.hub.events.issue_comment(comment), pull, **env)


def test_the_manuals_example_shows_one_of_two_in_every_format(start, ids):
    page = (ROOT / "docs/approvers.md").read_text(encoding="utf-8")
    settings, words = (re.search(f"```{kind}\n(.*?)\n```", page, re.DOTALL)[1] for kind in ("yaml", "text"))
    gate, hub = start(FINANCE | directory(**{"u-cfo": {"github": "example_cfo"}}) | {SETTINGS: settings})
    hub.permissions |= dict.fromkeys(["example_cfo", "example_treasurer"], "write")
    env, pull = team_token(hub, ["Example_Treasurer", "reviewer"]), hub.open_pull(RAISE)
    assert approve(gate, pull, ids, "reviewer", **env) == "pending"
    assert words in hub.status(pull.head).description
    assert words in gate.report(pull).replace("\\", "").replace("`", "")
    assert words in Path(gate.last.outputs["report-html"]).read_text(encoding="utf-8")
    review = gate.last.report["items"][0]["review"]
    assert (review["needed"], review["approved_by"]) == (2, ["reviewer"])
    assert review["awaited"] == ["example_cfo", "example_treasurer"]
    assert "in part" not in gate.report(pull)
    assert approve(gate, pull, ids, "example_treasurer", **env) == "success"
    assert {tuple(r["payload"]["teams"]) for r in gate.last.records if "login" in r["payload"]} == {
        ("acme/treasury",)
    }

    tighter = hub.open_pull(limit(4000))
    gate.after(hub.events.pull_request_target(tighter), tighter, **env)
    assert approve(gate, tighter, gate.last.ids, "example_cfo", **env) == "success"


def test_a_comment_on_one_edit_stays_short(start):
    gate, hub = start(TWO_NEEDED)
    pull = hub.open_pull({POLICY: FINANCE[POLICY].replace(">= 5000", ">= 6000")})
    gate.judge(pull)
    assert "0 of 2 approvals, waits for colleague or reviewer" in gate.report(pull)
    assert gate.approve(pull) == "pending"
    assert len(unfolded(gate.report(pull))) < 900


@pytest.mark.parametrize("named", ["acme/treasury", "acme/another"])
def test_a_team_that_cannot_be_read_is_an_error_and_no_admin_stands_in(start, ids, named):
    gate, hub = start(TEAM)
    env = team_token(hub, ["reviewer"]) if named == "acme/another" else {}
    hub.team_members = {named: ["reviewer"]}
    pull = hub.open_pull(RAISE)
    run = gate.run(
        hub.events.issue_comment(hub.comment(pull, f"/kernos approve {ids} agreed", "owner")), **env
    )
    assert (run.code, gate.state(pull)) == (3, "error")
    assert "team-token" in hub.status(pull.head).description
    assert "Members: read" in gate.report(pull)
    untouched = hub.open_pull({"README.md": "Hello"})
    assert gate.judge(untouched) == "success"


def test_a_long_team_is_read_to_its_end_and_on_every_run(start, ids):
    gate, hub = start(TEAM)
    env, pull = team_token(hub, [*(f"member-{n}" for n in range(120)), "colleague"]), hub.open_pull(RAISE)
    assert approve(gate, pull, ids, "reviewer", **env) == "pending"
    assert "the team acme/treasury" in gate.notices(pull)[0]
    assert approve(gate, pull, ids, "colleague", **env) == "success"
    used = {request.path for request in hub.traffic.api_requests if request.token.reads_teams}
    assert used == {"/orgs/acme/teams/treasury/members"}
    hub.team_members["acme/treasury"] = ["director"]
    assert gate.after(hub.events.pull_request_target(pull), pull, **env) == "pending"


def test_an_admin_is_asked_for_the_place_of_one_who_cannot_write_and_the_status_rests(start):
    gate, hub = start(TWO_NEEDED)
    hub.permissions["colleague"] = "read"
    pull = hub.open_pull(RAISE)
    gate.judge(pull)
    assert "0 of 2 approvals, waits for reviewer, and a repository admin" in gate.report(pull)
    posted = len(hub.statuses)
    assert (gate.judge(pull), len(hub.statuses)) == ("pending", posted)
    assert gate.approve(pull) == "pending"
    assert "1 of 2 approvals, waits for a repository admin" in gate.report(pull)
    assert gate.approve(pull, "owner") == "success"
    assert "as a repository admin, since too few others qualify" in gate.report(pull)


def test_a_lapse_is_over_for_whoever_approves_again(start):
    gate, hub = start(TWO_NEEDED)
    pull = hub.open_pull(RAISE)
    gate.judge(pull)
    gate.approve(pull)
    hub.push(pull, limit(11000))
    gate.judge(pull)
    assert "Approval lapsed" in gate.report(pull)
    assert gate.approve(pull) == "pending"
    assert "lapsed" not in unfolded(gate.report(pull))


@pytest.mark.parametrize(
    "files",
    [terms(), {SETTINGS: None}, directory(**{"u-9": {"role": "finance_admin", "github": "friend"}})],
    ids=["lowered", "deleted", DIRECTORY],
)
def test_lowering_the_requirement_must_meet_it(start, files):
    gate, hub = start(TWO_NEEDED)
    pull = hub.open_pull(files)
    gate.judge(pull)
    assert [gate.approve(pull, by) for by in ("reviewer", "owner", "colleague")] == [
        "pending",
        "pending",
        "success",
    ]


def test_an_approver_of_one_direction_may_reject_an_id_that_is_gone(start):
    gate, hub = start(NAMED | terms(more='      loosens: {approver: user("u-2")}\n'))
    hub.permissions["director"] = "write"
    pull = hub.open_pull(RAISE)
    gate.judge(pull)
    assert gate.approve(pull) == "pending"
    assert "what loosens set finance takes the user `u-2`" in gate.notices(pull)[0]
    assert gate.say(pull, f"/kernos reject {gate.last.ids} too high", "director") == "failure"
    hub.push(pull, limit(4000))
    assert gate.judge(pull) == "failure"


def test_a_merge_group_takes_the_same_count(start):
    gate, hub = start(TWO_NEEDED)
    pull = hub.open_pull(RAISE)
    gate.judge(pull)
    gate.approve(pull)
    group = hub.enqueue(pull)
    assert gate.after(hub.events.merge_group(group), group) == "failure"
    gate.approve(pull, "colleague")
    assert gate.after(hub.events.merge_group(group), group) == "success"

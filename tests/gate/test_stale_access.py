"""No run turns a pull request green on permissions or lists that are out of date."""

import pytest

from tests.support.gate import NAMED, RAISE, directory, limit, terms
from tests.support.repos import FINANCE

TEAM = FINANCE | directory() | terms('team("acme/treasury")')
STATUS = "POST .*/statuses/"


def team_env(hub, *members):
    hub.team_members["acme/treasury"] = list(members)
    return {"GITHUB_TOKEN_FOR_TEAMS": hub.issue_token("teams[bot]", writes=(), reads_teams=True)}


def say(gate, pull, body, by, **env):
    return gate.after(gate.hub.events.issue_comment(gate.hub.comment(pull, body, by)), pull, **env)


def history(hub, pull):
    return [(s.state, s.description[:40]) for s in hub.statuses if s.sha == pull.head]


@pytest.mark.parametrize("slow", ["comment", "schedule", "push"])
def test_a_slow_run_does_not_overwrite_a_new_team_members_rejection(start, ids, slow):
    gate, hub = start(TEAM)
    env, pull, seen = team_env(hub, "reviewer"), hub.open_pull(RAISE), []
    approval = hub.comment(pull, f"/kernos approve {ids} agreed with treasury")
    if slow == "push":
        hub.commit({"README.md": "Agents\n"})
    event = {
        "comment": lambda: hub.events.issue_comment(approval),
        "schedule": hub.events.schedule,
        "push": hub.events.push,
    }[slow]()

    def meanwhile(_):
        hub.team_members["acme/treasury"].append("colleague")
        seen.append(say(gate, pull, f"/kernos reject {ids} too high", "colleague", **env))

    hub.traffic.inject(STATUS, meanwhile)
    assert gate.run(event, **env).code == 0
    assert seen == ["failure"]
    assert gate.state(pull) == "failure", history(hub, pull)


@pytest.mark.parametrize("slow", ["comment", "schedule"])
def test_a_slow_run_does_not_undo_the_recheck_after_lost_access(gate, hub, pull, approval, slow):
    comment, seen = hub.comment(pull, approval), []

    def meanwhile(_):
        hub.permissions["reviewer"] = "read"
        seen.append(say(gate, pull, "/kernos recheck", "owner"))

    hub.traffic.inject(STATUS, meanwhile)
    assert (
        gate.run(hub.events.schedule() if slow == "schedule" else hub.events.issue_comment(comment)).code == 0
    )
    assert seen == ["pending"]
    assert gate.state(pull) == "pending", history(hub, pull)


def test_a_long_sweep_does_not_turn_a_later_pull_request_green_again(start, ids):
    """The sweep reads the team for its first twenty, and has not yet looked at the last pull request."""
    gate, hub = start(TEAM)
    env, seen = team_env(hub, "reviewer"), []
    for n in range(20):
        hub.open_pull(limit(6000 + n))
    last = hub.open_pull(RAISE)
    hub.comment(last, f"/kernos approve {ids} agreed with treasury")

    def meanwhile(_):
        hub.team_members["acme/treasury"].append("colleague")
        seen.append(say(gate, last, f"/kernos reject {ids} too high", "colleague", **env))

    hub.traffic.inject(STATUS, meanwhile)
    assert gate.run(hub.events.schedule(), **env).code == 0
    assert seen == ["failure"]
    assert gate.state(last) == "failure", history(hub, last)


@pytest.mark.parametrize("one_closes", [False, True], ids=["control", "one closes between two pages"])
def test_a_rejecting_review_is_not_skipped_by_workflow_run(gate, hub, approval, ids, one_closes):
    notes = hub.history.commit([hub.tip()], {"README.md": "Agents\n"}, "author")
    before = [hub.open_pull(head=notes, fork=True) for _ in range(100)]
    pull = hub.open_pull(RAISE, fork=True)
    after = [hub.open_pull(head=notes, fork=True) for _ in range(100)]
    assert gate.say(pull, approval) == "success"
    hub.review(pull, f"/kernos reject {ids} too high", by="colleague", state="CHANGES_REQUESTED")

    def close(_):  # One at each end, so that the list's order does not matter.
        before[0].state = after[-1].state = "closed"

    if one_closes:
        hub.traffic.inject("GET .*/pulls$", close, skip=1)
    run = gate.run(hub.events.workflow_run(pull, "pull_request_review"))
    assert (run.code, run.outputs["settled"]) == (0, "true")
    assert gate.state(pull) == "failure", run.outputs


@pytest.mark.parametrize("strangers", [9, 10], ids=["control", "ten"])
def test_strangers_cannot_end_an_admins_rejection(start, ids, strangers):
    gate, hub = start(NAMED)
    hub.teams.add("owner")
    pull = hub.open_pull(RAISE)
    assert gate.say(pull, f"/kernos approve {ids} agreed with treasury") == "success"
    assert gate.say(pull, f"/kernos reject {ids} too high", by="owner") == "failure"
    for n in range(strangers):
        last = hub.comment(pull, "/kernos approve", by=f"stranger-{n}")
    assert gate.after(hub.events.issue_comment(last), pull) == "failure", history(hub, pull)

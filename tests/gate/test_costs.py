"""What a run spends of the token's 1,000 requests an hour, and that saving them hides nothing."""

import math
import re
from datetime import timedelta

import pytest

from tests.support.fake_github import rate_limit
from tests.support.gate import NAMED, POLICY, RAISE, limit, live_text
from tests.support.repos import FINANCE

STRICTER = {POLICY: FINANCE[POLICY] + "\n\ndeny when action.amount > 9000\n"}
WRITES = "^(POST|PATCH|DELETE) /repos"


def proposals(hub, count):
    """Pull requests with heads of their own and the items of ``RAISE``."""
    return [hub.open_pull(RAISE | {"notes.txt": str(number)}) for number in range(count)]


def cost(gate, event):
    gate.hub.traffic.requests.clear()
    run = gate.run(event)
    assert run.code == 0, run.log
    return len(gate.hub.traffic.api_requests)


def test_a_schedule_that_finds_nothing_new_is_cheap_and_still_sees_lost_access(gate, hub, approval):
    pulls = proposals(hub, 100)
    for number, pull in enumerate(pulls[:60]):
        hub.permissions[f"approver-{number}"] = "write"
        hub.comment(pull, approval, by=f"approver-{number}")
    gate.run(hub.events.schedule())
    assert [gate.state(pull) for pull in pulls] == ["success"] * 60 + ["pending"] * 40
    assert cost(gate, hub.events.schedule()) <= 30
    assert hub.traffic.matching(WRITES) == []
    del hub.permissions["approver-0"], hub.permissions["approver-59"]
    assert cost(gate, hub.events.schedule()) <= 45
    assert [gate.state(pull) for pull in pulls] == ["pending", *["success"] * 58, *["pending"] * 41]


def test_a_sweep_agrees_with_the_runs_of_the_pull_requests_themselves(gate, hub, approval):
    pulls = proposals(hub, 4)
    gate.say(pulls[0], approval)
    gate.say(pulls[1], approval.replace("approve", "reject"))
    hub.comment(pulls[2], approval, by="helper[bot]")
    hub.review(pulls[2], approval)
    hub.dismiss_stale_approvals(pulls[2])
    for pull in pulls:
        gate.judge(pull)
        hub.now += timedelta(minutes=10)
    assert cost(gate, hub.events.schedule()) <= 5
    assert hub.traffic.matching(WRITES) == []


@pytest.mark.parametrize("pushed", [STRICTER, {"policies/other.policy": "deny when true\n"}, {"a.md": "A"}])
def test_a_push_costs_at_most_five_requests_for_each_governed_pull_request(gate, hub, approval, pushed):
    pulls = proposals(hub, 10)
    for pull in pulls:
        hub.comment(pull, approval)
    for number in range(10):
        hub.open_pull({"README.md": str(number)})
    gate.run(hub.events.schedule())
    hub.commit(pushed)
    assert cost(gate, hub.events.push()) <= 5 * len(pulls)
    assert {gate.state(pull) for pull in pulls} == {"pending" if pushed is STRICTER else "success"}
    assert {"have lapsed" in gate.report(pull) for pull in pulls} == {pushed is STRICTER}


@pytest.mark.parametrize(
    ("verb", "is_personal", "state"),
    [("approve", False, "success"), ("reject", True, "success"), ("reject", False, "failure")],
)
def test_a_crowd_that_cannot_review_is_cheap(gate, hub, pull, approval, verb, is_personal, state):
    """In an organisation, a rejecter about whom we have not asked may be a member of a team."""
    hub.is_personal, hub.teams = is_personal, set() if is_personal else {"reviewer"}
    for number in range(500):
        hub.comment(pull, approval.replace("approve", verb), by=f"stranger-{number}")
    assert cost(gate, hub.events.issue_comment(hub.comment(pull, approval))) <= 60
    assert gate.state(pull) == state
    assert gate.say(pull, approval.replace("approve", "reject"), by="colleague") == "failure"


@pytest.mark.parametrize("happening", ["deleted", "edited", "rejected", "retargeted", "pushed", "base"])
def test_a_sweep_sees_what_happened_while_no_run_started(gate, hub, approved, approval, happening):
    hub.commit(STRICTER, branch="strict")
    {
        "deleted": lambda: hub.delete(approved.comments[0]),
        "edited": lambda: hub.edit(approved.comments[0], approval),
        "rejected": lambda: hub.review(approved, approval.replace("approve", "reject"), "colleague"),
        "retargeted": lambda: setattr(approved, "base", "strict"),
        "pushed": lambda: hub.push(approved, limit(50000)),
        "base": lambda: hub.commit(STRICTER),
    }[happening]()
    assert gate.after(hub.events.schedule(), approved) in ("pending", "failure")


def test_a_sweep_reads_past_the_first_hundred_comments(gate, hub, approved, approval):
    for _ in range(100):
        hub.comment(approved, "A remark")
    hub.comment(approved, approval.replace("approve", "reject"), by="colleague")
    assert gate.after(hub.events.schedule(), approved) == "failure"


@pytest.mark.parametrize("moment", ["POST .*/statuses/", r"POST .*/issues/\d+/comments", "/permission"])
def test_a_sweep_does_not_overwrite_a_rejection_that_arrives_meanwhile(gate, hub, pull, approval, moment):
    hub.comment(pull, approval)
    hook = hub.traffic.inject(moment, lambda _: gate.say(pull, approval.replace("approve", "reject")))
    assert (gate.after(hub.events.schedule(), pull), hook.fired) == ("failure", 1)


def test_a_sweep_keeps_the_clock_of_the_first_status_and_believes_no_other(start, approval):
    gate, hub = start(NAMED)
    pull = hub.open_pull(RAISE)
    gate.judge(pull)
    forged = f"{hub.url}?review-started=1"
    hub.post_status(pull.head, "pending", target_url=forged, by="author")
    hub.now += timedelta(hours=23)
    gate.run(hub.events.schedule())
    assert gate.notices(pull) == []
    hub.now += timedelta(hours=2)
    gate.run(hub.events.schedule())
    assert hub.traffic.matching("GET .*/statuses")[2:] == []
    assert "@owner" in live_text(gate.notices(pull)[0])


def test_a_sweep_that_runs_out_names_those_it_missed_and_starts_with_them(gate, hub):
    pulls = proposals(hub, 25)
    gate.run(hub.events.schedule())

    def short_sweep(amount):
        hub.commit({POLICY: FINANCE[POLICY] + f"\n\ndeny when action.amount > {amount}\n"})
        hub.traffic.hooks.clear()
        hub.traffic.inject(WRITES, rate_limit(hub.now + timedelta(hours=1)), skip=40, times=math.inf)
        hub.traffic.requests.clear()
        run = gate.run(hub.events.push())
        assert (run.code, run.slept) == (3, [])
        assert len([request for request in hub.traffic.requests if request.status == 403]) == 1
        return [int(number) for number in re.findall(r"#(\d+)", run.log.splitlines()[-1])]

    missed = short_sweep(9000)
    assert missed == [pull.number for pull in pulls[20:]]
    assert set(missed).isdisjoint(short_sweep(8000))


@pytest.mark.parametrize("event", ["schedule", "push"])
def test_a_pull_request_that_got_no_status_gets_one_at_the_next_sweep(gate, hub, event):
    pulls = [hub.open_pull(files, by="github-actions[bot]") for files in (RAISE, {"README.md": "Agents\n"})]
    hub.commit({"notes.txt": "Notes\n"})
    assert gate.run(getattr(hub.events, event)()).code == 0
    assert [gate.state(pull) for pull in pulls] == ["pending", "success"]
    assert pulls[1].comments == []


def test_a_pull_request_that_closes_between_two_pages_hides_no_other(gate, hub, approved):
    others = [hub.open_pull(head=hub.tip()) for _ in range(100)]
    hub.commit(STRICTER)
    hub.traffic.inject("GET .*/pulls$", lambda _: setattr(others[-1], "state", "closed"), after=True)
    assert gate.after(hub.events.push(), approved) == "pending"


def test_a_sweep_judges_a_twin_that_the_first_has_left(gate, hub, approved, approval):
    twin = hub.open_pull(head=approved.head)
    assert gate.say(twin, approval) == "success"
    del hub.permissions["reviewer"]
    hub.traffic.inject("/info/refs", lambda _: hub.push(approved, {"README.md": "Limits\n"}))
    assert gate.after(hub.events.schedule(), twin, GITHUB_GRAPHQL_URL="") == "pending"

"""The report and the replies send people only to approvers who can act."""

import math
from datetime import timedelta

import pytest

from tests.support.fake_github import failure
from tests.support.gate import NAMED, RAISE, REWORDED, directory, live_text


def holders(role, *logins):
    return directory(**{f"u-{login}": {"role": role, "github": login} for login in logins})


def who(gate):
    """Returns whom the last run named, and whether it said that an admin may decide."""
    reviews = [item["review"] for item in gate.last.report["items"]]
    (found,) = {(tuple(each["deciders"]), each["admin_may_decide"]) for each in reviews}
    return found


def test_the_author_a_reader_and_one_who_left_are_not_named_but_a_teams_member_is(start, approval):
    gate, hub = start(NAMED | holders("finance_admin", "author", "reader", "leaver", "teammate"))
    hub.permissions["teammate"], hub.teams = "write", {"teammate"}
    pull = hub.open_pull(RAISE)
    gate.judge(pull)
    assert who(gate) == (("reviewer", "teammate"), False)
    assert "leaver" not in gate.report(pull)
    assert gate.say(pull, approval, by="owner") == "pending"
    assert "Ask reviewer or teammate, or write again" in gate.notices(pull)[0]


def test_an_admin_is_announced_when_nobody_is_left_and_nobody_is_answered_twice(start, approval):
    gate, hub = start(NAMED)
    pull = hub.open_pull(RAISE)
    gate.say(pull, approval, by="colleague")
    del hub.permissions["reviewer"]
    assert gate.judge(pull) == "pending"
    assert who(gate) == ((), True)
    assert "ask a repository admin" in gate.last.report["refusals"][0]["explanation"]
    assert "a repository admin" in gate.report(pull).partition("<details")[0]
    assert len(gate.notices(pull)) == 1
    assert gate.say(pull, approval, by="owner") == "success"


def test_an_escalation_mentions_only_those_who_can_write(start):
    gate, hub = start(NAMED | holders("admin", "leaver"))
    pull = hub.open_pull(RAISE)
    gate.judge(pull)
    hub.now += timedelta(hours=25)
    gate.run(hub.events.schedule())
    (notice,) = map(live_text, gate.notices(pull))
    assert ("@owner" in notice, "leaver" in notice) == (True, False)


@pytest.mark.parametrize("status", [403, 404, 500])
def test_an_approver_stays_if_the_forge_does_not_say(start, status):
    gate, hub = start(NAMED | holders("finance_admin", "reader"))
    hub.traffic.inject("/collaborators", failure(status), times=math.inf)
    assert gate.judge(hub.open_pull(RAISE)) == "pending"
    assert who(gate) == (("reader", "reviewer"), False)


def test_naming_approvers_takes_few_requests_and_all_after_the_blocking_status(start):
    team = [f"teammate-{number}" for number in range(30)]
    gate, hub = start(NAMED | holders("finance_admin", *team))
    hub.permissions |= dict.fromkeys(team, "write")
    hub.teams = set(team)
    pull, seen = hub.open_pull(RAISE), []
    hub.traffic.inject("/collaborators", lambda _: seen.append(gate.state(pull)), times=math.inf)
    gate.judge(pull)
    assert who(gate) == (tuple(sorted(["reviewer", *team])), False)
    assert seen == ["pending"] * 6
    assert len(hub.traffic.api_requests) <= 15 + 6


def test_a_sweep_reads_the_list_once(start):
    gate, hub = start(NAMED)
    for number in range(5):
        hub.open_pull(RAISE | {"notes.txt": str(number)})
    assert gate.run(hub.events.schedule()).code == 0
    assert len(hub.traffic.matching("/collaborators")) == 1


def test_one_who_only_rebased_is_named_and_one_who_wrote_is_not(start):
    gate, hub = start(NAMED)
    pull = hub.open_pull(RAISE)
    hub.commit({"README.md": "Agents\n"})
    hub.rebase(pull, by="reviewer")
    gate.judge(pull)
    assert who(gate) == (("reviewer",), False)
    hub.push(pull, REWORDED, by="reviewer")
    gate.judge(pull)
    assert who(gate) == ((), True)

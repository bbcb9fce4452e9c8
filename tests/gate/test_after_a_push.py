"""After a push, the report says what is new and what has lapsed, and a typo is no lapse."""

import math
import re

import pytest

from tests.support.fake_github import failure
from tests.support.gate import NAMED, POLICY, RAISE, REWORDED, limit, mistyped, report_of
from tests.support.repos import FINANCE

WRITES = "^(POST|PATCH|DELETE) /repos"
MEMORY = re.compile(r"<!-- kernos-gitops:memory/.*-->")


def toys(amount, kind="toy"):
    return f'\ndeny when action.kind == "{kind}" and action.amount > {amount}\n'


def push(gate, pull, text):
    gate.hub.push(pull, text if isinstance(text, dict) else {POLICY: text})
    return gate.judge(pull)


def new(gate):
    return [item["id"] for item in gate.last.report["items"] if item["review"]["new"]]


def lapses(gate):
    return [(each["login"], each["approved"], each["items"]) for each in gate.last.report["lapses"]]


def top(gate, pull):
    return gate.report(pull).partition("<details")[0]


def assert_settled(gate, pull):
    gate.hub.traffic.requests.clear()
    gate.judge(pull)
    gate.run(gate.hub.events.schedule())
    assert gate.hub.traffic.matching(WRITES) == []


def test_approve_push_lapse_typo_and_approve_again(gate, hub, approved):
    assert new(gate) == lapses(gate) == []
    assert push(gate, approved, limit(11000)) == "pending"
    ids = gate.last.ids.split()
    ((login, title, successors),) = lapses(gate)
    assert (login, successors, new(gate)) == ("reviewer", ids, ids)
    assert "10,000" in title
    assert "Approvals by reviewer have lapsed" in top(gate, approved)
    was = f"reviewer had approved an earlier version: {title.removeprefix('payment.issue: ')}"
    assert was in gate.report(approved)
    assert was in gate.last.summary
    (notice,) = gate.notices(approved)
    assert re.search("approval of .*10,000.* has lapsed. It is now .*11,000", notice)

    assert gate.say(approved, f"/kernos approve {mistyped(ids[0])} looks right", by="colleague") == "pending"
    assert f"is mistyped: did you mean {ids[0]}" in gate.notices(approved)[1]
    assert "lapse" not in gate.notices(approved)[1]
    assert "colleague" not in top(gate, approved)
    assert [each["lapsed"] for each in gate.last.report["refusals"] if each["login"] == "colleague"] == [
        False
    ]
    assert_settled(gate, approved)

    assert gate.say(approved, f"/kernos approve {' '.join(ids)} still fine") == "success"
    assert lapses(gate) == []
    assert "lapsed" not in top(gate, approved)


def test_an_approval_that_was_refused_does_not_lapse(gate, hub):
    hub.commit(NAMED)
    pull = hub.open_pull(RAISE)
    gate.judge(pull)
    assert gate.approve(pull, by="colleague") == "pending"
    push(gate, pull, limit(11000))
    assert lapses(gate) == []
    assert "lapse" not in (gate.report(pull) + "".join(gate.notices(pull))).lower()


def test_a_typo_beside_a_good_id_does_not_become_a_lapse_through_the_reaction(gate, pull):
    gate.judge(pull)
    first, second = gate.last.ids.split()
    assert gate.say(pull, f"/kernos approve {first} {mistyped(second)} {second[::-1]} agreed") == "pending"
    assert_settled(gate, pull)
    assert "lapse" not in (gate.report(pull) + "".join(gate.notices(pull))).lower()


def test_only_what_the_latest_change_brought_is_new(gate, hub, pull):
    gate.judge(pull)
    first = gate.last.ids.split()
    gate.approve(pull)
    push(gate, pull, REWORDED)
    assert new(gate) == []
    push(gate, pull, RAISE[POLICY] + toys(5))
    added = [named for named in gate.last.ids.split() if named not in first]
    assert (new(gate), lapses(gate), len(added)) == (added, [], 1)
    assert "New" in top(gate, pull)
    hub.commit({"README.md": "Agents\n"})
    hub.rebase(pull)
    gate.judge(pull)
    assert new(gate) == added
    push(gate, pull, RAISE[POLICY] + toys(5) + toys(5, "book"))
    assert len(new(gate)) == 1
    assert new(gate) != added


def test_an_added_rule_is_followed_and_one_that_goes_is_not_taken_for_its_neighbour(gate, hub):
    flagged = '\ndeny when action.kind == "book" and action.target == "x"\n'
    pull = hub.open_pull({POLICY: FINANCE[POLICY] + toys(5) + toys(5, "book") + flagged})
    gate.judge(pull)
    gate.approve(pull)
    push(gate, pull, FINANCE[POLICY] + toys(6) + toys(5, "book"))
    titles = {item["id"]: item["sentence"] for item in gate.last.report["items"]}
    found = {title: [titles[named][:3] for named in successors] for _, title, successors in lapses(gate)}
    assert [now for title, now in found.items() if title.startswith("toy")] == [["toy"]]
    assert [now for title, now in found.items() if "target" in title] == [[]]
    assert "had approved an edit that is no longer here" in top(gate, pull)


def test_a_lapse_that_the_base_causes_is_told_by_the_sweep(gate, hub, approved):
    hub.commit({POLICY: FINANCE[POLICY] + "\n\ndeny when action.amount > 9000\n"})
    assert gate.after(hub.events.push(), approved) == "pending"
    assert "reviewer had approved the same heading, but this rule or one beside it" in gate.report(approved)
    assert "something beside it has changed" in gate.notices(approved)[0]


@pytest.mark.parametrize("between", ["invalid", "undone", "outage"])
def test_the_memory_outlives_a_report_without_items(gate, hub, approved, between):
    if between == "outage":
        hub.traffic.inject("/permission", failure(500), times=math.inf)
        assert gate.run(hub.events.pull_request_target(approved)).code == 3
        hub.traffic.hooks.clear()
    else:
        push(gate, approved, {"invalid": "deny when > >\n", "undone": FINANCE}[between])
    assert "10,000" not in gate.report(approved)
    push(gate, approved, limit(11000))
    ((_, title, successors),) = lapses(gate)
    assert ("10,000" in title, successors) == (True, new(gate))


@pytest.mark.parametrize("instead", ["", "<!-- kernos-gitops:memory/1 93c1 -->"], ids=["missing", "damaged"])
@pytest.mark.parametrize("has_graphql", [True, False])
def test_a_lost_memory_costs_only_words_and_nobody_is_answered_again(
    gate, hub, approved, instead, has_graphql
):
    push(gate, approved, limit(11000))
    hub.edit(report_of(approved), MEMORY.sub(instead, gate.report(approved)), by="author")
    env = {} if has_graphql else {"GITHUB_GRAPHQL_URL": ""}
    assert gate.after(hub.events.pull_request_target(approved), approved, **env) == "pending"
    assert new(gate) == lapses(gate) == []
    assert [each["lapsed"] for each in gate.last.report["refusals"]] == [has_graphql]
    assert len(gate.notices(approved)) == 1
    assert MEMORY.search(gate.report(approved))

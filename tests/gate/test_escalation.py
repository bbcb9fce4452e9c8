"""The SLA, escalation, and the records of it all."""

import hashlib
import json
import re
from datetime import timedelta

import pytest

from tests.support.gate import NAMED, RAISE, live_text, terms

HOUR = timedelta(hours=1)


def kernel_time(moment):
    return moment.strftime("%Y-%m-%dT%H:%M:%S.000Z")


def assert_chained(records):
    """Written from the kernel's description, with none of the product's code."""
    previous = "0" * 64
    for seq, record in enumerate(records, 1):
        covered = {
            key: record[key] for key in ("run_id", "seq", "ts", "kind", "actor", "payload", "prev_hash")
        }
        text = json.dumps(covered, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
        assert record == covered | {
            "schema": "kernos.events/1",
            "hash": hashlib.sha256(text.encode()).hexdigest(),
        }
        assert (record["seq"], record["prev_hash"]) == (seq, previous)
        assert record["actor"].keys() == {"type", "id"}
        assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z", record["ts"])
        previous = record["hash"]


@pytest.fixture
def gate(start):
    gate, hub = start(NAMED | terms('user("u-1")', "      sla: 4h\n"))
    hub.permissions["director"] = "write"
    return gate


def mentions(gate, pull, login):
    return sum(f"@{login}" in live_text(notice) for notice in gate.notices(pull))


def test_an_overdue_item_escalates_once_and_time_decides_nothing(gate, hub, pull):
    hub.now += 9 * HOUR  # The clock starts with the first status, not with the pull request.
    gate.judge(pull)
    started = hub.statuses[0].created_at
    for waited, expected in [(4 * HOUR - HOUR / 60, 0), (4 * HOUR + HOUR / 60, 1), (100 * HOUR, 1)]:
        hub.now = started + waited
        assert gate.after(hub.events.schedule(), pull) == "pending"
        assert mentions(gate, pull, "director") == len(gate.notices(pull)) == expected


@pytest.mark.parametrize("login", ["reviewer", "director"])
def test_both_approvers_may_decide_after_the_escalation(gate, hub, pull, approval, login):
    assert gate.say(pull, approval, by="director") == "pending"
    hub.now += 5 * HOUR
    assert gate.after(hub.events.schedule(), pull) == "pending"
    assert gate.say(pull, approval, by=login) == "success"


def test_a_role_escalates_to_the_admin_role_and_a_named_target_is_kept(start):
    gate, hub = start(NAMED)
    hub.permissions["director"] = "write"
    hub.commit(terms(more='      escalate_to: role("director")\n'), branch="other")
    pulls = [hub.open_pull(RAISE), hub.open_pull(RAISE, base="other")]
    assert [gate.judge(pull) for pull in pulls] == ["pending", "pending"]
    hub.now += 25 * HOUR
    gate.run(hub.events.schedule())
    assert [(mentions(gate, p, "owner"), mentions(gate, p, "director")) for p in pulls] == [(1, 0), (0, 1)]


def test_a_new_head_starts_the_clock_again_and_other_statuses_do_not_count(gate, hub, pull):
    gate.judge(pull)
    hub.post_status(hub.push(pull, {"README.md": "Limits\n"}), "success", context="build")
    hub.now += 3 * HOUR
    gate.judge(pull)
    hub.now += 3 * HOUR
    assert gate.after(hub.events.schedule(), pull) == "pending"
    assert gate.notices(pull) == []


def test_an_item_that_was_decided_in_time_does_not_escalate(gate, hub, approved):
    hub.now += 9 * HOUR
    assert gate.after(hub.events.schedule(), approved) == "success"
    gate.judge(approved)
    assert {record["kind"] for record in gate.last.records} == {"approval.requested", "approval.decided"}
    assert gate.notices(approved) == []


def test_the_records_tell_the_story_in_the_kernels_form(gate, hub, pull, ids):
    gate.judge(pull)
    started = hub.statuses[0].created_at
    hub.now += 5 * HOUR
    assert gate.say(pull, f"/kernos approve {ids} genehmigt, 承認", by="director") == "success"
    records = gate.last.records
    assert_chained(records)
    for item in gate.last.ids.split():
        own = [record for record in records if item in record["payload"]["approval_id"]]
        assert [r["kind"] for r in own] == ["approval.requested", "approval.escalated", "approval.decided"]
    requested, escalated, decided = own
    first, second = {"type": "user", "value": "u-1"}, {"type": "user", "value": "u-2"}
    assert requested["ts"] == kernel_time(started)
    asked = {"approver": first, "sla_seconds": 14400, "escalate_to": "reporting_line"}
    assert requested["payload"].items() >= (asked | {"due_at": kernel_time(started + 4 * HOUR)}).items()
    moved = {"from": first, "to": second, "reason": "sla_expired", "due_at": kernel_time(started + 8 * HOUR)}
    assert escalated["payload"].items() >= moved.items()
    ruled = {
        "decision": "approved",
        "reason": "genehmigt, 承認",
        "action_id": requested["payload"]["action_id"],
    }
    assert decided["payload"].items() >= ruled.items()
    assert decided["payload"]["actor"]["role"] == "director"
    hub.now += HOUR
    gate.judge(pull)
    assert gate.last.records == records


def test_a_rejection_is_recorded(gate, pull, ids):
    gate.say(pull, f"/kernos reject {ids} too high")
    assert_chained(gate.last.records)
    assert gate.last.records[-1]["payload"].items() >= {"decision": "rejected", "reason": "too high"}.items()


def test_a_push_does_not_lift_the_rejection_of_the_one_that_it_escalated_to(gate, hub, pull, ids, approval):
    gate.judge(pull)
    hub.now += 5 * HOUR
    assert gate.say(pull, f"/kernos reject {ids} too high", by="director") == "failure"
    assert gate.say(pull, approval) == "failure"
    hub.push(pull, {"README.md": "Limits\n"})
    assert gate.judge(pull) == "failure"
    assert gate.say(pull, approval, by="director") == "success"
    assert {r["login"] for item in gate.last.report["items"] for r in item["review"]["rulings"]} == {
        "reviewer"
    }


def test_a_push_does_not_make_a_rejection_count_that_came_too_early(gate, hub, pull, ids, approval):
    gate.judge(pull)
    assert gate.say(pull, f"/kernos reject {ids} too high", by="director") == "pending"
    hub.push(pull, {"README.md": "Limits\n"})
    assert gate.say(pull, approval) == "success"


def test_an_approvers_new_access_does_not_lift_an_escalated_rejection(gate, hub, pull, ids, approval):
    hub.permissions["reviewer"] = "read"
    gate.judge(pull)
    assert gate.say(pull, approval) == "pending"
    hub.now += 5 * HOUR
    assert gate.say(pull, f"/kernos reject {ids} too high", by="director") == "failure"
    hub.permissions["reviewer"] = "write"
    assert gate.judge(pull) == "failure"
    assert gate.say(pull, approval, by="director") == "success"

"""Approval records, in the kernel's form."""

import hashlib

import pytest

from kernos_gitops.review.records import intact, records
from tests.review.made_up import BY_USER, SET, change, decide, hours, item, say

ONE = item("one", BY_USER)
IMPACT = change(ONE)


def chain(*comments, **more):
    return records(IMPACT, decide(IMPACT, *comments, **more), "acme/agents#1")


def test_a_request_is_hashed_as_the_kernel_does():
    (record,) = chain()
    text = (
        '{"actor":{"id":"kernos-gitops","type":"system"},"kind":"approval.requested","payload":{'
        f'"action_id":"{ONE.id}","approval_id":"{ONE.id}","approver":{{"type":"user","value":"u-1"}},'
        '"due_at":"2026-03-02T13:00:00.000Z","escalate_to":"reporting_line","sla_seconds":14400},'
        f'"prev_hash":"{"0" * 64}","run_id":"acme/agents#1","seq":1,"ts":"2026-03-02T09:00:00.000Z"}}'
    )
    assert (record["schema"], record["hash"]) == (
        "kernos.events/1",
        hashlib.sha256(text.encode()).hexdigest(),
    )


def test_an_escalated_late_approval():
    approval = say("approve", SET, by="Director", hour=6, reason="revu par la trésorerie")
    requested, escalated, decided = chain(approval, hour=7, merged_at=hours(5))
    assert requested == chain()[0]
    assert (escalated["ts"], escalated["prev_hash"]) == ("2026-03-02T13:00:00.000Z", requested["hash"])
    assert escalated["payload"] == {
        "approval_id": ONE.id,
        "from": {"type": "user", "value": "u-1"},
        "to": {"type": "user", "value": "u-2"},
        "reason": "sla_expired",
        "due_at": "2026-03-02T17:00:00.000Z",
    }
    assert decided["payload"] == {
        "approval_id": ONE.id,
        "action_id": ONE.id,
        "decision": "approved",
        "actor": {"id": "u-2", "role": "director"},
        "reason": "revu par la trésorerie",
        "login": "Director",
        "basis": "escalation",
        "comment": approval.key,
        "late": True,
    }


def test_a_half_approved_item_is_not_recorded_as_decided():
    assert [record["kind"] for record in chain(say("approve", ONE.flip_ids[0]))] == ["approval.requested"]


def test_a_decided_review_gives_the_same_chain_at_any_later_time():
    rejection = say("reject", SET)
    assert chain(rejection, hour=2) == chain(rejection, hour=9000)


@pytest.mark.parametrize(
    "tamper",
    [
        lambda made: made[1:],
        lambda made: made[::-1],
        lambda made: [made[0], made[1] | {"payload": made[1]["payload"] | {"reason": "another"}}],
    ],
)
def test_tampering_breaks_the_chain(tamper):
    made = chain(say("approve", SET))
    assert intact(made)
    assert not intact(tamper(made))

"""Which tags a push makes."""

import hashlib

import pytest

from tests.support.gate import CORPUS, POLICY, RAISE, limit
from tests.support.releases import decisions, denial
from tests.support.repos import FINANCE, jsonl, limit_policy, payment

OPS = denial("ops", "db.drop")


def test_without_a_baseline_a_push_tags_nothing_and_says_so(start):
    releases, hub = start(adopt=False)
    hub.commit(RAISE)
    assert releases.release() == []
    assert "release --baseline" in releases.last.log
    assert "release --baseline" in releases.last.summary
    assert not hub.tags()
    assert not hub.issues


@pytest.mark.parametrize("method", ["merge", "squash", "rebase"])
def test_a_reviewed_merge_is_tagged_once(start, method):
    releases, hub = start(FINANCE | OPS)
    pull = hub.open_pull(limit(7000))
    hub.push(pull, RAISE)
    hub.push(pull, {"README.md": "Limits"})
    base = hub.commit({"other.txt": "unrelated"})
    releases.judge(pull)
    assert releases.approve(pull) == "success"
    commit = hub.merge(pull, method, by="reviewer")

    assert releases.release() == ["finance/v2"]
    tag, evidence = hub.tags()["policy/finance/v2"], releases.evidence("finance/v2")
    assert str(tag.target) == evidence["commit"] == commit
    assert evidence["content"]["sha256"] == hashlib.sha256(RAISE[POLICY].encode()).hexdigest()
    (step,) = evidence["steps"]
    assert step["landings"][0].pop("provenance")["author"] == pull.author
    assert step["landings"] == [{"base": base, "head": commit, "pull_request": pull.number, "issue": None}]
    assert [(item["kind"], item["count"]) for item in step["items"]] == [("flips", 4), ("unseen", 0)]
    assert [(each["cases"], each["proof"]) for each in step["sets"]] == [(7, "differs")]
    assert {(d["login"], d["reason"], d["late"]) for d in decisions(evidence)} == {
        ("reviewer", "agreed with treasury", False)
    }
    assert "approved by reviewer (writer): agreed with treasury" in tag.message

    assert releases.release() == []
    assert hub.tags()["policy/finance/v2"].id == tag.id


def test_one_job_can_review_and_release(start):
    releases, hub = start()
    releases.land(RAISE)
    waiting = hub.open_pull(OPS)
    assert releases.run(hub.events.push()).outputs["versions"] == '["policy/finance/v2"]'
    assert releases.state(waiting) == "pending"


def test_several_merges_in_one_push_are_one_version_with_a_step_each(start):
    releases, _ = start()
    pulls = [releases.land(limit(6000), "squash"), releases.land(OPS), releases.land(RAISE, "rebase")]
    assert releases.release() == ["finance/v2", "ops/v1"]
    steps = releases.evidence("finance/v2")["steps"]
    assert [step["landings"][0]["pull_request"] for step in steps] == [pulls[0].number, pulls[2].number]


def test_a_merge_queue_lands_two_pull_requests(start):
    releases, hub = start(FINANCE | OPS)
    first, second = releases.reviewed(RAISE), releases.reviewed(denial("ops", "db.wipe"))
    hub.land(hub.enqueue(second, behind=hub.enqueue(first, method="squash"), method="squash"))
    assert releases.release() == ["finance/v2", "ops/v2"]


def test_other_bytes_with_the_same_meaning_need_no_review(start):
    releases, hub = start()
    hub.commit({POLICY: "# Agreed in March\n" + limit_policy(5000)})
    assert releases.release() == ["finance/v2"]
    assert decisions(releases.evidence("finance/v2")) == []


def test_moving_a_file_or_exporting_a_corpus_is_no_version_and_asks_for_no_pull_request(start):
    releases, hub = start()
    hub.commit({POLICY: None, "policies/money/finance.policy": FINANCE[POLICY]})
    hub.commit({CORPUS: jsonl([payment(1)])})
    assert releases.release() == []
    assert not hub.traffic.matching("/pulls")


def test_numbers_go_on_from_the_baseline_through_a_deletion_and_a_return(start):
    releases, _ = start(FINANCE | OPS, adopt=False)
    releases.adopt(ops=7)
    releases.land(dict.fromkeys(OPS))
    assert releases.release() == ["ops/v8"]
    assert releases.evidence("ops/v8")["content"]["file"] is None
    assert releases.release() == []
    releases.hub.commit(OPS)
    assert releases.refused() == []
    assert releases.approve_late(releases.issues[0]) == ["ops/v9"]


def test_a_rename_is_released_whole_or_not_at_all(start):
    releases, hub = start(FINANCE | OPS)
    pull = hub.open_pull(dict.fromkeys(OPS) | denial("platform", "db.drop"))
    releases.judge(pull)
    deletion = " ".join(item["id"] for item in releases.last.report["items"] if item["set"] == "ops")
    releases.say(pull, f"/kernos approve {deletion} it moves to platform")
    hub.merge(pull)
    assert releases.refused() == []
    assert releases.approve_late(pull) == ["ops/v2", "platform/v1"]


def test_other_events_release_nothing(start):
    releases, hub = start()
    releases.land(RAISE)
    hub.commit({"a.txt": ""}, branch="side")
    waiting, issue = hub.open_pull(OPS), hub.open_issue("A question")
    for event in (
        hub.events.push("side"),
        hub.events.schedule(),
        hub.events.issue_comment(hub.comment(waiting, "/kernos recheck")),
        hub.events.issue_comment(hub.comment(issue, "Thanks")),
    ):
        assert releases.release(event) == []
    assert releases.release(("workflow_dispatch", {})) == ["finance/v2"]


def test_evidence_is_small_and_the_same_every_time(start):
    releases, hub = start(FINANCE | {CORPUS: jsonl(payment(5000 + n / 10) for n in range(5000))})
    releases.land(RAISE)
    releases.release()
    message = hub.tags()["policy/finance/v2"].message
    assert "flipped cases: 5000" in message
    assert len(message) < 6000
    hub.history.git.references.delete("refs/tags/policy/finance/v2")
    hub.now = hub.now.replace(year=hub.now.year + 4)
    releases.release()
    assert hub.tags()["policy/finance/v2"].message == message

"""Comments with the ids of commit 322fd44 still count, and its tags are confirmed and built on."""

import json

import pytest

from kernos_gitops.api import Analysis
from kernos_gitops.git.change import merged
from kernos_gitops.git.repository import Repository
from kernos_gitops.impact import scheme1
from tests.support.first_release import BASE, CHANGE, START, first_ids, released
from tests.support.gate import GROUPED, IN_MONEY, POLICY, SETTINGS, directory, limit
from tests.support.releases import failures, retag, to_first_format

V2 = "policy/finance/v2"
BY_FLIPS = f"{first_ids('flips')} {first_ids('unseen')}"


@pytest.fixture
def releases(start):
    return start(BASE)[0]


@pytest.fixture
def pull(releases):
    return releases.hub.open_pull(CHANGE)


def queued(releases, pull):
    group = releases.hub.enqueue(pull)
    return releases.after(releases.hub.events.merge_group(group), group)


@pytest.mark.parametrize(
    "ids", [first_ids("sets"), first_ids("items"), BY_FLIPS], ids=["sets", "items", "flips"]
)
def test_an_old_approval_counts_in_the_gate_the_queue_and_the_release(releases, pull, ids):
    assert releases.say(pull, f"/kernos approve {ids} agreed") == "success"
    assert (releases.last.report["refusals"], set(releases.last.ids.split()) & set(ids.split())) == (
        [],
        set(),
    )
    assert queued(releases, pull) == "success"
    releases.hub.merge(pull)
    assert releases.release() == ["booking/v2", "finance/v2"]
    assert releases.evidence("finance/v2")["schema"] == "kernos-gitops.evidence/2"
    releases.assert_confirmed()


@pytest.mark.parametrize("ids", [first_ids("items"), BY_FLIPS], ids=["items", "flips"])
def test_old_approvals_that_leave_out_any_one_id_do_not_suffice(releases, pull, ids):
    for left_out in ids.split():
        comment = releases.hub.comment(pull, f"/kernos approve {ids.replace(left_out, '')} agreed")
        assert releases.judge(pull) == "pending", left_out
        releases.hub.delete(comment)


def test_an_old_approval_counts_only_for_that_same_change(releases, pull):
    releases.hub.push(pull, {POLICY: CHANGE[POLICY] + '\ndeny when action.kind == "toy"\n'})
    releases.say(pull, f"/kernos approve {first_ids('sets')} agreed")
    states = {(item["set"], item["review"]["state"]) for item in releases.last.report["items"]}
    assert states == {("finance", "open"), ("booking", "approved")}


def test_an_old_id_that_is_shortened_in_the_reason_is_refused(releases, pull):
    body = f"/kernos approve {first_ids('sets')} but not {first_ids('unseen')[:8]}"
    assert releases.say(pull, body) == "pending"


@pytest.mark.parametrize("kind", ["sets", "items", "flips"])
@pytest.mark.parametrize("ending", ["old id", "present id", "dismissed"])
def test_an_old_rejection_rejects_the_present_item_until_it_ends(releases, pull, kind, ending):
    old = first_ids(kind, ["finance"]).split()[0]
    releases.hub.comment(pull, f"/kernos approve {first_ids('sets')} agreed")
    assert releases.say(pull, f"/kernos reject {old} too high", "colleague") == "failure"
    rejected = [item for item in releases.last.report["items"] if item["review"]["state"] == "rejected"]
    assert {item["set"] for item in rejected} == {"finance"}
    assert queued(releases, pull) == "failure"
    releases.hub.merge(pull)
    assert releases.refused() == ["booking/v2"]
    present = rejected[0]["flips"][0]["id"] if kind == "flips" else " ".join(item["id"] for item in rejected)
    verb, by = ("dismiss", "owner") if ending == "dismissed" else ("approve", "colleague")
    releases.hub.comment(pull, f"/kernos {verb} {present if ending == 'present id' else old} settled", by)
    assert releases.release() == ["finance/v2"]
    assert [each["ids"] for each in releases.evidence("finance/v2")["steps"][0]["rejections"]] == [[old]]
    releases.assert_confirmed()


def test_old_approvals_of_every_item_lift_a_rejection_whose_id_is_gone(releases, pull):
    releases.say(pull, f"/kernos reject {'a2' * 13} far too high", "colleague")
    first, *rest = first_ids("items").split()
    releases.hub.comment(pull, f"/kernos approve {first_ids('sets')} agreed")
    assert releases.say(pull, f"/kernos approve {' '.join(rest)} these are fine", "colleague") == "failure"
    assert releases.say(pull, f"/kernos approve {first} and this one", "colleague") == "success"


def test_the_old_ids_are_worked_out_only_for_a_reviewers_unknown_id(releases, pull, monkeypatch):
    monkeypatch.setattr(scheme1, "items_by_cause", None)
    releases.say(pull, f"/kernos reject {'a2' * 13} far too high", "reader")
    assert releases.approve(pull) == "success"
    releases.hub.merge(pull)
    assert releases.release() == ["booking/v2", "finance/v2"]


def test_its_tags_are_confirmed_listed_and_built_on(start):
    releases, hub = start(BASE, adopt=False, now=START)
    pull = released(hub)
    releases.assert_confirmed()
    assert releases.release() == []
    releases.land(limit(12000))
    assert releases.release() == ["finance/v3"]
    releases.assert_confirmed()
    versions = json.loads(releases.clone().cli("log", "finance", "--format", "json").stdout)["versions"]
    items = {each["version"]: [item["id"] for item in each["items"]] for each in versions}
    assert (sorted(items), items[2]) == ([1, 2, 3], first_ids("items", ["finance"]).split())
    hub.delete(pull.comments[1])
    assert releases.verify(V2).returncode == 1


def test_a_tag_cannot_claim_the_other_format(start):
    releases, hub = start(BASE, adopt=False, now=START)
    released(hub)
    releases.land(limit(12000))
    releases.release()
    path = hub.history.path

    def to_second_format(evidence):
        (step,) = evidence["steps"]
        step.update(rejections=[], directory=None)
        step["landings"][0]["provenance"] = {"commit_authors": [], "committed_at": START.isoformat()}

    retag(path, V2, to_second_format, to={"schema": "kernos-gitops.evidence/2", "guarantees": []})
    assert "is left out" in failures(path)[V2]
    retag(path, "policy/finance/v3", to_first_format)
    assert "it has the first format" in failures(path)["policy/finance/v3"]


def test_an_old_approval_does_not_cover_settings_that_are_pushed_later(start):
    settings = (
        'sets:\n  money:\n    policies: [policies/money]\n    review: {approver: role("finance_admin")}\n'
    )
    policy = "policies/money/finance.policy"
    releases, hub = start(directory() | {SETTINGS: settings, policy: limit(5000)[POLICY]})
    pull = hub.open_pull({policy: limit(10000)[POLICY], "policies/money/later.policy": "# Rules to come.\n"})
    (old,) = (
        Analysis(merged(Repository(hub.history.path), hub.tip(), pull.head)).assess().former().impact.sets
    )
    assert releases.say(pull, f"/kernos approve {old.id} agreed with treasury") == "success"
    hub.push(pull, {SETTINGS: 'review: {approver: user("u-2")}\n' + settings})
    assert releases.judge(pull) == "pending"


def test_an_approval_of_a_new_policy_does_not_cover_a_move_that_the_first_release_overlooked(start):
    rule, new = 'deny when action.amount == "5"\n', "policies/money/extra.policy"
    releases, hub = start(GROUPED | {IN_MONEY: rule + GROUPED[IN_MONEY]})
    pull = hub.open_pull({new: "# Rules will follow.\n"})
    assert releases.say(pull, f"/kernos approve {releases.ids(pull)} an empty file is harmless") == "success"
    hub.push(pull, {IN_MONEY: GROUPED[IN_MONEY], new: rule})
    assert releases.judge(pull) == "pending"
    assert releases.say(pull, f"/kernos approve {releases.ids(pull)} the move is fine") == "success"

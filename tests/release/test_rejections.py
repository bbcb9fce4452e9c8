"""The release honours a rejection as the gate does, and the tag keeps it with how it ended."""

import json

import pytest

from tests.support.gate import POLICY, RAISE, limit
from tests.support.releases import denial, failures, retag
from tests.support.repos import FINANCE

V2 = "policy/finance/v2"


def rejected_then_changed(releases, files=RAISE):
    """Gives a pull request whose items are approved, and the ids that ``colleague`` had rejected."""
    hub = releases.hub
    pull = hub.open_pull(limit(20000))
    old = releases.ids(pull)
    hub.comment(pull, f"/kernos reject {old} far too high", "colleague")
    hub.push(pull, files)
    releases.approve_against(pull, hub.tip())
    return pull, old


def ended(start, state):
    releases, hub = start()
    pull, old = rejected_then_changed(releases)
    if state == "lifted":
        hub.comment(pull, f"/kernos approve {old} settled", "colleague")
    elif state == "dismissed":
        hub.comment(pull, f"/kernos dismiss {old} settled", "owner")
    else:
        hub.permissions["colleague"] = "read"
    hub.merge(pull)
    assert releases.release() == ["finance/v2"]
    return releases, pull, old


def recorded(evidence):
    (rejection,) = evidence["steps"][0]["rejections"]
    return rejection


def test_a_forced_merge_is_held_back_until_the_writer_approves_late(start):
    releases, hub = start()
    pull, old = rejected_then_changed(releases, RAISE | denial("ops", "db.drop"))
    hub.merge(pull)
    assert releases.refused() == []
    assert "still rejected by colleague: far too high" in releases.last.log
    assert "far too high" in releases.notice(pull)
    done = releases.clone().cli("release", "--dry-run", "--json", env=hub.runner_env)
    (step,) = json.loads(done.stdout)["unreviewed"]
    assert (step["items"], [each["ids"] for each in step["rejections"]]) == ([], [old.split()])
    assert releases.approve_late(pull, "owner", code=1) == []
    assert releases.approve_late(pull, "colleague") == ["finance/v2", "ops/v1"]
    assert recorded(releases.evidence("ops/v1"))["state"] == "lifted"
    releases.assert_confirmed()


def test_a_late_dismissal_starts_a_release(start):
    releases, hub = start()
    pull, old = rejected_then_changed(releases)
    hub.merge(pull)
    comment = hub.comment(pull, f"/kernos dismiss {old} on leave", "owner")
    assert releases.release(hub.events.issue_comment(comment)) == ["finance/v2"]


@pytest.mark.parametrize(
    ("state", "by"), [("lifted", "colleague"), ("dismissed", "owner"), ("lost_access", None)]
)
def test_the_tag_and_the_log_keep_how_it_ended(start, state, by):
    releases, _, old = ended(start, state)
    evidence = releases.evidence("finance/v2")
    assert evidence["schema"] == "kernos-gitops.evidence/2"
    clone = releases.clone()
    (logged,) = json.loads(clone.cli("log", "finance@2", "--format", "json").stdout)["versions"][0][
        "rejections"
    ]
    for each in recorded(evidence), logged:
        assert (each["ids"], each["login"], each["reason"]) == (old.split(), "colleague", "far too high")
        assert (each["state"], each["ended_by"] and each["ended_by"]["login"]) == (state, by)
    for text in clone.cli("log").stdout, releases.hub.tags()[V2].message:
        assert "rejected by colleague: far too high" in text
    releases.assert_confirmed()


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda each: each.update(ended_by=None), "does not say how it ended"),
        (lambda each: each["ended_by"].update(login="reviewer"), "lifted by someone else"),
        (lambda each: each["ended_by"].update(ts="2001-01-01T00:00:00Z"), "not ended by a later comment"),
        (lambda each: each["ended_by"].update(reason="+"), "with a reason"),
    ],
)
def test_an_ending_that_cannot_be_fails_offline(start, edit, cause):
    path = ended(start, "lifted")[0].hub.history.path
    retag(path, V2, lambda evidence: edit(recorded(evidence)))
    assert cause in failures(path)[V2]


def test_a_step_without_items_cannot_carry_a_rejection_past_the_forge(start):
    releases, *_ = ended(start, "lifted")
    releases.hub.commit({POLICY: "# Agreed with treasury.\n" + RAISE[POLICY]})
    assert releases.release() == ["finance/v3"]
    path, borrowed = releases.hub.history.path, [recorded(releases.evidence("finance/v2"))]
    retag(path, "policy/finance/v3", lambda evidence: evidence["steps"][0].update(rejections=borrowed))
    assert "though it has no item" in failures(path)["policy/finance/v3"]


@pytest.mark.parametrize("spoil", ["reason", "verb", "edited", "deleted", "author"])
def test_the_forge_must_show_the_rejection_and_its_dismissal(start, spoil):
    releases, pull, _ = ended(start, "dismissed")
    hub, dismissal = releases.hub, pull.comments[-1]
    if spoil == "reason":
        retag(hub.history.path, V2, lambda evidence: recorded(evidence).update(reason="a trifle"))
    elif spoil == "verb":
        dismissal.body = dismissal.body.replace("dismiss", "approve")
    elif spoil == "edited":
        hub.edit(dismissal, dismissal.body)
    elif spoil == "deleted":
        hub.delete(dismissal)
    else:
        dismissal.login = "author"
        retag(hub.history.path, V2, lambda evidence: recorded(evidence)["ended_by"].update(login="author"))
    assert failures(hub.history.path) == {}
    done = releases.verify(V2)
    assert (done.returncode, "the forge does not have the rejection of" in done.stdout) == (1, True)


def test_verify_warns_of_a_dismissal_by_someone_who_is_no_admin_today(start):
    releases, *_ = ended(start, "dismissed")
    releases.hub.permissions["owner"] = "write"
    assert "owner, who dismissed a rejection of pull request #1, has no admin" in releases.verify(V2).stdout


def test_someone_without_access_cannot_fail_a_tag_by_deleting_their_rejection(start):
    releases, pull, _ = ended(start, "lost_access")
    releases.hub.delete(pull.comments[0])
    done = releases.verify(V2)
    assert (done.returncode, "note: pull request #1: the forge does not have" in done.stdout) == (0, True)


def test_a_comment_that_approves_one_set_and_rejects_another_is_confirmed_for_both(start):
    releases, hub = start(FINANCE | denial("ops", "db.drop"))
    pull = hub.open_pull(RAISE)
    finance = releases.ids(pull)
    hub.push(pull, denial("ops", "db.wipe"))
    ops = " ".join(set(releases.ids(pull).split()) - set(finance.split()))
    hub.comment(pull, f"/kernos approve {ops} fine by me", "colleague")
    hub.comment(pull, f"/kernos approve {finance} agreed\n\n/kernos reject {ops} too wide")
    hub.comment(pull, f"/kernos dismiss {ops} on leave", "owner")
    hub.merge(pull)
    assert releases.release() == ["finance/v2", "ops/v2"]
    assert releases.evidence("finance/v2")["steps"][0]["rejections"] == []
    assert recorded(releases.evidence("ops/v2"))["state"] == "dismissed"
    releases.assert_confirmed()


def test_a_lower_pull_request_holds_its_stack_back_and_its_rejection_is_recorded(start):
    releases, hub = start()
    lower, old = rejected_then_changed(releases)
    upper = hub.stack(lower, limit(11000))
    releases.approve_against(upper, hub.tip())
    releases.merge_stack([lower, upper])
    assert releases.refused() == []
    hub.comment(lower, f"/kernos dismiss {old} on leave", "owner")
    assert releases.release() == ["finance/v2"]
    assert recorded(releases.evidence("finance/v2"))["state"] == "dismissed"
    releases.assert_confirmed()


def test_an_approving_review_does_not_lift_a_rejection_of_the_same_second(start):
    releases, hub = start(FINANCE)
    pull = hub.open_pull(RAISE)
    review = hub.review(pull, f"/kernos approve {releases.ids(pull)} agreed with treasury")
    rejection = hub.comment(pull, f"/kernos reject {releases.ids(pull)} wrong pull request")
    rejection.created_at = rejection.updated_at = review.created_at
    assert releases.judge(pull) == "failure"
    hub.merge(pull, by="owner")
    assert releases.refused() == []

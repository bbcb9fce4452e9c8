"""The release and ``verify`` go by the gate's rules on who may approve, and with which words."""

import pytest

from tests.support.fake_github import failure
from tests.support.gate import NAMED, RAISE, directory, limit
from tests.support.releases import decisions

TRAILER = "Raise it\n\nCo-authored-by: A Reviewer <reviewer@example.com>\n"
MOLE = directory(**{"u-9": {"role": "finance_admin", "github": "colleague"}})


@pytest.mark.parametrize("method", ["merge", "squash", "rebase"])
def test_a_co_author_approves_nothing(start, method):
    releases, hub = start()
    pull = hub.open_pull(limit(7000))
    hub.push(pull, RAISE, message=TRAILER)
    releases.judge(pull)
    assert releases.approve(pull) == "pending"
    hub.merge(pull, method)
    assert releases.refused() == []
    assert releases.approve_late(pull, "colleague") == ["finance/v2"]


def test_the_co_author_of_a_direct_push_approves_nothing(start):
    releases, hub = start()
    hub.commit(RAISE, message=TRAILER)
    releases.refused()
    assert releases.approve_late(releases.issues[0], code=1) == []
    assert releases.approve_late(releases.issues[0], "owner") == ["finance/v2"]


def mend_the_readme(hub, pull):
    hub.push(pull, {"README.md": "Limits"}, by="reviewer")


def rebase(hub, pull):
    hub.commit({"other.txt": "unrelated"})
    hub.rebase(pull, by="reviewer")


@pytest.mark.parametrize("help_out", [mend_the_readme, rebase])
@pytest.mark.parametrize("method", ["merge", "squash", "rebase"])
def test_a_reviewer_who_changed_no_governed_file_keeps_their_approval(start, method, help_out):
    releases, hub = start()
    pull = releases.reviewed(RAISE)
    help_out(hub, pull)
    assert releases.judge(pull) == "success"
    hub.merge(pull, method)
    assert releases.release() == ["finance/v2"]
    releases.assert_confirmed()


def test_a_reviewer_who_changed_the_rules_while_rebasing_is_barred(start):
    releases, hub = start()
    pull = hub.open_pull(limit(7000))
    hub.set_head(pull, hub.history.commit([hub.tip()], RAISE, "author", "reviewer"))
    releases.judge(pull)
    assert releases.approve(pull) == "pending"
    hub.merge(pull)
    assert releases.refused() == []


@pytest.mark.parametrize("mender", ["owner", "reviewer"])
def test_in_joined_landings_a_rebase_bars_nobody_and_an_edit_does(start, mender):
    releases, hub = start(NAMED)
    hub.commit(MOLE)
    first = releases.reviewed(RAISE)
    rebase(hub, first)
    hub.merge(first)
    hub.commit(limit(1), by=mender)
    hub.commit(RAISE | directory(), by="owner")
    assert releases.release(code=int(mender == "reviewer")) == (
        [] if mender == "reviewer" else ["finance/v2"]
    )
    releases.assert_confirmed()


@pytest.mark.parametrize("by_the_rule", [True, False])
def test_only_a_person_withdraws_an_approval_by_dismissing_its_review(start, by_the_rule):
    releases, hub = start()
    pull = hub.open_pull(RAISE)
    review = hub.review(pull, f"/kernos approve {releases.ids(pull)} agreed with treasury")
    hub.push(pull, {"README.md": "Limits"})
    if by_the_rule:
        hub.dismiss_stale_approvals(pull)
    review.state = "DISMISSED"
    assert releases.judge(pull) == ("success" if by_the_rule else "pending")
    hub.merge(pull)
    assert releases.release(code=int(not by_the_rule)) == (["finance/v2"] if by_the_rule else [])
    releases.assert_confirmed()


def test_a_rejection_stands_until_the_forge_says_that_its_writer_lost_access(start):
    releases, hub = start()
    pull = releases.land(RAISE)
    hub.comment(pull, f"/kernos reject {releases.ids(pull)} too high", "colleague")
    hub.traffic.inject("/collaborators(/colleague/permission)?$", failure(404, "Not Found"), times=99)
    assert releases.refused() == []
    hub.traffic.hooks.clear()
    del hub.permissions["colleague"]
    assert releases.release() == ["finance/v2"]


@pytest.mark.parametrize("place", ["comment", "description"])
def test_an_approval_that_repeats_the_authors_words_releases_nothing(start, place):
    releases, hub = start()
    pull = hub.open_pull(RAISE)
    request = f"Could you post this?\n\n/kernos approve {releases.ids(pull)} agreed with treasury"
    if place == "comment":
        hub.comment(pull, request, "author")
    else:
        pull.body = request
    hub.comment(pull, f"No, not like this.\n\n{request}")
    hub.merge(pull)
    assert releases.refused() == []
    assert releases.approve_late(pull) == ["finance/v2"]
    assert {d["late"] for d in decisions(releases.evidence("finance/v2"))} == {True}

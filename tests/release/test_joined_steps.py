"""Steps that are compared as one change do not bring back the reviewers from before them."""

from datetime import timedelta

import pytest

from tests.support.gate import NAMED, POLICY, SETTINGS, TOY, directory, limit, terms
from tests.support.guarantees import guarantees
from tests.support.releases import approval_in, decisions, denial
from tests.support.repos import FINANCE

COLLEAGUE = directory(**{"u-9": {"role": "finance_admin", "github": "colleague"}})
EDIT, BROKEN = {POLICY: FINANCE[POLICY] + TOY}, {POLICY: "allow when (\n"}
WIDE = limit(999999)
either_join = pytest.mark.parametrize("first", [EDIT, BROKEN], ids=["undone", "mended"])


def bases(releases):
    return {(each["login"], each["basis"]) for each in decisions(releases.evidence("finance/v2"))}


def refused_push(releases, files=WIDE):
    """Pushes the files, and returns the issue on which the push can be approved."""
    commit = releases.hub.commit(files, by="author")
    assert releases.refused() == []
    return next(issue for issue in releases.issues if f"push {commit}" in issue.body)


@either_join
def test_a_removed_approver_cannot_approve_a_later_push(start, first):
    releases, hub = start(NAMED | COLLEAGUE | denial("other", "a"))
    hub.commit(first, by="author")
    releases.land(directory() | denial("other", "b"))
    assert releases.refused() == ["other/v2"]
    issue = refused_push(releases)
    assert releases.approve_late(issue, "colleague", code=1) == []
    assert "does not count" in issue.comments[-1].body
    assert releases.approve_late(issue, "owner", code=1) == []
    assert releases.approve_late(issue) == ["finance/v2"]


@either_join
def test_self_review_that_was_switched_off_stays_off(start, first):
    releases, hub = start(FINANCE | {SETTINGS: "self_review: true\n"})
    hub.commit(first, by="author")
    releases.land({SETTINGS: "self_review: false\n"})
    issue = refused_push(releases)
    assert releases.approve_late(issue, "author", code=1) == []
    assert releases.approve_late(issue) == ["finance/v2"]


def test_an_approver_who_was_first_named_in_between_is_needed(start):
    releases, hub = start(FINANCE | directory())
    hub.commit(EDIT, by="author")
    releases.land({SETTINGS: terms()[SETTINGS].replace("finance:", "money:")})
    issue = refused_push(releases)
    assert releases.approve_late(issue, "colleague", code=1) == []
    assert releases.approve_late(issue) == ["finance/v2"]


def test_a_removal_holds_though_an_unreviewed_push_had_let_any_writer_approve(start):
    releases, hub = start(NAMED | COLLEAGUE)
    hub.commit({SETTINGS: None}, by="author")
    removal = releases.land(directory())
    issue = refused_push(releases, terms() | WIDE)
    assert releases.approve_late(issue, "colleague", code=1) == []
    assert releases.approve_late(removal, "colleague", code=1) == []
    assert releases.approve_late(removal) == ["finance/v2"]


def test_a_removal_holds_though_the_push_takes_it_back(start):
    releases, hub = start(NAMED | COLLEAGUE)
    hub.commit(terms(more="      sla: 2h\n"), by="author")
    releases.land(directory())
    issue = refused_push(releases, terms() | COLLEAGUE | WIDE)
    assert releases.approve_late(issue, "colleague", code=1) == []
    assert releases.approve_late(issue) == ["finance/v2"]


def test_where_no_approver_is_left_from_before_an_admin_decides(start):
    releases, hub = start(NAMED)
    hub.commit(EDIT, by="author")
    releases.land(terms('user("u-2")'))
    issue = refused_push(releases)
    for login in "reviewer", "director":
        assert releases.approve_late(issue, login, code=1) == []
    assert releases.approve_late(issue, "owner") == ["finance/v2"]
    assert bases(releases) == {("reviewer", "approver"), ("owner", "admin")}
    releases.assert_confirmed()


def test_a_revert_leaves_standing_what_an_approver_approved_before_leaving(start):
    releases, hub = start(NAMED)
    hub.commit(EDIT, by="author")
    releases.land(terms('user("u-2")'))
    hub.commit({POLICY: "# Reverted.\n" + FINANCE[POLICY]}, by="author")
    assert releases.release() == ["finance/v2"]


def test_an_sla_that_was_lengthened_along_the_way_holds(start):
    def with_sla(text):
        return terms(more=f'      sla: {text}\n      escalate_to: role("director")\n')

    releases, hub = start(NAMED | with_sla("1h"))
    hub.permissions["director"] = "write"
    hub.commit(EDIT, by="author")
    releases.land(with_sla("30d"))
    issue = refused_push(releases)
    hub.now += timedelta(hours=2)
    hub.comment(issue, approval_in(issue.body), "director")
    assert releases.refused() == []
    assert releases.approve_late(issue) == ["finance/v2"]


def test_a_clone_alone_does_not_let_a_push_undo_the_reviewed_removal_of_an_approver(start):
    releases, hub = start(NAMED | COLLEAGUE)
    releases.land(directory())
    hub.commit(COLLEAGUE, by="colleague")
    hub.merge(hub.open_pull({POLICY: "# A comment.\n" + FINANCE[POLICY]}))
    clone = releases.clone()
    done = clone.cli("release")
    assert (done.returncode, clone.git("tag").split()) == (1, ["policy/finance/v1"])
    assert "approvals are on the forge" in done.stderr


SHOWN = "show: [action.summary]\n"
NEW_DIRECTOR = directory(**{"u-6": {"role": "director", "github": "colleague"}})
OPS = '  ops:\n    policies: [policies/ops.policy]\n    review: {approver: role("director")}\n'


def test_a_revert_does_not_end_the_rejection_of_an_approver_who_was_appointed_along_the_way(start):
    releases, hub = start(NAMED)
    hub.commit({SETTINGS: SHOWN + NAMED[SETTINGS]}, by="author")
    releases.land(COLLEAGUE)
    pull = releases.land(WIDE)
    hub.comment(pull, f"/kernos reject {releases.ids(pull)} far too high", "colleague")
    hub.commit(terms(), by="author")
    assert releases.refused() == []
    assert " rejected: " in releases.last.log
    hub.comment(pull, f"/kernos approve {releases.ids(pull)} treasury has agreed", "colleague")
    assert releases.release() == ["finance/v2"]
    releases.assert_confirmed()


def test_a_hidden_loosening_takes_the_approver_who_was_named_for_loosenings_along_the_way(start):
    off = "prove: false\n"
    releases, hub = start(NAMED | {SETTINGS: off + NAMED[SETTINGS]})
    hub.commit(EDIT, by="author")
    releases.land({SETTINGS: off + terms(more='      loosens: {approver: role("director")}\n')[SETTINGS]})
    issue = refused_push(releases, limit('4999 and run.department != "vip"'))
    assert releases.approve_late(issue, code=1) == []
    assert releases.approve_late(issue, "owner") == ["finance/v2"]


@pytest.mark.parametrize("guarded_by", ["a new set", "a new guarantee"])
def test_nobody_appoints_themselves_to_a_role_that_was_named_along_the_way(start, guarded_by):
    releases, hub = start(NAMED)
    hub.permissions["director"] = "write"
    with_ops = {SETTINGS: NAMED[SETTINGS] + OPS} | denial("ops", "db.drop")
    if guarded_by == "a new set":
        hub.commit({SETTINGS: SHOWN + NAMED[SETTINGS]}, by="author")
        releases.land(with_ops | {SETTINGS: SHOWN + with_ops[SETTINGS]})
        revert = {SETTINGS: with_ops[SETTINGS]}
    else:
        hub.commit(with_ops, by="author")
        releases.land(guarantees())
        revert = terms() | {"policies/ops.policy": None}
    issue = refused_push(releases, revert | NEW_DIRECTOR | {POLICY: "# A comment.\n" + FINANCE[POLICY]})
    assert releases.approve_late(issue, "colleague", code=1) == []
    if guarded_by == "a new set":  # The push by itself also goes to the approvers of its own time.
        for login in "reviewer", "director":
            assert releases.approve_late(issue, login, code=1) == []
    assert "finance/v2" in releases.approve_late(issue, "owner" if guarded_by == "a new set" else "director")


def test_a_fresh_push_does_not_escalate_by_the_clock_of_an_old_pull_request(start):
    settings = terms(more='      escalate_to: role("director")\n')
    releases, hub = start(NAMED | settings)
    hub.permissions["director"] = "write"
    pull = releases.reviewed(directory(**{"u-8": {"role": "intern"}}))
    hub.now += timedelta(days=2)
    hub.commit({SETTINGS: SHOWN + settings[SETTINGS]}, by="author")
    hub.commit(WIDE, by="author")
    hub.merge(pull)
    hub.commit(settings, by="author")
    assert releases.refused() == []
    (issue,) = releases.issues
    for place in pull, issue:
        assert releases.approve_late(place, "director", code=1) == []
    hub.now += timedelta(days=2)
    assert releases.approve_late(issue, "director") == ["finance/v2"]
    releases.assert_confirmed()


def test_the_revert_of_a_longer_sla_does_not_turn_an_earlier_approval_into_an_escalation(start):
    escalating = '      escalate_to: role("director")\n'
    releases, hub = start(NAMED | terms(more=escalating))
    hub.permissions["director"] = "write"
    hub.commit(terms(more=f"{escalating}      sla: 30d\n") | COLLEAGUE, by="author")
    pull = hub.open_pull(WIDE)
    releases.judge(pull)
    hub.now += timedelta(days=2)
    assert (releases.approve(pull, "director"), releases.approve(pull, "colleague")) == ("pending", "success")
    hub.merge(pull)
    hub.commit(terms(more=escalating) | directory(), by="author")
    assert releases.refused() == []
    assert releases.approve_late(pull) == ["finance/v2"]


def test_a_revert_does_not_end_a_rejection_that_escalated_by_a_shortened_sla(start):
    escalating = '      escalate_to: role("director")\n      sla: {}\n'
    releases, hub = start(NAMED | terms(more=escalating.format("30d")))
    hub.permissions["director"] = "write"
    hub.commit(EDIT, by="author")
    releases.land(terms(more=escalating.format("1h")))
    pull = releases.reviewed({POLICY: WIDE[POLICY] + TOY})
    hub.now += timedelta(days=2)
    hub.comment(pull, f"/kernos reject {releases.ids(pull)} far too high", "director")
    hub.merge(pull, by="owner")
    hub.commit(WIDE, by="author")
    assert releases.refused() == []

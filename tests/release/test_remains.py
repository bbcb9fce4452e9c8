"""A revert excuses only what it takes back. All that remains needs the review that it needed before."""

import pytest

from tests.support.gate import CORPUS, NAMED, POLICY, RAISE, SETTINGS, TOY, directory, limit, terms
from tests.support.guarantees import guarantees
from tests.support.repos import FINANCE, limit_policy

COLLEAGUE = directory(**{"u-9": {"role": "finance_admin", "github": "colleague"}})
SHOWN = {SETTINGS: "show: [action.summary]\n" + NAMED[SETTINGS]}
COMMENTED = {POLICY: "# A comment.\n" + FINANCE[POLICY]}
BROKEN = {POLICY: "allow when (\n"}
either_join = pytest.mark.parametrize("first", [SHOWN, SHOWN | BROKEN], ids=["undone", "mended"])


def undo_a_removal(start, first):
    releases, hub = start(NAMED | COLLEAGUE)
    hub.commit(first, by="author")
    releases.land(directory())
    hub.commit(terms() | COLLEAGUE | COMMENTED, by="author")
    assert releases.refused() == []
    return releases, hub


@either_join
def test_a_revert_cannot_also_bring_back_a_removed_approver(start, first):
    releases, _ = undo_a_removal(start, first)
    (issue,) = releases.issues
    assert "u-9" in issue.body
    assert releases.approve_late(issue, "colleague", code=1) == []
    assert releases.approve_late(issue) == ["finance/v2"]
    releases.assert_confirmed()


@either_join
def test_putting_the_reviewed_change_back_ends_that_refusal(start, first):
    releases, hub = undo_a_removal(start, first)
    hub.commit(directory(), by="author")
    assert releases.release() == ["finance/v2"]
    releases.assert_confirmed()


def test_an_approver_whom_the_push_appointed_cannot_approve_the_undoing(start):
    mole = {"u-8": {"role": "finance_admin", "github": "colleague"}}
    releases, hub = start(NAMED | {SETTINGS: "self_review: true\n" + NAMED[SETTINGS]})
    hub.commit(directory(**mole), by="author")
    releases.land(terms())
    undoing = releases.land(NAMED | {SETTINGS: "self_review: true\n" + NAMED[SETTINGS]}, by="colleague")
    assert releases.refused() == []
    assert releases.approve_late(undoing) == []


def test_what_only_such_an_approver_approved_is_reverted_without_review(start):
    releases, hub = start(NAMED)
    hub.commit(COLLEAGUE, by="author")
    releases.land(terms('user("u-9")'), by="colleague")
    hub.commit(NAMED | COMMENTED, by="owner")
    assert releases.release() == ["finance/v2"]


def test_a_reviewed_change_that_a_reviewed_one_took_back_is_no_obstacle(start):
    releases, hub = start(NAMED)
    hub.commit(SHOWN, by="author")
    releases.land(COLLEAGUE)
    releases.land(directory())
    hub.commit(terms() | COMMENTED, by="author")
    assert releases.release() == ["finance/v2"]


@pytest.mark.parametrize("first", [SHOWN, {POLICY: FINANCE[POLICY] + TOY}], ids=["settings", "policy"])
def test_a_revert_cannot_bring_in_again_what_was_approved_and_taken_back(start, first):
    releases, hub = start(NAMED)
    hub.commit(first, by="author")
    rest = TOY if POLICY in first else ""
    releases.land({POLICY: limit_policy(10000) + rest})
    releases.land({POLICY: limit_policy(5000) + rest})
    hub.commit(terms() | RAISE, by="author")
    assert releases.refused() == []
    assert releases.approve_late(releases.issues[-1]) == ["finance/v2"]


def test_a_push_in_between_is_approved_where_it_landed(start):
    releases, hub = start(NAMED)
    hub.commit(SHOWN, by="author")
    between = hub.commit(RAISE, by="author")
    hub.commit(terms(), by="author")
    assert releases.refused() == []
    (issue,) = releases.issues
    assert (between in issue.body, issue.body.count("4 payments no longer")) == (True, 1)
    assert releases.approve_late(issue) == ["finance/v2"]


def test_the_ready_lines_of_two_changes_on_one_issue_get_no_complaint(start):
    releases, hub = start(NAMED)
    hub.commit({POLICY: FINANCE[POLICY] + TOY}, by="author")
    hub.commit(BROKEN, by="author")
    hub.commit({POLICY: limit_policy(5000) + TOY + 'deny when action.kind == "gift"\n'}, by="author")
    hub.commit(limit(999999), by="author")
    releases.refused()
    issue = releases.issues[-1]
    assert issue.body.count("/kernos approve ") > 1
    hub.comment(issue, "/kernos approve " + "a" * 26 + " mistyped", "reviewer")
    releases.approve_late(issue, "colleague", code=1)
    answers = "".join(each.body for each in issue.comments if "your comment" in each.body)
    assert answers.count("has no id") == 1


def test_a_mend_cannot_undo_the_reviewed_handover_of_a_guarantee(start):
    other, before = "policies/other.policy", guarantees(review="")
    releases, hub = start(NAMED | before | {other: TOY})
    hub.permissions["director"] = "write"
    hub.commit(SHOWN | {other: "deny when\n"}, by="author")
    handover = releases.reviewed(guarantees())
    releases.approve_against(handover, handover.base_sha, "director", "I take this on")
    hub.merge(handover)
    hub.commit(terms() | before | {other: "# Mended.\n" + TOY}, by="author")
    assert releases.refused() == []
    assert "guarantees of finance" in releases.last.log


def test_a_revert_cannot_bring_back_a_removed_approver_whose_entry_the_push_had_edited(start):
    releases, hub = start(NAMED | COLLEAGUE)
    hub.commit(directory(**{"u-9": {"role": "finance_admin", "github": "colleague", "manager": "u-3"}}))
    releases.land(directory())
    hub.commit(COLLEAGUE, by="colleague")
    releases.land(RAISE, by="colleague")
    assert releases.refused() == []
    assert "u-9" in releases.issues[-1].body


def test_a_revert_cannot_bring_back_a_removed_setting_that_the_push_had_edited(start):
    def loosened_by(user):
        return terms(more=f'      loosens:\n        approver: [role("finance_admin"), user("{user}")]\n')

    before = loosened_by("u-2")
    releases, hub = start(NAMED | before)
    hub.commit(loosened_by("u-3"), by="author")
    releases.land(terms())
    hub.commit(before | COMMENTED, by="author")
    assert releases.refused() == []
    assert releases.approve_late(releases.issues[-1]) == ["finance/v2"]


def test_a_revert_cannot_bring_back_a_removed_rule_that_the_push_had_edited(start):
    def allowing(amount):
        return {
            POLICY: FINANCE[POLICY] + f'allow when action.kind == "refund" and action.amount < {amount}\n'
        }

    releases, hub = start(NAMED)
    releases.land(allowing(500))
    hub.commit(allowing(600), by="author")
    releases.land({POLICY: FINANCE[POLICY]})
    hub.commit(allowing(500), by="author")
    assert releases.refused() == []
    assert releases.approve_late(releases.issues[-1]) == ["finance/v2"]


@pytest.mark.parametrize("with_rules", [False, True], ids=["alone", "with rules that go back too"])
def test_a_file_that_cannot_be_read_does_not_excuse_what_its_push_undoes(start, with_rules):
    other = {"policies/other.policy": TOY}
    releases, hub = start(NAMED | COLLEAGUE | other)
    if with_rules:
        releases.land(RAISE)
    hub.commit(SHOWN, by="author")
    releases.land(directory())
    cut_off = {CORPUS: FINANCE[CORPUS] + "{cut off\n"}
    hub.commit(
        NAMED | COLLEAGUE | cut_off | {"policies/other.policy": "# A comment.\n" + TOY}, by="colleague"
    )
    assert releases.refused() == []
    hub.commit({CORPUS: FINANCE[CORPUS]}, by="colleague")
    assert releases.refused() == []
    assert "u-9" in releases.issues[-1].body

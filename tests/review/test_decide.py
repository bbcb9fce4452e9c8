"""Whose word counts, for what, and from when."""

from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kernos_gitops.config.directory import Directory
from kernos_gitops.config.settings import ReviewTerms
from kernos_gitops.core.approvers import ADMIN, Approver
from kernos_gitops.core.ids import content_id
from kernos_gitops.impact.model import Transition
from kernos_gitops.report.review_lines import review_lines_of
from tests.review.made_up import BY_ROLE, BY_USER, SET, change, decide, hours, item, say

ONE, TWO = item("one"), item("two", amounts=(8200, 8200, 9800))
BOTH = change(ONE, TWO)
LAPSED = content_id("item", "earlier")


def states(state):
    return [review.state for review in state.items.values()]


def test_an_item_is_approved_by_its_id_or_its_sets():
    assert states(decide(BOTH)) == ["open", "open"]
    assert states(decide(BOTH, say("approve", TWO.id))) == ["open", "approved"]
    assert decide(BOTH, say("approve", SET)).gate == "success"


def test_flips_add_up_across_reviewers_and_a_repeated_row_has_one_id():
    first = say("approve", TWO.flip_ids[0])
    half = decide(BOTH, first).items[TWO.id]
    assert (half.state, half.approved_flips) == ("open", 2)
    assert states(decide(BOTH, first, say("approve", TWO.flip_ids[2], by="colleague"))) == [
        "open",
        "approved",
    ]


def test_an_item_without_flips_is_not_approved_by_all_of_none():
    unseen = item("unseen", amounts=(), kind="unseen")
    assert states(decide(change(ONE, unseen), say("approve", *ONE.flip_ids))) == ["approved", "open"]


def test_its_flips_do_not_approve_an_item_that_covers_a_pair_of_decisions_which_none_shows():
    wider = replace(ONE, transitions=(Transition(ONE.flips, ()), Transition((), ())))
    review = decide(change(wider), say("approve", *wider.flip_ids)).items[wider.id]
    assert (review.state, review.approved_flips) == ("open", 2)
    assert any("no recorded case shows" in line.text for line in review_lines_of(wider, review))
    assert decide(change(wider), say("approve", wider.id), say("approve", *wider.flip_ids)).gate == "success"


def test_flips_are_hashed_only_for_an_id_that_is_no_items_or_sets():
    fresh = item("fresh")
    decide(change(fresh), say("reject", fresh.id), say("approve", SET), say("approve", LAPSED, by="reader"))
    assert "flip_ids" not in vars(fresh)


def test_an_unknown_id_does_not_spoil_the_others():
    comment = say("approve", LAPSED, ONE.id)
    state = decide(BOTH, comment)
    assert (states(state), state.accepted) == (["approved", "open"], (comment.key,))
    assert [(refusal.lapsed, LAPSED in refusal.explanation) for refusal in state.refusals] == [(False, True)]


@pytest.mark.parametrize(
    ("how", "advice"),
    [
        ({"by": "AUTHOR"}, "author of a change"),
        ({"by": "Colleague"}, "authored or committed"),
        ({"by": "reader"}, "write permission"),
        ({"edited": True}, "edited"),
        ({"bot": True}, "bot"),
        ({"dismissed": True}, "dismissed"),
    ],
)
def test_a_refused_approval_is_explained_once(how, advice):
    state = decide(BOTH, say("approve", SET, **how), contributors=["colleague"])
    assert (states(state), state.accepted) == (["open", "open"], ())
    assert [advice in refusal.explanation for refusal in state.refusals] == [True]


def test_a_rejection_stands_until_its_own_writer_approves():
    said = [say("reject", ONE.id), say("approve", SET, by="colleague", hour=2)]
    assert states(decide(BOTH, *said)) == ["rejected", "approved"]
    assert decide(BOTH, *said, say("approve", SET, by="ReViewer", hour=3), hour=3).gate == "success"


def test_the_last_word_is_the_latest_in_time_not_in_the_list():
    assert decide(BOTH, say("reject", SET, hour=2), say("approve", SET, hour=1)).gate == "failure"


def test_rejections_and_flips():
    first = ONE.flip_ids[0]
    assert decide(BOTH, say("approve", SET), say("reject", first)).gate == "failure"
    assert decide(BOTH, say("approve", SET), say("reject", first), say("approve", first)).gate == "success"
    assert states(decide(BOTH, say("reject", ONE.id), say("approve", first)))[0] == "rejected"


def test_approving_flips_does_not_lift_a_rejection_of_the_item():
    """Otherwise an export that drops the other flips' rows would lift it."""
    said = [say("reject", ONE.id), say("approve", *ONE.flip_ids)]
    assert states(decide(BOTH, *said))[0] == "rejected"
    assert states(decide(BOTH, *said, say("approve", ONE.id)))[0] == "approved"


def test_a_commit_under_a_reviewers_address_does_not_lift_their_rejection():
    said = [say("reject", SET), say("approve", SET, by="colleague")]
    assert decide(BOTH, *said, contributors=["reviewer"]).gate == "failure"
    withdrawal = say("approve", SET, hour=2)
    assert decide(BOTH, *said, withdrawal, contributors=["reviewer"]).gate == "success"
    assert decide(BOTH, said[0], withdrawal, contributors=["reviewer"]).gate == "pending"


def test_dismissing_a_review_does_not_lift_its_rejection():
    assert decide(BOTH, say("reject", SET, dismissed=True)).gate == "failure"


def basis(impact, by, **more):
    (review,) = decide(impact, say("approve", SET, by=by), **more).items.values()
    return review.rulings[0].basis if review.state == "approved" else None


@pytest.mark.parametrize("terms", [BY_ROLE, BY_USER])
def test_a_named_approver_shuts_out_other_writers_and_admins(terms):
    impact = change(item("one", terms))
    assert [basis(impact, by) for by in ("REVIEWER", "colleague", "owner")] == ["approver", None, None]


@pytest.mark.parametrize(
    ("approval_rules", "people"),
    [
        ({"directory": Directory()}, {}),
        ({"broken": True}, {}),
        ({}, {"author": "reviewer"}),
        ({}, {"contributors": ["reviewer"]}),
        ({}, {"permissions": {"reviewer": "none"}}),
    ],
)
def test_an_admin_is_the_only_way_out_of_a_dead_end(approval_rules, people):
    impact = change(item("one", BY_ROLE), **approval_rules)
    assert [basis(impact, by, **people) for by in ("owner", "colleague", "reviewer")] == ["admin", None, None]


def test_an_admin_cannot_approve_their_own_dead_end():
    assert basis(change(item("one", BY_ROLE), directory=Directory()), "owner", author="owner") is None


def test_self_review_is_named_and_still_respects_the_approver():
    assert basis(change(ONE, self_review=True), "author") == "self"
    named = change(item("one", BY_ROLE), self_review=True)
    assert (basis(named, "author"), basis(named, "reviewer", author="reviewer")) == (None, "self")


@pytest.mark.parametrize(
    ("terms", "target", "login"),
    [
        (BY_ROLE, ADMIN, "operator"),
        (BY_USER, Approver("user", "u-2"), "director"),
        (
            ReviewTerms(BY_ROLE.approvers, 4 * 3600, Approver("role", "director")),
            Approver("role", "director"),
            "director",
        ),
    ],
)
def test_an_overdue_item_escalates_once_and_then_both_may_decide(terms, target, login):
    one = item("one", terms)
    impact = change(one)
    early, late = (decide(impact, hour=hour).items[one.id] for hour in (3.99, 400))
    assert (early.escalated_to, early.due_at, early.deciders) == ((), hours(4), ("reviewer",))
    assert (late.state, late.escalated_to, late.escalation_logins) == ("open", (target,), (login,))
    assert (late.escalated_at, late.due_at) == (hours(4), hours(8))
    for by in (login, "reviewer"):
        assert decide(impact, say("approve", SET, by=by, hour=4), hour=5).gate == "success"


def test_time_alone_never_makes_an_approval_count():
    state = decide(change(item("one", BY_USER)), say("approve", SET, by="director", hour=3), hour=9)
    assert state.gate == "pending"
    assert "once it has escalated" in state.refusals[0].explanation


def test_an_item_that_was_decided_in_time_does_not_escalate():
    one = item("one", BY_USER)
    state = decide(change(one), say("approve", SET), hour=9)
    assert (state.gate, state.items[one.id].escalated_to) == ("success", ())


@pytest.mark.parametrize(("hour", "gate"), [(3, "success"), (5, "failure")])
def test_whoever_it_would_escalate_to_may_reject_it_once_it_is_overdue(hour, gate):
    said = say("approve", SET), say("reject", SET, by="director", hour=hour)
    assert decide(change(item("one", BY_USER)), *said, hour=9).gate == gate


def test_an_endless_sla_has_a_date():
    one = item("one", ReviewTerms(sla_seconds=10**30))
    assert decide(change(one)).items[one.id].due_at > hours(24 * 365 * 99)


NAMED = item("named", BY_USER)
COMMENTS = st.builds(
    say,
    st.sampled_from(["approve", "approve", "reject"]),
    st.sampled_from([SET, ONE.id, NAMED.id, LAPSED, *ONE.flip_ids, *NAMED.flip_ids]),
    by=st.sampled_from(["reviewer", "reviewer", "colleague", "director", "author", "reader", "owner"]),
    hour=st.integers(0, 6),
    edited=st.sampled_from([False, False, False, True]),
)


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(COMMENTS, max_size=8))
def test_an_item_is_approved_exactly_when_each_flip_is_and_nobodys_last_word_rejects_one(comments):
    impact = change(ONE, NAMED)
    state = decide(impact, *comments, hour=7)
    for one in (ONE, NAMED):
        words, against_the_item, escalated = {}, {}, state.items[one.id].escalated_to
        for comment in sorted(comments, key=lambda comment: comment.at):
            _, verb, named, *_ = comment.body.split()
            summoned = comment.login == "director" and comment.at >= hours(4)
            may = (
                comment.login in ("reviewer", "owner") or summoned
                if one is NAMED
                else comment.login not in ("author", "reader")
            )
            for flip in one.flip_ids:
                if may and not comment.edited and named in (SET, one.id, flip):
                    only_rejects = comment.login == "owner" or (summoned and not escalated)
                    only_withdraws = one is NAMED and only_rejects and verb == "approve"
                    words[comment.login, flip] = "withdraw" if only_withdraws else verb
                    if named != flip:
                        against_the_item[comment.login] = verb == "reject"
        covered = {flip for (_, flip), verb in words.items() if verb == "approve"} == set(one.flip_ids)
        rejected = "reject" in words.values() or any(against_the_item.values())
        expected = "rejected" if rejected else "approved" if covered else "open"
        assert state.items[one.id].state == expected
    assert decide(impact, *comments, hour=9000).gate == state.gate

"""No push removes a rejection: what it holds, whose counts, and the three ways in which it ends."""

from dataclasses import replace

import pytest

from kernos_gitops.core.ids import content_id
from kernos_gitops.review.decide import review
from kernos_gitops.review.inputs import People
from kernos_gitops.review.pooling import pool_apart
from tests.review.made_up import ANY_WRITER, BY_ROLE, BY_USER, SET, START, change, decide, hours, item, say

ONE, TWO = item("one"), item("two", amounts=(8200, 9800))
BOTH = change(ONE, TWO)
NAMED = item("named", BY_ROLE)
GONE = content_id("item", "earlier")
OTHERS_APPROVE = say("approve", ONE.id, TWO.id, by="colleague", hour=0)


def endings(state):
    return [each.ending and (each.ending.kind, each.ending.login) for each in state.rejections]


def states(state):
    return [each.state for each in state.items.values()]


def dismissal(*ids, **how):
    return say("dismiss", *ids, **{"by": "owner", "hour": 1.5, "reason": "she is on leave"} | how)


def test_a_rejection_whose_id_is_gone_holds_a_change_that_others_approved():
    rejection = say("reject", GONE, reason="too high")
    state = decide(BOTH, OTHERS_APPROVE, rejection)
    assert (state.gate, states(state), state.refusals) == ("failure", ["approved", "approved"], ())
    assert [(each.ids, each.reason, each.awaited) for each in state.holding] == [
        ((GONE,), "too high", (ONE.id, TWO.id))
    ]
    assert rejection.key in state.accepted


def test_a_change_without_items_is_green():
    people = People("author", frozenset(), lambda _: "write", earlier_terms=lambda: [ANY_WRITER])
    state = review(change(), [say("reject", GONE)], people, started=START, now=hours(2))
    assert (state.gate, endings(state)) == ("success", [None])


@pytest.mark.parametrize(
    ("approvals", "is_lifted"),
    [
        ([[GONE]], True),
        ([[SET]], True),
        ([[ONE.id], [TWO.id]], True),
        ([[ONE.id]], False),
        ([[ONE.id, *TWO.flip_ids]], False),
        ([[content_id("item", "another")]], False),
    ],
)
def test_its_writer_lifts_it_by_the_old_id_or_by_every_item(approvals, is_lifted):
    said = [say("approve", *ids, by="ReViewer", hour=2) for ids in approvals]
    state = decide(BOTH, OTHERS_APPROVE, say("reject", GONE), *said)
    assert (state.gate, endings(state)) == (
        ("success", [("lifted", "ReViewer")]) if is_lifted else ("failure", [None])
    )


def test_approving_the_old_id_approves_no_item_and_is_not_called_lapsed():
    state = decide(BOTH, say("reject", GONE), say("approve", GONE, hour=2))
    assert (state.gate, state.refusals, len(state.accepted)) == ("pending", (), 2)


def test_only_approvals_in_later_comments_by_its_writer_lift_it():
    rejection = say("reject", GONE)
    both_at_once = replace(rejection, body=f"{rejection.body}\n\n/kernos approve {SET} {GONE} the rest")
    assert decide(BOTH, both_at_once).gate == "failure"
    assert decide(BOTH, rejection, say("approve", SET, GONE, by="colleague", hour=2)).gate == "failure"
    state = decide(BOTH, say("approve", ONE.id, hour=0), rejection, say("approve", TWO.id, hour=2))
    assert [each.awaited for each in state.holding] == [(ONE.id,)]


def test_an_id_that_comes_back_is_rejected_again_unless_that_id_was_approved():
    back = replace(item("back"), id=GONE)
    said = [say("reject", GONE), say("approve", ONE.id, hour=2), say("approve", GONE, by="colleague", hour=2)]
    assert decide(change(ONE), *said).gate == "success"
    assert states(decide(change(ONE, back), *said)) == ["approved", "rejected"]


def test_a_further_item_needs_the_writer_again():
    said = [say("reject", GONE), say("approve", ONE.id, hour=2), OTHERS_APPROVE]
    assert [decide(impact, *said).gate for impact in (change(ONE), BOTH)] == ["success", "failure"]


def test_a_mistyped_id_holds_the_change_too():
    typo = ONE.id[:-1] + ("a" if ONE.id[-1] != "a" else "b")
    assert decide(BOTH, OTHERS_APPROVE, say("reject", typo)).gate == "failure"


@pytest.mark.parametrize(
    ("how", "ending"),
    [
        ({"by": "reader"}, [("lost_access", None)]),
        ({"by": "colleague"}, [("lost_access", None)]),
        ({"by": "operator", "hour": 3}, [("lost_access", None)]),
        ({"by": "author"}, []),
        ({"bot": True}, []),
        ({"edited": True}, []),
    ],
)
def test_whoever_could_decide_nothing_here_holds_nothing(how, ending):
    state = decide(change(NAMED), say("approve", NAMED.id), say("reject", GONE, **how), hour=9)
    assert (state.gate, endings(state), len(state.refusals)) == ("success", ending, 1)


@pytest.mark.parametrize(
    ("how", "more"),
    [
        ({"by": "operator", "hour": 5}, {}),
        ({"by": "owner"}, {}),
        ({"edited": None}, {}),
        ({}, {"permissions": {"reviewer": "unknown"}}),
        ({}, {"contributors": ["reviewer"]}),
    ],
)
def test_in_doubt_it_holds(how, more):
    assert decide(change(NAMED), say("reject", GONE, **how), hour=9, **more).gate == "failure"


@pytest.mark.parametrize(("terms", "gate"), [(ANY_WRITER, "failure"), (BY_USER, "success")])
def test_the_reviewer_of_what_an_earlier_commit_touched_holds_it(terms, gate):
    people = People("author", frozenset(), lambda _: "write", earlier_terms=lambda: [terms])
    said = [say("approve", NAMED.id), say("reject", GONE, by="colleague")]
    assert review(change(NAMED), said, people, started=START, now=hours(2)).gate == gate


@pytest.mark.parametrize("contributors", [[], ["colleague"]])
def test_a_writer_whose_approvals_do_not_count_can_still_lift_it(contributors):
    said = [say("reject", GONE, by="colleague"), say("approve", SET, by="colleague", hour=2)]
    state = decide(change(ONE, NAMED), *said, contributors=contributors)
    assert (endings(state), states(state)) == (
        [("lifted", "colleague")],
        ["open" if contributors else "approved", "open"],
    )


@pytest.mark.parametrize(
    ("rejected", "dismissed"),
    [(GONE, GONE), (ONE.id, ONE.id), (SET, SET), (ONE.id, SET), (ONE.flip_ids[0], ONE.id)],
)
def test_a_dismissal_ends_a_rejection_and_approves_nothing(rejected, dismissed):
    said = [say("reject", rejected), dismissal(dismissed)]
    state = decide(BOTH, *said)
    assert (states(state), endings(state)) == (["open", "open"], [("dismissed", "owner")])
    assert (state.rejections[0].ending.reason, state.refusals) == ("she is on leave", ())
    assert decide(BOTH, OTHERS_APPROVE, *said).gate == "success"


@pytest.mark.parametrize("rejected", [GONE, ONE.id, ONE.flip_ids[0]])
def test_a_dismissal_does_not_bring_back_what_its_writer_had_approved(rejected):
    said = [say("approve", ONE.id, hour=0), say("reject", rejected), dismissal(rejected)]
    assert decide(change(ONE), *said).gate == "pending"
    assert decide(change(ONE), *said, say("approve", ONE.id, hour=2)).gate == "success"


def test_a_dismissal_ends_only_what_it_names_and_what_came_before():
    state = decide(BOTH, say("reject", SET), dismissal(ONE.id), dismissal(TWO.flip_ids[0]))
    assert states(state) == ["open", "rejected"]
    assert [(each.ids, each.items) for each in state.rejections] == [((SET,), (ONE.id,)), ((SET,), (TWO.id,))]
    for rejected in GONE, ONE.id:
        state = decide(BOTH, dismissal(rejected, hour=0), say("reject", rejected))
        assert (state.gate, "No standing rejection" in state.refusals[0].explanation) == ("failure", True)


@pytest.mark.parametrize("rejected", [GONE, ONE.id])
@pytest.mark.parametrize(
    ("how", "more", "advice"),
    [
        ({"by": "colleague"}, {}, "Only a repository admin"),
        ({}, {"permissions": {"owner": "unknown"}}, "Only a repository admin"),
        ({}, {"author": "Owner"}, "Whoever made a change"),
        ({}, {"contributors": ["owner"]}, "Whoever made a change"),
        ({"edited": True}, {}, "edited"),
        ({"edited": None}, {}, "edited"),
        ({"bot": True}, {}, "bot"),
        ({"dismissed": True}, {}, "was dismissed"),
        ({"reason": "<!-- why -->"}, {}, "no reason"),
        ({"reason": f"but not {TWO.id}"}, {}, "holds the id"),
        ({"reason": f"but not {TWO.id[:8]}"}, {}, "holds the id"),
    ],
)
def test_a_dismissal_is_held_to_all_that_an_approval_is(rejected, how, more, advice):
    impact = change(ONE, TWO, self_review=True)
    state = decide(impact, OTHERS_APPROVE, say("reject", rejected), dismissal(rejected, **how), **more)
    assert (state.gate, [advice in each.explanation for each in state.refusals]) == ("failure", [True])


@pytest.mark.parametrize(
    ("body", "by_mail"),
    [
        ("`{}`", False),
        ("```\n{}\n```", False),
        ("- {}", False),
        ("No, I will not.\n\n{}", False),
        ("No.\n\nAm Montag schrieb der Autor:\n\n{} and more", True),
        ("No.\n\n-----Original Message-----\n\n{}", None),
    ],
)
def test_a_dismissal_counts_only_as_its_writers_own_plain_words(body, by_mail):
    asked = dismissal(GONE, by="author", hour=1.2)
    reply = replace(dismissal(GONE), body=body.format(asked.body), by_mail=by_mail)
    state = decide(BOTH, OTHERS_APPROVE, say("reject", GONE), asked, reply)
    assert (state.gate, reply.key in [each.comment for each in state.refusals]) == ("failure", True)


def test_a_rejected_item_that_a_merge_group_lacks_holds_the_group():
    alone = decide(BOTH, OTHERS_APPROVE, say("reject", TWO.id))
    pooled = pool_apart(change(ONE), [alone], hours(2))
    assert (states(pooled), pooled.gate) == (["approved"], "failure")


def test_a_crowd_without_access_does_not_push_out_a_rejection_that_once_counted():
    crowd = [say("reject", *(content_id("x", n) for n in range(99)), by="reader", hour=0) for _ in range(99)]
    former = say("reject", ONE.id, acknowledged=True)
    state = decide(BOTH, *crowd, former, permissions={"reviewer": "none"})
    assert (len(state.rejections), state.rejections[-1].comment) == (50, former.key)
    assert len(state.rejections[0].ids) == 50

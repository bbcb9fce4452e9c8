"""Items that take several people: who counts, who may stand in, and what the records keep."""

from dataclasses import replace
from itertools import combinations

import pytest

from kernos_gitops.config.directory import Directory, Person
from kernos_gitops.config.settings import DirectionTerms, ReviewTerms
from kernos_gitops.core.approvers import ADMIN, Approver
from kernos_gitops.impact.model import FormerItems
from kernos_gitops.review.pooling import pool_apart
from kernos_gitops.review.records import records
from tests.review.made_up import SET, change, decide, hours, item, say

ROLE, TEAM = Approver("role", "finance_admin"), Approver("team", "acme/treasury")
STAFF = Directory(
    {
        "u-1": Person("finance_admin", "u-4", "first"),
        "u-1-again": Person("finance_admin", None, "first"),
        "u-2": Person("finance_admin", None, "second"),
        "u-3": Person("admin", None, "operator"),
        "u-4": Person("director", None, "director"),
    }
)
ADMINS = {"owner": "admin", "deputy": "admin"}


def needing(count, *approvers, **rules):
    return change(item("one", ReviewTerms(approvers, 4 * 3600, approvals=count)), directory=STAFF, **rules)


def approved_by(impact, *logins, **more):
    comments = (say("approve", SET, by=login) for login in logins)
    return decide(impact, *comments, **{"permissions": ADMINS} | more)


def only(state):
    (review,) = state.items.values()
    return review


def test_two_people_are_needed_and_one_twice_is_one():
    impact = needing(2, ROLE, TEAM, Approver("user", "u-1"))
    teams = {"acme/treasury": ["first", "member"]}
    half = only(approved_by(impact, "first", "FIRST", "first", "stranger", teams=teams))
    assert (half.state, half.approved_by, half.awaited) == ("open", ("first",), ("member", "second"))
    assert approved_by(impact, "first", "Member", teams=teams).gate == "success"


def test_a_count_needs_no_named_approver():
    assert approved_by(needing(2), "anyone", "ANYONE", "author", "reader").gate == "pending"
    assert approved_by(needing(2), "anyone", "another").gate == "success"


@pytest.mark.parametrize("count", [1, 2, 3, 4])
@pytest.mark.parametrize("unable", [(), ("first",), ("first", "second")])
def test_admins_fill_just_the_places_that_approvers_cannot(count, unable):
    able, permissions = {"first", "second"} - set(unable), ADMINS | dict.fromkeys(unable, "none")
    everyone = ["owner", "first", "deputy", "second", "stranger"]
    for logins in (some for size in range(6) for some in combinations(everyone, size)):
        places = len(able.intersection(logins)) + min(len(ADMINS.keys() & logins), max(0, count - len(able)))
        state = approved_by(needing(count, ROLE), *logins, permissions=permissions)
        assert (state.gate == "success") == (places >= count), logins


def test_the_second_admin_is_told_and_the_records_name_the_first():
    impact = needing(2, ROLE)
    state = approved_by(impact, "owner", "deputy", author="first")
    assert (only(state).approved_by, only(state).admin_places) == (("owner",), 0)
    assert [(r.login, "Ask second." in r.explanation) for r in state.refusals] == [("deputy", True)]
    chain = records(impact, approved_by(impact, "owner", "deputy", "second", author="first"), "run")
    assert chain[0]["payload"]["approvals"] == 2
    decided = [(each["payload"]["login"], each["payload"]["basis"]) for each in chain[1:]]
    assert decided == [("owner", "admin"), ("second", "approver")]


def test_an_approver_who_is_an_admin_fills_one_place():
    permissions = {"first": "admin", "second": "none"}
    assert approved_by(needing(2, ROLE), "first", "first", permissions=permissions).gate == "pending"


def test_self_review_makes_the_author_one_person_but_no_stand_in():
    impact = needing(2, ROLE, self_review=True)
    assert approved_by(impact, "first", author="first").gate == "pending"
    assert approved_by(impact, "first", "second", author="first").gate == "success"
    three = needing(3, ROLE, self_review=True)
    assert approved_by(three, "first", "second", "owner", author="owner").gate == "pending"
    assert approved_by(three, "first", "second", "deputy", author="owner").gate == "success"


def test_nobody_stands_in_for_a_team_that_was_not_read():
    review = only(approved_by(needing(1, TEAM), "owner"))
    assert (review.state, review.admin_may_decide) == ("open", False)
    assert approved_by(needing(1, TEAM), "owner", teams={"acme/treasury": []}).gate == "success"


def test_a_team_is_no_role_of_the_same_name():
    assert STAFF.logins(Approver("team", "finance_admin")) == frozenset()


def test_an_escalation_adds_people_and_keeps_the_count():
    impact = needing(2, Approver("user", "u-1"), Approver("user", "u-2"))
    first = say("approve", SET, by="first")
    early, late = (say("approve", SET, by="director", hour=hour) for hour in (2, 5))
    overdue = only(decide(impact, first, early, hour=6))
    assert (overdue.state, overdue.escalated_to) == ("open", (Approver("user", "u-4"), ADMIN))
    assert overdue.awaited == ("director", "operator", "second")
    assert decide(impact, late, hour=6).gate == "pending"
    assert decide(impact, first, late, hour=6).gate == "success"


def test_one_rejection_outweighs_enough_approvals_and_its_dismissal_is_none():
    impact, first, second = needing(2), say("approve", SET, by="first"), say("approve", SET, by="second")
    dismissal = say("dismiss", SET, by="owner", hour=2)
    assert decide(impact, first, second, say("reject", SET, by="third")).gate == "failure"
    assert decide(impact, first, second, say("reject", SET, by="third"), dismissal).gate == "success"
    assert decide(impact, first, second, say("reject", SET, by="second"), dismissal).gate == "pending"


def test_each_person_approves_every_flip_and_only_they_are_recorded():
    impact = needing(2)
    one, two = impact.items[0].flip_ids
    begun = [
        say("approve", SET, by="first"),
        say("approve", one, by="second"),
        say("approve", two, by="third"),
    ]
    assert decide(impact, *begun).gate == "pending"
    done = only(decide(impact, *begun, say("approve", two, by="second")))
    assert (done.state, {each.login for each in done.rulings}) == ("approved", {"first", "second"})


def test_each_person_approves_every_former_part():
    impact = needing(2)
    parts = [replace(item(f"old {n}", amounts=(n,)), review=impact.items[0].review) for n in (5500, 7000)]
    former = FormerItems(
        replace(impact, items=tuple(parts), sets=()), {impact.items[0].id: tuple(p.id for p in parts)}
    )
    impact = replace(impact, find_former=lambda: former)
    shared = [say("approve", parts[0].id, by="first"), say("approve", parts[1].id, by="second")]
    assert only(decide(impact, *shared)).approved_by == ()
    whole = [*shared, say("approve", parts[1].id, by="first")]
    assert only(decide(impact, *whole)).approved_by == ("first",)
    assert decide(impact, *whole, say("approve", SET, by="second")).gate == "success"


@pytest.mark.parametrize("kind", ["unproven", "governance"])
def test_an_item_without_a_direction_takes_what_a_loosening_does(kind):
    terms = ReviewTerms(loosens=DirectionTerms((ROLE,), 2))
    impact = change(item("one", terms, (), kind), directory=STAFF)
    assert approved_by(impact, "first", "stranger").gate == "pending"
    assert approved_by(impact, "first", "second").gate == "success"


def test_a_queue_does_not_add_up_the_approvals_of_two_pull_requests():
    impact = needing(2)
    apart = [approved_by(impact, "first", author="second"), approved_by(impact, "second", author="first")]
    assert only(pool_apart(impact, apart, hours(2))).approved_by == ("second",)
    assert pool_apart(impact, apart, hours(2)).gate == "pending"
    assert pool_apart(impact, [*apart, approved_by(impact, "one", "two")], hours(2)).gate == "success"

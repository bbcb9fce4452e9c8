"""The prover against brute force."""

from itertools import product
from unittest.mock import patch

import pytest
from hypothesis import given, settings

from kernos_gitops.languages.constraints import batch, form, proof  # noqa: F401 - batch is built with the real limit
from kernos_gitops.languages.constraints.language import CONSTRAINTS
from kernos_gitops.languages.interface import PolicyPair, cause_of
from tests.languages.constraints.policies import (
    AMOUNTS,
    BOOKING,
    CURRENCIES,
    VALUES,
    case,
    constraint_sets,
    pair,
    pairs,
    policy,
    result,
    row,
)

ODD = [[], {}, case(x=1.5), case("hotel.cancel", x=1.5), case() | {"payment": {}}]


def world(**values):
    return [case(**dict(zip(values, each, strict=True))) for each in product(*values.values())]


def check(sides, rows):
    found = CONSTRAINTS.prove(sides)
    for witness in found.witnesses:
        a, b = (result(*side or [None], witness.case) for side in (sides.before, sides.after))
        assert (a, b) == (witness.before.result, witness.after.result)
        assert a["decision"] != b["decision"]
    (tally,) = CONSTRAINTS.replayer([sides])(rows)
    expected = {cause_of(a.decision, b.decision) for _, a, b in tally.flips}
    assert sorted(cause_of(w.before.decision, w.after.decision) for w in found.witnesses) == sorted(expected)
    assert found.verdict == ("differs" if expected else "equivalent")


ANY = [..., *VALUES]
TWO_ATTRIBUTES = [
    row(each)
    for each in ODD
    + world(
        action=["hotel.book", "hotel.cancel"],
        x=ANY,
        y=ANY,
        amount=[..., *AMOUNTS],
        currency=[..., *CURRENCIES],
    )
]


@settings(max_examples=40)
@given(pairs())
def test_the_causes_are_those_that_brute_force_finds(sides):
    check(sides, TWO_ATTRIBUTES)


THREE_ATTRIBUTES = [
    row(each | payment)
    for each in world(x=ANY, y=ANY, z=ANY)
    if len(each["attributes"]) <= 2
    for payment in ({}, {"payment": {}})
]


@settings(max_examples=60)
@given(constraint_sets("xyz", most=2), constraint_sets("xyz", most=2))
def test_the_causes_are_exact_where_a_case_cannot_hold_every_attribute(a, b):
    """With the limit of 32 attributes scaled down to 2."""
    a, b = ({name: side[name] for name in "xyz" if name in side} or {"x": ("eq", 0)} for side in (a, b))
    with patch.object(proof, "MOST_ATTRIBUTES", 2), patch.object(form, "MOST_ATTRIBUTES", 2):
        check(pair(a, b), THREE_ATTRIBUTES)


def test_32_constraints_against_32_others():
    a, b = ({f"{letter}{n:02}": ("between", [0, 5]) for n in range(32)} for letter in "ab")
    witnesses = CONSTRAINTS.prove(pair(a, b)).witnesses
    # Whatever one side allows leaves no room for the other's attributes, so ALLOW never meets DENY.
    assert all({w.before.decision.effect, w.after.decision.effect} != {"ALLOW", "DENY"} for w in witnesses)
    assert len(witnesses) == 2 * (1 + 32)


def test_32_constraints_all_widened():
    a, b = ({f"x{n}": ("max", cap) for n in range(32)} for cap in (5, 6))
    assert len(CONSTRAINTS.prove(pair(a, b)).witnesses) == 2 * 32


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ({"x": ("eq", "a")}, {"x": ("in", ["a"])}),
        ({"x": ("in", [1, 2, 3])}, {"x": ("between", [1, 3])}),
        ({"amount": ("max", 1), "currency": ("eq", "EUR")}, {"amount": ("eq", 1), "currency": ("eq", "EUR")}),
    ],
)
def test_a_rewrite_is_equivalent(a, b):
    assert CONSTRAINTS.edits(pair(a, b))
    assert CONSTRAINTS.prove(pair(a, b)).verdict == "equivalent"


def test_a_string_that_is_no_date_tells_eq_from_a_window_of_one_day():
    day = "9999-12-31"
    (witness,) = CONSTRAINTS.prove(pair({"x": ("eq", day)}, {"x": ("date_between", [day, day])})).witnesses
    assert (witness.before.decision.effect, witness.after.decision.effect) == ("DENY", "INDETERMINATE")


def test_a_raised_cap_has_its_witness_on_the_new_cap():
    loosens, reroutes = CONSTRAINTS.prove(pair(BOOKING, BOOKING | {"amount": ("max", 20000)})).witnesses
    assert loosens.case == case(check_in="2026-11-01", city="Lisbon", amount=20000, currency="EUR")
    assert loosens.region == "hotel.book with payment.amount from EUR 150.01 to EUR 200.00"
    assert reroutes.region == f"{loosens.region}, and another constrained value missing or of another type"


@pytest.mark.parametrize(
    ("a", "b", "region"),
    [
        (("between", [0, 9]), ("between", [2, 8]), "from 0 to 1 or 9"),
        (("min", 0), ("max", -5), "at least 0"),
        (("max", 9), ("min", 3), "at most 2"),
        (("max", 9), ("eq", 9), "at most 8"),
        (("between", [0, 9]), ("in", [4, 20]), "from 0 to 9 but not 4"),
        (("in", ["a", "b", "c"]), ("eq", "b"), '"a" or "c"'),
        (("in", list(range(14))), ("eq", 0), "1, 2, 3, 4, 5, 6, 7, 8, 9, 10 or 3 more"),
        (
            BOOKING["check_in"],
            ("date_between", ["2026-11-03", "2026-12-31"]),
            "from 2026-11-01 to 2026-11-02",
        ),
        (None, BOOKING["check_in"], "before 2026-11-01 or after 2026-11-30"),
        (None, ("in", ["a", "b"]), 'other than "a" and "b"'),
    ],
)
def test_the_region_that_is_no_longer_allowed(a, b, region):
    witnesses = CONSTRAINTS.prove(pair(BOOKING | {"x": a}, BOOKING | {"x": b})).witnesses
    found = [
        w.region
        for w in witnesses
        if (w.before.decision.effect, w.after.decision.effect) == ("ALLOW", "DENY")
    ]
    assert found == [f"hotel.book with attributes.x {region}"]


def test_an_added_policy_has_two_causes():
    witnesses = CONSTRAINTS.prove(PolicyPair((), (policy(BOOKING),))).witnesses
    assert [witness.after.decision.effect for witness in witnesses] == ["ALLOW", "INDETERMINATE"]

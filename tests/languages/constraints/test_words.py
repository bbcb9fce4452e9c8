"""Edits, flips and money in words."""

import pytest
from hypothesis import given

from kernos_gitops.languages.constraints.language import CONSTRAINTS
from kernos_gitops.languages.constraints.money import money
from kernos_gitops.languages.interface import PolicyPair
from tests.languages.constraints.policies import BOOKING, booking, pair, pairs, policy, row


@pytest.mark.parametrize(
    ("amount", "currency", "words"),
    [
        (15000, "EUR", "EUR 150.00"),
        (15000, "JPY", "JPY 15,000"),
        (15000, "KWD", "KWD 15.000"),
        (1, "KWD", "KWD 0.001"),
        (10**20 + 1, "USD", "USD 1,000,000,000,000,000,000.01"),
        (15000, "XAU", "15,000 minor units of XAU"),
        (15000, "ZZZ", "15,000 minor units of ZZZ"),
    ],
)
def test_money(amount, currency, words):
    assert money(amount, currency) == words


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({}, []),
        ({"amount": ("max", 20000)}, ["cap raised from EUR 150.00 to EUR 200.00"]),
        ({"amount": ("max", 14999)}, ["cap lowered from EUR 150.00 to EUR 149.99"]),
        ({"amount": ("eq", 15000)}, ["the payment must now be exactly EUR 150.00 (was at most EUR 150.00)"]),
        (
            {"amount": ("max", 20000), "currency": ("eq", "JPY")},
            [
                "cap changed from EUR 150.00 to JPY 20,000",
                "currency changed from EUR to JPY, so at most EUR 150.00 becomes at most JPY 20,000",
            ],
        ),
        (
            {"amount": None, "currency": None},
            ["no payment is allowed any more, where it was at most EUR 150.00"],
        ),
        ({"city": ("eq", "Lisbon\u200b")}, ['city must now be "Lisbon\\u200b" (was "Lisbon")']),
        (
            {"city": ("in", ["Porto", "Faro"])},
            ['city may now be "Faro" or "Porto", and may no longer be "Lisbon"'],
        ),
        ({"city": ("eq", "São")}, ['city must now be "São" (was "Lisbon")']),
        ({"city": ("eq", "Sa\u0303o")}, ['city must now be "Sa\\u0303o" (was "Lisbon")']),
        ({"city": ("in", ["Lisbon"])}, ["city is tested with `in` instead of `eq`, for the same value"]),
        ({"city": None}, ['city no longer has to be "Lisbon"']),
        ({"stars": ("min", 3)}, ["stars must now be at least 3"]),
        (
            {"check_in": ("date_between", ["2026-11-01", "2026-12-15"])},
            ["check_in has its last day moved from 2026-11-30 to 2026-12-15"],
        ),
    ],
)
def test_edits(change, words):
    assert [edit.words for edit in CONSTRAINTS.edits(pair(BOOKING, BOOKING | change))] == words


def test_a_change_of_type_alone_is_an_edit():
    """Python takes ``1`` and ``True`` to be equal."""
    (edit,) = CONSTRAINTS.edits(pair({"x": ("in", [1])}, {"x": ("in", [True])}))
    assert edit.words == "x must now be true (was 1)"


def test_a_changed_action():
    (edit,) = CONSTRAINTS.edits(PolicyPair((policy(BOOKING),), (policy(BOOKING, "hotel.hold"),)))
    assert edit.words == "action changed from hotel.book to hotel.hold"


def test_an_added_policy_is_quoted_whole():
    (edit,) = CONSTRAINTS.edits(pair(None, BOOKING))
    assert edit.after.text == (
        "allow hotel.book when attributes.check_in is from 2026-11-01 to 2026-11-30; "
        'attributes.city is "Lisbon"; payment.amount is at most EUR 150.00'
    )


@given(pairs())
def test_every_cause_cites_a_clause_of_an_edit(sides):
    edits = CONSTRAINTS.edits(sides)
    assert bool(edits) == ([p.canonical for p in sides.before] != [p.canonical for p in sides.after])
    for witness in CONSTRAINTS.prove(sides).witnesses:
        cited = any(
            e.before == witness.before.decision.clause or e.after == witness.after.decision.clause
            for e in edits
        )
        assert cited or not (sides.before and sides.after)


@pytest.mark.parametrize(
    ("cases", "subject"),
    [
        ([], "Some cases are"),
        ([booking(amount=16000)], "1 case is"),
        ([booking(), None], "2 cases are"),
    ],
)
def test_describe(cases, subject):
    witness, _ = CONSTRAINTS.prove(pair(BOOKING, BOOKING | {"amount": ("max", 20000)})).witnesses
    assert CONSTRAINTS.describe(
        witness.before.decision, witness.after.decision, [row(each) for each in cases]
    ) == (f"{subject} now allowed instead of denied")
    assert (witness.before.decision.clause.limits, witness.after.decision.clause.limits) == (
        (150.0,),
        (200.0,),
    )


def test_amounts_are_in_whole_units():
    cases = [booking(currency=code) for code in ("EUR", "JPY", "KWD", "ZZZ")]
    cases += [booking(amount=10**400), booking(amount=1.5), booking(amount=...), []]
    assert [each and str(each) for each in CONSTRAINTS.amounts([row(each) for each in cases])] == [
        *("EUR 149.00", "JPY 14,900", "KWD 14.900", "14,900 minor units of ZZZ"),
        f"EUR {10**398:,}.00",
        *[None] * 3,
    ]

"""The fast path against the plain evaluator, and what it reports."""

import json
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kernos_gitops.corpus.cases import BadRow
from kernos_gitops.languages.constraints import rows
from kernos_gitops.languages.constraints.language import CONSTRAINTS
from kernos_gitops.languages.constraints.reference import decide
from kernos_gitops.languages.interface import PolicyPair, cause_of, direction_of
from tests.languages.constraints.policies import (
    AMOUNTS,
    BOOKING,
    CURRENCIES,
    VALUES,
    booking,
    pair,
    pairs,
    policy,
    row,
)

RAISED = BOOKING | {"amount": ("max", 20000)}
JUNK = [None, 1.0, [], {}, 0, True, "eur"]


def random_cases(random, count):
    def pick(usual):
        return random.choice(JUNK if random.random() < 0.03 else usual)

    def some(members):
        return {key: value for key, value in members.items() if random.random() < 0.9}

    for _ in range(count):
        attributes = some({"x": pick(VALUES), "y": pick(VALUES), random.choice(["z"] * 30 + ["9"]): 1})
        payment = some({"amount": pick(AMOUNTS), "currency": pick(CURRENCIES)})
        action = pick(["hotel.book"] * 6 + ["hotel.cancel", "Hotel"])
        yield pick(
            [some({"action": action, "attributes": pick([attributes]), "payment": pick([payment, None])})]
        )


@settings(max_examples=80)
@given(pairs(), st.randoms(use_true_random=True))
def test_the_fast_path_agrees_with_the_plain_evaluator(sides, random):
    cases = list(random_cases(random, 200))
    batch = [row(case) for case in cases]
    a, b = (
        [decide(*side or [None], case).as_json() for case in cases] for side in (sides.before, sides.after)
    )
    assert [outcome.result for outcome in CONSTRAINTS.decider(sides.before)(batch)[0]] == a
    (tally,) = CONSTRAINTS.replayer([sides])(batch)
    assert [(index, old.result, new.result) for index, old, new in tally.flips] == [
        (index, a[index], b[index])
        for index in range(len(cases))
        if a[index]["decision"] != b[index]["decision"]
    ]


def test_threads_that_share_a_case_decider_get_what_a_batch_gets():
    policies = [policy({"x": ("max", 1), "amount": ("max", 2), "currency": ("eq", "EUR")})]
    batch = [row(case) for case in random_cases(Random(0), 2000)]
    with ThreadPoolExecutor(8) as pool:
        outcomes = list(pool.map(CONSTRAINTS.case_decider(policies), batch))
    assert outcomes == CONSTRAINTS.decider(policies)(batch)[0]


def test_a_case_decider_does_not_grow_with_the_cases():
    decide_row, sizes = CONSTRAINTS.case_decider([policy(BOOKING)]), []
    tracemalloc.start()
    try:
        for start in range(0, 6000, 2000):
            for number in range(start, start + 2000):  # each bad name is another result
                decide_row(row(booking(**{f"{number}x": 1})))
            sizes.append(tracemalloc.get_traced_memory()[0])
    finally:
        tracemalloc.stop()
    assert sizes[2] < 1.3 * sizes[0]


def flips(sides, cases):
    (tally,) = CONSTRAINTS.replayer([sides])([row(case) for case in cases])
    return [
        (at, cause_of(a.decision, b.decision), direction_of(a.decision, b.decision))
        for at, a, b in tally.flips
    ]


def test_a_raised_cap_is_blamed_on_both_sides_and_another_reason_alone_is_no_flip():
    cases = [booking(amount=amount) for amount in (15000, 15001, 20000, 20001)]
    cases += [
        booking(amount=16000, **change) for change in ({"city": "Porto"}, {"city": ...}, {"check_in": 1})
    ]
    loosens = ("payment.amount", "DENY", "payment.amount", "ALLOW"), "loosens"
    reroutes = ("payment.amount", "DENY", "form", "INDETERMINATE"), "reroutes"
    assert flips(pair(BOOKING, RAISED), cases) == [
        (1, *loosens),
        (2, *loosens),
        (5, *reroutes),
        (6, *reroutes),
    ]


def test_the_order_of_constraints_changes_no_cause():
    old, new = BOOKING, RAISED | {"city": ("in", ["Lisbon", "Porto"])}
    cases = [booking(city="Porto", amount=16000)]
    found = flips(pair(old, new), cases)
    assert found == flips(pair(dict(reversed(old.items())), dict(reversed(new.items()))), cases)
    assert found == [(0, ("attributes.city", "DENY", "attributes.city", "ALLOW"), "loosens")]


def test_a_deleted_policy_denies_everything():
    assert flips(pair(BOOKING, None), [booking(), booking(city="Porto"), []]) == [
        (0, ("all", "ALLOW", "none", "DENY"), "tightens"),
        (2, ("form", "INDETERMINATE", "none", "DENY"), "reroutes"),
    ]


def test_an_edit_is_reached_only_by_a_well_formed_case_of_its_action():
    replay = CONSTRAINTS.replayer([pair(BOOKING, RAISED), pair(BOOKING, BOOKING)])
    missed, _ = replay([row(booking(action="hotel.cancel")), row(booking(amount=149.0))])
    assert (missed.reached, missed.type_warnings) == (set(), {"payment.amount is not a positive integer": 1})
    assert [tally.reached for tally in replay([row(booking())])] == [{0}, set()]


@pytest.mark.parametrize("sides", [[], [PolicyPair((policy(BOOKING),), (policy(BOOKING),))]])
def test_rows_are_validated_when_nothing_changed(sides):
    with pytest.raises(BadRow):
        CONSTRAINTS.replayer(sides)([b'{"action": "a", "id": [}'])


@pytest.mark.parametrize(
    ("spellings", "canonical"),
    [
        ([b'{ "b": 1, "a": {"z": null, "\\u0079": true} }'], b'{"a":{"y":true,"z":null},"b":1}'),
        ([b"15000"], b"15000"),
        ([b"15000.0", b"15000.00", b"1.5E+4", b"150000e-1", b"0.015e006"], b"15e3"),
        ([b"0.0", b"-0.0", b"0e9"], b"0e0"),
        ([b"-0.10000000000000001"], b"-10000000000000001e-17"),
        ([b"1e999"], b"1e999"),
        ([b"9007199254740993"], b"9007199254740993"),
        ([b"[1.0, %s]" % (b"7" * 5000)], b"[1e0,%s]" % (b"7" * 5000)),
        ([b'"\\u00e9\\/\\u000a\\u001F"'], '"é/\\n\\u001f"'.encode()),
        ([b'"\\uD83D"'], b'"\xed\xa0\xbd"'),
    ],
    ids=range(10),
)
def test_the_canonical_case_never_changes(spellings, canonical):
    """Stored ids cover it."""
    assert {CONSTRAINTS.canonical_case(spelling) for spelling in spellings} == {canonical}


@given(
    st.recursive(
        st.none()
        | st.booleans()
        | st.integers()
        | st.floats(allow_nan=False, allow_infinity=False)
        | st.text(),
        lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
        max_leaves=10,
    )
)
def test_both_ways_to_a_canonical_case_agree(value):
    """Half a surrogate pair sends a row the slow way."""
    fast = rows.canonical_case(row(value))
    assert rows.canonical_case(row([value, "\ud83d"])) == b'[%s,"\xed\xa0\xbd"]' % fast
    assert json.loads(fast) == value

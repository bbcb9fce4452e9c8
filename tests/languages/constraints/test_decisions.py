"""The table of decisions, line by line, at each boundary."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kernos_gitops.core.errors import InputError
from kernos_gitops.corpus.cases import BadRow
from kernos_gitops.languages.constraints.language import CONSTRAINTS
from tests.languages.constraints.policies import (
    AMOUNTS,
    BOOKING,
    CURRENCIES,
    VALUES,
    booking,
    case,
    constraint_sets,
    policy,
    result,
    row,
    verdict,
)

HOTEL = policy(BOOKING)
FREE = policy({"city": ("eq", "Lisbon")})
ALLOW = ("ALLOW",)


def test_only_allow_can_execute():
    assert [result(HOTEL, each) for each in (booking(), booking(amount=15001), booking(city=...))] == [
        {"decision": "ALLOW", "can_execute": True, "reasons": []},
        {
            "decision": "DENY",
            "can_execute": False,
            "reasons": [{"code": "above_maximum", "path": "payment.amount"}],
        },
        {
            "decision": "INDETERMINATE",
            "can_execute": False,
            "reasons": [{"code": "value_missing", "path": "attributes.city"}],
        },
    ]


@pytest.mark.parametrize("given", [{}, [], None, 5, "hotel.book", True, [booking()]])
def test_a_row_without_an_action_is_indeterminate(given):
    assert verdict(HOTEL, given) == ("INDETERMINATE", "action_missing action")


@pytest.mark.parametrize(
    "action", ["a" * 101, "", "Hotel.book", "hotel.book\n", " hotel.book", "a..b", None, 1, {}]
)
def test_an_invalid_action_is_indeterminate(action):
    assert verdict(HOTEL, booking(action=action, amount=99999)) == ("INDETERMINATE", "action_invalid action")


@pytest.mark.parametrize("action", ["a" * 100, "hotel", "hotel.book.now", "hotel.books"])
def test_another_action_is_denied_with_nothing_else_evaluated(action):
    assert verdict(HOTEL, booking(action=action, amount=1.5, city="Porto")) == (
        "DENY",
        "action_mismatch action",
    )


def test_a_case_has_at_most_32_attributes():
    extra = {f"x{n}": n for n in range(30)}
    assert verdict(HOTEL, booking(**extra)) == ALLOW
    assert verdict(HOTEL, booking(**extra, more=1)) == ("INDETERMINATE", "too_many_attributes attributes")


def test_an_attribute_name_has_at_most_64_characters():
    assert verdict(HOTEL, booking(**{"A" * 64: 1})) == ALLOW
    assert verdict(HOTEL, booking(**{"A" * 65: 1})) == (
        "INDETERMINATE",
        "attribute_name_invalid attributes." + "A" * 65,
    )


@pytest.mark.parametrize(
    ("ill_formed", "reason"),
    [
        *(
            (booking(**{n: 1}), f"attribute_name_invalid attributes.{n}")
            for n in ("", "1a", "_a", "a-b", "é")
        ),
        (booking(**{"a\n": 1}), "attribute_name_invalid attributes.a\\n"),
        *((booking(x=value), "attribute_value_invalid attributes.x") for value in (1.0, None, [], ["a"], {})),
        *((booking() | {"attributes": value}, "attributes_invalid attributes") for value in (None, [], "")),
        *((booking() | {"payment": value}, "payment_invalid payment") for value in (5, [], False, "")),
        *(
            (booking(amount=v), "amount_invalid payment.amount")
            for v in (0, -1, -(10**30), 15000.0, True, "1", None)
        ),
        *(
            (booking(currency=v), "currency_invalid payment.currency")
            for v in ("eur", "EU", "EURO", "EUR\n", 1, None)
        ),
    ],
)
def test_an_ill_formed_case_is_indeterminate_even_where_it_violates(ill_formed, reason):
    assert verdict(HOTEL, ill_formed) == ("INDETERMINATE", reason)
    assert verdict(policy(BOOKING | {"city": ("eq", "Porto"), "amount": ("max", 1)}), ill_formed)[1:] == (
        reason,
    )


@pytest.mark.parametrize(
    ("op", "operand", "allowed", "denied", "mistyped"),
    [
        ("eq", "Café", ["Café"], {"not_equal": ["café", "Cafe\u0301", "Café ", "Caf", ""]}, [1, True]),
        ("eq", "L*", ["L*"], {"not_equal": ["Lisbon"]}, [0]),
        ("eq", "1", ["1"], {"not_equal": ["01"]}, [1]),
        ("eq", 1, [1], {"not_equal": [0, 2]}, [True, "1"]),
        ("eq", False, [False], {"not_equal": [True]}, [0, "false", ""]),
        ("eq", 2**53 + 1, [2**53 + 1], {"not_equal": [2**53, 2**53 + 2]}, [False]),
        ("in", ["a", "bc"], ["a", "bc"], {"not_in_list": ["b", "A"]}, [1]),
        ("in", [0, 1], [0, 1], {"not_in_list": [-1, 2]}, [False, True]),
        ("in", [True], [True], {"not_in_list": [False]}, [1]),
        ("min", 0, [0, 10**30], {"below_minimum": [-1]}, [False, "0"]),
        ("max", 2**64, [2**64, -(10**30)], {"above_maximum": [2**64 + 1]}, [True]),
        ("between", [1, 3], [1, 3], {"below_minimum": [0], "above_maximum": [4]}, [True, "2"]),
        (
            "date_between",
            ["2026-11-01", "2026-11-30"],
            ["2026-11-01", "2026-11-30"],
            {"before_window": ["2026-10-31", "2024-02-29"], "after_window": ["2026-12-01"]},
            [
                *(
                    "2026-11-31",
                    "2026-02-29",
                    "0000-01-01",
                    "2026-11-1",
                    "20261115",
                    "2026-W46-7",
                    "2026-11-15\n",
                ),
                *("2026-11-15T00:00:00Z", "2026-11-15+01:00", "2026-11-1\u0665", 20261115, True),
            ],
        ),
    ],
)
def test_operators(op, operand, allowed, denied, mistyped):
    subject = policy({"x": (op, operand)})
    expected = [
        *((value, ALLOW) for value in allowed),
        *((value, ("DENY", f"{code} attributes.x")) for code, values in denied.items() for value in values),
        *((value, ("INDETERMINATE", "type_mismatch attributes.x")) for value in mistyped),
        (..., ("INDETERMINATE", "value_missing attributes.x")),
    ]
    assert [(value, verdict(subject, case(x=value))) for value, _ in expected] == expected


@pytest.mark.parametrize(
    ("op", "decisions"), [("max", ["ALLOW", "ALLOW", "DENY"]), ("eq", ["DENY", "ALLOW", "DENY"])]
)
def test_one_minor_unit_either_side_of_an_amount(op, decisions):
    subject = policy(BOOKING | {"amount": (op, 15000)})
    assert [verdict(subject, booking(amount=amount))[0] for amount in (14999, 15000, 15001)] == decisions


def test_the_least_amount_is_one():
    assert verdict(HOTEL, booking(amount=1)) == ALLOW


def test_integers_are_exact_past_pythons_limit_on_digits():
    cap = "1" + "0" * 5000
    source = f"action: a\nconstraints: [{{path: attributes.x, op: max, value: {cap}}}]"
    subject = CONSTRAINTS.parse(source, "p.constraints.yml")
    rows = [b'{"action": "a", "attributes": {"x": %s}}' % x.encode() for x in (cap, cap[:-1] + "1")]
    assert [verdict(subject, each)[0] for each in rows] == ["ALLOW", "DENY"]
    assert subject.canonical.endswith(f"max {cap}")


def test_a_violation_outweighs_a_missing_value_and_every_violation_is_given():
    assert verdict(HOTEL, booking(check_in=..., currency="USD", city="Porto")) == (
        "DENY",
        "not_equal attributes.city",
        "not_equal payment.currency",
    )
    assert verdict(HOTEL, booking(amount=15001, currency=...)) == ("DENY", "above_maximum payment.amount")


@pytest.mark.parametrize("payment", [{"amount": 1, "currency": "EUR"}, {"amount": 1}, {}])
def test_a_policy_without_payment_paths_denies_a_payment(payment):
    assert verdict(FREE, case() | {"payment": payment}) == ("DENY", "payment_not_allowed payment")


def test_a_null_payment_is_no_payment():
    unpaid = booking() | {"payment": None}
    assert verdict(FREE, unpaid) == ALLOW
    assert verdict(HOTEL, unpaid) == (
        "INDETERMINATE",
        "value_missing payment.amount",
        "value_missing payment.currency",
    )


def test_what_no_constraint_names_is_ignored():
    assert verdict(HOTEL, booking(City="Porto", stars=5) | {"id": [1.5, None]}) == ALLOW


def test_each_purchase_is_capped_by_itself():
    outcomes, _ = CONSTRAINTS.decider([HOTEL])([row(booking(amount=15000))] * 3)
    assert [outcome.decision.effect for outcome in outcomes] == ["ALLOW"] * 3


@pytest.mark.parametrize("given", [booking(), {}, None])
def test_without_a_policy_everything_is_denied(given):
    assert verdict(None, given) == ("DENY", "no_policy action")


def test_policies_do_not_combine():
    with pytest.raises(InputError, match="stands alone"):
        CONSTRAINTS.decider([HOTEL, FREE])


@pytest.mark.parametrize(("value", "decision"), [(b"1e999", "INDETERMINATE"), (b'"\\ud83d"', "ALLOW")])
def test_json_that_msgspec_refuses_still_gets_a_decision(value, decision):
    assert (
        verdict(FREE, b'{"action": "hotel.book", "attributes": {"city": "Lisbon", "x": %s}}' % value)[0]
        == decision
    )


@pytest.mark.parametrize("bad", [b"{", b"nope", b'{"action": 1, "x": NaN}', b"{} {}", b'{"action": "a",}'])
def test_only_a_row_that_is_not_json_is_an_error(bad):
    with pytest.raises(BadRow) as raised:
        CONSTRAINTS.decider([HOTEL])([row(booking()), b"[]", bad, b"also bad"])
    assert raised.value.index == 2


@given(constraint_sets("xyz"), st.data())
def test_dropping_or_mistyping_a_constrained_value_never_allows(constraints, data):
    subject, values = policy(constraints), {}
    for name, constraint in zip(
        sorted(constraints, key=_path_order), subject.constraints.values(), strict=True
    ):
        pool = {"amount": AMOUNTS, "currency": CURRENCIES}.get(name, VALUES)
        values[name] = data.draw(st.sampled_from([value for value in pool if not constraint.check(value)]))
    assert verdict(subject, case(**values)) == ALLOW
    for name, value in values.items():
        lookalikes = [str(value), bool(value), [value], {"value": value}, None, 1.0, 0, 1]
        lookalikes += [int(value), float(value)] if isinstance(value, int) else []
        for wrong in (..., *(each for each in lookalikes if type(each) is not type(value))):
            assert verdict(subject, case(**values | {name: wrong}))[0] == "INDETERMINATE"


def _path_order(name):
    return name in ("amount", "currency"), name

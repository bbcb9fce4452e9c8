"""How witnesses and regions read. ``hold_against`` also holds each region's words to the cases given."""

import json
import math

import pytest

from tests.languages.rules.proof.checks import hold_against

PAYMENT = 'action.kind == "payment.issue"'
AMOUNTS = [
    math.nextafter(limit, towards)
    for limit in (0, 99.99, 100, 5000, 5050, 5100)
    for towards in (-math.inf, limit, math.inf)
]
CASES = [
    {"action": {"kind": kind, "amount": amount, "currency": currency}}
    for kind in ("payment.issue", "refund.issue", "other", None)
    for amount in (None, *AMOUNTS)
    for currency in ("EUR", "GBP", None)
]


def only_witness(a, b, rest=""):
    [witness] = hold_against(*(f"deny when {c}\n{rest}\nallow when true" for c in (a, b)), CASES).witnesses
    return witness


@pytest.mark.parametrize(
    ("a", "b", "action", "region"),
    [
        (
            f"{PAYMENT} and action.amount >= 5000",
            f"{PAYMENT} and action.amount >= 5100",
            {"kind": "payment.issue", "amount": 5000},
            "payment.issue with 5,000 <= amount < 5,100",
        ),
        (
            "action.amount > 5000",
            "action.amount > 5100",
            {"amount": 5100},
            "any action with 5,000 < amount <= 5,100",
        ),
        (
            "action.amount > 5000",
            "action.amount >= 5000",
            {"amount": 5000},
            "any action with amount == 5,000",
        ),
        ("action.amount > 5000", "false", {"amount": 5001}, "any action with amount > 5,000"),
        (
            "action.amount >= 99.99",
            "action.amount >= 100",
            {"amount": 99.99},
            "any action with 99.99 <= amount < 100",
        ),
        (
            PAYMENT,
            'action.kind in ["payment.issue", "refund.issue"]',
            {"kind": "refund.issue"},
            "refund.issue",
        ),
        (
            'action.currency in ["EUR", "USD"]',
            'action.currency in ["EUR", "GBP", "USD"]',
            {"currency": "GBP"},
            'any action with action.currency == "GBP"',
        ),
        (
            'action.touches_path("infra/**")',
            'action.touches_path("infra/*.tf")',
            {"paths": ["infra/x"]},
            'any action with action.touches_path("infra/**") and not action.touches_path("infra/*.tf")',
        ),
    ],
)
def test_a_witness_has_few_fields_and_plain_values_at_the_boundary(a, b, action, region):
    witness = only_witness(a, b)
    assert (json.dumps(witness.case), witness.region) == (json.dumps({"action": action}), region)


def test_another_rule_narrows_the_region():
    witness = only_witness("action.amount >= 5000", "action.amount >= 5100", "deny when action.amount > 5050")
    assert witness.region == "any action with 5,000 <= amount <= 5,050"


def test_a_region_that_another_rule_cuts_into_says_some():
    a, b = (f"{PAYMENT} and action.amount >= {limit}" for limit in (5000, 5100))
    witness = only_witness(a, b, 'deny when action.currency == "GBP"')
    assert witness.region == "some cases of payment.issue with 5,000 <= amount < 5,100"

"""The guarantees of constraint policies, against brute force."""

import json
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kernos_gitops.config.guarantees import parse_guarantees
from kernos_gitops.languages.advisor import CorpusSurvey
from kernos_gitops.languages.constraints.advice import CONSTRAINT_ADVISOR
from kernos_gitops.languages.constraints.guarantees import CONSTRAINT_GUARANTOR as GUARANTOR
from kernos_gitops.languages.constraints.language import CONSTRAINTS
from tests.languages.constraints.policies import (
    AMOUNTS,
    BOOKING,
    CURRENCIES,
    DAYS,
    VALUES,
    attribute_constraints,
    booking,
    case,
    constraint_sets,
    document,
    payment_constraints,
    policy,
    result,
    row,
)

CAP = {"amount": ("max", 20000), "currency": ("eq", "EUR")}
ANY = [..., *VALUES]
PAYMENTS = [{}, {"amount": 1}, {"currency": "EUR"}]
PAYMENTS += [{"amount": amount, "currency": code} for amount, code in product(AMOUNTS, CURRENCIES)]
WORLD = [case(x=x, y=y, **payment) for x, y, payment in product(ANY, ANY, PAYMENTS)]
ROWS = [row(each) for each in WORLD]


def claim(constraints):
    text = json.dumps({"guarantees": [{"name": "n", "within": document(constraints)["constraints"]}]})
    return parse_guarantees(text, "p.guarantees.yml", CONSTRAINTS).entries[0].says


def meets(constraints, case):
    """Checks a case by the table in docs/constraints.md, with none of the product's code."""
    values = case.get("attributes", {}) | case.get("payment", {})

    def holds(value, op, operand):
        operands = operand if isinstance(operand, list) else [operand]
        if type(value) is not type(operands[0]) or (op == "date_between" and value not in DAYS):
            return False
        if op in ("eq", "in"):
            return value in operands
        return (op == "max" or operands[0] <= value) and (op == "min" or value <= operands[-1])

    return all(holds(values.get(name), *constraint) for name, constraint in constraints.items())


def proof_of(granted, within):
    (proof,) = GUARANTOR.prove([policy(granted)], [claim(within)])
    return proof


@st.composite
def policy_and_claims(draw):
    """Some claims repeat parts of the policy, so that many hold."""
    granted = draw(constraint_sets())
    parts = [{name: granted[name]} for name in "xy" if name in granted] + [granted]
    mixed = st.builds(dict.__or__, st.sampled_from(parts), constraint_sets(most=1))
    return granted, draw(st.lists(st.sampled_from(parts) | mixed | constraint_sets(), min_size=1, max_size=4))


@settings(max_examples=80)
@given(policy_and_claims())
def test_verdicts_and_breaches_are_those_of_brute_force(drawn):
    granted, withins = drawn
    policies, claims = [policy(granted)], list(map(claim, withins))
    outcomes, _ = CONSTRAINTS.decider(policies)(ROWS)
    allowed = [index for index, outcome in enumerate(outcomes) if outcome.result["can_execute"]]
    proofs = GUARANTOR.prove(policies, claims)
    found = GUARANTOR.breach_finder(policies, claims, proofs)(ROWS)
    for number, (within, proof) in enumerate(zip(withins, proofs, strict=True)):
        breaking = [index for index in allowed if not meets(within, WORLD[index])]
        assert proof.state == ("broken" if breaking else "holds")
        assert found.get(number, []) == breaking
        if breaking:
            recorded = GUARANTOR.counterexample_in(policies, claims[number], ROWS[breaking[-1]])
            for each in proof.counterexample, recorded:
                assert each.outcome.result == result(policies[0], each.case)
                assert each.outcome.result["can_execute"]
                assert not meets(within, each.case)


ON_ONE_PATH = st.one_of(
    st.lists(each, min_size=2, max_size=4)
    for each in (st.fixed_dictionaries({"x": attribute_constraints}), payment_constraints)
)


@settings(max_examples=250)
@given(ON_ONE_PATH | st.lists(constraint_sets(), min_size=1, max_size=3))
def test_implies_is_never_false_and_misses_only_what_nothing_meets(withins):
    weaker, *stronger = withins
    inside = [each for each in WORLD if all(meets(within, each) for within in stronger)]
    implied = GUARANTOR.implies(list(map(claim, stronger)), claim(weaker))
    assert not inside or implied == all(meets(weaker, each) for each in inside)


@pytest.mark.parametrize(
    ("stronger", "weaker", "implied"),
    [
        ([("min", 1), ("max", 3)], ("in", [1, 2, 3]), True),
        ([("min", 1), ("max", 3)], ("in", [1, 3]), False),
        ([("eq", 1)], ("eq", True), False),
        ([("date_between", DAYS[1:3])], ("in", DAYS[1:3]), True),
        ([], ("min", 0), False),
    ],
)
def test_several_claims_imply_one_together(stronger, weaker, implied):
    assert GUARANTOR.implies([claim({"x": each}) for each in stronger], claim({"x": weaker})) is implied


def test_a_raised_cap_breaks_its_guarantee_at_the_new_cap():
    assert proof_of(BOOKING | CAP, CAP).state == "holds"
    broken = proof_of(BOOKING | {"amount": ("max", 25000)}, CAP).counterexample
    assert broken.case == booking(check_in="2026-11-01", amount=25000)
    assert broken.outcome.decision.clause.label == "p@draft#all"


def test_a_dropped_constraint_is_shown_by_a_value_and_not_by_its_absence():
    broken = proof_of(BOOKING | {"city": None}, {"city": BOOKING["city"]}).counterexample
    assert broken.case["attributes"]["city"] == "other"


def test_a_claim_that_names_no_payment_forbids_none():
    assert proof_of(BOOKING, {"city": BOOKING["city"]}).state == "holds"


def test_a_case_without_a_payment_does_not_meet_a_cap():
    assert proof_of({"x": ("eq", 1)}, CAP).counterexample.case == case(x=1)


def test_no_policy_allows_nothing():
    assert [each.state for each in GUARANTOR.prove([], [claim(CAP)])] == ["holds"]


def test_32_constraints_against_32_others():
    granted, within = ({f"{letter}{n:02}": ("max", 5) for n in range(32)} for letter in "ab")
    assert proof_of(granted, granted).state == "holds"
    assert proof_of(granted, within).state == "broken"


def test_odd_rows_are_counted_and_cut_down():
    policies, claims = [policy({"x": ("min", 0)})], [claim({"x": ("max", 5)})]
    huge = b'{"action": "hotel.book", "attributes": {"x": 1%s}}' % (b"0" * 5000)
    private = row(case(x=6, guest="Ana") | {"note": "private"})
    rows = [b"[]", row(case(x=6.0)), huge, row(case("hotel.cancel", x=6)), row(case(x=5)), private]
    assert GUARANTOR.breach_finder(policies, claims, GUARANTOR.prove(policies, claims))(rows) == {0: [2, 5]}
    assert GUARANTOR.counterexample_in(policies, claims[0], private).case == case(x=6)


def test_a_row_that_breaks_nothing_is_no_counterexample():
    with pytest.raises(ValueError, match="does not break"):
        GUARANTOR.counterexample_in([policy(BOOKING)], claim(CAP), row(booking()))


def test_words_and_canonical_form():
    found = claim(CAP | {"city": ("in", ["Porto", "Lisbon"])})
    assert found.words == (
        'every allowed case keeps within: attributes.city is "Lisbon" or "Porto"; at most EUR 200.00'
    )
    assert found.canonical == (
        'within\nattributes.city in "Lisbon","Porto"\npayment.amount max 20000\npayment.currency in "EUR"'
    )
    assert claim({"x": ("eq", 1)}).canonical == claim({"x": ("in", [1, 1])}).canonical


LINTED = """guarantees:
  - name: n
    within:
      - {path: attributes.city, op: in, value: [Lisbno]}
      - {path: attributes.chek_in, op: eq, value: 2026-11-01}
      - {path: attributes.nights, op: eq, value: "2"}
"""


def findings(policies, cases):
    claims, survey = [parse_guarantees(LINTED, "g.yml", CONSTRAINTS).entries[0].says], CorpusSurvey()
    CONSTRAINT_ADVISOR.surveyor([*policies, *GUARANTOR.as_policies(claims)], survey)(list(map(row, cases)))
    return [(each.code, each.problem.place) for each in GUARANTOR.lint(claims[0], survey)]


def test_lint_points_into_the_file_of_guarantees():
    assert findings([policy(BOOKING)], [booking(nights=2)]) == [
        ("misspelt-value", "g.yml:4:49"),
        ("unknown-field", "g.yml:5:16"),
        ("type-mismatch", "g.yml:6:50"),
    ]
    assert findings([policy(BOOKING)], []) == []


def test_lint_does_not_judge_by_another_set_that_shares_the_corpus():
    policies = [policy(BOOKING), policy({"x": ("eq", 1)}, "car.hire")]
    cases = [booking(city="Lisbno", chek_in="2026-11-01", nights="2"), case("car.hire", x=1)]
    assert findings(policies, cases) == []

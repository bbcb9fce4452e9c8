"""Guarantees against the reference evaluator on random policies. PROOF_SEEDS=FIRST:END runs other seeds."""

import json
import re
from random import Random

import pytest

from kernos_gitops.core.values import look_up
from kernos_gitops.languages.rules import reference
from kernos_gitops.languages.rules.guarantees import RULE_GUARANTOR
from tests.languages.rules import random_policies
from tests.languages.rules.guarantees.claims import APPROVERS, Stated, random_demand
from tests.languages.rules.proof.checks import SEEDS, is_typed, side
from tests.languages.rules.proof.random_changes import LIMITS, ORDERINGS, Author

ANSWERS = [
    *({"decision": effect, "approver": None} for effect in ("allow", "deny")),
    *({"decision": "approval_required", "approver": who} for who in [*APPROVERS.values(), {"type": "role"}]),
]


def near_the_rules(rng, conditions, other):
    """Guarantees that often hold or nearly do, which wholly random ones seldom would."""
    for _ in range(8):
        one, two = rng.choice(conditions), rng.choice(conditions)
        whens = [
            one,
            f"({one}) and {other()}",
            f"({one}) and not ({two})",
            f"({one}) or {two}",
            other(),
            "true",
        ]
        yield Stated(rng.choice(whens), random_demand(rng))


@pytest.mark.parametrize("seed", SEEDS[::2])
@pytest.mark.parametrize("odd", [False, True], ids=["everyday", "odd"])
def test_no_verdict_is_false(seed, odd):
    author = Author(Random(seed), odd)
    rules = [author.rule() for _ in range(author.rng.randint(1, 5))]
    policies = side("\n".join(f"{effect} when {when} {terms}" for (effect, terms), when in rules))
    stated = list(near_the_rules(author.rng, [when for _, when in rules], author.test))
    proofs = RULE_GUARANTOR.prove(policies, [each.claim for each in stated])
    cases = author.cases(200) + [proof.counterexample.case for proof in proofs if proof.counterexample]
    for each, proof in zip(stated, proofs, strict=True):
        assert odd or proof.state != "unknown", each
        assert not (proof.never_applies and each.applying(cases)), each
        if proof.state == "holds":
            assert not each.breaking(policies, cases), each
        if proof.state == "broken":
            case = json.loads(json.dumps(proof.counterexample.case, allow_nan=False))
            assert is_typed(case), each
            assert each.breaking(policies, [case]), each
            assert proof.counterexample.outcome.result == reference.decide(policies, case).result


@pytest.mark.parametrize("seed", SEEDS[::2])
def test_a_missing_amount_is_pointed_out_exactly_where_it_is_allowed(seed):
    author = Author(Random(seed))
    author.fields = [field for field in author.fields if field != "action.amount"][:2]
    limit = f"action.amount {author.pick(ORDERINGS)} {author.pick(LIMITS)}"
    rest = author.condition(1)
    guard = author.pick(["false", "action.amount == null", f"action.amount == null and {author.test()}"])
    others = (f"{effect} when {when} {terms}" for (effect, terms), when in (author.rule(), author.rule()))
    policies = side("\n".join([f"deny when {rest} and {limit}", f"deny when {guard}", *others]))
    stated, without = (Stated(when, {"never": "allow"}) for when in (f"{rest} and {limit}", rest))
    (proof,) = RULE_GUARANTOR.prove(policies, [stated.claim])
    found = {each.field: each.case for each in proof.missing_fields}
    assert proof.state == "holds"
    assert "action.amount" in found or not without.breaking(policies, author.cases(300))
    for field, case in found.items():
        assert re.search(rf"{field} [<>]|[<>]=? {field}", stated.when)
        assert look_up(case, tuple(field.split("."))) is None
        assert case.keys() <= {"action", "run"}
        assert reference.decide(policies, case).result["decision"] == "allow"
        assert field != "action.amount" or without.applying([case])


@pytest.mark.parametrize("seed", SEEDS[::2])
def test_what_is_implied_rules_out_nothing_more_even_for_odd_rows(seed):
    rng = Random(seed)
    conditions = [random_policies.condition(rng, 1) for _ in range(2)]
    stated = list(near_the_rules(rng, conditions, lambda: random_policies.condition(rng, 0)))
    cases = [random_policies.case(rng) for _ in range(150)]
    ruled_out = [
        {
            (case, n)
            for case in each.applying(cases)
            for n, answer in enumerate(ANSWERS)
            if each.refuses(answer)
        }
        for each in stated
    ]
    for weaker in range(len(stated)):
        stronger = rng.sample([n for n in range(len(stated)) if n != weaker], 4)
        if RULE_GUARANTOR.implies([stated[n].claim for n in stronger], stated[weaker].claim):
            assert ruled_out[weaker] <= set().union(*(ruled_out[n] for n in stronger)), (stated, weaker)


@pytest.mark.parametrize("seed", SEEDS[::2])
def test_the_rows_that_break_a_claim_are_those_of_the_reference_whatever_their_types(seed):
    rng = Random(seed)
    rules = [*random_policies.rules(rng), ("deny when {}", "action.amount > 100")]
    policies = side(random_policies.source(rules))
    stated = list(near_the_rules(rng, [when for _, when in rules], lambda: random_policies.condition(rng, 0)))
    stated.append(Stated("action.amount != null and not action.amount <= 100", {"always": "deny"}))
    claims, cases = [each.claim for each in stated], [random_policies.case(rng) for _ in range(120)]
    rows = [json.dumps(case).encode() for case in cases]
    found = RULE_GUARANTOR.breach_finder(policies, claims, RULE_GUARANTOR.prove(policies, claims))(rows)
    assert found == {n: hits for n, each in enumerate(stated) if (hits := each.breaking(policies, cases))}
    for number, hits in found.items():
        for row in hits[:3]:
            cut = RULE_GUARANTOR.counterexample_in(policies, claims[number], rows[row])
            assert stated[number].breaking(policies, [cut.case])
            assert cut.outcome.result == reference.decide(policies, cases[row]).result

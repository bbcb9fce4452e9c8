"""The fast path gives what the reference evaluator gives, whatever the edit and the rows."""

import json
import random

import pytest

from kernos_gitops.languages.interface import PolicyPair
from kernos_gitops.languages.rules import edits, outcomes, reference, replay
from kernos_gitops.languages.rules.language import RULES
from kernos_gitops.languages.rules.parser import parse
from tests.languages.rules import random_policies as made


def policies(rng, rules):
    """Returns the rules, cut into two policies at some place."""
    cut = rng.randint(0, len(rules))
    return parse(made.source(rules[:cut]), "one.policy"), parse(made.source(rules[cut:]), "two.policy")


def change(rng):
    before = made.rules(rng)
    return PolicyPair(policies(rng, before), policies(rng, made.edited(rng, before)))


def rows(cases):
    return [json.dumps(case).encode() for case in cases]


@pytest.mark.parametrize("seed", range(8))
def test_replay_finds_exactly_the_flips_of_the_reference(seed, monkeypatch):
    if seed % 4 == 0:  # as if most rules had changed
        monkeypatch.setattr(replay, "_FEW_RULES", -100)
    rng, flips = random.Random(seed), 0
    for _ in range(15):
        cases, pairs = [made.case(rng) for _ in range(60)], [change(rng) for _ in range(rng.randint(1, 3))]
        for pair, replayed in zip(pairs, RULES.replayer(pairs)(rows(cases)), strict=True):
            decided = [
                (reference.decide(pair.before, c).result, reference.decide(pair.after, c).result)
                for c in cases
            ]
            expected = [
                (index, a, b)
                for index, (a, b) in enumerate(decided)
                if any(a[key] != b[key] for key in ("decision", "approver", "sla_seconds", "escalate_to"))
            ]
            assert [(index, a.result, b.result) for index, a, b in replayed.flips] == expected, pair
            assert replayed.reached == {
                number
                for number, edit in enumerate(edits.aligned(pair.before, pair.after).edits)
                if any(reference.matches(side.decider.rule, case) for side in edit.rules for case in cases)
            }
            flips += len(expected)
    assert flips > 100


@pytest.mark.parametrize("seed", range(4))
def test_a_batch_is_decided_as_the_reference_decides(seed):
    rng = random.Random(seed)
    for _ in range(30):
        own = policies(rng, made.rules(rng))
        decide = RULES.decider(own)
        for _ in range(2):  # the second batch meets what the first one cached
            cases = [made.case(rng) for _ in range(30)]
            assert [each.result for each in decide(rows(cases))[0]] == [
                reference.decide(own, case).result for case in cases
            ], own


def overlapping_rule(rng):
    """Returns a rule of the usual shape: tests of a few fields against constants, joined by `and`."""
    text = rng.choice(['"pay"', '"read"', '"a/*"', '"100"', '""'])
    glob = rng.choice(["a/*", "**/b/**", "/a//b/", "**", "*", "p*y", "a/**/c", "pay/**", ""])
    tests = [
        *(
            f"action.target == {text}",
            f"{text} == run.requested_by.manager",
            f'action.target in [{text}, "pay"]',
        ),
        *(f"action.target != {text}", f"action.target in [{text}]", f"(action.target == {text} or x)"),
        *(
            f"action.touches_data_class({text})",
            f"run.remit.grants({text})",
            f'action.touches_path("{glob}")',
        ),
        *("action.amount > 99", f"action.kind == {text}", 'action.kind == "pay"'),
    ]
    return made.effect(rng), " and ".join(rng.sample(tests, rng.randint(3, 4)))


@pytest.mark.parametrize("seed", range(4))
def test_many_rules_that_overlap_decide_as_the_reference_decides(seed):
    rng, winners = random.Random(seed), set()
    for _ in range(4):
        own = policies(rng, [overlapping_rule(rng) for _ in range(100)])
        cases = [made.case(rng) for _ in range(150)]
        for action in (case["action"] for case in cases if type(case["action"]) is dict):
            action["data_classes"] = rng.choice(made.VALUES)
        expected = [reference.decide(own, case).result for case in cases]
        assert [each.result for each in RULES.decider(own)(rows(cases))[0]] == expected
        winners |= {each["rule"] for each in expected}
    assert len(winners) > 30


def test_the_canonical_form_is_source_that_means_the_same():
    rng = random.Random(1)
    for _ in range(200):
        policy = parse(made.source(made.rules(rng)), "p.policy")
        again = parse(policy.canonical, "p.policy")
        assert again.canonical == policy.canonical
        for case in [made.case(rng) for _ in range(10)]:
            assert reference.decide([again], case).result == reference.decide([policy], case).result


def test_every_edit_can_be_put_in_words():
    rng = random.Random(2)
    for pair in [change(rng) for _ in range(200)]:
        found = RULES.edits(pair)
        assert all(edit.words and (edit.before or edit.after) for edit in found)
        a, b = (
            [(d.policy.name, d.rule.canonical) for d in outcomes.deciders(side)]
            for side in (pair.before, pair.after)
        )
        assert not found or a != b


def test_of_a_repeated_key_the_last_counts_as_in_the_kernel():
    decide = RULES.decider([parse("deny when action.amount > 5", "p.policy")])
    found, _ = decide([b'{"action": {"amount": 9, "amount": 1}}', b'{"action": {"amount": 9}, "action": {}}'])
    assert [each.decision.effect for each in found] == ["allow", "allow"]


def test_an_escaped_key_is_the_same_key():
    decide = RULES.decider([parse("deny when action.amount > 5 and größe", "p.policy")])
    [found], _ = decide([rb'{"\u0061ction": {"amount": 9}, "gr\u00f6\u00dfe": 1}'])
    assert found.decision.effect == "deny"


@pytest.mark.parametrize(
    "term", ['action.target == "t{}"', "action.amount - 1 == {}", 'run.remit.grants("g{}")']
)
def test_a_flat_condition_of_5000_terms_works(term):
    a, b = (parse("deny when " + " or ".join(map(term.format, range(n))), "p.policy") for n in (5000, 4999))
    cases = [
        {"action": {"target": f"t{n}", "amount": n + 1}, "run": {"remit": {"grants": [f"g{n}"]}}}
        for n in (0, 4998, 4999, 5000)
    ]
    [replayed] = RULES.replayer([PolicyPair((a,), (b,))])(rows(cases))
    assert [index for index, _, _ in replayed.flips] == [2]
    assert list(map(RULES.case_decider([a]), rows(cases))) == [reference.decide([a], case) for case in cases]
    assert [reference.decide([a], case).decision.effect for case in cases] == [
        "deny",
        "deny",
        "deny",
        "allow",
    ]

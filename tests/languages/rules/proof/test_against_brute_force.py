"""The prover against the reference evaluator on random changes. PROOF_SEEDS=FIRST:END runs other seeds."""

from random import Random

import pytest

from kernos_gitops.languages.rules import proof, reference
from tests.languages.rules.proof.checks import SEEDS, all_as_they_hold, denying, hold_against, side
from tests.languages.rules.proof.random_changes import Author, pins


@pytest.mark.parametrize("seed", SEEDS)
def test_an_everyday_edit_has_every_cause_found_and_no_doubt(seed):
    author = Author(Random(seed))
    assert hold_against(*author.change(), author.cases(600), alone=seed % 4 == 0).unknown_reason is None


@pytest.mark.parametrize("seed", SEEDS)
def test_an_odd_edit_has_no_false_witness_and_no_silently_missed_cause(seed):
    author = Author(Random(seed), odd=True)
    hold_against(*author.change(), author.cases(300), alone=seed % 4 == 0)


@pytest.mark.parametrize("seed", SEEDS)
def test_what_is_true_of_some_case_is_never_proved_impossible(seed):
    """Many tests at once pin a case down far more tightly than a random rule does, and pins fix it."""
    author = Author(Random(seed), odd=seed % 4 > 0)
    for case in author.cases(3):
        tests = [author.test() for _ in range(12)] + (list(pins(case)) if seed % 2 else [])
        assert denying(all_as_they_hold(tests, case)).verdict != "equivalent", (tests, case)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_rule_that_is_called_unreachable_decides_no_case(seed):
    author = Author(Random(seed), odd=seed % 4 == 0)
    (policy,) = policies = side("\n".join(author.change()))
    rules = {f"p#{index}": rule for index, rule in enumerate(policy.rules)}
    dead = proof.reachability(policies)
    for case in author.cases(200):
        assert reference.decide(policies, case).decision.clause.key not in dead
        for key, shadowed_by in dead.items():
            if reference.matches(rules[key], case):
                assert any(reference.matches(rules[other.key], case) for other in shadowed_by)

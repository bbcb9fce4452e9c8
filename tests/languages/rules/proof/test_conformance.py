"""The prover against the flips that the Kernos 0.1.0 evaluator found."""

import gzip
import json

import pytest

from tests.languages.rules.proof.checks import hold_against, is_typed
from tests.support.repos import ROOT

with gzip.open(ROOT / "tests/conformance/flips.jsonl.gz") as file:
    PAIRS = [json.loads(line) for line in file]


def test_the_typed_pairs_are_in_the_domain_and_nine_flip():
    typed = [pair for pair in PAIRS if pair["typed"]]
    assert all(is_typed(case) for pair in typed for case in pair["corpus"])
    assert sum(bool(pair["flips"]) for pair in typed) == 9


@pytest.mark.parametrize("pair", PAIRS, ids=lambda pair: pair["edit"])
def test_every_cause_of_a_recorded_flip_is_found(pair):
    proof = hold_against(pair["a"], pair["b"], list(filter(is_typed, pair["corpus"])))
    if pair["typed"]:
        assert proof.unknown_reason is None
        found = {(witness.before.result["rule"], witness.after.result["rule"]) for witness in proof.witnesses}
        assert {(flip["rule_a"], flip["rule_b"]) for flip in pair["flips"]} <= found
        assert proof.verdict == "differs" or not pair["flips"]

"""One case alone is decided as a batch and the reference evaluator decide it."""

import gc
import json
import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from bench import overlap, workload
from kernos_gitops.corpus.cases import BadRow
from kernos_gitops.languages.rules import reference
from kernos_gitops.languages.rules.language import RULES
from kernos_gitops.languages.rules.parser import parse
from tests.languages.rules import random_policies as made
from tests.languages.rules.test_fast_path import policies, rows

ODD_VALUES = [b"1e999", b"-1e999", b"9" * 400, b"9" * 5000, b"-0", b"1e-999", b"NaN", rb'"\ud83d"', b"01"]
ODD_SHAPES = [
    b"%s",
    b'{"action": %s}',
    b'{"action": {"kind": "pay", "amount": %s}}',
    b'{"action": {"amount": 100, "amount": %s}}',
    b'{"action": {"paths": [%s, "a/b"]}}',
    b'{"x": {"y": %s}}',
    b'{"x": [%s]}',
    b'{"unread": %s}',
]
ODD_ROWS = [
    *(shape % value for shape in ODD_SHAPES for value in ODD_VALUES),
    *(b"", b"{}", b"[]", b"null", b"{", b"{} {}", rb'{"\u0061ction": {"amount": 100}}'),
]


@pytest.mark.parametrize("seed", range(8))
def test_a_case_is_decided_as_the_reference_and_a_batch_decide(seed):
    rng = random.Random(seed)
    for _ in range(60):
        own, cases = policies(rng, made.rules(rng)), [made.case(rng) for _ in range(40)]
        found = list(map(RULES.case_decider(own), rows(cases)))
        assert found == [reference.decide(own, case) for case in cases], own
        assert found == RULES.decider(own)(rows(cases))[0], own


def test_every_string_that_a_rule_requires_of_a_field_counts():
    rng, tests = random.Random(1), ['== "a"', '== "b"', '!= "a"', 'in ["a", "b"]', 'in ["b", 1]', "in []"]
    options = ["a", "b", "c", 1, None, ["a"]]
    cases = [{"action": {"kind": kind}, "x": x} for kind in options for x in options]

    def condition():
        parts = [f"{rng.choice(['action.kind', 'x'])} {rng.choice(tests)}" for _ in range(rng.randint(1, 3))]
        return rng.choice([" and ", " and ", " or "]).join(parts)

    for _ in range(100):
        own = policies(rng, [(made.effect(rng), condition()) for _ in range(4)])
        assert list(map(RULES.case_decider(own), rows(cases))) == [reference.decide(own, c) for c in cases]


def test_an_odd_row_is_decided_or_refused_as_in_a_batch():
    def answer(decide, given):
        try:
            return decide(given)
        except BadRow as error:
            return error.args

    rng, refused = random.Random(1), 0
    for _ in range(60):
        own = policies(rng, made.rules(rng))
        alone, batch = RULES.case_decider(own), RULES.decider(own)
        for row in ODD_ROWS:
            expected = answer(batch, [row])
            is_bad = expected[0] == 0
            assert answer(alone, row) == (expected if is_bad else expected[0][0]), (own, row)
            refused += is_bad
    assert 0.2 < refused / (60 * len(ODD_ROWS)) < 0.8


@pytest.mark.parametrize(
    ("source", "given"),
    [
        (workload.policy(workload.rules(200)), list(workload.rows(1000))),
        (overlap.policy(200), list(overlap.rows(1000))),
    ],
    ids=["workload", "overlap"],
)
def test_threads_can_share_a_decider(source, given):
    own = [parse(source, "p.policy")]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(RULES.case_decider(own), given)) == RULES.decider(own)(given)[0]


def test_nothing_is_kept_of_a_case():
    decide = RULES.case_decider([parse("require approval when action.amount > 5", "p.policy")])

    def blocks_after(numbers):
        for n in numbers:
            action = {"kind": f"k{n}", "amount": n % 10, "writes_to_system_of_record": True}
            row = json.dumps({"action": action, "run": {"requested_by": {"manager": f"u{n}"}}})
            assert decide(row.encode()).result["approver"]["value"] == f"u{n}"
        gc.collect()
        return sys.getallocatedblocks()

    warm = blocks_after(range(100))
    assert blocks_after(range(100, 10_000)) - warm < 1000


def test_deciding_loads_no_prover():
    script = """
import sys
from kernos_gitops.languages.rules.language import RULES
RULES.case_decider([RULES.parse("deny when a", "p.policy")])(b"{}")
assert "z3" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)

"""Large and hard changes end, with the same result every time, and never pass for equivalent."""

import json
import os
import subprocess
import sys
from random import Random

import pytest

from bench import workload
from kernos_gitops.core import limits
from kernos_gitops.languages.interface import cause_of
from kernos_gitops.languages.rules.parser import parse
from kernos_gitops.languages.rules.proof import causes
from tests.languages.rules.proof.checks import denying, hold_against, prove
from tests.languages.rules.proof.random_changes import Author
from tests.support.repos import ROOT

RULES = workload.rules(20)
EDITED = workload.policy(RULES), workload.policy(workload.all_edited(RULES))
PROVE_EACH = """
import gc, json, sys
from tests.languages.rules.proof.checks import prove
gc.set_threshold(int(sys.argv[1]))
changes = json.load(sys.stdin)
proofs = {index: repr(prove(*changes[index])) for index in range(len(changes))[:: int(sys.argv[2])]}
print(sorted(proofs.items()))
"""


def joined(operator, template, numbers):
    return f" {operator} ".join(template.format(n=n, next=n + 1) for n in numbers)


def nested(template):
    text = "x"
    for level in range(limits.NESTING):
        text = template.format(inner=text, n=level)
    return text


def found(proof):
    return {cause_of(witness.before.decision, witness.after.decision) for witness in proof.witnesses}


def test_a_budget_that_runs_out_anywhere_leaves_a_doubt(monkeypatch):
    whole, sizes = found(prove(*EDITED)), set()
    for steps in (1, *(10_000 * 2**power for power in range(9))):
        monkeypatch.setattr(causes, "STEPS_TO_PROVE", steps)
        proof = hold_against(*EDITED, [])
        assert found(proof) == whole or (found(proof) < whole and "limit of work" in proof.unknown_reason)
        assert proof.verdict == ("differs" if proof.witnesses else "unknown")
        sizes.add(len(proof.witnesses))
    assert 0 in sizes
    assert len(sizes) > 2


@pytest.mark.parametrize("stage", ["STEPS_TO_TIDY", "STEPS_TO_DESCRIBE"])
@pytest.mark.parametrize("steps", [1, 300_000])
def test_running_out_while_polishing_loses_no_cause(monkeypatch, stage, steps):
    whole = found(prove(*EDITED))
    monkeypatch.setattr(causes, stage, steps)
    proof = hold_against(*EDITED, [])
    assert (found(proof), proof.unknown_reason) == (whole, None)


def test_causes_past_the_most_that_are_listed_leave_a_doubt(monkeypatch):
    monkeypatch.setattr(causes, "MOST_CAUSES", 3)
    proof = prove(*EDITED)
    assert len(proof.witnesses) == 3
    assert "more causes of flips than the 3" in proof.unknown_reason


def test_z3_stops_at_its_resource_limit(monkeypatch):
    """Thirteen pigeons do not fit twelve holes, which takes a SAT solver very long to see."""
    monkeypatch.setattr(causes, "STEPS_TO_PROVE", 10_000_000)
    housed = [f"({joined('or', f'p{pigeon}_{{n}}', range(12))})" for pigeon in range(13)]
    apart = [f"not (p{a}_{n} and p{b}_{n})" for n in range(12) for a in range(13) for b in range(a)]
    assert denying(" and ".join(housed + apart)).verdict == "unknown"


def test_every_rule_of_200_edited():
    rules = workload.rules(200)
    proof = prove(workload.policy(rules), workload.policy(workload.all_edited(rules)))
    assert proof.unknown_reason is None
    assert len(proof.witnesses) > 200


def test_an_or_of_5000_terms():
    listed = ", ".join(f'"t{n}"' for n in range(5000))
    proof = denying(joined("or", 'action.target == "t{n}"', range(5001)), f"action.target in [{listed}]")
    assert ({witness.case["action"]["target"] for witness in proof.witnesses}, proof.unknown_reason) == (
        {"t5000"},
        None,
    )


@pytest.mark.parametrize(
    "template",
    [
        "(f{n} or g{n} and h == 1 + {inner})",
        "[f{n} or g{n} and h == 1 + {inner}]",
        "run.remit.grants(f{n} or g{n} and h == 1 + {inner})",
        "(f{n} + {inner})",
        "(f{n} == {inner})",
        "not {inner}",
    ],
)
def test_nesting_at_the_limit(template):
    assert denying(f"{nested(template)} == z", "y").verdict == "differs"


@pytest.mark.parametrize(
    ("a", "b"), [("*a" * 200 + "*", "*a" * 201 + "*"), ("**/a/" * 200, "**/a/" * 100 + "**")]
)
def test_globs_of_many_stars(a, b):
    proof = denying(*(f'action.touches_path("{glob}")' for glob in (a, b)))
    assert (proof.verdict, proof.unknown_reason) == ("differs", None)


@pytest.mark.parametrize(
    "condition",
    [
        pytest.param(joined("and", "f{next} < f{n}", range(300)), id="a chain of comparisons"),
        pytest.param(
            joined("and", 'run.remit.grants("g{n}")', range(2000)), id="a long list, searched often"
        ),
        pytest.param(
            f'action.touches_path("{"*/" * 20_000}") and not action.touches_path("**/{"*/" * 9_000}c/**")',
            id="globs of many segments",
        ),
    ],
)
def test_work_outside_z3_is_paid_for_too(monkeypatch, condition):
    monkeypatch.setattr(causes, "STEPS_TO_PROVE", 20_000_000)
    assert "limit of work" in denying(condition).unknown_reason


def test_a_proof_depends_on_no_hash_seed_no_garbage_and_no_earlier_proof():
    changes = [EDITED, *(Author(Random(seed), odd=seed % 2).change() for seed in range(30))]
    changes.append(["deny when x + y + z > 5", "deny when x + (y + z) > 5"])
    outputs = {
        subprocess.run(
            [sys.executable, "-c", PROVE_EACH, threshold, direction],
            input=json.dumps(changes).encode(),
            env=os.environ | {"PYTHONHASHSEED": seed},
            cwd=ROOT,
            capture_output=True,
            check=True,
        ).stdout
        for seed, threshold, direction in (("1", "0", "1"), ("2", "50", "-1"))
    }
    [output] = outputs
    assert output.count(b"Witness(") > len(changes)


def test_rules_that_two_files_of_different_names_share_cost_no_work(monkeypatch):
    monkeypatch.setattr(causes, "STEPS_TO_PROVE", 1)
    a, b = ([parse(EDITED[0], file)] for file in ("a.policy", "b.policy"))
    assert causes.prove(a, b).verdict == "equivalent"

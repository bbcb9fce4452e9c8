"""We give the answers of the Kernos 0.1.0 evaluator, on inputs generated for this project."""

import gzip
import json
from pathlib import Path

import pytest

from kernos_gitops.config.directory import parse_directory
from kernos_gitops.core.errors import InputError
from kernos_gitops.languages.interface import PolicyPair
from kernos_gitops.languages.rules import reference
from kernos_gitops.languages.rules.language import RULES
from kernos_gitops.languages.rules.parser import parse

DATA = Path(__file__).parents[2] / "conformance"


def lines(name):
    with (gzip.open if name.endswith(".gz") else open)(DATA / name, "rb") as file:
        return [json.loads(line) for line in file]


def rows(cases):
    return [json.dumps(case).encode() for case in cases]


def test_every_evaluator_gives_every_decision():
    checked = 0
    for group in lines("decisions.jsonl.gz"):
        policies = [parse(p["source"], f"{p['name']}.policy", p["version"]) for p in group["policies"]]
        directory = parse_directory(json.dumps(group["directory"]), "directory.json")
        fast, _ = RULES.decider(policies)(rows(case["context"] for case in group["cases"]))
        assert list(map(RULES.case_decider(policies), rows(c["context"] for c in group["cases"]))) == fast
        for case, outcome in zip(group["cases"], fast, strict=True):
            assert reference.decide(policies, case["context"]).result == case["decision"], case
            assert directory.resolve(outcome.result) == case["decision"] | {
                "escalates_to": case["escalates_to"]
            }
            checked += 1
    assert checked == 4766


@pytest.mark.parametrize("pair", lines("flips.jsonl.gz"), ids=lambda pair: pair["edit"])
def test_replay_gives_the_flips(pair):
    sides = PolicyPair((parse(pair["a"], "p.policy"),), (parse(pair["b"], "p.policy"),))
    [replayed] = RULES.replayer([sides])(rows(pair["corpus"]))
    assert pair["flips"] == [
        {
            "index": index,
            "a": a.result["decision"],
            "b": b.result["decision"],
            "rule_a": a.result["rule"],
            "rule_b": b.result["rule"],
        }
        for index, a, b in replayed.flips
    ]


@pytest.mark.parametrize("case", lines("syntax.jsonl"), ids=lambda case: case["source"])
def test_the_same_sources_are_refused_on_the_same_line(case):
    try:
        parse(case["source"], "p.policy")
    except InputError as error:
        line = error.problems[0].line
    else:
        line = None
    assert line == (case["error"] and case["error"]["line"])

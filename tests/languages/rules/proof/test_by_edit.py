"""The proof by edit, against the evaluator and the replay. PROOF_SEEDS=FIRST:END runs other seeds."""

import json
import os
import subprocess
import sys
from random import Random

import pytest

from bench import overlap, workload
from kernos_gitops.core import limits
from kernos_gitops.languages.interface import EditProof, PolicyPair, direction_of
from kernos_gitops.languages.rules import normal, reference
from kernos_gitops.languages.rules.language import RULES
from kernos_gitops.languages.rules.parser import parse
from kernos_gitops.languages.rules.proof import by_edit, formulas, long_lists
from tests.languages.rules import random_policies
from tests.languages.rules.proof.checks import SEEDS, cause_shown, is_typed, read_region, side
from tests.languages.rules.proof.random_changes import Author
from tests.support.repos import ROOT

PROVE_EACH = """
import json, sys
from tests.languages.rules.proof.test_by_edit import RULES, pair_of
pairs = [pair_of(*change) for change in json.load(sys.stdin)]
for pair in pairs:
    proofs = RULES.prove_edits(pair)
    print(proofs, [RULES.edit_contents(pair)(n, True) for n in range(len(proofs))])
"""
PIGEONS = " and ".join(
    [f"({' or '.join(f'p{pigeon}_{n}' for n in range(12))})" for pigeon in range(13)]
    + [f"not (p{a}_{n} and p{b}_{n})" for n in range(12) for a in range(13) for b in range(a)]
)


def pair_of(a, b):
    return PolicyPair(tuple(side(a)), tuple(side(b)))


def effects(before, after):
    return before.decision.effect, after.decision.effect


def hold_against(a, b, cases):
    """Checks that each witness is real, and that no case shows what the proof lacks. Returns the proof."""
    pair = pair_of(a, b)
    proofs, change = RULES.prove_edits(pair), f"\n{a}\n--- becomes\n{b}\n"
    every = [((n, effects(w.before, w.after)), w) for n, each in enumerate(proofs) for w in each.witnesses]
    witnesses = dict(reversed(every))
    cases = [*(witness.case for _, witness in every), *cases]
    [replayed] = RULES.replayer([pair])([json.dumps(case).encode() for case in cases])
    flips = {i: (edit, old, new) for (i, old, new), edit in zip(replayed.flips, replayed.blamed, strict=True)}
    ways = {i: (edit, effects(old, new)) for i, (edit, old, new) in flips.items()}
    assert [ways.get(i) for i in range(len(every))] == [way for way, _ in every], (
        f"{change}a witness is false"
    )
    assert all(is_typed(witness.case) for _, witness in every)
    regions = {way: read_region(witness.region) for way, witness in witnesses.items()}
    accounted = all(not (each.witnesses or each.alone or each.doubt) for each in proofs)
    for index, case in enumerate(cases):
        way = ways.get(index)
        assert bool(way) == bool(cause_shown(pair.before, pair.after, case)), f"{change}{case} is misjudged"
        assert way is None or way in witnesses or proofs[way[0]].doubt, (
            f"{change}{case} shows the missed {way}"
        )
        assert not (accounted and cause_shown(pair.before, pair.after, case, alone=True)), f"{change}{case}"
        if way in witnesses and witnesses[way].complete:
            assert terms(*flips[index][1:]) in [terms(w.before, w.after) for on, w in every if on == way], (
                change
            )
        if way in witnesses and (amounts := witnesses[way].amounts):
            assert reference.matches(read_amounts(amounts), case), f"{change}{case} belies {amounts!r}"
        for other, (words, rule, exact) in regions.items():
            if other == way or exact:
                assert reference.matches(rule, case) == (other == way), f"{change}{case} belies {words!r}"
    return proofs


def read_amounts(words):
    """Bounds on an amount, such as ``over 500 and up to 1,000``, as a rule."""
    tests = {
        "over": "{} >",
        "from": "{} >=",
        "up to": "not {} >",
        "under": "not {} >=",
        "missing": "null == {}",
    }
    for word, test in tests.items():
        words = words.replace(word, test.format("action.amount"))
    return side(f"deny when {words.replace(',', '')}")[0].rules[0]


def terms(before, after):
    return before.decision.terms, after.decision.terms


def pairs_of(proof):
    return {effects(witness.before, witness.after) for witness in proof.witnesses}


@pytest.mark.parametrize("seed", SEEDS)
def test_an_everyday_change_has_every_pair_of_decisions_found_and_no_doubt(seed):
    author = Author(Random(seed))
    assert not any(each.doubt for each in hold_against(*author.change(), author.cases(400)))


def loosens(before, after, case):
    return direction_of(*(reference.decide(each, case).decision for each in (before, after))) == "loosens"


@pytest.mark.parametrize("seed", SEEDS)
def test_a_policy_that_gets_looser_by_itself_is_found_beside_any_other_flips(seed):
    author = Author(Random(seed))
    a, b = author.change()
    others = (parse(a if seed % 2 else author.change()[0], "other.policy"),)
    before, after = pair_of(a, b).before, pair_of(a, b).after
    proofs = RULES.prove_edits(PolicyPair(before + others, after + others), looser_alone=True)
    witnesses = [witness for each in proofs for witness in each.witnesses]
    if any(loosens(before, after, case) for case in author.cases(400)):
        in_the_set = any(loosens(before + others, after + others, each.case) for each in witnesses)
        assert in_the_set or any(each.alone or each.doubt for each in proofs)
    assert all(loosens(before, after, each.alone.case) for each in proofs if each.alone and each.witnesses)


@pytest.mark.parametrize("seed", SEEDS)
def test_an_odd_change_has_no_false_witness_and_nothing_silently_missed(seed):
    author = Author(Random(seed), odd=True)
    hold_against(*author.change(), author.cases(200))


@pytest.mark.parametrize("seed", SEEDS)
def test_lists_as_sets_lose_nothing(seed, monkeypatch):
    monkeypatch.setattr(formulas, "LONG_LIST", 1)
    monkeypatch.setattr(long_lists, "MOST_CLASHES", 0 if seed % 4 == 0 else 60)
    author = Author(Random(seed + 10_000), odd=seed % 3 == 0)
    proofs = hold_against(*author.change(), author.cases(200))
    assert seed % 3 == 0 or not any(each.doubt for each in proofs)


@pytest.mark.parametrize("seed", range(4))
def test_a_normal_form_holds_of_the_cases_that_its_condition_does_whatever_their_types(seed):
    rng = Random(seed)
    for _ in range(150):
        for rule in side(random_policies.source(random_policies.rules(rng)) or "deny when x")[0].rules:
            for case in (random_policies.case(rng) for _ in range(10)):
                holds = normal.holds(normal.form_of(rule.condition), case, {})
                assert holds == reference.matches(rule, case), (rule.canonical, case)


def test_a_long_list_that_others_cover_between_them_changes_nothing():
    def denying(numbers):
        return f"deny when action.target in {json.dumps([f'v{n}' for n in numbers])}\n"

    parts = "".join(denying(range(start, 300, 7)) for start in range(7))
    assert hold_against(parts, parts + denying(range(300)), []) == [EditProof()]
    [proof] = hold_against(parts, parts + denying(range(301)), [])
    assert {witness.case["action"]["target"] for witness in proof.witnesses} == {"v300"}


def test_a_solver_that_gives_up_on_one_edit_decides_the_others(monkeypatch):
    """Thirteen pigeons do not fit twelve holes, which takes a SAT solver very long to see."""
    monkeypatch.setattr(by_edit, "STEPS_FOR_AN_EDIT", (3_000_000, 6_000_000))
    after = f'deny when action.kind == "a" and {PIGEONS}\ndeny when action.kind == "b"'
    hard, easy = hold_against("", after, [])
    assert (hard.witnesses, hard.doubt) == ((), "the prover reached its limit of work on this edit")
    assert (len(easy.witnesses), easy.doubt) == (2, None)


def test_each_edit_that_the_budget_reaches_is_decided_and_only_the_rest_are_in_doubt(monkeypatch):
    rules = workload.rules(20)
    change = workload.policy(rules), workload.policy(workload.all_edited(rules))
    whole, reached = hold_against(*change, []), set()
    for steps in (1, *(300_000 * 2**power for power in range(5))):
        monkeypatch.setattr(by_edit, "STEPS_FOR_A_SET", steps)
        proofs = hold_against(*change, [])
        decided = [proof for proof in proofs if not proof.doubt]
        assert decided == whole[: len(decided)]
        assert all("limit of work" in proof.doubt for proof in proofs[len(decided) :])
        reached.add(len(decided))
    assert 0 in reached
    assert len(reached) > 3


@pytest.mark.parametrize("stage", ["STEPS_TO_TIDY", "STEPS_TO_DESCRIBE"])
@pytest.mark.parametrize("steps", [1, 100_000])
def test_running_out_while_polishing_loses_no_flip(monkeypatch, stage, steps):
    rules = workload.rules(6)
    change = workload.policy(rules), workload.policy(workload.all_edited(rules))
    whole = [pairs_of(proof) for proof in hold_against(*change, [])]
    monkeypatch.setattr(by_edit, stage, steps)
    assert [(pairs_of(proof), proof.doubt) for proof in hold_against(*change, [])] == [
        (pairs, None) for pairs in whole
    ]


@pytest.mark.parametrize("template", ["(f{n} or g{n} and {inner})", "(f{n} == {inner})", "not {inner}"])
def test_nesting_at_the_limit(template):
    text = "x"
    for level in range(limits.NESTING):
        text = template.format(inner=text, n=level)
    proofs = RULES.prove_edits(pair_of(f"deny when {text}", f"deny when {text.replace('x', 'y')}"))
    assert any(proof.witnesses for proof in proofs)


def test_proofs_and_ids_depend_on_no_hash_seed():
    changes = [Author(Random(seed), odd=seed % 2).change() for seed in range(30)]
    changes.append([overlap.policy(60), overlap.policy(60).replace('grants("pii")', 'grants("gdpr")')])
    [output] = {
        subprocess.run(
            [sys.executable, "-c", PROVE_EACH],
            input=json.dumps(changes).encode(),
            env=os.environ | {"PYTHONHASHSEED": seed},
            cwd=ROOT,
            capture_output=True,
            check=True,
        ).stdout
        for seed in "12"
    }
    assert output.count(b"Witness(") > len(changes) / 2

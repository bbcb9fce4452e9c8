"""The order of requests, held to brute force over every order, remit and case of a small world."""

import random
from collections import Counter
from contextlib import closing
from functools import cache
from itertools import combinations, permutations, product

import pytest

from kernos_gitops.kernel.apply import send
from kernos_gitops.kernel.client import Kernel
from kernos_gitops.kernel.ordering import Update, find_order
from kernos_gitops.languages.rules.parser import parse
from kernos_gitops.languages.rules.proof import looseness
from tests.support.kernel import TOKEN, running

CASES = list(product(["x", "y", "z"], [None, 0, 5, 9], [False, True]))
"""The kind, the amount, and whether the default asks for approval. Every real case acts as one of these."""
TESTS = {
    'action.kind == "x"': lambda kind, amount, asks: kind == "x",
    'action.kind == "y"': lambda kind, amount, asks: kind == "y",
    'action.kind != "x"': lambda kind, amount, asks: kind != "x",
    "action.amount >= 5": lambda kind, amount, asks: amount in (5, 9),
    "action.amount < 9": lambda kind, amount, asks: amount in (0, 5),
    '(action.writes_to_system_of_record and run.remit.autonomy != "autonomous")': lambda *case: case[2],
}
EFFECTS = {"allow": 0, "require approval": 1, "deny": 2}
BYSTANDER = {"bystander": "allow when true\n"}
"""A remit may name any other policy. One that allows everything takes the default's approval away."""


@cache
def strictest(source):
    """For each case, the strictest effect of a matching rule, or -1. It shares no code with the product."""
    found = [-1] * len(CASES)
    for effect, condition in (line.split(" when ") for line in source.splitlines()):
        for index, case in enumerate(CASES):
            if condition == "true" or all(TESTS[test](*case) for test in condition.split("  and  ")):
                found[index] = max(found[index], EFFECTS[effect])
    return found


def decisions(state, remit):
    columns = zip(*(strictest((state | BYSTANDER).get(name, "")) for name in remit), strict=True)
    return [max(each) if max(each) >= 0 else int(case[2]) for each, case in zip(columns, CASES, strict=True)]


def is_safe(state, old, new):
    """A kernel serves no remit that names a policy which it lacks."""
    names = [*state, *BYSTANDER]
    return all(
        between >= min(before, after)
        for size in range(2, len(names) + 1)
        for remit in combinations(names, size)
        for between, before, after in zip(*(decisions(s, remit) for s in (state, old, new)), strict=True)
    )


def has_safe_order(old, new):
    safe = cache(lambda sent: is_safe(old | {name: new[name] for name in sent}, old, new))
    return any(all(safe(frozenset(order[:n])) for n in range(len(order))) for order in permutations(new))


def random_change(rng):
    def rule():
        return (
            f"{rng.choice(list(EFFECTS))} when {'  and  '.join(rng.sample(list(TESTS), rng.randint(1, 2)))}\n"
        )

    names = rng.sample("abcd", rng.randint(2, 4))
    held = names[: rng.choice([len(names), len(names), len(names) - 1, 1])]
    old, new = dict.fromkeys(held, ""), dict.fromkeys(names, "")
    for _ in range(rng.randint(1, 5)):
        text, fate = rule(), rng.choice(["moved", "moved", "added", "removed"])
        if fate != "added":
            old[rng.choice(held)] += text
        if fate != "removed":
            new[rng.choice(names)] += text
    if len(held) > 1 and rng.random() < 0.6:
        for giver, taker in permutations(rng.sample(held, 2)):
            text = rule()
            old[giver] += text
            new[taker] += text
    return old, new


def updates(old, new):
    return [
        Update(name, 2, parse(old.get(name, ""), name), parse(source, name), is_new=name not in old)
        for name, source in new.items()
    ]


def test_an_order_is_found_exactly_if_there_is_one_and_every_state_on_the_way_is_safe(kernel):
    seen = Counter()
    with closing(Kernel(kernel.url, TOKEN)) as client:
        for seed in range(100):
            old, new = random_change(random.Random(seed))
            order = find_order(updates(old, new))
            assert (not order.broken) == has_safe_order(old, new), seed
            assert bool(order.circle) == bool(order.broken), seed
            kernel.policies, kernel.states = {(name, 1): source for name, source in old.items()}, []
            list(send(client, order.updates))
            assert running(kernel.policies) == new, seed
            assert all(is_safe(state, old, new) for state in kernel.states) == (not order.broken), seed
            moved = [each.name for each in order.updates] != list(new)
            seen["no order" if order.broken else "reordered" if moved and order.kept else "other"] += 1
    assert min(seen["no order"], seen["reordered"]) >= 10, seen


def test_where_no_order_is_safe_a_moved_rule_still_arrives_before_it_leaves():
    moved = "deny when action.amount == 1\n"
    old = {"a": moved, "b": "deny when action.amount == 2"}
    new = {"a": "deny when action.amount > 1", "b": moved}
    order = find_order(updates(old, new))
    assert ([each.name for each in order.updates], len(order.broken)) == (["b", "a"], 1)


def test_an_undecided_proof_is_no_proof(monkeypatch):
    old = {"a": "deny when action.amount == 1", "b": "deny when action.amount == 2"}
    new = {"a": "deny when action.amount == 3", "b": "deny when action.amount == 4"}
    assert not find_order(updates(old, new)).broken
    monkeypatch.setattr(looseness, "STEPS_TO_PROVE", 100)
    [wait] = find_order(updates(old, new)).broken
    assert wait.reason == looseness.Undecided("the prover reached its limit of work")


@pytest.mark.parametrize("names", ["ab", "ba"])
def test_an_order_that_is_proved_is_taken_where_the_other_is_undecided(monkeypatch, names):
    old, new = {"a": "deny when action.amount == 1", "b": ""}, {"a": "", "b": "deny when action.amount == 2"}
    monkeypatch.setattr(looseness, "STEPS_TO_PROVE", 100)
    order = find_order(updates(old, {name: new[name] for name in names}))
    assert ([each.name for each in order.updates], order.broken) == (["b", "a"], [])

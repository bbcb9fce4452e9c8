"""Each theory under pressure: many tests on few values, all true of one case, which no lemma may rule out."""

import math
from random import Random

import pytest

from tests.languages.rules.proof.checks import SEEDS, all_as_they_hold, denying
from tests.languages.rules.proof.random_changes import HUGE, LARGEST, RELATIONS


def _tests_of_order(rng):
    if rng.random() < 0.5:
        values, terms = ["", "a", "a\0", "a\0\0", "b"], ['""', '"a"', '"a\0"', '"a\0\0"']
    else:
        values = [0.0, 5e-324, 1.0, math.nextafter(1, 2), 1e17, LARGEST, -LARGEST]
        terms = ["0", "1", "1.0000000000000002", "-x", "y + 1", "x + y", f"z + {HUGE}", "x + x - (y + y)"]
    terms = [*"xyzxyz", *rng.sample(terms, 3)]
    tests = [f"{rng.choice(terms)} {rng.choice(RELATIONS)} {rng.choice(terms)}" for _ in range(7)]
    return {name: rng.choice(values) for name in "xyz"}, tests


def _tests_of_globs(rng):
    def text(*segments):
        return "/".join(rng.choices(segments, k=rng.randrange(4)))

    paths = [text("a", "b", "ab", "x", "") for _ in range(rng.randint(1, 2))]
    tests = [f'action.touches_path("{text("a", "b", "*", "*", "**", "**", "a*", "*b")}")' for _ in range(20)]
    tests += [f'"{paths[0]}" in action.paths', "action.touches_path(x)", "x in action.paths"]
    return {"action": {"paths": paths}, "x": text("a", "*", "**")}, rng.sample(tests, 16)


def _tests_of_containers(rng):
    def value(depth=2):
        if not depth or rng.random() < 0.3:
            return rng.choice([None, 1, "a", [], {}])
        return rng.choice([{"k": value(depth - 1)}, [value(depth - 1)], [value(depth - 1), 1]])

    first = value()
    values = [first, first, [first], {"k": first}, value()]
    terms = [*"xyzxyz", "x.k", "y.k", "x.k.k", "[x]", "[y.k]", "[z, 1]", "[]", "1", '"a"', "null"]
    tests = [f"{rng.choice(terms)} {rng.choice(['==', '==', 'in'])} {rng.choice(terms)}" for _ in range(20)]
    return {name: rng.choice(values) for name in "xyz"}, tests


@pytest.mark.parametrize("make", [_tests_of_order, _tests_of_globs, _tests_of_containers])
@pytest.mark.parametrize("seed", SEEDS)
def test_no_lemma_rules_out_a_real_case(make, seed):
    case, tests = make(Random(seed))
    assert denying(all_as_they_hold(tests, case)).verdict != "equivalent", (tests, case)

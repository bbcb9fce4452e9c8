"""For one random edit deep in a condition, the heading names what was edited, and has its direction right."""

import copy
import itertools
import random

import pytest

from kernos_gitops.languages.rules import reference
from kernos_gitops.languages.rules.condition_changes import ConditionChanges
from kernos_gitops.languages.rules.parser import parse


def tree(rnd, names, joint, depth):
    """A test, or a group whose joints alternate. Each test reads a field of its own, so each one matters."""
    if depth == 0 or (depth < 3 and rnd.random() < 0.5):
        return {"not": rnd.random() < 0.3, "field": next(names), "sign": rnd.choice("<>"), "limit": 5}
    parts = [tree(rnd, names, "or" if joint == "and" else "and", depth - 1) for _ in range(2)]
    return {"not": rnd.random() < 0.3, "joint": joint, "parts": parts}


def nodes(node):
    yield node
    for part in node.get("parts", ()):
        yield from nodes(part)


def written(node):
    if "field" in node:
        text = f"action.{node['field']} {node['sign']} {node['limit']}"
    else:
        text = f" {node['joint']} ".join(map(written, node["parts"]))
    return f"{'not ' * node['not']}({text})"


@pytest.mark.parametrize("seed", range(150))
def test_one_edit_is_one_phrase_with_its_field_and_its_direction(seed):
    rnd, names = random.Random(seed), (f"f{n}" for n in itertools.count())
    before = tree(rnd, names, "and", 3)
    after = copy.deepcopy(before)
    edited = rnd.choice(list(nodes(after)))
    if "field" in edited:
        edited["limit"] = 7
    else:
        group, edited = edited, tree(rnd, names, "and", 0)
        group["parts"].append(edited)
    sides = [parse(f"deny when {written(side)}", "p.policy").rules[0] for side in (before, after)]
    old, new = sides[:: rnd.choice([1, -1])]

    [change] = ConditionChanges("denies").between(old.condition, new.condition)
    assert edited["field"] in change.words.partition(", where ")[0]
    fields = [node["field"] for node in nodes(after) if "field" in node]
    values = ([0.0, 6.0, 9.0] if field == edited["field"] else [0.0, 9.0] for field in fields)
    cases = ({"action": dict(zip(fields, each, strict=True))} for each in itertools.product(*values))
    moves = {(reference.matches(old, case), reference.matches(new, case)) for case in cases}
    assert {now for was, now in moves if was != now} == {change.gains}

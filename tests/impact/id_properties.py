"""Checks of items and their ids against brute force. Each takes a seed, and returns how much it compared."""

import random
import re
from collections import Counter
from functools import cache, partial

from kernos_gitops.config.side_reader import read_side
from kernos_gitops.core.files import in_memory
from kernos_gitops.corpus import parallel
from kernos_gitops.git.snapshot import snapshot
from kernos_gitops.impact.assess import assess
from tests.impact.small_worlds import WORLDS
from tests.support.repos import jsonl

STRICTNESS = {"allow": 0, "ALLOW": 0, "approval_required": 1, "deny": 2, "DENY": 2, "INDETERMINATE": 2}
OURS = 'action.kind == "a"', 'run.department == "x"'
OTHER_KIND, OTHER_DEPARTMENT = ('action.kind == "b"',), ('run.department == "y"',)


class OtherEffect(AssertionError):
    """Two items share an id, and flip other cases or to other outcomes."""


class Lapsed(AssertionError):
    """An id did not outlive an edit that cannot touch its cases."""


class Listing:
    def __init__(self, texts):
        self._texts = texts

    def under(self, path):
        return {name: self._file(name, text) for name, text in self._texts.items() if name.startswith(path)}

    def corpus(self, file):
        return file

    @staticmethod
    def _file(path, text):
        return in_memory(path, text.encode(), text)


@cache
def every_case(world):
    return jsonl(world.cases)


def items(world, before, after, corpus=None):
    """Returns the items of a change: those that a corpus shows, or without one those of the prover."""
    rows = {} if corpus is None else {"corpora/s.jsonl": corpus}
    sides = [read_side(snapshot(Listing(world.files(side) | rows))) for side in (before, after)]
    runners = {"run": partial(parallel.run, fork=False), "aside": partial(parallel.aside, fork=False)}
    impact = assess(*sides, "", "", [], prove=corpus is None, **runners)
    assert all(count <= 3 for count in Counter(item.edits[0] for item in impact.items).values())
    return [item for item in impact.items if item.kind != "unproven"]


def effects(world, before, after):
    """Returns what each item flips, by its id. Together they must be the flips of brute force, each once."""
    both = enumerate(zip(world.outcomes(before), world.outcomes(after), strict=True))
    flips = {index: (old, new) for index, (old, new) in both if old != new}
    found = items(world, before, after, every_case(world))
    assert sorted(flip.line - 1 for item in found for flip in item.flips) == list(flips), (before, after)
    by_id = {item.id: {flip.line - 1: flips[flip.line - 1] for flip in item.flips} for item in found}
    if len(by_id) < len(found):
        raise OtherEffect([world.files(before), world.files(after)])
    for item in found:
        steps = {STRICTNESS[new[0]] - STRICTNESS[old[0]] for old, new in by_id[item.id].values()}
        assert {"loosens" if s < 0 else "tightens" if s else "reroutes" for s in steps} == {item.direction}
    return by_id


def change(world, rng, before, *required):
    """Returns a side, and the same after up to three edits."""
    after = before
    for _ in range(rng.choice([1, 1, 2, 3])):
        after = world.edit(rng, after, *required)(after)
    return before, after


def one_id_one_effect(world, seed):
    """Compares a change with twelve that have one more edit: on the branch, on the base or on both sides."""
    rng, counts = random.Random(seed), Counter()
    before, after = first = change(world, rng, world.side(rng))
    seen = {name: (effect, first) for name, effect in effects(world, *first).items()}
    for _ in range(12 if seen else 0):
        edit = world.edit(rng, rng.choice(first))
        second = rng.choice(
            [(before, edit(after)), (edit(before), after), *[(edit(before), edit(after))] * 2]
        )
        for name, effect in effects(world, *second).items():
            known, other = seen.setdefault(name, (effect, second))
            if known != effect:
                raise OtherEffect(seed, *(list(map(world.files, each)) for each in (other, second)))
            counts["shared" if other is not second else "new"] += other is second or other != second
    return counts


def proved(world, seed):
    """Holds the prover to brute force, and replays each witness to see that it falls in its own item."""
    rng = random.Random(seed)
    before, after = change(world, rng, world.side(rng))
    found = [(item.id, each.witness) for item in items(world, before, after) for each in item.transitions]
    pairs = {(name, w.before.result["decision"], w.after.result["decision"]) for name, w in found}
    flips = effects(world, before, after)
    expected = {
        (name, old[0], new[0])
        for name, effect in flips.items()
        for index, (old, new) in effect.items()
        if index in world.provable
    }
    assert expected <= pairs, (seed, [world.files(before), world.files(after)])
    replayed = items(world, before, after, jsonl([witness.case for _, witness in found]))
    places = sorted((flip.line, item.id) for item in replayed for flip in item.flips)
    assert [name for _, name in places] == [name for name, _ in found], seed
    return len(expected)


def one_edit(world, seed):
    """Returns how many items the prover finds for a single edit, however the two sides are aligned."""
    rng = random.Random(seed)
    before = world.side(rng)
    return len(items(world, before, world.edit(rng, before)(before)))


def outlives(seed, moves=False):
    """Edits rules for one kind and department, and then makes each edit that cannot touch their cases.

    An id lapses with about one seed in 500, and more with ``moves``. Where rules change places, a further
    edit can change which is taken to have moved, or which old rule a new one is paired with.
    """
    world, rng, counts = WORLDS["rules"], random.Random(seed), Counter()
    rules = [
        *world.side(rng),
        *(world.rule(rng, *required) for required in (OURS, OTHER_KIND, OTHER_DEPARTMENT)),
    ]
    before, after = change(world, rng, tuple(rng.sample(rules, len(rules))), *OURS)
    first = effects(world, before, after).keys()
    harmless = {
        "another kind": world.edit(rng, after, *OTHER_KIND, moves=moves),
        "another department": world.edit(rng, after, *OTHER_DEPARTMENT, moves=moves),
        "a rule elsewhere": lambda side: (world.rule(random.Random(seed), 'action.kind == "c"'), *side),
        "a sorted list": rewording(r"\[(\S+), (\S+)\]", r"[\2, \1]"),
        "a mirrored comparison": rewording(r"(action.amount) >(=?) (\d)", r"\3 <\2 \1"),
        "swapped operands": lambda side: tuple(rule._replace(tests=rule.tests[::-1]) for rule in side),
        "a new kind in a list": rewording(r"action.kind in \[", r'\g<0>"c", ', spared=OURS),
    }
    for name, edit in harmless.items():
        for second in (before, edit(after)), (edit(before), edit(after)):
            if first and second != (before, after):
                if not first <= effects(world, *second).keys():
                    raise Lapsed(
                        seed, name, *(list(map(world.files, each)) for each in ((before, after), second))
                    )
                counts[name] += len(first)
    return counts


def rewording(old, new, spared=None):
    """Returns an edit that replaces text in every rule that does not begin with the ``spared`` tests."""

    def reworded(rule):
        return rule._replace(tests=tuple(re.sub(old, new, test) for test in rule.tests))

    return lambda side: tuple(rule if rule.tests[:2] == spared else reworded(rule) for rule in side)

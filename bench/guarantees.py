"""This module makes seeded guarantees that a policy of ``overlap`` meets, before and after each edit.

Each holds by the way it is made. None restates a rule: limits are higher, globs are narrower, several rules
are needed together, or no other rule may get in the way.
"""

import json
import random
import re
from collections.abc import Iterator
from itertools import cycle
from typing import NamedTuple

from bench import overlap

_Guarantee = dict[str, str]
_WITH_AMOUNTS = ["refund.issue", "vendor.update"]
_UNCLASSIFIED = "not action.data_classes"


class _Rule(NamedTuple):
    effect: str
    tests: list[str]
    role: str | None


def guarantees(source: str, count: int, seed: int = 1) -> str:
    """Returns a guarantees file for the policy."""
    rng = random.Random(seed)
    rules = [_Rule(effect, when.split(" and "), role) for effect, when, role, _ in overlap.rules_in(source)]
    fixed, made = rules[:4], rules[4:]
    makers = cycle([_inside_a_rule, _inside_several, _by_its_approver, _inside_a_rule, _small_amounts])
    found = [*_of_the_first_rules(rng, fixed), *(next(makers)(rng, made) for _ in range(count))][:count]
    lines = ["guarantees:"]
    for number, guarantee in enumerate(found, 1):
        lines += [
            f"  - name: Control {number}",
            *(f"    {key}: |-\n      {text}" for key, text in guarantee.items()),
        ]
    return "\n".join(lines) + "\n"


def _of_the_first_rules(rng: random.Random, rules: list[_Rule]) -> Iterator[_Guarantee]:
    yield {"when": " and ".join(_narrower(rng, rules[0].tests)), "always": "deny"}
    yield {"when": 'action.kind == "payment.issue" and action.amount >= 250000', "never": "allow"}
    yield {"when": '"personal" in action.data_classes and not run.remit.grants', "always": "deny"}
    yield {"when": 'action.kind == "code.merge" and action.touches_path("infra/prod/*.tf")', "never": "allow"}


def _inside_a_rule(rng: random.Random, rules: list[_Rule]) -> _Guarantee:
    rule = rng.choice([each for each in rules if each.effect != "allow"])
    demand = {"always": "deny"} if rule.effect == "deny" else {"never": "allow"}
    return {"when": " and ".join(_narrower(rng, rule.tests)), **demand}


def _inside_several(rng: random.Random, rules: list[_Rule]) -> _Guarantee:
    kind = rng.choice(rules).tests[0]
    chosen = rng.sample([each for each in rules if each.effect != "allow" and each.tests[0] == kind], 3)
    ways = " or ".join(" and ".join(_narrower(rng, rule.tests[1:])) for rule in chosen)
    return {"when": f"{kind} and ({ways})", "never": "allow"}


def _by_its_approver(rng: random.Random, rules: list[_Rule]) -> _Guarantee:
    """Takes the first approval rule for a kind and a department, which only a data class can overrule."""
    first: dict[tuple[str, str], _Rule] = {}
    for rule in rules:
        if rule.role and rule.tests[-1].startswith("run.department") and "code.merge" not in rule.tests[0]:
            first.setdefault((rule.tests[0], rule.tests[-1]), rule)
    rule = rng.choice(list(first.values()))
    when = " and ".join([*_narrower(rng, rule.tests), _UNCLASSIFIED])
    return {"when": when, "never": "allow", "approver": f'role("{rule.role}")'}


def _small_amounts(rng: random.Random, rules: list[_Rule]) -> _Guarantee:
    """Says what the default does below every limit, which holds only if no rule can match there."""
    kinds = json.dumps(rng.sample(_WITH_AMOUNTS, rng.randint(1, 2)))
    when = f"action.kind in {kinds} and action.amount < {rng.randrange(10, 100)} and {_UNCLASSIFIED}"
    if rng.random() < 0.5:
        return {"when": when, "never": "deny"}
    writes = 'action.writes_to_system_of_record and run.remit.autonomy == "supervised"'
    return {"when": f"{when} and {writes}", "always": "approval_required"}


def _narrower(rng: random.Random, tests: list[str]) -> list[str]:
    def narrower(test: str) -> str:
        if limit := re.fullmatch(r"action\.amount >= (\d+)", test):
            return f"action.amount > {int(limit[1]) * rng.choice([1, 2, 5])}"
        if vendors := re.fullmatch(r"action\.target in (.+)", test):
            return f"action.target in {json.dumps(rng.sample(json.loads(vendors[1]), 20))}"
        return test.replace("**", "prod/**").replace("*.tf", "main*.tf")

    return list(map(narrower, tests))

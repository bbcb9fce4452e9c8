"""This module writes two sides of a change in Rego, for OPA to find the same flips."""

import json
from collections.abc import Iterable, Iterator
from typing import NamedTuple


class Rule(NamedTuple):
    effect: str
    tests: list[str]
    """These are in Rego. Equalities come as they are, so that OPA can index the rules by them."""
    role: str | None
    hours: int


def module(before: Iterable[Rule], after: Iterable[Rule]) -> str:
    """Returns Rego in which ``data.bench.flips`` is the set of the indexes of the rows that flip."""
    return "\n".join(
        [
            "package bench",
            *_side("a", before),
            *_side("b", after),
            'fallback(c) := ["approval", "user", c.run.requested_by.manager, 24] if {',
            '  c.action.writes_to_system_of_record; c.run.remit.autonomy != "autonomous"',
            '} else := ["allow"]',
            "decide(found, c) := min(found)[2] if count(found) > 0 else := fallback(c)",
            "flips contains i if {",
            "  some i, c in data.rows",
            "  before := a with input as c",
            "  after := b with input as c",
            "  decide(before, c) != decide(after, c)",
            "}",
        ]
    )


def _side(side: str, rules: Iterable[Rule]) -> Iterator[str]:
    for number, rule in enumerate(rules):
        rank = ["deny", "require approval", "allow"].index(rule.effect)
        outcome = ["approval", "role", rule.role, rule.hours] if rank == 1 else [rule.effect]
        yield f"{side} contains {json.dumps([rank, number, outcome])} if {{ {'; '.join(rule.tests)} }}"

"""Random policies and edits over so few values that every case can be tried.

A side is a tuple of rules or of constraints. An edit is a function from a side to a side, so that one edit
can be made on both sides of a change.
"""

import itertools
import json
from functools import cache
from typing import NamedTuple

from kernos_gitops.languages.constraints import reference as constraint_reference
from kernos_gitops.languages.constraints.language import CONSTRAINTS
from kernos_gitops.languages.rules import reference
from kernos_gitops.languages.rules.parser import parse
from tests.languages.constraints import policies as constraints


def present(**fields):
    return {name: value for name, value in fields.items() if value is not ...}


def either(tests):
    return f"({' or '.join(tests)})"


class Rule(NamedTuple):
    name: float
    """It lets an edit find the rule on either side."""
    policy: str
    answer: str
    tests: tuple[str, ...]

    @property
    def text(self):
        return self.answer.format(" and ".join(self.tests))


class RuleWorld:
    POLICIES = ("p", "q")
    ANSWERS = (
        *("deny when {}", "allow when {}") * 2,
        "require approval when {}",
        *(f"require approval when {{}} -> approver: {terms}" for terms in ('role("r")', 'role("s")') * 2),
        'require approval when {} -> approver: role("r"), sla: 4h',
        'require approval when {} -> approver: role("r"), escalate_to: role("s")',
        'require approval when {} -> approver: user("m")',
    )
    TESTS = (
        *('action.kind == "a"', 'action.kind == "b"', 'action.kind != "a"', 'action.kind in ["b", "a"]'),
        *("action.amount > 1", "action.amount >= 1", "action.amount >= 2", "action.amount == 1"),
        *("action.amount <= 1", "action.amount < 2", "2 < action.amount", 'action.amount in [2, "1"]'),
        *('run.department == "x"', 'run.department == "y"', 'run.department in ["y", null]'),
        *('run.remit.grants("g")', "action.writes_to_system_of_record", "action.amount == true"),
    )
    cases = tuple(
        {
            "action": present(kind=kind, amount=amount, writes_to_system_of_record=writes),
            "run": present(
                department=department, remit={"grants": grants}, requested_by=present(manager=manager)
            ),
        }
        for kind, amount, department, grants, (writes, manager) in itertools.product(
            ["a", "b", ...],
            [0, 1, 2, 3, "1", True, ...],
            ["x", "y", ...],
            [["g"], []],
            [(True, "m"), (..., ...)],
        )
    )

    provable = frozenset(n for n, case in enumerate(cases) if type(case["action"].get("amount", 0)) is int)
    """These cases have the documented types, which is all that a proof speaks of."""

    def __init__(self, answers=ANSWERS, tests=TESTS):
        self._answers, self._tests = answers, tests

    def files(self, side):
        texts = {name: "\n".join(rule.text for rule in side if rule.policy == name) for name in self.POLICIES}
        settings = "sets: {s: {policies: [policies/p.policy, policies/q.policy]}}"
        return {".github/kernos.yml": settings} | {f"policies/{n}.policy": text for n, text in texts.items()}

    def outcomes(self, side):
        """Returns each case's outcome: that of the first deny, approval or allow, or else the default's."""
        ranked = sorted(side, key=lambda rule: ("dra".index(rule.answer[0]), rule.policy))
        columns = [self._alone(rule.text) for rule in ranked] + [self._alone("")]
        return [next(filter(None, row)) for row in zip(*columns, strict=True)]

    @classmethod
    @cache
    def _alone(cls, text):
        policies = [parse(text, "p.policy")]
        results = (reference.decide(policies, case).result for case in cls.cases)
        return [None if text and result["rule"] == "default" else cls.outcome(result) for result in results]

    @staticmethod
    def outcome(result):
        return result["decision"], repr([result[key] for key in ("approver", "sla_seconds", "escalate_to")])

    def side(self, rng):
        return tuple(self.rule(rng) for _ in range(rng.randint(1, 5)))

    def rule(self, rng, *required):
        tests = (*required, *(self.test(rng) for _ in range(rng.choice([1, 1, 2]))))
        return Rule(rng.random(), rng.choice("ppq"), rng.choice(self._answers), tests)

    def test(self, rng):
        shape = rng.choice(["{}"] * 7 + ["not {}", "({} or {})", "not ({} and {})", "({} or {} and {})"])
        return shape.format(*rng.sample(self._tests, 3))

    def edit(self, rng, side, *required, moves=True):
        """Returns an edit of one rule. It touches only rules that begin with the ``required`` tests."""
        new, place, kept = self.rule(rng, *required), rng.randint(0, len(side)), len(required)
        candidates = [rule for rule in side if rule.tests[:-1][:kept] == required]
        how = rng.choice(
            [
                "add",
                "remove",
                "answer",
                "test",
                "test",
                "narrow",
                "or",
                "copy",
                *["move", "move", "policy"] * moves,
            ]
        )
        if how == "add" or not candidates:
            return lambda rules: (*rules[:place], new, *rules[place:])
        name = rng.choice(candidates).name

        def apply(rules):
            for at, old in enumerate(rules):
                if old.name == name:
                    rest = rules[:at] + rules[at + 1 :]
                    made, to = {
                        "remove": ((), at),
                        "move": ((old,), place),
                        "policy": ((old._replace(policy="q" if old.policy == "p" else "p"),), at),
                        "answer": ((old._replace(answer=new.answer),), at),
                        "test": ((old._replace(tests=(*old.tests[:-1], new.tests[-1])),), at),
                        "narrow": ((old._replace(tests=(*old.tests, new.tests[-1])),), at),
                        "or": ((old._replace(tests=(*old.tests[:kept], either(old.tests[kept:]))),), at),
                        "copy": (
                            (old._replace(name=new.name, policy=new.policy, answer=new.answer), old),
                            at,
                        ),
                    }[how]
                    return rest[:to] + made + rest[to:]
            return rules

        return apply


class ConstraintWorld:
    """A side is a tuple of pairs, of a name and what is asked of it. The empty side has no policy."""

    ATTRIBUTES = (None, ("eq", 1), ("eq", "a"), ("in", [2, 1]), ("in", ["a", "b"]), ("min", 1), ("min", 2))
    CHOICES = (
        *itertools.product("xy", [*ATTRIBUTES, ("max", 1), ("max", 2), ("between", [1, 2]), ("eq", True)]),
        *(
            ("payment", each)
            for each in [None, None, *itertools.product(["max", "eq"], [1, 2], ["EUR", "USD"])]
        ),
        *(("action", "a.b"), ("action", "a.c")),
    )
    cases = tuple(
        constraints.case(action, x=x, y=y, amount=amount, currency=currency)
        for action, x, y, (amount, currency) in itertools.product(
            ["a.b", "a.c"],
            [0, 1, 2, 3, "a", True, ...],
            [1, 2, "a", ...],
            [(..., ...), (1, ...), *itertools.product([1, 2], ["EUR", "USD"])],
        )
    )

    provable = range(len(cases))

    def files(self, side):
        asked = {"action": "a.b"} | dict(side)
        action, payment = asked.pop("action"), asked.pop("payment", None)
        if payment:
            asked |= {"amount": payment[:2], "currency": ("eq", payment[2])}
        document = constraints.document(asked, action)
        policy = {"policies/s.constraints.json": json.dumps(document)} if document["constraints"] else {}
        return policy | {"policies/other.policy": ""}

    def outcomes(self, side):
        return self._outcomes(self.files(side).get("policies/s.constraints.json"))

    @classmethod
    @cache
    def _outcomes(cls, source):
        policy = source and CONSTRAINTS.parse(source, "s.constraints.json")
        return [cls.outcome(constraint_reference.decide(policy, case).as_json()) for case in cls.cases]

    @staticmethod
    def outcome(result):
        return (result["decision"],)

    def side(self, rng):
        return tuple(rng.sample(self.CHOICES, 4))

    def edit(self, rng, side):
        choice = rng.choice(self.CHOICES)
        return lambda asked: (*asked, choice)


_FEW_TESTS = 'action.kind == "a"', "action.amount > 1", 'run.department == "x"', 'run.remit.grants("g")'
WORLDS = {
    "rules": RuleWorld(),
    # With few answers and tests, several edits often compete for one flip.
    "denies": RuleWorld(("deny when {}", "deny when {}", "allow when {}"), _FEW_TESTS),
    "approvals": RuleWorld(
        [f'require approval when {{}} -> approver: role("{r}")' for r in "rst"], _FEW_TESTS
    ),
    "constraints": ConstraintWorld(),
}

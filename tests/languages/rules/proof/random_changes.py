"""Random policies, random edits to them, and the cases on and around every boundary that they can draw."""

import itertools
import json
import math
import sys

from kernos_gitops.languages.rules.literals import write_number, write_string
from tests.languages.rules.proof.checks import is_typed

LARGEST = sys.float_info.max
HUGE = "1" + "0" * 308
LIMITS = ["0", "100", "100.5", "100.00000000000001", "-3"]
KINDS = ["pay", "read", "merge"]
GLOBS = ["a/**", "a/*.tf", "**/*.tf", "a", "a/*", "a/*/**", "*", "**", "*/**", "", "a*/b", "**/b/**"]
PATHS = ["a", "a/x.tf", "a/x", "a/x/x.tf", "x.tf", "x", "x/x", "", "ax/b", "a/b", "b", "x/b/x", "a/x/x"]
ORDERINGS = ["<", "<=", ">", ">="]
RELATIONS = [*ORDERINGS, "==", "!="]


def _around(number):
    return [math.nextafter(number, -math.inf), number, math.nextafter(number, math.inf)]


NUMBERS = [*dict.fromkeys(n for limit in LIMITS for n in _around(float(limit))), 50, 200, -0.0, 1e17]
STRINGS = ["", "a", "a\0", "a\0\0", "ab", "b", "u-1", "z"]
ANYTHING = [
    *(None, True, False, 0, 1, 100, -100, 100.5, 1e17, LARGEST, -LARGEST, "", "a", "a\0", "b", "u-1", "a/*"),
    *([], ["a"], ["a", "a"], ["a", "b"], ["b", "a"], [1], [True], [None], [[]], [["a"]], [{}], [100, "a"]),
    *({}, {"k": 1}, {"k": None}, {"k": "a"}, {"k": {}}, {"k": 1, "j": 1}, {"k": ["a"]}),
]
GRANTS = [[], ["a"], ["b"], ["a", "b"], ["a", "a"], ["", "u-1"], ["supervised"], ["observe", "autonomous"]]
VALUES = {
    "action.kind": [None, *KINDS, "other"],
    "action.amount": [None, *NUMBERS],
    "action.target": [None, *STRINGS],
    "action.paths": [None, [], *([path] for path in PATHS), *map(list, itertools.combinations(PATHS, 2))],
    "run.remit.grants": [None, *GRANTS],
    "run.remit.autonomy": [None, "observe", "supervised", "autonomous"],
    "action.writes_to_system_of_record": [None, True, False],
    "run.requested_by.manager": [None, "", "u-1", "a"],
    "run.spent": [None, "a", 0, 50, 100, -100, 0.5, 1e17, LARGEST],
    "x": ANYTHING,
    "y": ANYTHING,
}
DEFAULT_READS = ["action.writes_to_system_of_record", "run.remit.autonomy", "run.requested_by.manager"]
EVERYDAY_TESTS = {
    "action.kind": lambda pick: pick(
        [
            f'action.kind {pick(["==", "==", "!="])} "{pick(KINDS)}"',
            f'action.kind in ["pay", "{pick(KINDS)}"]',
        ]
    ),
    "action.amount": lambda pick: pick(
        [f"action.amount {pick(RELATIONS)} {pick(LIMITS)}"] * 4
        + ["action.amount", "action.amount == null", f"100 - action.amount {pick(RELATIONS)} {pick(LIMITS)}"]
    ),
    "action.target": lambda pick: pick(
        [f'action.target {pick(RELATIONS)} "{pick(STRINGS)}"'] * 3
        + [f'action.target in ["a", "{pick(STRINGS)}"]', "action.target"]
        + [f"action.target {pick(RELATIONS)} run.requested_by.manager"]
    ),
    "action.paths": lambda pick: pick(
        [f'action.touches_path("{pick(GLOBS)}")'] * 5 + ["action.paths", f'"{pick(PATHS)}" in action.paths']
    ),
    "run.remit.grants": lambda pick: pick(
        [
            f'run.remit.grants("{pick("ab")}")',
            f'"{pick("ab")}" in run.remit.grants',
            "run.requested_by.manager in run.remit.grants",
            f"run.remit.grants({pick(DEFAULT_READS)})",
            f"run.remit.grants == {pick(['[]', 'null', str(['a']).replace(chr(39), chr(34))])}",
        ]
    ),
    "run.remit.autonomy": lambda pick: (
        f'run.remit.autonomy {pick(["==", "!="])} "{pick(["supervised", "autonomous"])}"'
    ),
    "action.writes_to_system_of_record": lambda pick: (
        f"action.writes_to_system_of_record{pick(['', ' == true', ' == false'])}"
    ),
}
ODD_CONSTANTS = ["null", "true", "false", "0", "1", "100", '""', '"a"', '"b"', '"a/*"', "[]", '["a"]', HUGE]


class Author:
    """Writes about a few fields only, so that rules overlap. An odd one uses the language in any way."""

    def __init__(self, rng, odd=False):
        self.rng, self.pick, self.odd = rng, rng.choice, odd
        self.fields = rng.sample(sorted(EVERYDAY_TESTS), 2 if odd else 3)
        if odd:
            self.fields += rng.sample(["x", "y", "run.spent"], 2)

    def operand(self, depth=1):
        roll = self.rng.random()
        if roll < 0.5:
            field = self.pick(self.fields)
            return self.pick([field] * 5 + [f"{field}.k", field.rpartition(".")[0] or field])
        if roll < 0.8 or not depth:
            return self.pick(ODD_CONSTANTS)
        a, b = self.operand(depth - 1), self.operand(depth - 1)
        return self.pick([f"[{a}]", f"[{a}, {b}]", f"({a} + {b})", f"({a} - {b})", f"-{a}", f"({a} == {b})"])

    def test(self):
        if not self.odd or self.rng.random() < 0.25:
            return EVERYDAY_TESTS[self.pick([f for f in self.fields if f in EVERYDAY_TESTS])](self.pick)
        a, b = self.operand(2), self.operand()
        call = self.pick(["action.touches_path", "run.remit.grants"])
        return self.pick(
            [f"{a} {self.pick(RELATIONS)} {b}", f"{a} == {b}", f"{a} in {b}"] * 2 + [a, f"{call}({a})"]
        )

    def condition(self, depth=2):
        roll = self.rng.random()
        if not depth or roll < 0.25:
            return self.test()
        if roll < 0.4:
            return f"not ({self.condition(depth - 1)})"
        return f"({self.condition(depth - 1)} {self.pick(['and', 'and', 'or'])} {self.condition(depth - 1)})"

    def effect(self):
        if self.rng.random() < 0.5:
            return self.pick(["deny", "allow"]), ""
        people = ['role("admin")', 'user("u-1")', 'user("supervised")', *DEFAULT_READS[1:], *self.fields[-2:]]
        escalation = self.pick(["reporting_line"] * 8 + people)
        sla = self.pick(["1d", "24h", "4h"])
        terms = f"-> approver: {self.pick(people)}, sla: {sla}, escalate_to: {escalation}"
        return "require approval", self.pick(["", terms, terms])

    def rule(self):
        return self.effect(), self.condition()

    def edited(self, rules):
        rules, place = list(rules), self.rng.randrange(len(rules))
        effect, condition = rules[place]
        extra = self.test()
        rules[place : place + 1] = self.pick(
            [
                [],
                [self.rule(), rules[place]],
                [(self.effect(), condition)],
                [(effect, f"({condition}) {self.pick(['and', 'or'])} {extra}")],
                [(effect, condition.replace(*self.pick([("100", "0"), ("<=", "<"), ("**", "*")]), 1))],
                [(effect, f"({condition}) and {extra}"), (effect, f"({condition}) and not {extra}")],
                [(effect, f"not not ({condition})")],
            ]
        )
        if self.rng.random() < 0.2:
            self.rng.shuffle(rules)
        return rules or [self.rule()]

    def change(self):
        before = [self.rule() for _ in range(self.rng.randint(1, 5))]
        after = self.edited(before)
        if self.rng.random() < 0.3:
            after = self.edited(after)
        return [
            "\n".join(f"{effect} when {condition} {terms}" for (effect, terms), condition in rules)
            for rules in (before, after)
        ]

    def cases(self, most):
        """Every combination of the fields' values, or a sample of them where there are too many."""
        names = list(dict.fromkeys(self.fields + DEFAULT_READS))
        columns = [VALUES[name] for name in names]
        if math.prod(map(len, columns)) <= most:
            rows = itertools.product(*columns)
        else:
            rows = ([self.pick(column) for column in columns] for _ in range(most))
        return list(filter(is_typed, (_case(names, row) for row in rows)))


def pins(case, prefix=""):
    """Tests that state a case's values. No rule can write an object, so in a list it is put as null."""
    for key, value in case.items():
        if type(value) is dict:
            yield from pins(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key} == {_literal(value)}"


def _literal(value):
    if type(value) is list:
        return f"[{', '.join(map(_literal, value))}]"
    if type(value) in (int, float):
        return write_number(float(value))
    return write_string(value) if type(value) is str else json.dumps(value).replace("{}", "null")


def _case(names, row):
    case = {}
    for name, value in zip(names, row, strict=True):
        if value is not None:
            *parents, key = name.split(".")
            holder = case
            for parent in parents:
                holder = holder.setdefault(parent, {})
            holder[key] = value
    return case

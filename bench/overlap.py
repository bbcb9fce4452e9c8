"""This module makes a seeded policy whose rules overlap, as real ones do, and rows for it.

There are only four kinds of action, with thresholds, lists of vendors and globs.
"""

import json
import random
import re
from collections.abc import Iterator

from bench import rego

EDITS = {
    "vendor": ('action.target in ["', 'action.target in ["vNEW", "'),
    "cap": ("action.amount > 100000", "action.amount > 150000"),
    "grant": ('not run.remit.grants("pii")', 'not (run.remit.grants("pii") or run.remit.grants("gdpr"))'),
    "glob": ('touches_path("infra/**")', 'touches_path("infra/prod/**")'),
}
"""Each edit replaces the first occurrence of some text."""

_KINDS = ["payment.issue", "refund.issue", "code.merge", "vendor.update"]
_DEPARTMENTS = [f"dept{i}" for i in range(25)]
_CURRENCIES = ["USD", "EUR", "GBP", "JPY"]
_LIMITS = [100, 250, 500, 1000, 2500, 5000, 10000, 25000, 50000]
_FOLDERS = [f"svc{i}" for i in range(40)]
_GLOBS = ["{}/**", "{}/infra/**", "**/{}/*.sql", "{}/*.tf"]
_CLASSES = ["personal", *(f"class{i}" for i in range(12))]

_RULE = re.compile(r'(.+?) when (.+?)(?: -> approver: role\("(\w+)"\)(?:, sla: (\d+)h)?)?')
_IN_REGO = {
    r'action\.touches_path\("([^*]+)\*\*"\)': r'some p in input.action.paths; startswith(p, "\1")',
    r'action\.touches_path\((".+")\)': r'some p in input.action.paths; glob.match(\1, ["/"], p)',
    r'action\.touches_data_class\((".+")\)': r"\1 in input.action.data_classes",
    r'not \(run\.remit\.grants\((".+")\) or run\.remit\.grants\((".+")\)\)': (
        r"not \1 in input.run.remit.grants; not \2 in input.run.remit.grants"
    ),
    r'not run\.remit\.grants\((".+")\)': r"not \1 in input.run.remit.grants",
    r"(\S+) in \[(.+)\]": r"input.\1 in {\2}",
    r".+": r"input.\g<0>",
}
"""The first pattern that fits a test gives its Rego. Lists become sets, and a folder becomes a prefix."""


def policy(count: int, seed: int = 1) -> str:
    """Returns the source of a policy with this many rules."""
    rng = random.Random(seed)
    rules = [
        f'deny when action.kind == "payment.issue" and action.target in {_vendors(rng)}',
        'deny when action.kind == "payment.issue" and action.amount > 100000',
        'deny when action.touches_data_class("personal") and not run.remit.grants("pii")',
        'require approval when action.kind == "code.merge" and action.touches_path("infra/**")'
        ' -> approver: role("platform")',
    ]
    while len(rules) < count:
        condition, draw = _condition(rng), rng.random()
        if draw < 0.35:
            rules.append(f"{'deny' if draw < 0.15 else 'allow'} when {condition}")
        else:
            terms = f'approver: role("r{rng.randrange(10)}"), sla: {rng.choice([4, 8, 24])}h'
            rules.append(f"require approval when {condition} -> {terms}")
    return "\n".join(rules) + "\n"


def edited(source: str, edit: str) -> str:
    return source.replace(*EDITS[edit], 1)


def rules_in(source: str) -> list[tuple[str, ...]]:
    """Returns the effect, the condition, the role and the hours of each rule of a policy of this module."""
    return [_RULE.fullmatch(line).groups() for line in source.splitlines()]


def in_rego(source: str) -> Iterator[rego.Rule]:
    """Translates a policy of this module, edited or not."""
    for effect, condition, role, hours in rules_in(source):
        yield rego.Rule(effect, list(map(_test_in_rego, condition.split(" and "))), role, int(hours or 24))


def _test_in_rego(test: str) -> str:
    return next(found.expand(new) for old, new in _IN_REGO.items() if (found := re.fullmatch(old, test)))


def _condition(rng: random.Random) -> str:
    kind = rng.choice(_KINDS)
    tests = [f'action.kind == "{kind}"']
    if kind == "code.merge":
        tests.append(f'action.touches_path("{rng.choice(_GLOBS).format(rng.choice(_FOLDERS))}")')
    else:
        tests.append(f"action.amount >= {rng.choice(_LIMITS)}")
        if rng.random() < 0.5:
            tests.append(f'action.currency == "{rng.choice(_CURRENCIES)}"')
        if rng.random() < 0.1:
            tests.append(f"action.target in {_vendors(rng)}")
    if rng.random() < 0.8:
        tests.append(f'run.department == "{rng.choice(_DEPARTMENTS)}"')
    else:
        tests.append(f'action.touches_data_class("class{rng.randrange(12)}")')
    return " and ".join(tests)


def _vendors(rng: random.Random) -> str:
    return json.dumps([f"v{i}" for i in sorted(rng.sample(range(5000), 500))])


def rows(count: int, seed: int = 2) -> Iterator[bytes]:
    """Yields rows of about 530 bytes each."""
    rng = random.Random(seed)
    for i in range(count):
        action = {
            "kind": rng.choice(_KINDS),
            "amount": round(10 ** rng.uniform(1, 5.3), 2),
            "currency": rng.choice(_CURRENCIES),
            "target": f"v{rng.randrange(5000)}",
            "writes_to_system_of_record": True,
            "paths": [f"{rng.choice([*_FOLDERS, 'infra'])}/x.tf"],
            "data_classes": [rng.choice(_CLASSES)] if rng.random() < 0.2 else [],
            "idempotency_key": f"k{i}",
            "summary": f"Settle item {i} with supplier {rng.randrange(9999)}",
        }
        run = {
            "id": f"run_{rng.getrandbits(104):026x}",
            "department": rng.choice(_DEPARTMENTS),
            "workflow": "intake",
            "bundle": {"name": "acme.finance.intake", "version": "1.0.0"},
            "remit": {"autonomy": "supervised", "grants": []},
            "requested_by": {"id": f"u-{i % 500}", "role": "clerk", "manager": f"u-m{i % 50}"},
        }
        yield json.dumps({"action": action, "run": run}).encode() + b"\n"

"""This module makes seeded rules and rows, in our language and in Rego."""

import json
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from bench import rego

_THINGS = [
    "payment",
    "refund",
    "invoice",
    "order",
    "ticket",
    "code",
    "deploy",
    "travel",
    "contract",
    "vendor",
]
_VERBS = ["issue", "update", "cancel", "approve", "export"]
KINDS = [f"{thing}.{verb}" for thing in _THINGS for verb in _VERBS]
_DEPARTMENTS = ["finance", "support", "platform", "legal", "sales"]
_CLASSES = ["personal", "health", "bank_account", "secret"]
_FOLDERS = ["infra", "api", "web", "docs"]
_EFFECTS = ["require approval"] * 6 + ["deny"] + ["allow"] * 3
_GENERAL_EVERY = 25


@dataclass(frozen=True)
class Rule:
    effect: str
    kind: str | None
    limit: int
    extra: tuple[str, str]
    """This is a further condition, in our language and in Rego."""
    role: str
    hours: int


def rules(count: int, seed: int = 1) -> list[Rule]:
    """Returns rules, of which most are for one of 50 kinds of action, and one in 25 is for any."""
    rng = random.Random(seed)
    made = []
    for number in range(count):
        general = number % _GENERAL_EVERY == _GENERAL_EVERY - 1
        if number < 2:  # the two that ``two_limits_moved`` edits
            effect, limit, extra = "require approval", 5000, ("", "")
        else:
            limits = (30_000, 90_000, 500) if general else (500, 20_000, 100)
            effect, limit, extra = rng.choice(_EFFECTS), rng.randrange(*limits), _extra(rng)
        kind, role = None if general else KINDS[number % len(KINDS)], f"{rng.choice(_DEPARTMENTS)}_admin"
        made.append(Rule(effect, kind, limit, extra, role, rng.choice([4, 8, 24])))
    return made


def _extra(rng: random.Random) -> tuple[str, str]:
    department, data, folder = rng.choice(_DEPARTMENTS), rng.choice(_CLASSES), rng.choice(_FOLDERS)
    in_folder = f'some p in input.action.paths; startswith(p, "{folder}/")'
    return rng.choice(
        [
            (f'run.department == "{department}"', f'input.run.department == "{department}"'),
            ('action.currency in ["EUR", "GBP"]', 'input.action.currency in {"EUR", "GBP"}'),
            (f'action.touches_data_class("{data}")', f'"{data}" in input.action.data_classes'),
            ('not run.remit.grants("pii")', 'not "pii" in input.run.remit.grants'),
            (f'action.touches_path("{folder}/**")', in_folder),
        ]
    )


def two_limits_moved(before: Sequence[Rule]) -> list[Rule]:
    return [replace(rule, limit=10_000) for rule in before[:2]] + list(before[2:])


def all_edited(before: Sequence[Rule]) -> list[Rule]:
    """Returns the rules changed so that each asks someone else, for nearly any amount."""
    return [
        replace(rule, effect="require approval", limit=rule.limit // 100, extra=("", ""), role="auditor")
        for rule in before
    ]


def _conditions(rule: Rule, extra: str, prefix: str = "") -> Iterator[str]:
    kind = rule.kind and f'{prefix}action.kind == "{rule.kind}"'
    return filter(None, [kind, f"{prefix}action.amount >= {rule.limit}", extra])


def policy(made: Sequence[Rule]) -> str:
    lines = []
    for rule in made:
        lines.append(f"{rule.effect} when {' and '.join(_conditions(rule, rule.extra[0]))}")
        if rule.effect == "require approval":
            lines.append(f'  -> approver: role("{rule.role}"), sla: {rule.hours}h')
    return "\n".join(lines) + "\n"


def named_sets(count: int) -> str:
    """Returns settings with a set for each team, which names its policy by path and its corpora by a glob."""
    return "sets:\n" + "".join(
        f"  team-{n}:\n"
        f"    policies: [policies/team-{n}.policy]\n"
        f"    corpora: [corpora/team-{n}.*]\n"
        f'    review: {{approver: role("lead-{n}")}}\n'
        for n in range(count)
    )


def in_rego(made: Sequence[Rule]) -> Iterator[rego.Rule]:
    for rule in made:
        yield rego.Rule(rule.effect, list(_conditions(rule, rule.extra[1], "input.")), rule.role, rule.hours)


def rows(count: int, seed: int = 1) -> Iterator[bytes]:
    """Yields rows of about 600 bytes each."""
    rng = random.Random(seed)
    for _ in range(count):
        kind, department, user = rng.choice(KINDS), rng.choice(_DEPARTMENTS), rng.randrange(400)
        key = f"KEY-{rng.getrandbits(40):012d}"
        action = {
            "kind": kind,
            "amount": round(rng.lognormvariate(7.5, 1.3), 2),
            "currency": rng.choice(["USD", "USD", "USD", "EUR", "GBP"]),
            "writes_to_system_of_record": rng.random() < 0.6,
            "target": "ledger",
            "data_classes": rng.sample(_CLASSES, rng.choice([0, 0, 0, 1])),
            "paths": [f"{rng.choice(_FOLDERS)}/part{rng.randrange(50)}/main.py"] * rng.choice([0, 0, 1]),
            "idempotency_key": key,
            "summary": f"Carry out {kind} for account {rng.randrange(10**6)} as asked in {key}",
        }
        remit = {
            "autonomy": rng.choice(["autonomous", "autonomous", "supervised"]),
            "grants": ["pii"] * (rng.random() < 0.7),
            "tools": ["ledger.*", "http.get"],
            "scopes": ["sql:table:entries"],
        }
        run = {
            "id": f"run_{rng.getrandbits(104):026x}",
            "department": department,
            "bundle": {"name": f"example.{department}", "version": "1.0.0"},
            "workflow": "intake",
            "remit": remit,
            "requested_by": {"id": f"u-{user}", "role": "clerk", "manager": f"u-lead-{user // 10}"},
        }
        yield _line({"action": action, "run": run})


def booking_policy(cap: int) -> str:
    return (
        "action: hotel.book\nconstraints:\n"
        "  - {path: attributes.city, op: eq, value: Lisbon}\n"
        "  - {path: attributes.check_in, op: date_between, value: [2026-11-01, 2026-11-30]}\n"
        f"  - {{path: payment.amount, op: max, value: {cap}}}\n"
        "  - {path: payment.currency, op: eq, value: EUR}\n"
    )


def bookings(count: int, seed: int = 1) -> Iterator[bytes]:
    """Yields constraint cases of about 150 bytes each."""
    rng = random.Random(seed)
    for _ in range(count):
        attributes = {
            "city": rng.choice(["Lisbon", "Lisbon", "Lisbon", "Porto"]),
            "check_in": f"2026-{rng.choice([10, 11, 11, 11])}-{rng.randint(1, 30):02d}",
            "nights": rng.randint(1, 5),
        }
        payment = {"amount": round(rng.lognormvariate(9.1, 0.4)), "currency": "EUR"}
        yield _line({"action": "hotel.book", "attributes": attributes, "payment": payment})


def _line(case: object) -> bytes:
    return json.dumps(case, separators=(",", ":")).encode() + b"\n"

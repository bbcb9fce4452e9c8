"""Small changes and comments, with no git or forge behind them."""

import json
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import count

from kernos_gitops.config.directory import Directory, Person
from kernos_gitops.config.settings import ReviewTerms
from kernos_gitops.core.approvers import Approver
from kernos_gitops.core.ids import content_id
from kernos_gitops.impact.model import ApprovalRules, Flip, Impact, Item, SetImpact
from kernos_gitops.languages.interface import PolicyPair
from kernos_gitops.languages.rules.language import RULES
from kernos_gitops.review.decide import review
from kernos_gitops.review.inputs import Comment, People
from tests.support.repos import payment

START = datetime(2026, 3, 2, 9, tzinfo=UTC)
SET = content_id("set", "finance")
ANY_WRITER = ReviewTerms()
BY_ROLE = ReviewTerms((Approver("role", "finance_admin"),), sla_seconds=4 * 3600)
BY_USER = ReviewTerms((Approver("user", "u-1"),), sla_seconds=4 * 3600)
DIRECTORY = Directory(
    {
        "u-1": Person("finance_admin", "u-2", "reviewer"),
        "u-2": Person("director", None, "director"),
        "u-3": Person("admin", None, "operator"),
    }
)
PERMISSIONS = {"owner": "admin", "reader": "none"}
_keys = count(1)


def item(name, terms=ANY_WRITER, amounts=(5500, 7000), kind="flips"):
    rows = [json.dumps(payment(amount)).encode() for amount in amounts]
    flips = tuple(Flip("corpora/finance.jsonl", n + 1, "b", row, None, None) for n, row in enumerate(rows))
    return Item(content_id("item", name), kind, "finance", name, terms, language=RULES, flips=flips)


def change(*items, **approval_rules):
    finance = SetImpact(
        "finance", SET, tuple(i.id for i in items), RULES, PolicyPair((), ()), (), 9, 0, (), (), "off"
    )
    trusted = ApprovalRules(**{"directory": DIRECTORY} | approval_rules)
    return Impact("a" * 40, "b" * 40, ("policies/finance.policy",), (finance,), items, (), trusted)


def hours(n):
    return START + timedelta(hours=n)


def say(verb, *ids, by="reviewer", hour=1, reason="agreed with treasury", **more):
    return Comment(
        f"comment/{next(_keys)}", by, f"/kernos {verb} {' '.join(ids)} {reason}", hours(hour), **more
    )


def decide(impact, *comments, hour=2, author="author", contributors=(), permissions=None, teams=None, **more):
    known = PERMISSIONS | (permissions or {})
    people = People(author, frozenset(contributors), lambda login: known.get(login, "write"))
    people = replace(people, team_members=teams and (lambda team: frozenset(teams[team])))
    return review(impact, comments, people, started=START, now=hours(hour), **more)

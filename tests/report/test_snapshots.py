"""Whole reports of real changes. After a change of wording, run with UPDATE_SNAPSHOTS=1 and read the diff."""

import json
import os
import re
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

import pytest

from kernos_gitops.api import Analysis
from kernos_gitops.core.errors import InputError, OutsideError
from kernos_gitops.git.change import between
from kernos_gitops.git.repository import Repository
from kernos_gitops.report import markdown, text
from kernos_gitops.review.decide import review
from kernos_gitops.review.inputs import Comment, People
from tests.report.impacts import LINKS, NOON
from tests.report.rendered import Rendered
from tests.support.repos import FINANCE, jsonl, limit_policy, payment

RAISED = {"policies/finance.policy": limit_policy(10000)}
SETTINGS = ".github/kernos.yml"
USERS = {
    "u-1": {"role": "finance_admin", "github": "reviewer"},
    "u-2": {"role": "admin", "github": "manager"},
}
GUARDED = FINANCE | {
    SETTINGS: 'review: {approver: role("finance_admin"), sla: 4h}\n',
    "policies/directory.json": json.dumps({"users": USERS}),
}
HOTEL = """action: hotel.book
constraints:
  - {path: payment.amount, op: max, value: %d}
  - {path: payment.currency, op: eq, value: EUR}
"""
BOOKINGS = jsonl({"action": "hotel.book", "payment": {"amount": n, "currency": "EUR"}} for n in (900, 17500))


def assessed(repo, before, after, prove=True):
    old, new = repo.commit(before), repo.commit(after)
    return replace(
        Analysis(between(Repository(repo.path), old, new)).assess(prove=prove), base="a" * 40, head="b" * 40
    )


def reviewed(impact, *said, hours=1):
    comments = [
        Comment(
            str(n),
            login,
            body,
            NOON + timedelta(minutes=n),
            url=f"https://forge.example/pull/1#{n}",
            acknowledged=True,
        )
        for n, (login, body) in enumerate(said, 1)
    ]
    people = People("author", frozenset(), lambda login: {"owner": "admin"}.get(login, "write"))
    return review(impact, comments, people, started=NOON, now=NOON + timedelta(hours=hours))


def assert_snapshot(name, report):
    file = Path(__file__).with_name("snapshots") / name
    if os.environ.get("UPDATE_SNAPSHOTS"):
        file.write_text(report, encoding="utf-8")
    assert report == file.read_text(encoding="utf-8")


def assert_comment(name, impact, *said, hours=1):
    comment = markdown.render(impact, reviewed(impact, *said, hours=hours), LINKS)
    Rendered(comment).assert_inert()
    assert_snapshot(f"{name}.md", comment)


CHANGES = {
    "raised-limit": (FINANCE, RAISED),
    "unseen": (FINANCE, {"policies/finance.policy": limit_policy(5100)}),
    "equivalent": (FINANCE, {"policies/finance.policy": limit_policy("4000 + 1000")}),
    "reformatted": (FINANCE, {"policies/finance.policy": "# Payments\n" + limit_policy(5000)}),
    "reverted": (FINANCE, {}),
    "mended": (FINANCE | {"policies/finance.policy": "deny when"}, RAISED),
    "differs-alone": (
        FINANCE,
        {
            "policies/finance.policy": limit_policy(5000)
            + 'allow when action.kind == "x" and run.remit.autonomy == "autonomous"\n'
        },
    ),
    "raised-cap": (
        {"policies/hotel.constraints.yml": HOTEL % 15000, "corpora/hotel.jsonl": BOOKINGS},
        {"policies/hotel.constraints.yml": HOTEL % 20000},
    ),
}


@pytest.mark.parametrize("name", CHANGES)
def test_a_change_that_nobody_has_reviewed(repo, name):
    assert_comment(name, assessed(repo, *CHANGES[name]))


def test_a_mixed_change_with_the_prover_off(repo):
    policy = (
        limit_policy(10000).replace("4h", "8h")
        + 'deny when action.amount < 200\ndeny when action.kind == "x"\n'
    )
    after = {
        "policies/finance.policy": policy,
        "policies/support.policy": 'deny when action.kind == "refund"\n',
        "corpora/finance.jsonl": jsonl(payment(n) for n in (100, 5500, 7000, 8200, 12000, "9")),
        "policies/directory.json": json.dumps({"users": USERS}),
    }
    impact = assessed(repo, FINANCE, after, prove=False)
    assert_comment("mixed", impact)
    assert_snapshot("mixed.txt", text.render(impact))


def test_an_overdue_review_that_is_part_done_and_has_a_lapsed_approval(repo):
    impact = assessed(repo, GUARDED, RAISED)
    assert_comment(
        "overdue",
        impact,
        ("reviewer", f"/kernos approve {'b' * 26} fine for now"),
        ("author", f"/kernos approve {impact.sets[0].id} my own"),
        ("reviewer", f"/kernos approve {impact.items[0].flip_ids[0]} this one is fine"),
        hours=5,
    )


def test_a_rejection(repo):
    impact = assessed(repo, GUARDED, RAISED)
    assert_comment(
        "rejected", impact, ("reviewer", f"/kernos reject {impact.sets[0].id} ask @org/audit first")
    )


@pytest.mark.parametrize(
    ("settings", "login", "words"),
    [
        ("{}", "reviewer", "Approved by reviewer: “agreed”"),
        ('review: {approver: role("nobody")}', "owner", "Approved by owner as a repository admin"),
        ("self_review: true", "author", "Approved by author as a self-review"),
    ],
)
def test_an_approval_names_an_unusual_basis(repo, settings, login, words):
    impact = assessed(repo, FINANCE | {SETTINGS: settings}, RAISED)
    comment = markdown.render(
        impact, reviewed(impact, (login, f"/kernos approve {impact.sets[0].id} agreed"))
    )
    assert "### ✅ 1 edit approved" in comment
    assert words in comment
    assert "/kernos approve" not in comment


def test_failures(repo):
    with pytest.raises(InputError) as raised:
        assessed(repo, FINANCE, {"policies/finance.policy": "deny whn action.amount > 5\n"})
    assert_snapshot("invalid.md", markdown.render_failure(raised.value, LINKS))
    assert_snapshot("unfinished.md", markdown.render_failure(OutsideError("the forge answered 502"), LINKS))


def test_colour_adds_nothing_but_colour(repo):
    impact = assessed(repo, FINANCE, RAISED, prove=False)
    coloured = text.render(impact, colour=True)
    assert "\x1b[1;31mLoosens" in coloured
    assert re.sub("\x1b\\[[0-9;]*m", "", coloured) == text.render(impact)

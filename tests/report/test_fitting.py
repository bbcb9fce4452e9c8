"""The comment under its size limit, and what its ready line may approve."""

import re
from dataclasses import replace

import pytest

from kernos_gitops.core.approvers import Approver
from kernos_gitops.core.errors import InputError, Problem
from kernos_gitops.impact.model import Item
from kernos_gitops.report import text
from kernos_gitops.report.markdown import SUMMARY_LIMIT, render, render_failure
from kernos_gitops.review.commands import Command, FailedCommand, parse
from kernos_gitops.review.state import Ending, Refusal, Rejection
from tests.report.impacts import LINKS, NOON, changed_set, governance, impact_of, review_of
from tests.report.rendered import Rendered, ready_ids, ready_lines
from tests.support.repos import payment


def per_kind(count, effect):
    return "\n".join(f'{effect} when action.kind == "支払.{n}"' for n in range(count))


@pytest.fixture(scope="module")
def crowded():
    """A small set, then one of 250 items and 5,000 flips."""
    cases = [payment(n, kind=f"支払.{n % 250}") for n in range(5000)]
    return impact_of(changed_set(), changed_set("wide", per_kind(250, "deny"), per_kind(250, "allow"), cases))


def shown_ids(comment):
    return re.findall(r"Item `(\w{26})`", comment)


def test_totals_are_true_when_items_are_left_out(crowded):
    comment = render(crowded, review_of(crowded), LINKS)
    left_out = 251 - len(shown_ids(comment))
    assert 50_000 < len(comment.encode()) < 60_000
    assert "251 edits need review" in comment
    assert "5,004 of 5,007 recorded cases flip" in comment
    assert f"**{left_out} more edits**, with {left_out * 20:,} flips, did not fit" in comment
    assert f"{left_out} of them still block the merge" in comment
    assert f"[job summary]({LINKS.run})" in comment
    Rendered(comment).assert_inert()


def test_the_ready_line_covers_exactly_what_is_shown(crowded):
    comment = render(crowded, None, LINKS)
    assert ready_lines(comment) == [*([id] for id in shown_ids(comment)), shown_ids(comment)]


def test_approving_what_is_shown_brings_the_rest_into_view(crowded):
    approved, rounds = set(), 0
    while ids := ready_ids(comment := render(crowded, review_of(crowded, approved))):
        assert crowded.sets[1].id not in ids
        approved, rounds = approved | set(shown_ids(comment)), rounds + 1
        assert rounds < 10
    assert "251 edits approved" in comment
    assert "They are approved." in comment


def test_the_job_summary_holds_more(crowded):
    summary = render(crowded, None, LINKS, limit=SUMMARY_LIMIT)
    assert len(summary.encode()) < 1 << 20
    assert len(shown_ids(summary)) == 251
    assert ready_ids(summary) == [item.id for item in crowded.items]


def test_a_shortened_item_is_not_in_the_ready_line():
    long = governance(*(f"user u{n} became a finance_admin" for n in range(5000)))
    impact = impact_of(changed_set(), extra=[long])
    comment = render(impact)
    assert "4,994 further effects" in comment
    assert "… and 4,794 more" in comment
    assert "too long to show in full" in comment
    assert ready_ids(comment) == [*impact.sets[0].item_ids]
    assert long.id in ready_ids(render(impact, limit=SUMMARY_LIMIT))


def test_thousands_of_sets_warnings_and_refusals_fit_with_their_counts():
    impact = impact_of(
        changed_set(), warnings=[Problem(f"odd {n}", "corpora/x.jsonl", n) for n in range(3000)]
    )
    impact = replace(impact, sets=impact.sets * 2000)
    refusals = [Refusal("reader", f"refusal number {n}", str(n)) for n in range(4000)]
    comment = render(impact, review_of(impact, refusals=refusals))
    assert len(comment.encode()) < 60_000
    for words in "… and 1,960 more", "3,000 warnings", "4,000 commands did not count", "refusal number 3999":
        assert words in comment
    assert ready_ids(comment) == [*impact.sets[0].item_ids]


def test_thousands_of_long_rejections_fit_and_still_say_how_to_end_them():
    impact = impact_of(changed_set())
    held = [Rejection(("a" * 26,) * 99, f"writer{n}", "支`" * 500, NOON, str(n)) for n in range(2000)]
    ended = [replace(each, ending=Ending("lifted", each.login, "承" * 1000, NOON)) for each in held]
    comment = render(impact, replace(review_of(impact), rejections=(*held, *ended)))
    assert len(comment.encode()) < 60_000
    for words in (
        "Held by 2,000 rejections",
        "1,995 more rejections",
        "2,000 rejections have ended",
        "dismiss",
    ):
        assert words in comment
    Rendered(comment).assert_inert()


def test_thousands_of_problems_fit():
    comment = render_failure(
        InputError(*(Problem("支" * 5000, "a.policy", n) for n in range(1, 1001))), LINKS
    )
    assert len(comment.encode()) < 60_000
    assert f"… and {1000 - Rendered(comment).tags['pre']} more" in comment


def test_each_approver_gets_a_line():
    impact = impact_of(
        *(changed_set(name, approver=Approver("role", name)) for name in ("finance", "support"))
    )
    lines = re.findall(r"edit \d as the role (\w+),.*\n\n```text\n/kernos approve (\w+) \n", render(impact))
    assert lines == [(each.name, *each.item_ids) for each in impact.sets]


@pytest.mark.parametrize("format", [render, text.render])
def test_the_ready_line_counts_only_once_it_has_a_reason(format):
    impact = impact_of(changed_set())
    (line,) = (line for line in format(impact).split("\n") if "/kernos approve" in line)
    assert [type(found) for found in parse(line)] == [FailedCommand]
    assert parse(line + " agreed") == [Command("approve", impact.sets[0].item_ids, "agreed")]


@pytest.mark.parametrize(("format", "samples"), [(render, 10), (text.render, 5)])
def test_only_samples_get_their_ids_computed(format, samples, monkeypatch):
    impact = impact_of(changed_set(cases=[payment(5000 + n) for n in range(1000)]))
    hashed = []
    monkeypatch.setattr(Item, "ids_of", lambda _, flips: [hashed.append(f.line) or "x" for f in flips])
    format(impact)
    assert (len(hashed), hashed[0], hashed[-1]) == (samples, 1, 1000)

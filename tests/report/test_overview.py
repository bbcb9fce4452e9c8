"""What a reviewer reads first: the overview, the headings, and the lines that approve."""

import json
import re
from dataclasses import replace

import pytest

from bench import overlap
from kernos_gitops.report import markdown, text
from kernos_gitops.report.links import Links
from kernos_gitops.report.model import Report
from kernos_gitops.review.commands import Command, parse
from kernos_gitops.review.state import Lapse
from tests.impact.changes import CORPUS, POLICY, change
from tests.impact.test_by_edit import AIRLINE, edited
from tests.report.impacts import changed_set, impact_of, review_of
from tests.report.rendered import Rendered, ready_lines, unfolded
from tests.report.test_snapshots import GUARDED, reviewed
from tests.support.repos import jsonl, limit_policy, payment

PLACE = "https://github.com/example-organisation/agent-policies"
LINKS = Links(f"{PLACE}/blob/{'a' * 40}", f"{PLACE}/blob/{'b' * 40}", f"{PLACE}/actions/runs/12345678901")
REFUNDS = jsonl(payment(amount, kind="cancel_reservation") for amount in (400, 600, 900, 2500))
RAISE = "action.amount > 500", "action.amount > 1000"
GOLD = (
    '"business" and not action.booking.insured',
    '"business" and not action.booking.insured and action.customer.tier != "gold"',
)
CERTIFICATES = "action.amount > 100\n", "action.amount > 50\n"


def airline(repo, *replacements):
    before = GUARDED | {POLICY: AIRLINE, CORPUS: REFUNDS}
    return change(repo, before, {POLICY: edited(AIRLINE, *replacements)})


def headings(comment):
    return re.findall(r"^#### (.*)", comment, re.MULTILINE)


@pytest.mark.parametrize(
    ("replacements", "heading"),
    [
        (RAISE, "“FIN 1 Refunds” now asks support_lead only when amount is over 1,000 (was 500)"),
        (GOLD, '“SOP 4.2 Who may cancel” no longer denies when customer tier is "gold"'),
    ],
)
def test_one_edit_is_one_heading_and_under_900_characters(repo, replacements, heading):
    impact = airline(repo, *replacements)
    comment = markdown.render(impact, reviewed(impact), LINKS, hidden=f"<!-- {'x' * 5000} -->")
    assert headings(comment) == [f"cancel_reservation: {heading}"]
    assert len(unfolded(comment)) < 900
    assert "- 🔓" in unfolded(comment)
    assert ready_lines(comment) == [[item.id for item in impact.items]]
    for folded in "action.kind ==", "@draft#", f"Item `{impact.items[0].id}`":
        assert folded in comment
        assert folded not in unfolded(comment)


@pytest.mark.parametrize("name", overlap.EDITS)
def test_one_edit_among_rules_that_overlap_stays_short_and_prints_no_long_list(repo, name):
    source, rows = overlap.policy(200, seed=3), b"".join(overlap.rows(5000)).decode()
    after = {POLICY: source.replace(*overlap.EDITS[name], 1)}
    impact = change(repo, GUARDED | {POLICY: source, CORPUS: rows}, after)
    comment = markdown.render(impact, reviewed(impact), LINKS)
    assert len(headings(comment)) == 1
    assert len(unfolded(comment)) < 900
    assert len(re.findall(r'"v\d+"', comment)) < 50


def test_the_overview_comes_first_and_the_terminal_has_the_same_words_in_the_same_order(repo):
    impact = airline(repo, *RAISE, *CERTIFICATES)
    refunds, certificates = Report(impact).edits
    state = reviewed(impact, ("reviewer", f"/kernos approve {certificates.blocks[0].item.id} agreed"))
    comment, terminal = markdown.render(impact, state, LINKS), text.render(impact, state)
    expected = [
        "1 of 2 edits needs review",
        f"1. {refunds.title}",
        "Loosens 2 of 4 recorded cases, worth USD 1,500",
        "Waits for reviewer",
        f"2. {certificates.title}",
        "Tightens cases of unknown number and value (none recorded)",
        "Approved by reviewer",
        f"1. {refunds.title}",
        "2 cancel_reservation actions no longer need support_lead: USD 1,500 (600 to 900 each)",
        f"/kernos approve {refunds.blocks[0].item.id}",
        f"2. {certificates.title}",
    ]
    for report in Rendered(comment).text, terminal:
        assert re.search(".*".join(map(re.escape, expected)), report, re.DOTALL)
    assert headings(unfolded(comment)) == [f"1. {refunds.title}"]


def test_cases_that_were_not_recorded_are_told_apart_by_their_amounts(repo):
    [item] = airline(repo, *GOLD).items
    assert item.effects == (
        "Some actions are no longer denied, and need no approval (amounts up to 500; none recorded)",
        "Some actions are no longer denied, but need support_lead or finance_manager "
        "(amounts over 500; none recorded)",
    )


@pytest.mark.parametrize(
    ("after", "amounts", "words"),
    [
        ("", [5, 50], "; all would go through unchecked"),
        ("action.amount > 10", [5, 50], "; 1 would go through unchecked"),
        ("action.amount > 10", [50], "; unrecorded ones would go through unchecked"),
        ("action.amount > 10", [], "; some would go through unchecked"),
        ("true", [5], "; a person would still check them"),
    ],
)
def test_among_several_edits_a_loosening_says_whether_anyone_is_still_asked(repo, after, amounts, words):
    rest = f"allow when true\n{f'require approval when {after}' if after else ''}\n"
    before = {POLICY: f'{rest}deny when action.kind == "payment.issue"', CORPUS: jsonl(map(payment, amounts))}
    loosening, _ = Report(change(repo, before, {POLICY: rest, "policies/other.policy": "deny when x"})).edits
    assert [figure.words.endswith(words) for figure in loosening.figures] == [True]


def test_each_open_edit_has_a_line_and_one_more_approves_them_all(repo):
    impact = airline(repo, *RAISE, *GOLD, *CERTIFICATES)
    first, second, third = ([block.item.id for block in edit.blocks] for edit in Report(impact).edits)
    assert ready_lines(markdown.render(impact)) == [first, second, third, first + second + third]
    state = reviewed(impact, ("reviewer", f"/kernos reject {second[0]} too wide"))
    comment = markdown.render(impact, state)
    assert ready_lines(comment) == [first, third, first + third]
    assert "To approve edits 1 and 3 at once" in comment


def test_an_edit_that_is_approved_in_one_direction_offers_only_the_other():
    impact = impact_of(changed_set(new=limit_policy(10000).replace("4h", "8h")))
    loosens, reroutes = impact.items
    comment = markdown.render(impact, review_of(impact, [loosens.id]))
    assert ready_lines(comment) == [[reroutes.id]]
    assert "Approved in part, waits for any reviewer" in comment
    assert "For what it loosens: Approved by reviewer" in unfolded(comment)


@pytest.mark.parametrize("render", [markdown.render, text.render])
def test_after_a_push_it_says_what_is_new_what_stands_and_what_lapsed(render):
    impact = impact_of(*(changed_set(name) for name in ("kept", "changed", "added")))
    kept, changed, added = (item.id for item in impact.items)
    state = review_of(impact, [kept], is_new=True)
    lapses = Lapse("lead", "the limit rises to 7,000", (changed,)), Lapse("lead", "gold is exempt")
    report = render(impact, replace(state, lapses=lapses)).replace("**", "")
    assert re.findall(r"Still approved by reviewer|Approval lapsed\.|New\.", report) == [
        "Still approved by reviewer",
        "Approval lapsed.",
        "New.",
    ]
    assert "lead had approved an earlier version: the limit rises to 7,000" in report
    assert "lead had approved an edit that is no longer here. It was: gold is exempt" in report
    assert added in report


def test_where_nobody_can_act_it_sends_people_to_an_admin(repo):
    nobody = {".github/kernos.yml": 'review: {approver: role("nobody")}', POLICY: limit_policy(5)}
    impact = change(repo, nobody, {POLICY: limit_policy(9)})
    comment = markdown.render(impact, reviewed(impact))
    assert "Waits for a repository admin" in comment
    assert "since nobody can act as the role nobody" in comment


@pytest.mark.parametrize("render", [markdown.render, text.render])
def test_an_approval_above_a_copy_of_the_report_is_the_only_command(repo, render):
    impact = airline(repo, *RAISE, *CERTIFICATES)
    approval = f"/kernos approve {impact.items[0].id} agreed"
    assert parse(f"{approval}\n\n{render(impact)}") == [Command("approve", (impact.items[0].id,), "agreed")]


def test_json_has_the_overview(repo):
    airline(repo, *RAISE, *CERTIFICATES)
    report = json.loads(repo.cli("diff", "--base", "main", "--format", "json").stdout)
    assert [(edit["items"], edit["count"], edit["state"]) for edit in report["overview"]] == [
        ([item["id"]], item["count"], "open") for item in report["items"]
    ]
    assert report["items"][0]["edits"][0]["a"]["name"] == "FIN 1 Refunds"

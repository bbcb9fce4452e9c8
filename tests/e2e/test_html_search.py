"""The HTML page's search and amount filter, on pages that the real command writes."""

import json
from collections import Counter
from dataclasses import replace
from decimal import Decimal
from itertools import product

import pytest
from playwright.sync_api import expect

from kernos_gitops.core.money import Money, Totals, Unit
from tests.report.impacts import changed_set, impact_of
from tests.support.html_page import (
    found,
    page_of,
    printed,
    saved_rows,
    search,
    shown_cases,
    shown_items,
    shown_lines,
)
from tests.support.repos import FINANCE, Repo, jsonl, limit_policy, payment


def run(name, amount, **action):
    return payment(amount, **action) | {"run": {"id": name, "remit": {"autonomy": "autonomous"}}}


CASES = [
    run("run-12", 5500, note="paid to Acme Corp.", tags=["urgent", "eu"]),
    run("run-120", 6000, note="see run-12, and run-7", tags=["urgently"]),
    run("run-12-retry", 6000.5, note="Acme", tags={"urgent": 1}),
    run("run-3", 7000, currency="EUR", note="請求書の支払い"),
    run("run-4", 8000.10, currency="EUR", note="urn:pay:4"),
    {"action": {"kind": "note.add"}, "run": {"id": "run-5"}},
    run("run-6", 31337, kind="note.add"),
    run("run-7", 100),
]
"""The limit flips lines 1 to 5. Line 6 has no amount, no rule reads that of 7, and 8 does not flip."""
SHOW = ["--show", "run.id", "--show", "action.note", "--show", "action.tags"]
CAP = "action: gift.send\nconstraints:\n  - {path: payment.amount, op: max, value: %d}\n"
CAP += "  - {path: payment.currency, op: eq, value: %s}\n"


@pytest.fixture(scope="module")
def repo(tmp_path_factory):
    repo = Repo(tmp_path_factory.mktemp("rules"))
    denials = 'deny when action.kind == "note.add"\ndeny when action.kind == "wire.send"\n'
    repo.commit({"policies/finance.policy": limit_policy(5000), "corpora/finance.jsonl": jsonl(CASES)})
    repo.write({"policies/finance.policy": limit_policy(10000) + denials})
    return repo


@pytest.fixture(scope="module")
def plain(repo):
    return page_of(repo)


@pytest.fixture(scope="module")
def with_fields(repo):
    return page_of(repo, *SHOW)


def test_a_search_for_a_withheld_field_says_what_was_searched_and_how_to_add_it(show, plain, with_fields):
    page = show.source(plain)
    assert "run-12-retry" not in plain
    assert search(page, "run-120") == []
    assert "Withheld fields were not searched." in found(page)
    scope = page.locator("#scope")
    expect(scope).to_be_visible()
    searched = "Searched: action.amount (in 6 of 7 cases), action.currency (in 5 of 7 cases) and action.kind."
    expect(scope).to_contain_text(searched)
    assert searched in printed(page)
    expect(scope).to_contain_text("or list it under show in the base's .github/kernos.yml")
    search(page, "action.note:Acme")
    assert "does not show action.note, so it cannot tell" in found(page)
    expect(scope).to_contain_text("kernos-gitops diff --format html --show action.note")
    assert search(show.source(with_fields), "action.note:Acme") == [3]


def test_a_field_that_only_some_cases_show_says_how_many_do_not(show, plain):
    page = show.source(plain)
    assert search(page, "amount:31337") == []
    assert "amount is withheld in 1 case, which may match too." in found(page)
    assert (search(page, 'amount:"no amount"'), search(page, "amount:withheld")) == ([6], [7])
    assert "31337" not in plain
    assert "31,337" not in plain


def test_a_search_finds_whole_words_and_a_field_its_whole_value(show, with_fields):
    page = show.source(with_fields)
    expected = {
        "run-12": [1, 2],
        "run.id:run-12": [1],
        "ID:RUN-120": [2],
        "id:run-12*": [1, 2, 3],
        "id:*retry": [3],
        "d:run-12": [],
        "acme": [1, 3],
        "corp": [1],
        "note:acme": [3],
        '"acme corp"': [1],
        'note:"paid to Acme Corp."': [1],
        "acme 5,500": [1],
        "6000": [2],
        "amount:6000.50": [3],
        "500": [],
        "eur": [4, 5],
        "urgent": [1],
        "tags:eu": [1],
        "tags.urgent:1": [3],
        "tags:*": [1, 2, 3],
        "*支払*": [4],
        "urn:pay:4": [5],
        "missing": [],
        "(": [],
        "“acme corp”": [1],
        "\u2018acme corp\u2019": [1],
        "note:„paid to Acme Corp.“": [1],
        "note:missing": [6, 7],
        'note:"missing"': [],
    }
    assert {words: search(page, words) for words in expected} == expected
    search(page, "支払")
    assert "is part of a longer value in 1 case: search for *支払*." in found(page)


def test_a_field_is_found_inside_an_object_that_is_shown_whole(show, repo):
    page = show.source(page_of(repo, "--show", "run"))
    assert search(page, "run.id:run-12") == [1]
    assert search(page, "run.id:autonomous") == []


def test_ids_places_and_the_words_of_an_item_give_no_false_hits(show, repo, plain):
    page, report = show.source(plain), repo.report()
    item = report["items"][0]
    flip = item["flips"][1]
    for words in flip["id"][:8], item["id"][3:], "2", "finance", "finance_admin", "10000", "jsonl", "allow":
        search(page, words)
        assert shown_items(page) == [], words
    assert search(page, flip["id"]) == search(page, "corpora/finance.jsonl:2") == [2]
    assert search(page, item["id"]) == search(page, "edit:finance_admin") == [1, 2, 3, 4, 5]
    assert search(page, report["sets"][0]["id"]) == [1, 2, 3, 4, 5, 6, 7]
    assert search(page, f"edit:{item['id'][:8]}") == []
    search(page, "edit:wire.send")
    assert shown_items(page) == [each["id"] for each in report["items"] if "wire.send" in each["sentence"]]
    search(page, "note.add")
    assert "Left out: 2 items without a recorded case to search." in found(page)


def test_counts_under_every_filter_agree_with_the_json_report(show, repo, with_fields):
    page, report = show.source(with_fields), repo.report(*SHOW, "--show", "action.currency")
    assert f"with {report['counts']['flips']} of {report['counts']['flips']} flipped cases" in found(page)
    searches = {"": lambda fields: True, "id:run-12*": lambda fields: fields["run.id"].startswith("run-12")}
    ranges = [("", None), ("USD", None), ("USD", 6000), ("EUR", 7000.01)]
    for way, words, (currency, least), keeps in product(
        ["", "loosens", "tightens"], searches, ranges, [1, 0]
    ):
        page.select_option("#category", way)
        search(page, words)
        page.select_option("#currency", currency)
        page.get_by_label("Amount from").fill(str(least or ""))
        if currency:
            page.get_by_label("Keep cases").set_checked(bool(keeps))
        items, ids, totals = [], [], Counter()
        for item in (each for each in report["items"] if way in ("", each["direction"])):
            count = len(ids)
            for flip in (each for each in item["flips"] if searches[words](each["fields"])):
                amount, own = flip["fields"].get("action.amount"), flip["fields"].get("action.currency")
                if not currency or (keeps if amount is None else own == currency and amount >= (least or 0)):
                    ids.append(flip["id"])
                    totals[own] += Decimal(str(amount or 0))
            if len(ids) > count or not (item["flips"] or words or (currency and not keeps)):
                items.append(item["id"])
        assert (shown_items(page), shown_cases(page)) == (items, ids)
        counts = (
            f"Showing {len(items)} of {report['counts']['items']} items, with {len(ids)} of 7 flipped cases"
        )
        assert found(page).startswith(counts if items else "No ")
        assert all(f"{name} {total:,}" in found(page) for name, total in totals.items() if total)


def test_an_amount_filter_says_what_it_does_with_all_that_it_cannot_compare(show, plain):
    page = show.source(plain)
    assert "EUR 15,000.10 and USD 17,500.50, plus 2 cases with no amount shown." in found(page)
    page.get_by_label("Amount from").fill("6,000")
    expect(page.locator("#currency")).to_have_value("USD")
    unknown = "1 case without an amount, 1 case with the amount withheld and 2 items without a recorded case."
    assert (shown_lines(page), len(shown_items(page))) == ([2, 3, 6, 7], 4)
    assert f"Kept, since no amount rules them out: {unknown}" in found(page)
    assert "Left out: 2 cases in another currency." in found(page)
    page.get_by_label("Keep cases").uncheck()
    assert (shown_lines(page), len(shown_items(page))) == ([2, 3], 1)
    assert f"Left out: {unknown}" in found(page)
    page.get_by_label("Amount up to").fill("6000,5")
    assert "“6000,5” is not an amount, so it is ignored." in found(page)
    page.select_option("#currency", "")
    expect(page.get_by_label("Amount from")).to_have_value("")
    assert len(shown_lines(page)) == 7


@pytest.mark.parametrize(
    ("currency", "least", "shown", "total"),
    [
        ("USD", "150", ["USD 150.00", "USD 199.99"], "USD 349.99"),
        ("JPY", "15,000", ["JPY 15,000", "JPY 19,999"], "JPY 34,999"),
        ("KWD", "15", ["KWD 15.000", "KWD 19.999"], "KWD 34.999"),
        (
            "XAU",
            "15000",
            [f"{n} minor units of XAU" for n in ("15,000", "19,999")],
            "34,999 minor units of XAU",
        ),
    ],
)
def test_minor_units_are_shown_as_money_and_filtered_as_shown(show, tmp_path, currency, least, shown, total):
    repo, policy = Repo(tmp_path / "gifts"), "policies/gifts.constraints.yml"
    gifts = (
        {"action": "gift.send", "payment": {"amount": n, "currency": currency}} for n in (14999, 15000, 19999)
    )
    repo.commit({policy: CAP % (10000, currency), "corpora/gifts.jsonl": jsonl(gifts)})
    repo.write({policy: CAP % (20000, currency)})
    page = show.source(page_of(repo))
    page.get_by_label("Amount from").fill(least)
    expect(page.locator("td.sum")).to_have_text(shown)
    assert f"2 of 3 flipped cases: {total}." in found(page)
    assert search(page, f"amount:{least}") == [2]
    assert search(page, f"currency:{currency}") == [2, 3]


def test_a_made_up_example_shows_minor_units_as_money(show, tmp_path):
    repo, policy = Repo(tmp_path / "gifts"), "policies/gifts.constraints.yml"
    repo.commit({policy: CAP % (10000, "USD")})
    repo.write({policy: CAP % (10001, "USD")})
    expect(show.source(page_of(repo)).locator("article").first).to_contain_text("payment.amount: USD 100.01")


def test_all_that_a_row_shows_is_found_by_its_name(show, repo, plain):
    page, flip = show.source(plain), repo.report()["items"][0]["flips"][1]
    expected = {
        "currency:EUR": [4, 5],
        "action.currency:usd": [1, 2, 3],
        'amount:"EUR 7,000"': [4],
        "Before:approval": [1, 2, 3, 4, 5],
        "After:allow": [1, 2, 3, 4, 5],
        "after:deny": [6, 7],
        "after:approval": [],
        "finance.jsonl:2": [2],
        "nance.jsonl:2": [],
        "Place:corpora/finance.jsonl:3": [3],
        "place:finance.jsonl": [1, 2, 3, 4, 5, 6, 7],
        f"case:{flip['id']}": [2],
        "finance.jsonl:8": [],
    }
    for words, lines in expected.items():
        assert search(page, words) == lines, words
        assert "does not show" not in found(page), words
    assert "No case that flips is at finance.jsonl:8." in found(page)


def test_a_currency_is_found_in_every_case_though_only_one_rule_reads_it(show):
    rule = 'deny when action.kind == "wire" and action.currency == "EUR" and action.amount > 1\n'
    cases = [payment(6000, currency="EUR"), payment(300, currency="EUR", kind="wire"), payment(7000)]
    page = show(impact_of(changed_set(new=limit_policy(10000) + rule, cases=cases)))
    assert search(page, "currency:EUR") == [1, 2]
    assert found(page) == "Showing 2 of 2 items, with 2 of 3 flipped cases: EUR 6,300."
    assert [row["action.currency"] for row in saved_rows(page)] == ["EUR", "EUR"]


def test_cases_without_an_amount_are_never_called_withheld(show):
    notes = changed_set(
        "notes", new='deny when action.kind == "note"\n', cases=[{"action": {"kind": "note"}}]
    )
    page = show(impact_of(changed_set(), notes))
    assert search(page, "amount:7000") == [4]
    assert found(page) == "Showing 1 of 2 items, with 1 of 5 flipped cases: USD 7,000."


def test_the_amount_of_the_other_language_is_not_called_withheld(show, tmp_path):
    repo, policy = Repo(tmp_path / "both"), "policies/gifts.constraints.yml"
    gift = {"action": "gift.send", "payment": {"amount": 15000, "currency": "USD"}}
    repo.commit(FINANCE | {policy: CAP % (10000, "USD"), "corpora/gifts.jsonl": jsonl([gift])})
    repo.write({policy: CAP % (20000, "USD"), "policies/finance.policy": limit_policy(10000)})
    page = show.source(page_of(repo))
    assert search(page, "action.amount:7000") == [4]
    assert "The amount has another path in 1 case: search for amount:7000." in found(page)
    assert "withheld" not in found(page)


def test_the_csv_says_what_is_withheld_and_what_is_missing(show, plain):
    rows = saved_rows(show.source(plain))
    assert [row["Amount"] for row in rows[4:]] == ["8000.10", "(no amount)", "(withheld)"]
    rule = 'deny when action.note == "x"\n'
    page = show(
        impact_of(
            changed_set(cases=[payment(6000)]), changed_set("notes", new=rule, cases=[payment(1, note="x")])
        )
    )
    assert [row["action.note"] for row in saved_rows(page)] == ["(withheld)", "x"]


def test_a_comparison_in_the_search_points_to_the_amount_filter(show, plain):
    page = show.source(plain)
    for words in "amount:>600", "amount:<=600", "amount>600", "amount > 600", "amount:600..900":
        assert search(page, words) == []
        assert "use the filters “Amount from” and “Amount up to”." in found(page), words


def test_both_bounds_of_a_range_count_and_include_their_ends(show):
    page = show(impact_of(changed_set()))
    page.get_by_label("Amount up to").fill("8,200")
    assert shown_lines(page) == [3, 4, 5]
    page.get_by_label("Amount from").fill("7000")
    assert shown_lines(page) == [4, 5]
    page.get_by_label("Amount up to").fill("8199.99")
    assert shown_lines(page) == [4]


def test_a_value_is_found_however_it_is_written(show):
    notes = ["1e3", "[25E-1]", '"run-12"', '"run-12--b"', '"a::run-12"', '"so...run-12"', r'"say \"hi\""']
    notes += ['"O\'Brien"', r'"zero\u200cwidth"']
    row = json.dumps(payment(6000, note="NOTE"))
    changed, (item,) = changed_set(cases=[row.replace('"NOTE"', note).encode() for note in notes])
    page = show(impact_of((changed, [replace(item, shown=(*item.shown, ("action", "note")))])))
    expected = {
        "1000": [1],
        "note:1,000": [1],
        "1e3": [1],
        "2.5": [2],
        "run-12": [3, 6],
        "run-12--b": [4],
        'note:"say “hi”"': [7],
        "o\u2019brien": [8],
        r"note:zero\u200cwidth": [9],
    }
    assert {words: search(page, words) for words in expected} == expected


def test_every_currency_has_its_total_and_the_same_four_are_named_everywhere(show):
    amounts = {"USD": 9999, "EUR": 5004, "CHF": 5003, "CAD": 5002, None: 5001}
    page = show(impact_of(changed_set(cases=[payment(n, currency=code) for code, n in amounts.items()])))
    four = Totals.of(Money(Decimal(n), Unit(code)) for code, n in amounts.items()).in_words()
    assert "USD" not in four
    expect(page.locator("#overview")).to_contain_text(four)
    assert found(page).endswith(f": {four}. The other sum is USD 9,999.")
    expect(page.locator("article .totals")).to_contain_text("EUR 5,004 in 1 case; USD 9,999 in 1 case.")
    assert "The other sum is USD 9,999." in printed(page)


def test_a_total_says_when_it_is_net_of_negative_amounts(show):
    rule = "deny when action.amount < 100\n"
    page = show(impact_of(changed_set(new=rule, cases=[payment(50), payment(-20)])))
    assert found(page).endswith(": USD 30 net of negative amounts.")

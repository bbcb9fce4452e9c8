"""The HTML page's rows: sorted, paged, saved as CSV and printed."""

import re
from dataclasses import replace

import pytest
from playwright.sync_api import expect

from tests.report.impacts import changed_set, governance, impact_of
from tests.support.html_page import Viewer, printed, saved, saved_rows, search, shown_cases, shown_lines
from tests.support.repos import limit_policy, payment


def with_notes(cases):
    changed, (item,) = changed_set(cases=cases, old=limit_policy(5), new=limit_policy(10**20))
    return impact_of((changed, [replace(item, shown=(*item.shown, ("action", "note")))]))


def sort(page, name):
    page.get_by_role("button", name=f"Sort by {name}").click()
    return shown_lines(page)


def test_rows_sort_by_any_column_in_both_directions(show):
    cases = [payment(900, note="run-10"), payment(10000, note="run-9"), payment(95.5)]
    page = show(with_notes([*cases, payment(20000, currency="EUR", note="alpha")]))
    assert sort(page, "action.amount") == [4, 3, 1, 2]  # Each currency keeps together.
    assert sort(page, "action.amount") == [2, 1, 3, 4]
    expect(page.locator("th[aria-sort=descending] button")).to_be_focused()
    assert sort(page, "action.note") == [4, 2, 1, 3]
    assert sort(page, "action.note") == [1, 2, 4, 3]  # A case without the field stays last.
    assert search(page, "run*") == [1, 2]
    page.set_viewport_size({"width": 390, "height": 800})
    assert sort(page, "action.note") == [2, 1]


def test_pages_of_any_size_hold_each_row_once(show):
    impact = impact_of(changed_set(cases=[payment(5000 + n) for n in range(230)]))
    page = show(impact)
    assert len(shown_cases(page)) == 25
    page.get_by_label("Rows a page").select_option("100")
    seen = shown_cases(page)
    for _ in range(2):
        page.get_by_role("button", name="Next").click()
        seen += shown_cases(page)
    assert seen == list(impact.items[0].flip_ids)
    expect(page.get_by_role("button", name="Next")).to_be_disabled()
    page.get_by_role("button", name="First").click()
    expect(page.locator(".pager span")).to_have_text("1 to 100 of 230")
    page.get_by_role("button", name="Last").click()
    page.reload()
    expect(page.locator(".pager span")).to_have_text("201 to 230 of 230")


def test_the_csv_holds_every_matching_row_in_the_order_shown(show):
    impact = with_notes([payment(1000.5 + n, secret="private words") for n in range(60)])
    page, (item,) = show(impact), impact.items
    page.get_by_label("Amount from").fill("1010")
    sort(page, "Place")
    rows = saved_rows(page)
    assert [row["Case"].lstrip("'") for row in rows] == list(item.flip_ids[:9:-1])
    assert rows[0] == {
        "Edit": item.title,
        "Item": item.id,
        "Set": "finance",
        "Direction": "loosens",
        "Item's review": "open",
        "Case": item.flip_ids[-1],
        "Corpus": "corpora/finance.jsonl",
        "Line": "60",
        "Removed": "false",
        "Before": "approval by finance_admin within 4h, escalating to the reporting line",
        "After": "allow",
        "Rule before": item.cause[0].clause.label,
        "Rule after": "default",
        "Amount": "1059.50",
        "Currency": "USD",
        "action.kind": "payment.issue",
        "action.note": "(missing)",
    }


def test_users_text_stays_text_in_the_csv(show):
    kept = [
        'say "hi", twice',
        "two\r\nlines\nmore",
        "請求書 🙂 مرحبا",
        "zero\u200cwidth",
        "run-12",
        "a=b",
        "",
    ]
    guarded = ["=1+1", "+1+1", "-2+3", "@SUM(A1)", "\t=1", " =1", "\uff1d1", "'quoted", "(missing)", "#N/A"]
    guarded += ["0012", "1e5", "1-2", "2026-11-02", "12:30", "MAR1", "TRUE", "$5", "12345678901234567890"]
    others = {
        "a;=1+1": "a;'=1+1",
        "a\n=1+1": "a\n'=1+1",
        -5: "-5",
        10**18 + 1: f"'{10**18 + 1}",
        True: "true",
    }
    page = show(with_notes([payment(6000, note=note) for note in (*kept, *guarded, *others)]))
    expected = [*kept, *(f"'{text}" for text in guarded), *others.values()]
    assert [row["action.note"] for row in saved_rows(page)] == expected
    assert saved(page).startswith(b'\xef\xbb\xbf"Edit",')


def test_a_currency_and_a_set_are_guarded_in_the_csv_too(show):
    (row,) = saved_rows(show(impact_of(changed_set("=set", cases=[payment(6000, currency="=1+1")]))))
    assert (row["Set"], row["Amount"], row["Currency"]) == ("'=set", "6000", "'=1+1")


def places_in(text, name):
    return [int(line) for line in re.findall(rf"corpora/{name}\.jsonl:(\d+) [a-z2-7]{{26}}", text)]


def test_a_print_holds_every_item_and_every_row_and_no_control(show):
    cases = [payment(5000 + n) for n in range(30)]
    details = [f"setting {n} changed" for n in range(3)]
    impact = impact_of(*(changed_set(f"s{n}", cases=cases) for n in range(35)), extra=[governance(*details)])
    page = show(impact)
    page.get_by_role("button", name="Next").first.click()
    page.get_by_label("Tick this item").first.check()
    page.get_by_label("Reason").fill("my private draft")
    nodes, text = page.locator("*").count(), printed(page)
    assert "This print holds every item (36). Printed: all 1,050 recorded cases." in text
    assert [item.id for item in impact.items if item.id not in text] == []
    assert [id for item in impact.items for id in item.flip_ids if id not in text] == []
    assert all(detail in text for detail in details)
    for control in "/kernos approve", "my private draft", "Tick this item", "Previous", "as CSV", "Left out":
        assert control not in text
    assert page.locator("*").count() == nodes
    expect(page.locator(".pager span").first).to_have_text("26 to 30 of 30")


def test_a_filtered_print_holds_every_item_and_says_what_the_filters_hide(show):
    refunds = changed_set("refunds", limit_policy(8000), limit_policy(5000), [payment(6000), payment(6500)])
    impact = impact_of(changed_set(), refunds, extra=[governance("prove: true becomes false")])
    page = show(impact)
    page.select_option("#set", "finance")
    page.get_by_label("Amount from").fill("7000")
    text = printed(page)
    assert [item.id for item in impact.items if item.id not in text] == []
    assert (places_in(text, "finance"), places_in(text, "refunds")) == ([4, 5, 6], [])
    assert "Printed: 3 of 6 recorded cases. Left out: 3 cases that the filters hide." in text
    assert "Filters: set finance; amount from 7,000." in text
    assert "Printed: 3 of 4 recorded cases. Left out: 1 case that the filters hide." in text
    assert "Printed: 0 of 2 recorded cases. Left out: 2 cases that the filters hide." in text


def test_a_print_without_room_names_the_rows_that_it_leaves_out(show):
    page = show(impact_of(changed_set("big", cases=[payment(5000 + n) for n in range(2500)]), changed_set()))
    for _ in range(2):
        page.get_by_role("button", name="Sort by action.amount").first.click()
    text = printed(page)
    assert places_in(text, "big") == list(range(2500, 504, -1))
    assert places_in(text, "finance") == [3, 4, 5, 6]
    assert "Printed: 2,000 of 2,504 recorded cases. Left out: 504 cases for lack of room." in text
    assert (
        "Sorted by action.amount, descending. Printed: 1,996 of 2,500 recorded cases. Left out: 504 cases "
        "for lack of room, namely 504 cases with action.amount from USD 5,503 to USD 5,000."
    ) in text


def test_a_print_names_scattered_rows_by_value_and_neighbours_by_line(show):
    # Odd lines hold USD 6,000, and even ones rising amounts of euros.
    cases = [payment(6000) if line % 2 else payment(5000 + line, currency="EUR") for line in range(1, 2005)]
    page = show(impact_of(changed_set(cases=[*cases, payment(7000), payment(8000)])))

    def note():
        page.evaluate("dispatchEvent(new Event('beforeprint'))")
        return page.locator("article .omissions").text_content()

    assert note().endswith("namely 6 cases from line 2001 to line 2006 of corpora/finance.jsonl.")
    sort(page, "action.amount")
    assert note().endswith(
        "namely 4 cases from line 1997 to line 2003 of corpora/finance.jsonl with action.amount USD 6,000; "
        "2 cases with action.amount from USD 7,000 to USD 8,000."
    )


def test_the_values_of_each_case_and_those_of_all_are_on_screen_and_in_print(show):
    page = show(with_notes([payment(6001, note="first-note"), payment(7002, note="second-note")]))
    shared = page.locator(".cases .shared")
    expect(shared).to_be_visible()
    for words in "In every case", 'action.kind: "payment.issue"', "Before: approval by", "After: allow":
        expect(shared).to_contain_text(words)
    text = printed(page)
    assert re.search(
        r'In every case ?action.kind: "payment.issue" ?Before: approval by .* ?After: allow', text
    )
    assert re.search(r'USD 6,001 ?"first-note" ?corpora/finance.jsonl:1', text)
    assert re.search(r'USD 7,002 ?"second-note" ?corpora/finance.jsonl:2', text)


@pytest.mark.parametrize("run", ["run-9%02d", "123e4567-e89b-12d3-a456-4266141740%02d", "W" * 45 + "-%02d"])
def test_a_print_breaks_no_id_and_no_short_value_beside_a_long_one(show, run):
    notes = [f"{'w' * 300} {'so ' * n}see ticket-{n}-of-many" for n in range(12)]
    cases = [payment(6000 + n, note=note, run=run % n) for n, note in enumerate(notes)]
    changed, (item,) = changed_set(cases=cases)
    item = replace(item, shown=(*item.shown, ("action", "run"), ("action", "note")))
    text = printed(show(impact_of((changed, [item]))))
    for n, id in enumerate(item.flip_ids):
        for words in (
            id,
            run % n,
            f"USD {6000 + n:,}",
            f"ticket-{n}-of-many",
            f"corpora/finance.jsonl:{n + 1}",
        ):
            assert words in text


def test_a_print_without_javascript_says_that_it_has_no_rows(browser, tmp_path):
    impact = impact_of(changed_set())
    with browser.new_context(offline=True, java_script_enabled=False) as context:
        text = printed(Viewer(context, tmp_path)(impact))
    assert impact.items[0].id in text
    assert "This print holds every item, and none of the recorded cases" in text

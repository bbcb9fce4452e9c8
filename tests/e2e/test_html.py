"""The HTML report in headless Chromium: its layout, its command and its safety."""

import pytest
from playwright.sync_api import expect

from kernos_gitops.core.text import printable
from kernos_gitops.review.commands import Command, parse
from tests.report.impacts import LINKS, changed_set, filled_with, governance, impact_of, review_of
from tests.report.rendered import HOSTILE
from tests.review.made_up import decide, say
from tests.support.html_page import command, found, saved_rows, search, shown_items, shown_lines
from tests.support.repos import limit_policy, payment

PHONE = {"width": 320, "height": 640}

# Four items: finance loosens and reroutes, refunds tightens, and the settings change.
MIXED = impact_of(
    changed_set(new=limit_policy(10000).replace("4h", "8h")),
    changed_set("refunds", limit_policy(8000), limit_policy(5000), [payment(n) for n in (6000, 6000, 7777)]),
    extra=[governance("prove: true becomes false")],
)


def test_it_has_the_summary_the_plot_and_links_to_the_rows(show):
    page = show(impact_of(changed_set()))
    expect(page.locator("h1")).to_have_text("1 edit needs review")
    expect(page.locator(".findings")).to_contain_text("4 payments no longer need finance_admin")
    old, new = (page.locator(f"line.{age}").bounding_box()["x"] for age in ("old", "new"))
    bars = [bar.bounding_box()["x"] for bar in page.locator("rect").all()]
    assert [5000 + 5000 * (x - old) / (new - old) for x in bars] == pytest.approx(
        [5500, 7000, 8200, 9800], abs=100
    )
    link = page.get_by_role("link", name="corpora/finance.jsonl:3")
    expect(link).to_have_attribute("href", f"{LINKS.blob_after}/corpora/finance.jsonl#L3")


def test_a_change_without_items_says_why(show):
    page = show(impact_of())
    expect(page.locator("header")).to_contain_text(
        "No policy, corpus, directory or settings file has changed."
    )
    expect(page.locator("input")).to_have_count(0)


def test_the_choices_narrow_the_items(show):
    loosens, reroutes, tightens, settings = (item.id for item in MIXED.items)
    page = show(MIXED, review_of(MIXED, [reroutes]))
    for id, value, items in (
        ("category", "tightens", [tightens]),
        ("set", "finance", [loosens, reroutes]),
        ("state", "approved", [reroutes]),
    ):
        page.select_option(f"#{id}", value)
        assert shown_items(page) == items
        expect(page.locator(".edit:visible")).to_have_count(1)
        page.get_by_role("button", name="Remove the filters").click()
    assert shown_items(page) == [loosens, reroutes, tightens, settings]
    page.select_option("#category", "tightens")
    page.select_option("#set", "finance")
    assert found(page) == "No item passes the filters."


def test_the_overview_leads_to_an_edit_that_a_filter_hides(show):
    page = show(MIXED)
    page.select_option("#category", "tightens")
    page.locator("#overview a").last.click()
    expect(page.get_by_role("heading", name="The settings changed")).to_be_in_viewport()


def test_ticks_build_the_command_that_covers_just_them(show):
    page = show(MIXED)
    loosens, reroutes, tightens, settings = MIXED.items
    wholes = page.get_by_label("Tick this item")
    expect(page.locator("#bar")).to_be_hidden()
    page.get_by_label("corpora/finance.jsonl:4").check()
    assert command(page) == f"/kernos approve {loosens.flip_ids[1]} "
    wholes.nth(0).check()
    assert command(page) == f"/kernos approve {loosens.id} "
    wholes.nth(1).check()
    wholes.nth(3).check()
    page.get_by_label("corpora/refunds.jsonl:1").check()
    expect(page.get_by_label("corpora/refunds.jsonl:2")).to_be_checked()  # the same row again
    search(page, "nowhere")
    page.get_by_label("Decision", exact=True).select_option("reject")
    page.get_by_label("Reason").fill("too wide")
    ids = loosens.id, reroutes.id, tightens.flip_ids[0], settings.id
    assert parse(command(page)) == [Command("reject", ids, "too wide")]
    page.get_by_role("button", name="Clear").click()
    expect(page.locator("article input:checked")).to_have_count(0)


def test_an_approval_leaves_out_a_rejected_item_and_the_page_shows_what_holds_the_change(show):
    rejected, other, *_ = MIXED.items
    said = [say("reject", rejected.id), say("reject", "a" * 26, reason="<b>too high</b>")]
    page = show(MIXED, decide(MIXED, *said))
    expect(page.locator("header .notice").first).to_contain_text("<b>too high</b>")
    wholes = page.get_by_label("Tick this item")
    wholes.nth(0).check()
    assert command(page) == ""
    expect(page.locator("#advice")).to_contain_text("Rejected items are left out")
    wholes.nth(1).check()
    assert command(page) == f"/kernos approve {other.id} "
    page.get_by_label("Decision", exact=True).select_option("reject")
    assert command(page) == f"/kernos reject {rejected.id} {other.id} "


def test_a_keyboard_is_enough(show):
    impact = impact_of(changed_set(cases=[payment(5000 + n) for n in range(200)]))
    page = show(impact)

    def press_until(key, selector):
        for _ in range(40):
            page.keyboard.press(key)
            if page.locator(f"{selector}:focus").count():
                return
        pytest.fail(f"{key} never reached {selector}")

    page.keyboard.press("/")
    page.keyboard.type("5*")
    press_until("Tab", "button[value=next]")
    page.keyboard.press("Enter")
    expect(page.locator(".pager span")).to_contain_text("26 to 50 of")
    press_until("Tab", ".cases input")
    ticked = page.locator(":focus").get_attribute("value")
    page.keyboard.press("Space")
    page.keyboard.press("Enter")
    page.keyboard.type("a/b agreed\n")
    expect(page.locator("#advice")).to_contain_text("Copied")
    assert ticked in impact.items[0].flip_ids
    assert page.evaluate("navigator.clipboard.readText()") == f"/kernos approve {ticked} a/b agreed"


@pytest.mark.parametrize("report", [(MIXED, None), filled_with("w" * 300)], ids=["usual", "long words"])
def test_nothing_is_wider_than_a_phone(show, report):
    page = show(*report)
    page.set_viewport_size(PHONE)
    page.get_by_label("Tick this item").first.check()
    too_wide = """[...document.querySelectorAll("body *:not(option)")]
        .filter((node) => node.getBoundingClientRect().right > innerWidth).map((node) => node.outerHTML)"""
    assert page.evaluate(too_wide) == []
    expect(page.get_by_role("button", name="Copy")).to_be_in_viewport(ratio=1)


def test_hostile_text_stays_text(show):
    def tags(page):
        return page.evaluate("[...document.querySelectorAll(':not(wbr)')].map((node) => node.tagName)")

    plain = tags(show(*filled_with("Plain")))
    text = "'\"><!--<script>" + "".join(HOSTILE)
    page = show(*filled_with(text))
    assert tags(page) == plain
    assert printable(text) in page.locator(".edit h2").first.text_content()
    assert printable(text) in page.locator(".findings li").first.text_content()
    assert "<img src=x onerror=alert(1)></script>" in page.locator(".cases").text_content()
    addresses = [link.get_attribute("href") for link in page.locator("a").all()]
    assert all(address.startswith(("https://forge.example/", "#edit-")) for address in addresses)


def test_the_policy_stops_a_script_that_is_not_ours(show):
    page = show(MIXED)
    page.evaluate(
        "document.body.append(Object.assign(document.createElement('script'), {text: 'window.ran = true'}))"
    )
    assert page.evaluate("window.ran") is None
    assert "Content Security Policy" in show.complaints.pop().text


def test_100_000_flips_are_all_there_and_few_are_drawn(show):
    changed, (item,) = changed_set(cases=[payment(5000 + n / 25) for n in range(100_000)])
    page = show(impact_of((changed, [item])))
    expect(page.locator(".pager span")).to_have_text("1 to 25 of 100,000")
    assert page.locator("*").count() < 600
    page.get_by_role("button", name="Sort by action.amount").click()
    page.get_by_role("button", name="Sort by action.amount").click()
    expect(page.locator("td.sum").first).to_have_text("USD 8,999.96")
    assert len(saved_rows(page)) == 100_000
    last = item.flip_ids[-1]
    search(page, last)
    page.get_by_label("corpora/finance.jsonl:100000").check()
    assert command(page) == f"/kernos approve {last} "


def test_the_end_of_the_page_can_be_scrolled_clear_of_the_command_bar(show):
    page = show(MIXED, decide(MIXED, say("reject", MIXED.items[0].id)))
    page.set_viewport_size(PHONE)
    page.get_by_label("Tick this item").first.check()
    page.evaluate("scrollTo(0, document.body.scrollHeight)")
    text, bar = page.locator("#checked").bounding_box(), page.locator("#bar").bounding_box()
    assert text["y"] + text["height"] <= bar["y"]


def come_back(page):
    other = page.url.replace("report.html", "other.html")
    page.goto(other)
    page.go_back()


@pytest.mark.parametrize("leave", [come_back, lambda page: page.reload()], ids=["back", "reload"])
def test_ticks_command_and_filters_come_back_together(show, leave):
    show.file.with_name("other.html").write_text("<p>Another page")
    page = show(MIXED)
    loosens, reroutes, *_ = MIXED.items
    page.get_by_label("Tick this item").nth(1).check()
    page.get_by_label("corpora/finance.jsonl:4").check()
    page.get_by_label("Decision", exact=True).select_option("reject")
    page.get_by_label("Reason").fill("too wide")
    page.get_by_label("Amount from").fill("7000")
    for _ in range(2):
        page.get_by_role("button", name="Sort by Place").first.click()
    before = found(page), shown_lines(page)
    leave(page)
    assert command(page) == f"/kernos reject {loosens.flip_ids[1]} {reroutes.id} too wide"
    assert (found(page), shown_lines(page)) == before
    wholes = [box.is_checked() for box in page.get_by_label("Tick this item").all()]
    assert wholes == [False, True, False, False]
    ticked = page.locator(".cases input:checked:enabled")
    assert ticked.get_attribute("value") == loosens.flip_ids[1]
    page.get_by_role("button", name="Clear").click()
    leave(page)
    expect(page.locator("article input:checked")).to_have_count(0)
    expect(page.locator("#bar")).to_be_hidden()


def test_without_storage_neither_ticks_nor_command_come_back(show):
    show.file.with_name("other.html").write_text("<p>Another page")
    show.page.add_init_script("Object.defineProperty(window, 'sessionStorage', {get() { throw Error() }})")
    page = show(MIXED)
    page.get_by_label("Tick this item").first.check()
    assert command(page) == f"/kernos approve {MIXED.items[0].id} "
    come_back(page)
    expect(page.locator("article input:checked")).to_have_count(0)
    assert command(page) == ""


def test_ticks_do_not_reach_another_report_in_the_same_file(show):
    show(MIXED).get_by_label("Tick this item").first.check()
    page = show(impact_of(changed_set(new=limit_policy(20000))))
    expect(page.locator("article input:checked")).to_have_count(0)
    assert command(page) == ""

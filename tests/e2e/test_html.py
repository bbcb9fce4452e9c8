"""The HTML report in headless Chromium."""

import pytest
from playwright.sync_api import expect, sync_playwright

from kernos_gitops.core.text import printable
from kernos_gitops.report import html
from kernos_gitops.review.commands import Command, parse
from tests.report.impacts import LINKS, changed_set, filled_with, governance, impact_of, review_of
from tests.report.rendered import HOSTILE
from tests.review.made_up import decide, say
from tests.support.gitea import tool
from tests.support.repos import limit_policy, payment

QUIET = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"]
QUIET += ["--disable-background-networking", "--disable-component-update"]
PHONE = {"width": 320, "height": 640}

# Four items: finance loosens and reroutes, refunds tightens, and the settings change.
MIXED = impact_of(
    changed_set(new=limit_policy(10000).replace("4h", "8h")),
    changed_set("refunds", limit_policy(8000), limit_policy(5000), [payment(n) for n in (6000, 6000, 7777)]),
    extra=[governance("prove: true becomes false")],
)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=tool("chromium"), args=QUIET)


@pytest.fixture
def show(browser, tmp_path):
    """Opens a report from a file. The test fails if the page logs anything or asks for anything else."""
    context = browser.new_context(offline=True, permissions=["clipboard-read", "clipboard-write"])
    page, file, complaints = context.new_page(), tmp_path / "report.html", []
    for event in "console", "pageerror", "dialog":
        page.on(event, lambda what: complaints.append(what))
    page.on("request", lambda request: request.url == file.as_uri() or complaints.append(request.url))

    def open_report(impact, review=None):
        with file.open("wb") as out:
            html.write(impact, out, review, LINKS)
        page.goto(file.as_uri())
        return page

    open_report.complaints = complaints
    yield open_report
    context.close()
    assert complaints == []


def shown_items(page):
    return [card.get_attribute("data-id") for card in page.locator("article:visible").all()]


def command(page):
    return page.get_by_label("Command", exact=True).input_value()


def test_it_has_the_summary_the_plot_and_links_to_the_rows(show):
    page = show(impact_of(changed_set()))
    expect(page.locator("h1")).to_have_text("1 item needs review")
    expect(page.locator("article h2")).to_contain_text("4 payments from 5,500 to 9,800 USD no longer need")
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


def test_search_and_filters_narrow_items_and_cases(show):
    loosens, reroutes, tightens, settings = (item.id for item in MIXED.items)
    page = show(MIXED, review_of(MIXED, [reroutes]))
    search = page.get_by_label("Search")
    for words, items, cases in [
        ("7777", [tightens], 1),
        ("PAYMENT.issue 8200", [loosens], 1),
        (MIXED.items[0].flip_ids[2], [loosens], 1),
        ("no longer need", [loosens], 4),
        ("prove false", [settings], 0),
        ("nowhere", [], 0),
        ("", [loosens, reroutes, tightens, settings], 8),
    ]:
        search.fill(words)
        assert shown_items(page) == items
        expect(page.locator("article:not([hidden]) .cases li")).to_have_count(cases)
    for id, value, items in (
        ("category", "tightens", [tightens]),
        ("set", "finance", [loosens, reroutes]),
        ("state", "approved", [reroutes]),
    ):
        page.select_option(f"#{id}", value)
        assert shown_items(page) == items
        page.select_option(f"#{id}", "")
    page.get_by_label("Amount from").fill("7000")
    page.get_by_label("Amount up to").fill("7777")
    expect(page.locator("#found")).to_contain_text("Showing 2 of 4 items, with 2 cases.")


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
    page.get_by_label("Search").fill("nowhere")
    page.get_by_label("Decision", exact=True).select_option("reject")
    page.get_by_label("Reason").fill("too wide")
    ids = loosens.id, reroutes.id, tightens.flip_ids[0], settings.id
    assert parse(command(page)) == [Command("reject", ids, "too wide")]
    page.get_by_role("button", name="Clear").click()
    expect(page.locator("input:checked")).to_have_count(0)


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
    page.keyboard.type("51")
    press_until("Tab", "button[value='1']")
    page.keyboard.press("Enter")
    expect(page.locator(".pager span")).to_contain_text("11 to 20 of")
    press_until("Shift+Tab", ".cases input")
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
        return page.evaluate("[...document.querySelectorAll('*')].map((node) => node.tagName)")

    plain = tags(show(*filled_with("plain")))
    text = "'\"><!--<script>" + "".join(HOSTILE)
    page = show(*filled_with(text))
    assert tags(page) == plain
    assert page.locator("article h2").first.text_content() == f"Loosens {printable(text)}"
    assert "<img src=x onerror=alert(1)></script>" in page.locator(".cases").text_content()
    assert all(a.get_attribute("href").startswith("https://forge.example/") for a in page.locator("a").all())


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
    expect(page.locator(".pager span")).to_have_text("1 to 10 of 100,000")
    assert page.locator("*").count() < 500
    last = item.flip_ids[-1]
    page.get_by_label("Search").fill(last)
    page.get_by_label("corpora/finance.jsonl:100000").check()
    assert command(page) == f"/kernos approve {last} "

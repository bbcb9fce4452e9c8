"""The HTML page's head, overview and edits, as the real command and a real run of the gate write them."""

import json
from datetime import UTC, datetime
from pathlib import Path

from playwright.sync_api import expect

from tests.support.fake_github import FakeGitHub
from tests.support.gate import CORPUS, NAMED, POLICY, RAISE, Gate
from tests.support.html_page import command, page_of, printed, saved_rows, shown_items
from tests.support.repos import FINANCE, Repo, jsonl, limit_policy, payment

KINDS = ["credit", "refund", "voucher"]


def head_of(page):
    terms, values = (page.locator(f"#origin {tag}").all_inner_texts() for tag in ("dt", "dd"))
    return dict(zip(terms, values, strict=True))


def this_minute():
    return datetime.now(UTC).strftime("%Y-%m-%d %H:%M UTC")


def test_a_local_page_names_the_repository_the_branches_and_the_date(show, tmp_path):
    repo = Repo(tmp_path / "clone")
    base = repo.commit(FINANCE)
    repo.git("remote", "add", "origin", "https://ann:hunter2@forge.example/acme/rules.git")
    repo.branch("raise-<b>")
    head = repo.commit(RAISE)
    earliest, source = this_minute(), page_of(repo, "--base", "main", "--head", "HEAD")
    page = show.source(source)
    facts = head_of(page)
    assert earliest <= facts.pop("Date") <= this_minute()
    assert facts == {
        "Repository": "acme/rules",
        "Change": f"raise-<b> {head[:10]}",
        "Base": f"main {base[:10]}",
        "Made by": "kernos-gitops diff, which reads no reviews",
    }
    assert "hunter2" not in source
    assert "acme/rules" in printed(page)
    repo.git("remote", "set-url", "origin", str(tmp_path / "elsewhere"))
    source = page_of(repo, "--base", "main")
    facts = head_of(show.source(source))
    assert (facts["Repository"], facts["Change"]) == ("clone", "the working tree of raise-<b>")
    assert tmp_path.name not in source


def test_an_edit_has_one_section_with_its_items_and_its_changed_words_marked(show, tmp_path):
    repo = Repo(tmp_path / "clone")
    repo.commit(FINANCE)
    repo.write({POLICY: limit_policy(10000).replace("4h", "8h")})
    page, report = show.source(page_of(repo)), repo.report()
    expect(page.locator("del")).to_have_text(["5000", "4h"])
    expect(page.locator("ins")).to_have_text(["10000", "8h"])
    expect(page.locator(".edit")).to_have_count(1)
    assert shown_items(page) == [item["id"] for item in report["items"]]
    title = page.locator("#overview a").inner_text()
    expect(page.locator(".edit h2")).to_have_text(title)
    figures = [
        "Loosens 4 of 7 recorded cases, worth USD 30,500",
        "Reroutes the approval of 1 of 7 recorded cases, worth USD 12,000",
    ]
    expect(page.locator("#overview .figure")).to_have_text(figures)
    expect(page.locator("article h3")).to_have_text(figures)
    terminal = " ".join(repo.cli("diff").stdout.split())
    assert all(words in terminal for words in (title, *figures))


def test_one_value_in_a_long_list_shows_at_a_glance_and_the_whole_list_is_kept(show, tmp_path):
    vendors = [f"vendor{n}" for n in range(500)]
    changed = [*vendors[:100], *vendors[101:300], "newcomer", *vendors[300:]]
    repo = Repo(tmp_path / "clone")
    repo.commit({POLICY: f"deny when action.target in {json.dumps(vendors)}\n"})
    repo.write({POLICY: f"deny when action.target in {json.dumps(changed)}\n"})
    page = show.source(page_of(repo))
    page.set_viewport_size({"width": 390, "height": 844})
    expect(page.locator("del:visible")).to_have_text(['"vendor100"'])
    expect(page.locator("ins:visible")).to_have_text(['"newcomer"'])
    assert page.locator(".edit > dl").bounding_box()["height"] < 422
    text = printed(page)
    assert [vendor for vendor in changed if f'"{vendor}"' not in text] == []
    expect(page.locator(".whole-text[open]")).to_have_count(0)
    page.get_by_text("The whole text").last.click()
    expect(page.locator(".whole-text[open] code")).to_contain_text(json.dumps(changed))


def limits(amount):
    return {POLICY: "".join(limit_policy(amount).replace("payment.issue", kind) for kind in KINDS)}


def test_the_page_of_the_action_shows_who_approved_who_rejected_and_what_is_open(show, tmp_path):
    corpus = {CORPUS: jsonl(payment(n, kind=kind) for kind in KINDS for n in (6000, 7000))}
    with FakeGitHub(tmp_path / "hub", NAMED | limits(5000) | corpus) as hub:
        gate, pull = Gate(hub, tmp_path), hub.open_pull(limits(10000), branch="raise-limits")
        gate.judge(pull)
        approved, rejected, waiting = (
            [item["id"] for item in gate.last.report["items"] if kind in item["sentence"]] for kind in KINDS
        )
        gate.say(pull, f"/kernos approve {' '.join(approved)} agreed with treasury")
        no = hub.comment(pull, f"/kernos reject {' '.join(rejected)} far <b>too</b> high", "reviewer")
        assert gate.after(hub.events.issue_comment(no), pull, GITHUB_RUN_ID="7") == "failure"
        report, page = (
            gate.last.report,
            show.source(Path(gate.last.outputs["report-html"]).read_text("utf-8")),
        )

        facts = head_of(page)
        assert facts.pop("Date").startswith(f"{hub.now:%Y-%m-%d %H}")
        assert facts == {
            "Repository": f"{hub.runner_env['GITHUB_REPOSITORY']}, pull request #{pull.number}",
            "Change": f"raise-limits {pull.head[:10]}",
            "Base": f"main {report['base'][:10]}",
            "Made by": "this run of kernos-gitops",
        }
        expect(page.locator("h1")).to_have_text("1 of 3 edits rejected, 1 waiting")
        standings = ["Approved by reviewer", "Rejected by reviewer", "Waits for reviewer"]
        for kind, standing in zip(KINDS, standings, strict=True):
            expect(page.locator("#overview li", has_text=kind)).to_contain_text(standing, ignore_case=True)
        (ruling,) = next(item for item in report["items"] if item["id"] in rejected)["review"]["rulings"]
        link = page.locator(".edit", has_text="Rejected by").get_by_role("link", name="comment")
        expect(link).to_have_attribute("href", ruling["url"])
        states = {item["id"]: item["review"]["state"] for item in report["items"]}
        assert {(row["Item"], row["Item's review"]) for row in saved_rows(page)} == {
            (approved[0], "approved"),
            (rejected[0], "rejected"),
            (waiting[0], "open"),
        }
        text = printed(page)
        assert "agreed with treasury" in text
        assert "far <b>too</b> high" in text
        for state, ids in {"approved": approved, "rejected": rejected, "open": waiting}.items():
            page.select_option("#state", state)
            assert shown_items(page) == ids == [item for item in states if states[item] == state]

        page.select_option("#state", "")
        for item in *rejected, *waiting:
            page.locator(f"[data-id='{item}']").get_by_label("Tick this item").check()
        page.get_by_label("Reason").fill("checked every case")
        gate.say(pull, command(page))
        states |= dict.fromkeys(waiting, "approved")
        assert {item["id"]: item["review"]["state"] for item in gate.last.report["items"]} == states

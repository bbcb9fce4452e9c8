"""This module opens HTML reports in headless Chromium, and reads back what a user would take from them."""

import csv
import io
from pathlib import Path

from pypdf import PdfReader

from kernos_gitops.report import html
from tests.report.impacts import LINKS


class Viewer:
    """A viewer opens reports from a file, and notes whatever a page logs or asks for."""

    def __init__(self, context, folder):
        self.page, self.file, self.complaints = context.new_page(), folder / "report.html", []
        for event in "console", "pageerror", "dialog":
            self.page.on(event, lambda what: self.complaints.append(what))
        self.page.on("request", self._check)

    def __call__(self, impact, review=None):
        with self.file.open("wb") as out:
            html.write(impact, out, review, LINKS)
        return self._open()

    def source(self, text):
        """Opens a page that is already written."""
        self.file.write_text(text, encoding="utf-8")
        return self._open()

    def _open(self):
        self.page.goto(self.file.as_uri())
        return self.page

    def _check(self, request):
        if not request.url.startswith(self.file.parent.as_uri()):
            self.complaints.append(request.url)


def page_of(repo, *args):
    """Returns the page that the real command writes."""
    done = repo.cli("diff", "--format", "html", *args)
    assert done.returncode == 0, done.stderr
    return done.stdout


def shown_items(page):
    return page.locator("article:not(.filtered-out)").evaluate_all(
        "(all) => all.map((one) => one.dataset.id)"
    )


def shown_cases(page):
    """Returns the ids of the rows that are drawn."""
    return page.locator(".cases input").evaluate_all("(boxes) => boxes.map((box) => box.value)")


def shown_lines(page):
    places = page.locator(".cases td.source").all_text_contents()
    return [int(place.split()[0].rpartition(":")[2]) for place in places]


def search(page, words):
    """Returns the line numbers of the rows that a search shows."""
    page.get_by_role("searchbox").fill(words)
    return shown_lines(page)


def found(page):
    return page.locator("#found").inner_text()


def command(page):
    return page.get_by_label("Command", exact=True).input_value()


def saved(page):
    """Saves the CSV, and returns its bytes."""
    with page.expect_download() as download:
        page.get_by_role("button", name="as CSV").click()
    return Path(download.value.path()).read_bytes()


def saved_rows(page):
    return list(csv.DictReader(io.StringIO(saved(page).decode("utf-8-sig"), newline="")))


def printed(page):
    """Prints to PDF, and returns the text of that on one line."""
    pages = PdfReader(io.BytesIO(page.pdf(format="A4"))).pages
    return " ".join(" ".join(each.extract_text() for each in pages).split())

"""The way from a log to a report is followed as written, in a real shell."""

import json
import sysconfig

from tests.support.manual import follow, readme_section
from tests.support.repos import ROOT

PROGRAMS = sysconfig.get_path("scripts")


def test_the_readme_leads_from_a_log_to_a_report(tmp_path):
    way = readme_section("From your agent's log to a report")
    assert follow(way, tmp_path, PROGRAMS, PYTHONPATH=str(ROOT)) == 1


def test_the_page_on_import_joins_each_cancellation_with_its_booking(tmp_path):
    page = (ROOT / "docs/import.md").read_text(encoding="utf-8")
    assert follow(page, tmp_path, PROGRAMS, PYTHONPATH=str(ROOT)) == 3
    rows = (tmp_path / "corpora/support.jsonl").read_text().splitlines()
    actions = [json.loads(row)["action"] for row in rows]
    cancelled = [each for each in actions if each["kind"] == "cancel_reservation"]
    assert [(each["amount"], each["booking"]["cabin"]) for each in cancelled] == [
        (1840, "business"),
        (700, "economy"),  # The booking that was looked up last is another one.
        (129, "basic_economy"),
        (940, "business"),
    ]

"""The examples of `check` in the manual print what the page shows."""

import pytest

from tests.docs.test_manual import FENCE
from tests.support.repos import ROOT


@pytest.mark.parametrize(
    "heading", ["A misspelt value", "A corpus without cases", "A missing or quoted amount"]
)
def test_check_prints_what_the_section_shows(repo, heading):
    section = (ROOT / "docs/authoring.md").read_text().split(f"\n### {heading}\n")[1].split("\n### ")[0]
    shown = dict(FENCE.findall(section))
    repo.write({"policies/travel.policy": shown["policy"], "corpora/travel.jsonl": shown["json"]})
    done = repo.cli("check")
    assert (done.stdout, done.returncode) == (shown["text"], "warning" in shown["text"])

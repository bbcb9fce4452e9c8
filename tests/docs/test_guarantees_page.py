"""The files on the page about guarantees do what the page says, on this repository's own policies."""

import shutil

import pytest

from tests.docs.test_manual import blocks
from tests.support.repos import ROOT, Repo

PAGE = [ROOT / "docs/guarantees.md"]
POLICY, LIMIT = "policies/finance.policy", "action.amount >= 5000"
FIRST, WITHIN, TURNED_ROUND = ({text.partition("\n")[0][2:]: text} for text in blocks("yaml", PAGE))


@pytest.fixture
def repo(tmp_path):
    repo = Repo(tmp_path)
    for folder in "policies", "corpora":
        shutil.copytree(ROOT / folder, tmp_path / folder)
    return repo


def edit(repo, path, old, new):
    text = (repo.path / path).read_text()
    assert old in text
    repo.write({path: text.replace(old, new)})


def test_the_exemption_is_stopped_in_the_pages_words(repo):
    repo.commit(FIRST)
    assert repo.cli("check").returncode == 0
    edit(repo, POLICY, LIMIT, f'{LIMIT} and run.department != "treasury"')
    assert blocks("text", PAGE)[0] in repo.cli("diff").stdout


def test_the_cap_stops_a_dearer_stay(repo):
    repo.commit(WITHIN)
    edit(repo, "policies/hotel-booking.constraints.yml", "15000", "30000")
    assert repo.report()["state"] == "pending"
    edit(repo, "policies/hotel-booking.constraints.yml", "30000", "30001")
    assert repo.report()["state"] == "failure"


def test_only_the_test_that_is_turned_round_keeps_the_rule_for_a_missing_amount(repo):
    for files, state in (FIRST, "pending"), (TURNED_ROUND, "failure"):
        repo.commit(files)
        edit(repo, POLICY, "not (action.amount >= 0 or action.amount < 0)", "false")
        assert repo.report()["state"] == state
        repo.git("checkout", "--", POLICY)

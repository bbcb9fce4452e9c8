"""``released.bundle`` holds tags of format 1. Every later version must verify and read them."""

import csv
import io
import json

import pytest

from kernos_gitops.git.repository import Repository
from kernos_gitops.release import message
from kernos_gitops.release.history import GitHistory
from kernos_gitops.release.log_csv import _cell
from tests.support.releases import BUNDLE, clone_of

VERSIONS = {"booking": [1, 2], "finance": [7, 8, 9, 10, 11], "ops": [1, 2]}
REASON = '=1+1;@SUM(A1), per "memo" 承認'


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    return clone_of(BUNDLE, tmp_path_factory.mktemp("released"))


def test_every_tag_verifies(clone):
    done = clone.cli("verify")
    expected = [f"policy/{name}/v{n}: verified" for name, numbers in VERSIONS.items() for n in numbers]
    assert (done.returncode, done.stdout.splitlines()) == (0, expected)


def test_a_tag_verifies_without_the_items_that_its_version_did_not_raise(tmp_path):
    clone = clone_of(BUNDLE.with_name("handover.bundle"), tmp_path)
    history = GitHistory(Repository(clone.path))
    [step] = message.read(history.tags["finance"][-1]).steps
    former = history.assess(step.base, step.head).former().impact
    lacking = {item.id for item in former.items} - {i.id for i in step.items}
    assert (len(lacking), clone.cli("verify").returncode) == (2, 0)


def test_a_tag_verifies_beside_files_of_guarantees_that_its_version_did_not_read(tmp_path):
    clone = clone_of(BUNDLE.with_name("stray.bundle"), tmp_path)
    assert clone.cli("verify").stdout == "policy/finance/v1: verified\npolicy/finance/v2: verified\n"
    assert clone.cli("diff", "--base", "policy/finance/v1").returncode == 2


def test_the_same_evidence_is_written_as_the_same_bytes(clone):
    tags = [tag for tags in GitHistory(Repository(clone.path)).tags.values() for tag in tags]
    assert [message.write(message.read(tag)).encode() for tag in tags] == [tag.message for tag in tags]


def test_the_log_as_json(clone):
    versions = json.loads(clone.cli("log", "--format", "json").stdout)["versions"]
    by_tag = {each["tag"].removeprefix("policy/"): each for each in versions}
    assert versions[0]["tag"] == "policy/finance/v11"
    assert [by_tag[tag]["change"] for tag in ("finance/v7", "finance/v10", "ops/v1", "ops/v2")] == [
        *("baseline", "changed", "added", "deleted")
    ]
    item = by_tag["booking/v2"]["items"][0]
    assert (item["direction"], item["flips"], item["pull_request"]) == ("loosens", 2, 1)
    assert [(each["approved_by"], each["reason"]) for each in item["approvals"]] == [("reviewer", REASON)]
    late = by_tag["finance/v11"]["items"][0]["approvals"][0]
    assert (late["approved_by"], late["basis"], late["late"]) == ("owner", "escalation", True)


def test_the_log_as_a_table(clone):
    table = clone.cli("log", "finance").stdout
    assert "loosens: 4 payments from 5,500 to 9,800 USD no longer need finance_admin" in table
    assert "approved by colleague, late: agreed with treasury" in table
    assert "booking" not in table
    assert "did you mean `finance`" in clone.cli("log", "finanse").stderr


def test_the_log_as_csv(clone):
    row, _ = csv.DictReader(io.StringIO(clone.cli("log", "booking@2", "--format", "csv").stdout))
    assert (row["version"], row["flips"], row["late"]) == ("2", "2", "false")
    assert row["reason"] == "'=1+1;'@SUM(A1), per \"memo\" 承認"


@pytest.mark.parametrize("text", ["=A1", "+1", "-1", "@x", " =A1", "\t=A1", "\r=A1", "\uff1dA1", 'a;"=A1'])
def test_no_cell_is_a_formula(text):
    assert all(part.lstrip(' "')[0] in "'\\a" for part in _cell(text).split(";"))


def test_a_version_can_be_named_wherever_a_policy_is(clone):
    done = clone.cli(
        "test", "--a", "finance@7", "--b", "finance@8", "--corpus", "corpora/finance.jsonl", "--json"
    )
    assert [flip["rule_a"] for flip in json.loads(done.stdout)["flips"]] == ["finance@7#0"] * 4
    assert "equivalent" in clone.cli("prove", "--a", "finance@9", "--b", "finance@10", "--json").stdout

"""The ways in which git can store its index and its refs."""

import pytest

from tests.impact.changes import CORPUS, POLICY
from tests.support.repos import FINANCE, Repo, limit_policy

FAR = "\n# one\n# two\n# three\ndeny when action.amount == 100\n"
INDEXES = {
    "split": ["update-index", "--split-index"],
    "sparse": ["sparse-checkout", "set", "--sparse-index", "policies"],
}


@pytest.fixture(params=[*INDEXES, "split, in a linked working tree"])
def behind(repo, request, tmp_path):
    """On a branch that is behind in the file that it is about to edit."""
    repo.commit(FINANCE | {POLICY: limit_policy(5000) + FAR, "src/a": "a", ".gitignore": "ignored.*\n"})
    repo.git("branch", "change")
    repo.commit({POLICY: limit_policy(5000) + FAR + "# The end.\n"})
    if request.param in INDEXES:
        repo.git("checkout", "-q", "change")
    else:
        repo.git("worktree", "add", "-q", str(tmp_path / "linked"), "change")
        repo = Repo(tmp_path / "linked")
    repo.git(*INDEXES[request.param.partition(",")[0]])
    return repo


def test_diff_reads_the_index_and_leaves_it_alone(behind):
    edits = {POLICY: limit_policy(9900) + FAR, "policies/new.policy": "deny when x"}
    behind.write(edits | {"policies/ignored.policy": "("})
    index = behind.path / behind.git("rev-parse", "--git-path", "index")
    before = index.read_bytes()
    uncommitted = behind.report("--no-prove")
    assert index.read_bytes() == before
    assert [(each["name"], each["cases"]) for each in uncommitted["sets"]] == [("finance", 7), ("new", 0)]
    behind.commit({})
    assert behind.report("--no-prove", "--head", "change")["items"] == uncommitted["items"]


def test_check_and_init_read_it_too(behind):
    assert behind.cli("check").returncode == 0
    assert behind.cli("init").returncode == 0
    behind.write({POLICY: "deny when x => 1"})
    assert f"{POLICY}:1:" in behind.cli("check").stdout


def test_a_corpus_that_a_sparse_index_leaves_out_is_not_deleted(repo):
    repo.commit(FINANCE)
    repo.git(*INDEXES["sparse"])
    assert not (repo.path / CORPUS).exists()
    assert repo.report()["changed_files"] == []


def test_without_the_git_program_the_cure_is_named(repo):
    repo.commit(FINANCE)
    repo.git(*INDEXES["split"])
    done = repo.cli("diff", env={"PATH": ""})
    assert (done.returncode, "git update-index --no-split-index" in done.stderr) == (3, True)


@pytest.mark.parametrize("command", [["diff"], ["check"], ["check", POLICY], ["init"], ["log"]])
def test_reftable_is_named_with_the_cure(repo, command):
    repo.commit(FINANCE)
    with (repo.path / ".git/config").open("a") as config:
        config.write("[core]\nrepositoryformatversion = 1\n[extensions]\nrefStorage = reftable\n")
    done = repo.cli(*command)
    assert (done.returncode, "reftable" in done.stderr) == (3, True)
    assert "git refs migrate --ref-format=files" in done.stderr

"""A folder that programs read differently is an error, and one that they all read alike is not."""

import pytest

from tests.support.malformed import FLAWS, rewritten
from tests.support.repos import FINANCE

NOTES = {"docs/notes.md": "Notes\n"}


def propose(repo, edit, folder=""):
    repo.commit(FINANCE)
    repo.branch("change")
    return rewritten(repo.path, repo.commit(NOTES), edit, folder)


@pytest.mark.parametrize("folder", ["", "policies", "docs"])
@pytest.mark.parametrize("flaw", FLAWS)
def test_diff_refuses_a_malformed_folder(repo, flaw, folder):
    head = propose(repo, FLAWS[flaw], folder)
    done = repo.cli("diff", "--base", "main", "--head", head)
    assert done.returncode == 2, done.stdout
    assert f"commit {head[:12]} has a malformed folder" in done.stderr


def test_diff_refuses_a_doubled_name(repo):
    """Newer versions of libgit2 refuse it before we look, in their own words."""
    head = propose(repo, lambda entries, _: [*entries, entries[-1]], "policies")
    done = repo.cli("diff", "--base", "main", "--head", head)
    assert done.returncode in (2, 3)
    assert "duplicate entries" in done.stderr or "malformed folder" in done.stderr


def test_the_modes_and_names_of_old_tools_are_read(repo):
    def old_modes(entries, _):
        return [({b"40000": b"040000", b"100644": b"100664"}[mode], *rest) for mode, *rest in entries]

    repo.commit({"policies.txt": "Sorts before the folder\n", "policies0": "Sorts after it\n"})
    assert repo.report("--base", "main", "--head", propose(repo, old_modes))["items"] == []


@pytest.mark.parametrize("folder", ["", "policies"])
def test_check_names_a_malformed_folder_and_its_cure_works(repo, folder):
    repo.git("reset", "-q", "--hard", propose(repo, FLAWS["out of order"], folder))
    done = repo.cli("check")
    assert done.returncode != 0
    assert "git's record of this folder is malformed" in done.stdout + done.stderr
    repo.git("rm", "-qr", "--cached", folder or ".")
    repo.commit({})
    assert repo.cli("check").returncode == 0

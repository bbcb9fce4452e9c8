"""During an unfinished merge, `diff` says what it will say once the same files are committed."""

import subprocess

import pytest

from tests.support.gate import NAMED, limit
from tests.support.guarantees import GUARANTEES, guarantees
from tests.support.repos import Repo, clean_env

NOTES = {"README.md": "Notes"}


@pytest.mark.parametrize("base_moves_on", [False, True])
@pytest.mark.parametrize(
    ("ours", "theirs", "resolution", "code"),
    [
        (limit(4000), limit(100), limit(5000), 1),
        (NOTES, guarantees(), {GUARANTEES: None}, 1),
        (limit(4000), limit(100), limit(100), 0),
    ],
    ids=["limit undone", "guarantee dropped", "base's side taken"],
)
def test_diff_judges_the_resolution(tmp_path, ours, theirs, resolution, code, base_moves_on):
    repo = Repo(tmp_path)
    repo.commit(NAMED)
    repo.branch("change")
    repo.commit(ours)
    repo.git("checkout", "-q", "main")
    merged_in = repo.commit(theirs)
    if base_moves_on:
        repo.commit({"other.txt": "More"})
    repo.git("checkout", "-q", "change")
    merge = ["git", "merge", "--no-commit", merged_in]  # It exits 1 on a conflict.
    subprocess.run(merge, cwd=tmp_path, env=clean_env(), capture_output=True)
    repo.write(resolution)
    repo.git("add", "-A")
    before = repo.cli("diff", "--base", "main", "--exit-code")
    repo.commit({})
    after = repo.cli("diff", "--base", "main", "--exit-code")
    assert (before.returncode, after.returncode) == (code, code), before.stdout

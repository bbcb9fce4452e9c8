"""Files that an editor or a system leaves beside ours."""

import pytest

from tests.impact.changes import POLICY, RAISED, assessed, change, kinds
from tests.support.repos import FINANCE, run_cli

APPLE_DOUBLE = b"\x00\x05\x16\x07\x00\x02\x00\x00Mac OS X        \x00\x02\xb0"
LOCK = "ann@laptop.example.4242:1700000000"
LEFTOVERS = {
    "policies/._finance.policy": APPLE_DOUBLE,
    "policies/._directory.json": APPLE_DOUBLE,
    "corpora/._finance.jsonl": APPLE_DOUBLE,
    "policies/.#other.policy": LOCK,
    "policies/finance.policy~": FINANCE[POLICY],
    "policies/#finance.policy#": FINANCE[POLICY],
    "policies/.finance.policy.swp": b"b0VIM 9.0\x00\xff",
    "policies/finance.policy:Zone.Identifier": "[ZoneTransfer]\n",
    "policies/Thumbs.db": b"\xd0\xcf\x11\xe0",
    "corpora/desktop.ini": "[.ShellClassInfo]\n",
    "corpora/.~lock.finance.jsonl#": "Ann",
}


@pytest.mark.parametrize("head", ["change", None])
def test_they_are_passed_over(repo, head):
    change(repo, FINANCE, {})
    (repo.commit if head else repo.write)(LEFTOVERS | RAISED)
    impact = assessed(repo, head, prove=False)
    assert (impact.changed_files, impact.warnings) == ((POLICY,), ())
    assert kinds(impact) == [("flips", "finance", "loosens", 4)]
    done = repo.cli("check")
    assert (done.returncode, [path for path in LEFTOVERS if path in done.stdout]) == (0, [])


@pytest.mark.parametrize("behind", [False, True])
def test_a_lock_link_is_passed_over_until_it_is_committed(repo, behind):
    repo.commit(FINANCE)
    repo.git("branch", "change")
    if behind:
        repo.commit({"notes": "a"})
    repo.git("checkout", "-q", "change")
    (repo.path / "policies/.#finance.policy").symlink_to(LOCK)
    assert (assessed(repo, None).changed_files, repo.cli("check").returncode) == ((), 0)
    repo.commit({})
    done = repo.cli("diff")
    assert done.returncode == 2
    assert done.stderr.startswith("policies/.#finance.policy: this is an editor's lock")
    assert ".gitignore" in done.stderr


@pytest.mark.parametrize("head", ["change", None])
@pytest.mark.parametrize("name", ["._hidden.policy", ".#hidden.policy", "._x/hidden.policy", "x~/h.policy"])
def test_a_policy_cannot_hide_under_such_a_name(repo, name, head):
    change(repo, FINANCE, {})
    (repo.commit if head else repo.write)({f"policies/{name}": 'policy "hidden"\ndeny when x'})
    assert {item.set for item in assessed(repo, head).items} == {"hidden"}


def test_a_link_to_a_policy_is_no_lock(repo):
    repo.commit(FINANCE | {"elsewhere": "deny when x"})
    (repo.path / "policies/.#hidden.policy").symlink_to("../elsewhere")
    assert repo.cli("diff").returncode == 2


def test_a_policy_that_is_renamed_to_a_backup_is_deleted(repo):
    impact = change(repo, FINANCE, {POLICY: None, f"{POLICY}~": FINANCE[POLICY]}, prove=False)
    assert kinds(impact) == [("flips", "finance", "loosens", 5)]


def test_they_are_passed_over_in_a_folder_that_a_command_is_given(tmp_path):
    (tmp_path / "finance.policy").write_text(FINANCE[POLICY])
    (tmp_path / "._finance.policy").write_bytes(APPLE_DOUBLE)
    done = run_cli("check", ".", cwd=tmp_path)
    assert (done.returncode, "._finance" in done.stdout) == (0, False)

"""What is compared: the base's tip, and what it would hold after the merge."""

import pytest

from kernos_gitops.core.errors import InputError
from tests.impact.changes import CORPUS, POLICY, RAISED, assessed, change, ids, kinds
from tests.support.repos import FINANCE, Repo, limit_policy

FAR = "\n# one\n# two\n# three\ndeny when action.amount == 100\n"


def advance_main(repo, files):
    repo.git("checkout", "-q", "main")
    repo.commit(files)
    repo.git("checkout", "-q", "change")


def test_a_branch_that_is_behind_shows_only_its_own_flips(repo):
    change(repo, FINANCE | {POLICY: limit_policy(5000) + FAR}, {POLICY: limit_policy(10000) + FAR})
    advance_main(repo, {POLICY: limit_policy(5000) + FAR.replace("100", "7000")})
    for head in ("change", None):
        assert kinds(assessed(repo, head, prove=False)) == [("flips", "finance", "loosens", 3)]


def test_an_edit_follows_a_file_that_the_base_moved(repo):
    change(repo, FINANCE | {POLICY: limit_policy(5000) + FAR}, {POLICY: limit_policy(10000) + FAR})
    advance_main(repo, {POLICY: None, "policies/team/finance.policy": limit_policy(5000) + FAR})
    assert kinds(assessed(repo, prove=False)) == [("flips", "finance", "loosens", 4)]


def test_an_uncommitted_edit_follows_a_file_that_the_base_moved_into_the_folder(repo):
    draft = "drafts/finance.policy"
    change(repo, {draft: limit_policy(5000), CORPUS: FINANCE[CORPUS]}, {"notes": "a"})
    advance_main(repo, {draft: None, POLICY: limit_policy(5000)})
    repo.write({draft: limit_policy(10000)})
    assert kinds(assessed(repo, None, prove=False)) == [("flips", "finance", "loosens", 4)]


@pytest.mark.parametrize("theirs", [limit_policy(6000), None])
def test_a_conflict_in_a_governed_file_names_it(repo, theirs):
    change(repo, FINANCE, RAISED)
    advance_main(repo, {POLICY: theirs})
    with pytest.raises(InputError, match=r"policies/finance\.policy: the file has a merge conflict"):
        assessed(repo)


def test_a_conflict_elsewhere_is_not_ours(repo):
    change(repo, FINANCE | {"notes": "a"}, RAISED | {"notes": "b"})
    advance_main(repo, {"notes": "c"})
    assert kinds(assessed(repo, prove=False)) == [("flips", "finance", "loosens", 4)]


@pytest.mark.parametrize("behind", [False, True])
def test_the_working_tree_gives_the_ids_of_its_commit_and_is_left_alone(repo, behind):
    change(repo, FINANCE | {"policies/old.policy": "deny when x"}, {})
    if behind:
        advance_main(repo, {"notes": "a"})
    repo.write(RAISED | {"policies/old.policy": None, "policies/new.policy": "deny when y"})
    status = repo.git("status", "--porcelain")
    uncommitted = assessed(repo, None)
    assert repo.git("status", "--porcelain") == status
    repo.commit({})
    assert ids(uncommitted) == ids(assessed(repo))
    assert [each.name for each in uncommitted.sets] == ["finance", "new", "old"]


def test_the_base_defaults_to_the_remotes_default_branch(repo, tmp_path):
    repo.commit(FINANCE)
    repo.git("branch", "-m", "production")
    repo.git("clone", "-q", ".", str(tmp_path / "clone"))
    clone = Repo(tmp_path / "clone")
    clone.commit(RAISED)
    assert clone.report()["counts"]["flips"] == 4
    assert clone.cli("-C", "policies", "diff", "--exit-code").returncode == 1


def test_a_shallow_clone_gets_the_cure(repo, tmp_path):
    change(repo, FINANCE, RAISED)
    for number in range(3):
        advance_main(repo, {"notes": str(number)})
    repo.git("clone", "-q", "--depth=1", "--no-single-branch", repo.path.as_uri(), str(tmp_path / "clone"))
    done = Repo(tmp_path / "clone").cli("diff", "--base", "origin/main", "--head", "origin/change")
    assert (done.returncode, done.stdout) == (3, "")
    assert "too shallow" in done.stderr
    assert "git fetch --unshallow" in done.stderr


@pytest.mark.parametrize(
    "lost", [f"change:{POLICY}", f"main:{POLICY}", f"main:{CORPUS}", "main:policies", "change:policies"]
)
def test_a_missing_object_is_never_read_as_a_deleted_file(repo, lost):
    change(repo, FINANCE, RAISED)
    oid = repo.git("rev-parse", lost)
    (repo.path / ".git/objects" / oid[:2] / oid[2:]).unlink()
    done = repo.cli("diff", "--head", "change")
    assert (done.returncode, done.stdout) == (3, "")
    assert "a git object is missing" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["--base", "mian"], "unknown revision `mian`"), (["--head", "main:policies"], "unknown revision")],
)
def test_an_unknown_revision_is_bad_input(repo, arguments, message):
    repo.commit(FINANCE)
    done = repo.cli("diff", *arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr


def test_no_repository_no_commit_and_no_policy_are_errors(repo, tmp_path):
    assert "is not in a git repository" in repo.cli("-C", tmp_path, "diff").stderr
    assert "commit something first" in repo.cli("diff").stderr
    assert "commit something first" in repo.cli("diff", "--base", "HEAD").stderr
    repo.commit({"README.md": "x"})
    done = repo.cli("diff")
    assert (done.returncode, done.stdout) == (2, "")
    assert "kernos-gitops init" in done.stderr


def lines_of(pattern):
    rules = {"A": "deny when a", "B": "deny when b", "_": ""}
    return "".join(rules[each] + "\n" for each in pattern)


def test_a_file_that_git_and_libgit2_merge_differently_is_refused(repo):
    change(repo, {POLICY: lines_of("A__B__")}, {POLICY: lines_of("A____")})
    advance_main(repo, {POLICY: lines_of("___B_")})
    with pytest.raises(InputError, match=r"finance\.policy: what a merge would make of this file depends"):
        assessed(repo)
    repo.git("merge", "-q", "--no-edit", "main")
    assert [edit.words for edit in assessed(repo).sets[0].edits] == [
        "the rule on line 4 is removed, and no longer denies when the field b is true"
    ]


def test_an_edit_that_only_git_would_follow_into_the_governed_folder_is_refused(repo):
    draft = limit_policy(5000) + FAR
    many = {f"notes/{n}": f"note {n}\n" for n in range(1100)}  # more than libgit2 searches for a rename
    change(repo, {"draft.policy": draft}, many | {"draft.policy": draft.replace("5000", "9000")})
    advance_main(repo, {"draft.policy": None, POLICY: draft + "# Adopted\n"})
    with pytest.raises(InputError, match=r"finance\.policy: what a merge would make"):
        assessed(repo)


def test_merge_attributes_do_not_count(repo):
    change(repo, FINANCE | {".gitattributes": "*.policy merge=union\n"}, RAISED)
    advance_main(repo, {POLICY: limit_policy(6000)})
    with pytest.raises(InputError, match=r"finance\.policy: "):
        assessed(repo)


def test_without_the_git_program_only_a_plain_merge_is_trusted(repo):
    change(repo, FINANCE | {POLICY: limit_policy(5000) + FAR}, {POLICY: limit_policy(10000) + FAR})
    advance_main(repo, {"notes": "a"})
    assert repo.cli("diff", "--exit-code", env={"PATH": ""}).returncode == 1
    advance_main(repo, {POLICY: limit_policy(5000) + FAR + "# end\n"})
    done = repo.cli("diff", env={"PATH": ""})
    assert (done.returncode, "takes git 2.38" in done.stderr) == (3, True)


def test_a_sparse_checkout_hides_no_deletion_and_invents_none(repo):
    repo.commit(FINANCE)
    repo.git("sparse-checkout", "set", "policies")
    assert assessed(repo, None).changed_files == ()
    repo.write({POLICY: None})
    assert assessed(repo, None).changed_files == (POLICY,)


def test_a_linked_working_tree_is_merged_too(repo, tmp_path):
    change(repo, FINANCE | {POLICY: limit_policy(5000) + FAR}, {POLICY: limit_policy(10000) + FAR})
    advance_main(repo, {POLICY: limit_policy(5000) + FAR + "# end\n"})
    repo.git("worktree", "add", "-q", "--detach", str(tmp_path / "linked"), "change")
    assert Repo(tmp_path / "linked").report()["counts"]["flips"] == 4


@pytest.mark.parametrize("ignored", [True, False])
@pytest.mark.parametrize("behind", [True, False])
def test_a_policy_that_git_stops_tracking_is_deleted_if_it_is_ignored(repo, ignored, behind):
    repo.commit({"policies/a.policy": "deny when action.x\n", "policies/b.policy": "deny when action.y\n"})
    repo.branch("change")
    if behind:
        advance_main(repo, {"notes.md": "x"})
    repo.git("rm", "--cached", "policies/a.policy")
    repo.write({".gitignore": "a.policy\n" if ignored else ""})
    uncommitted = ids(assessed(repo, None))
    repo.commit({})
    assert uncommitted == ids(assessed(repo, "change"))
    assert bool(assessed(repo, "change").items) == ignored

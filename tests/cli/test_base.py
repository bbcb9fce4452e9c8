"""The base of ``diff`` is named, and is never a guess."""

import json

import pytest

from tests.impact.changes import RAISED
from tests.support.repos import FINANCE, Repo


@pytest.fixture
def topic(repo):
    """On a branch that raises the limit."""
    repo.commit(FINANCE)
    repo.branch("topic")
    repo.commit(RAISED)
    return repo


def clone(repo, *options):
    repo.git("clone", "-q", *options, repo.path.as_uri(), "../clone")
    return Repo(repo.path.parent / "clone")


def refusal(repo, *arguments):
    done = repo.cli("diff", "--exit-code", *arguments)
    assert (done.returncode, done.stdout) == (2, "")
    return done.stderr


def said(repo, *arguments, code=1):
    done = repo.cli("diff", "--exit-code", "--no-prove", *arguments)
    assert done.returncode == code, done.stderr
    return done.stdout.splitlines()[-1]


def test_the_base_is_named_with_its_commit_and_the_reason(topic):
    short = topic.git("rev-parse", "main")[:12]
    assert said(topic).startswith(f"The base is main ({short}), because it has the usual name")
    assert said(topic, "--base", "HEAD~") == f"The base is HEAD~ ({short}), because --base names it."
    topic.git("checkout", "-q", "main")
    assert f"origin/main ({short}), because origin/HEAD" in said(clone(topic, "-b", "topic"))


@pytest.mark.parametrize("form", ["json", "markdown", "html"])
def test_a_format_for_programs_keeps_standard_output_to_itself(topic, form):
    done = topic.cli("diff", "--no-prove", "--format", form)
    assert (done.stderr.startswith("The base is main"), "The base is" in done.stdout) == (True, False)
    assert form != "json" or json.loads(done.stdout)["items"]


@pytest.mark.parametrize(
    "arguments", [[], ["--base", "main"], ["--base", "main~0"], ["--base", "main^{commit}"]]
)
def test_a_tag_named_like_the_branch(topic, arguments):
    topic.git("tag", "-a", "-m", "Old", "main", "topic")
    message = refusal(topic, *arguments)
    assert "`main` is ambiguous" in message
    assert "refs/heads/main" in message
    assert "git tag -d main" in message
    assert said(topic, "--base", "refs/heads/main")


def test_the_head_and_other_commands_are_held_to_the_same(topic):
    topic.git("tag", "topic", "main")
    assert "`topic` is ambiguous" in refusal(topic, "--head", "topic")
    topic.git("tag", "main", "heads/topic")
    assert "`main` is ambiguous" in topic.cli("explain", "corpora/finance.jsonl:5").stderr


def test_two_names_for_one_commit_are_not_ambiguous(topic):
    topic.git("tag", "-a", "-m", "Same", "main", "main")
    assert said(topic)


@pytest.mark.parametrize(
    ("ref", "base"),
    [("refs/heads/origin/main", None), ("refs/tags/origin/main", None), ("refs/tags/main", "main")],
)
def test_a_name_that_hides_the_remotes_branch(topic, ref, base):
    topic.git("checkout", "-q", "main")
    copy = clone(topic, "-b", "topic")
    copy.git("update-ref", ref, "HEAD")
    assert "refs/remotes/origin/main" in refusal(copy, *(["--base", base] if base else []))


def test_a_branch_named_like_the_start_of_another_commits_id(topic):
    commit = topic.git("rev-parse", "main")
    topic.git("branch", commit[:8])
    assert f"the commit {commit}" in refusal(topic, "--base", commit[:8])
    topic.git("branch", commit)
    assert said(topic, "--base", commit)


def test_the_start_of_several_ids(topic):
    for text in ("195\n", "389\n"):  # As blobs, the ids of both begin with 6bb2f.
        topic.commit({"notes": text})
    assert "give more of the id" in refusal(topic, "--base", "6bb2f")


@pytest.mark.parametrize(
    "base", ["heads", "@{u}", ":/none", "a b", "main..topic", "refs/", "ambiguous", "é" * 300]
)
def test_an_odd_base_is_unknown(topic, base):
    assert "unknown revision" in refusal(topic, "--base", base)


def test_two_usual_names_are_no_default(topic):
    topic.git("branch", "-m", "main", "master")
    topic.git("branch", "-m", "main")
    assert "main or master" in refusal(topic)
    assert said(topic, "--base", "master")


@pytest.mark.parametrize("narrow", ["--depth=1", "--single-branch"])
@pytest.mark.parametrize("checked_out", ["main", "topic"])
def test_a_clone_of_one_branch_is_not_its_own_base(topic, narrow, checked_out):
    topic.git("checkout", "-q", checked_out)
    copy = clone(topic, narrow, "-b", "topic")
    copy.write({"build.log": "x"})
    for arguments in ([], ["--head", "HEAD"], ["--base", "topic"], ["--base", "origin/topic"]):
        assert "git fetch" in refusal(copy, *arguments)
    copy.git("remote", "set-branches", "origin", "*")
    copy.git("fetch", "-q", *(["--unshallow"] if "depth" in narrow else []))
    assert said(copy, "--base", "origin/main")


@pytest.mark.parametrize("remote", [True, False])
def test_a_branch_that_a_runner_fetched_is_not_the_default(topic, tmp_path, remote):
    copy = Repo(tmp_path / "job")
    if remote:
        copy.git("remote", "add", "origin", topic.path.as_uri())
    copy.git("fetch", "-q", "origin" if remote else topic.path.as_uri(), "topic")
    copy.branch("topic", "FETCH_HEAD")
    assert "cannot tell which branch is the default" in refusal(copy)
    assert (copy.cli("release", "--baseline").returncode, copy.git("tag")) == (2, "")


@pytest.mark.parametrize(
    "arguments", [["--base", "topic"], ["--base", "HEAD", "--head", "topic"], ["--head", "main"]]
)
def test_a_branch_that_is_named_as_its_own_base(topic, arguments):
    assert "is the branch itself" in refusal(topic, *arguments)


def test_uncommitted_edits_can_be_compared_with_the_branch(topic):
    assert "only uncommitted edits" in said(topic, "--base", "HEAD", code=0)
    topic.write(FINANCE)
    assert "only uncommitted edits" in said(topic, "--base", "topic")


@pytest.mark.parametrize("name", ["main", "production"])
@pytest.mark.parametrize("made", ["here", "pushed", "cloned", "shallow"])
def test_uncommitted_edits_on_the_default_branch(repo, tmp_path, name, made):
    repo.commit(FINANCE)
    repo.git("branch", "-M", name)
    if made == "pushed":
        repo.git("init", "-q", "--bare", str(tmp_path / "forge"))
        repo.git("remote", "add", "origin", str(tmp_path / "forge"))
        repo.git("push", "-q", "-u", "origin", name)
    elif made != "here":
        repo = clone(repo, *(["--depth=1"] if made == "shallow" else []))
    arguments = ["--base", "HEAD"] if (name, made) == ("production", "shallow") else []
    assert "only uncommitted edits" in said(repo, *arguments, code=0)
    repo.write(RAISED)
    assert "only uncommitted edits" in said(repo, *arguments)


def test_commits_that_were_not_pushed_count_without_the_remotes_head(repo):
    repo.commit(FINANCE)
    copy = clone(repo)
    copy.git("remote", "set-head", "origin", "-d")
    copy.commit(RAISED)
    assert said(copy).startswith("The base is origin/main")


def test_a_head_that_the_base_contains_is_said_to_be_so(topic):
    assert "already contains" in said(topic, "--base", "topic", "--head", "main", code=0)


COMMENTED = {path: f"{text}# Checked\n" for path, text in RAISED.items()}
IDLE_EDITS = [{"policies/pay.policy.orig": "x"}, {"policies/notes.txt": "x"}, COMMENTED]


@pytest.mark.parametrize("edit", IDLE_EDITS)
def test_an_edit_that_needs_no_review_does_not_make_the_branch_a_base(topic, edit):
    topic.write(edit)
    message = refusal(topic, "--base", "topic")
    assert ("is the branch itself" in message, "--base HEAD" in message) == (True, True)


@pytest.mark.parametrize("step", [["--detach"], ["-b", "work"], *IDLE_EDITS, "commit"])
def test_the_only_branch_of_a_narrow_clone_is_never_chosen(topic, step):
    copy = clone(topic, "--depth=1", "-b", "topic")
    if step == "commit":
        copy.commit({"README.md": "x"})
    elif isinstance(step, list):
        copy.git("checkout", "-q", *step)
    else:
        copy.write(step)
    assert "git fetch" in refusal(copy)
    assert "git fetch" in copy.cli("explain", "corpora/finance.jsonl:5").stderr


def test_the_branch_is_not_its_own_base_under_another_name(topic):
    topic.commit({"README.md": "x"})
    topic.git("checkout", "-q", "main")
    copy = clone(topic, "-b", "topic")
    commit = copy.git("rev-parse", "HEAD")
    for arguments in (["topic~0"], [commit], ["origin/topic", "--head", commit]):
        assert "is the branch itself" in refusal(copy, "--base", *arguments)
    for place in (["--detach"], ["--detach", "HEAD~"], ["-B", "topic"]):
        copy.git("checkout", "-q", *place)
        assert "is the branch itself" in refusal(copy, "--base", "origin/topic")


def test_a_fresh_branch_and_a_detached_default_branch_have_a_base(topic):
    topic.git("checkout", "-q", "main")
    copy = clone(topic)
    copy.git("checkout", "-q", "--detach")
    for arguments in ([], ["--base", "origin/main"], ["--base", copy.git("rev-parse", "HEAD")]):
        assert said(copy, *arguments, code=0)
    copy.branch("work", "origin/topic")
    copy.write(COMMENTED)
    assert said(copy, "--base", "origin/topic", code=0)
    copy.write(FINANCE)
    assert said(copy, "--base", "origin/topic")


@pytest.mark.parametrize("place", [["topic"], ["--detach"], ["-b", "work"], ["--detach", "HEAD~"]])
def test_the_branch_that_a_working_repository_had_checked_out_is_a_guess(topic, place):
    topic.commit({"README.md": "x"})
    copy = clone(topic)
    copy.git("checkout", "-q", *place)
    assert "--base origin/main" in refusal(copy)
    assert said(copy, "--base", "origin/main")


def test_a_default_branch_with_an_unusual_name_works_beside_main(topic):
    topic.git("branch", "-m", "develop")
    copy = clone(topic)
    assert said(copy, "--base", "origin/develop", code=0)
    copy.branch("work", "develop")
    copy.write(FINANCE)
    assert said(copy, "--base", "develop")
    copy.commit({})
    assert said(copy).startswith("The base is origin/develop")


@pytest.mark.parametrize("flag", ["--base", "--head"])
def test_an_empty_revision_as_from_an_unset_variable_is_refused(repo, flag):
    repo.commit(FINANCE)
    done = repo.cli("diff", "--exit-code", flag, "")
    assert (done.returncode, f"{flag} is empty" in done.stderr) == (2, True)

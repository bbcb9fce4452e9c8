"""``release`` on the command line."""

import json

import pytest

from tests.support.gate import POLICY, RAISE
from tests.support.releases import booking, denial
from tests.support.repos import FINANCE, limit_policy

FILES = FINANCE | booking(15000)


def test_a_baseline_takes_the_numbers_that_a_kernel_runs(repo):
    repo.commit(FILES)
    assert "Would tag policy/finance/v7" in repo.cli("release", "--baseline", "finance=7", "--dry-run").stdout
    assert repo.git("tag") == ""
    done = repo.cli("release", "--baseline", "finance=7")
    assert "git push" in done.stdout
    assert repo.git("tag").split() == ["policy/booking/v1", "policy/finance/v7"]
    assert repo.git("fsck", "--strict", "--no-dangling") == ""
    assert repo.cli("verify").returncode == 0


def test_a_repository_is_adopted_once(repo):
    repo.commit(FINANCE)
    repo.cli("release", "--baseline")
    repo.commit(RAISE | denial("ops", "db.drop"))
    assert repo.cli("release", "--baseline").returncode == 0
    for numbers in "finance=2", "ops=1":
        assert repo.cli("release", "--baseline", numbers).returncode == 2
    assert repo.git("tag") == "policy/finance/v1"


@pytest.mark.parametrize(
    ("files", "arguments", "cause"),
    [
        (FILES, ["finanse=2"], "did you mean `finance`"),
        (FILES, ["finance=0"], "N from 1 up"),
        (FILES, ["finance=1", "finance=2"], "once"),
        (FILES | {POLICY: "deny when"}, [], f"{POLICY}:1"),
        ({"README.md": ""}, [], "no policy"),
    ],
)
def test_a_bad_baseline_tags_nothing(repo, files, arguments, cause):
    repo.commit(files)
    done = repo.cli("release", "--baseline", *arguments)
    assert (done.returncode, cause in done.stderr, repo.git("tag")) == (2, True, "")


def test_only_what_the_default_branch_has_committed_is_tagged(repo):
    repo.commit(FILES)
    repo.write(RAISE)
    assert "not committed" in repo.cli("release", "--baseline").stderr
    repo.branch("side")
    repo.commit({})
    assert "not on the default branch" in repo.cli("release", "--baseline").stderr
    assert repo.git("tag") == ""


def test_without_the_forge_only_what_needs_no_approval_is_tagged(repo):
    repo.commit(FILES)
    repo.cli("release", "--baseline")
    head = repo.commit({POLICY: "# Agreed\n" + limit_policy(5000)} | booking(20000))
    done = repo.cli("release", "--json")
    result = json.loads(done.stdout)
    assert (done.returncode, "GITHUB_TOKEN" in done.stderr) == (1, True)
    assert result["versions"] == [
        {"tag": "policy/finance/v2", "policy": "finance", "version": 2, "commit": head}
    ]
    assert result["held"] == ["booking"]
    assert [item["direction"] for item in result["unreviewed"][0]["items"]] == ["loosens", "reroutes"]
    assert "policy/finance/v2" in repo.git("tag")


def test_a_dry_run_on_the_forge_writes_nothing(start):
    releases, hub = start(FILES)
    releases.land(booking(20000))
    hub.commit(RAISE)
    clone = releases.clone()

    def release(*args):
        done = clone.cli("release", "--json", *args, env=hub.runner_env)
        assert done.returncode == 1, done.stderr
        result = json.loads(done.stdout)
        return [each["tag"] for each in result["versions"]], result["unreviewed"][0]["issue"]

    assert release("--dry-run") == (["policy/booking/v2"], None)
    assert (len(hub.tags()), releases.issues) == (2, [])
    assert release() == (["policy/booking/v2"], releases.issues[0].number)
    assert len(hub.tags()) == 3


def test_there_is_no_default_forge(repo):
    done = repo.cli("release", env={"GITHUB_TOKEN": "secret", "GITHUB_REPOSITORY": "acme/agents"})
    assert (done.returncode, "GITHUB_API_URL" in done.stderr) == (2, True)


def test_no_tag_is_made_on_a_commit_inside_a_merged_branch(repo):
    repo.commit(FINANCE)
    repo.branch("topic")
    inside = repo.commit(RAISE)
    repo.commit(FINANCE)
    repo.git("checkout", "-q", "main")
    repo.git("merge", "-q", "--no-ff", "topic", "-m", "Merge")
    repo.git("checkout", "-q", inside)
    done = repo.cli("release", "--baseline")
    assert (done.returncode, "not on the default branch" in done.stderr) == (2, True)

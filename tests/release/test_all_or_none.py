"""A release makes all its tags or none, and names whatever is in the way."""

import pytest

from tests.support.gate import POLICY, RAISE
from tests.support.releases import denial
from tests.support.repos import FINANCE, limit_policy

OPS = denial("ops", "db.drop")
COMMENTED = {POLICY: "# Agreed\n" + limit_policy(5000)} | {path: f"# Agreed\n{OPS[path]}" for path in OPS}


def refs(repo):
    return repo.git("for-each-ref", "refs/tags")


@pytest.mark.parametrize("packed", [False, True], ids=["loose", "packed"])
@pytest.mark.parametrize("blocker", ["policy", "policy/ops", "policy/ops/v1/rc"])
def test_a_tag_in_the_way_of_a_baseline_is_named(repo, blocker, packed):
    repo.commit(FINANCE | OPS)
    repo.git("tag", blocker)
    if packed:
        repo.git("pack-refs", "--all")
    for options in ["--dry-run"], []:
        done = repo.cli("release", "--baseline", *options)
        assert (done.returncode, done.stdout, repo.git("tag")) == (3, "", blocker)
        assert f"the tag {blocker} is in the way of " in done.stderr
    repo.git("tag", "-d", blocker)
    assert repo.cli("release", "--baseline").returncode == 0


def test_all_that_is_in_the_way_of_a_local_release_is_named_at_once(repo):
    repo.commit(FINANCE | OPS)
    repo.cli("release", "--baseline")
    repo.commit(COMMENTED)
    repo.git("tag", "policy/ops/v2/rc")
    lock = repo.path / ".git/refs/tags/policy/finance/v2.lock"
    lock.touch()
    before, done = refs(repo), repo.cli("release")
    assert (done.returncode, refs(repo)) == (3, before)
    assert ("policy/ops/v2/rc" in done.stderr, "finance/v2.lock" in done.stderr) == (True, True)


@pytest.mark.parametrize("name", ["v2.lock", "v2", "v2/notes.lock"], ids=["lock", "broken ref", "folder"])
def test_a_stray_file_that_stops_the_last_tag_stops_them_all(repo, name):
    repo.commit(FINANCE | OPS)
    repo.cli("release", "--baseline")
    repo.commit(COMMENTED)
    stray = repo.path / ".git/refs/tags/policy/ops" / name
    stray.parent.mkdir(exist_ok=True)
    stray.write_text("left by a crash\n")
    done = repo.cli("release")
    assert (done.returncode, "policy/ops/v2" in done.stderr) == (3, True), done.stderr
    stray.unlink()
    assert repo.git("tag").split() == ["policy/finance/v1", "policy/ops/v1"]
    assert repo.cli("release").returncode == 0
    assert len(repo.git("tag").split()) == 4


def test_a_linked_working_tree_tags_its_repository(repo, tmp_path_factory):
    repo.commit(FINANCE | OPS)
    linked = tmp_path_factory.mktemp("linked")
    repo.git("worktree", "add", "-q", "--detach", str(linked))
    assert type(repo)(linked).cli("release", "--baseline").returncode == 0
    assert repo.git("tag").split() == ["policy/finance/v1", "policy/ops/v1"]


@pytest.fixture
def due(start):
    """A forge on which finance/v2 and ops/v1 are due."""
    releases, hub = start()
    releases.land(RAISE | OPS)
    return releases, hub


@pytest.mark.parametrize("blocker", ["policy/ops", "policy/ops/v1/rc"])
def test_a_tag_in_the_way_on_the_forge_is_named(due, blocker):
    releases, hub = due
    hub.history.point(f"refs/tags/{blocker}", hub.tip())
    assert releases.release(code=3) == []
    assert f"the tag {blocker} is in the way of policy/ops/v1" in releases.last.log
    assert "contents: write" not in releases.last.log
    assert list(hub.tags()) == ["policy/finance/v1"]
    done = releases.clone().cli("release", "--dry-run", env=hub.runner_env)
    assert (done.returncode, blocker in done.stderr) == (3, True)
    hub.history.git.references.delete(f"refs/tags/{blocker}")
    assert releases.release() == ["finance/v2", "ops/v1"]


def test_a_hook_that_refuses_one_tag_is_named_with_it(due):
    releases, hub = due
    hook = hub.history.path / "hooks" / "update"
    hook.parent.mkdir(exist_ok=True)
    hook.write_text('#!/bin/sh\ncase "$1" in */ops/*) echo "These are frozen" >&2; exit 1;; esac\n')
    hook.chmod(0o755)
    assert releases.release(code=3) == []
    assert list(hub.tags()) == ["policy/finance/v1"]
    assert "no tag was made: the forge refused policy/ops/v1. " in releases.last.log
    assert "These are frozen" in releases.last.log


def test_a_lock_on_the_forge_is_named(due):
    releases, hub = due
    lock = hub.history.path / "refs/tags/policy/ops/v1.lock"
    lock.parent.mkdir()
    lock.touch()
    assert releases.release(code=3) == []
    assert list(hub.tags()) == ["policy/finance/v1"]
    assert "the forge refused policy/ops/v1. " in releases.last.log
    assert "lock file" in releases.last.log


def test_a_forge_that_cannot_take_tags_together_gets_none(due):
    releases, hub = due
    hub.history.git.config["receive.advertiseAtomic"] = False
    assert releases.release(code=3) == []
    assert list(hub.tags()) == ["policy/finance/v1"]
    assert "receive.advertiseAtomic" in releases.last.log

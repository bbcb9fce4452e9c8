"""Corpora that the real git-lfs commits, pushes and checks out, on a real forge."""

import os

import pytest

from tests.e2e.test_release_on_gitea import V2, Adopted
from tests.support.gate import CORPUS, NAMED, POLICY, RAISE
from tests.support.gitea import BOT, tool
from tests.support.lfs import Store, oid_of, pointer_to
from tests.support.repos import Repo, jsonl, payment

ROWS = NAMED[CORPUS]


@pytest.fixture
def adopted(new_project, tmp_path, monkeypatch):
    """Gives a project that has moved its corpus into LFS. Only its clone's git finds git-lfs."""
    project, git = new_project(NAMED), Repo.git
    path = f"{tool('git-lfs').parent}{os.pathsep}{os.environ['PATH']}"
    monkeypatch.setattr(
        Repo, "git", lambda repo, *args, env=None: git(repo, *args, env={"PATH": path} | (env or {}))
    )
    adopted = Adopted(project, tmp_path)
    project.git("remote", "add", "origin", project.clone_url)
    project.git("config", "lfs.locksverify", "false")
    project.git("lfs", "install", "--local")
    project.git("lfs", "track", "corpora/**")
    project.git("add", "--renormalize", ".")
    project.clone.commit({})
    project.git("push", "-q", "origin", "HEAD:refs/heads/into-lfs", by="author")
    number = project.call("POST", "/pulls", {"title": "LFS", "head": "into-lfs", "base": "main"}, "author")[
        "number"
    ]
    adopted.run(project.pull_event(number))
    assert project.merge(number)
    project.fetch()
    assert project.git("show", f"HEAD:{CORPUS}") + "\n" == pointer_to(ROWS)
    return adopted


def export(project):
    """Gives rows that no other project has, since Gitea keeps one copy of an object for all."""
    return ROWS + jsonl([payment(6000, project=project.full_name)])


def test_from_a_push_to_a_verified_tag(adopted, tmp_path):
    project, plain = adopted.project, Repo(tmp_path / "plain")
    plain.commit(NAMED)
    assert plain.cli("release", "--baseline").returncode == 0  # Decisions name the version.
    plain.write(RAISE)
    expected = plain.report()
    number = project.open_pull(RAISE)
    os.utime(project.clone.path / CORPUS, (0, 0))  # Now libgit2 compares the content with the pointer.
    local = project.clone.report("--base", "HEAD^")
    assert (local["items"], local["changed_files"]) == (expected["items"], [POLICY])

    adopted.run(project.pull_event(number))
    (report,) = project.said_by_gate(number)
    assert [item["id"] for item in expected["items"] if item["id"] not in report] == []
    assert not project.merge(number)
    adopted.run(adopted.approve(number, report))
    assert project.merge(number)
    assert adopted.run(project.push_event()) == [V2]
    project.fetch()
    assert adopted.verify(V2).stdout == f"{V2}: verified, and confirmed on the forge\n"

    project.commit({CORPUS: export(project)})
    Store(project.clone.path / ".git" / "lfs").lose(ROWS)
    done = adopted.verify(V2, online=False)
    commit = project.git("rev-parse", f"{V2}^{{commit}}")
    assert done.returncode == 3
    assert f"run `git lfs fetch origin {commit}`" in done.stdout + done.stderr
    project.git("lfs", "fetch", "origin", commit)
    assert adopted.verify(V2, online=False).stdout == f"{V2}: verified\n"


def test_a_missing_and_a_wrong_object_shut_the_gate(adopted):
    project = adopted.project
    rows, hook = export(project), project.clone.path / ".git" / "hooks" / "pre-push"
    hook.write_text("#!/bin/sh\n")
    number = project.open_pull({CORPUS: rows})
    adopted.run(project.pull_event(number), code=3)
    assert project.state(number) == "error"
    assert f"git lfs push --object-id origin {oid_of(rows)}" in project.said_by_gate(number)[0]
    assert not project.merge(number)

    project.git("lfs", "push", "--object-id", "origin", oid_of(rows))
    (kept,) = project.gitea.folder.rglob(oid_of(rows)[4:])
    kept.write_text(rows.replace("7000", "1000"))
    adopted.run(project.pull_event(number), code=3)
    assert project.state(number) == "error"
    assert "size and digest" in project.said_by_gate(number)[0]

    kept.write_text(rows)
    adopted.run(project.pull_event(number))
    assert project.merge(number)


@pytest.mark.parametrize("private", [False, True])
def test_a_forks_object_is_read_from_the_fork(adopted, private):
    project = adopted.project
    project.call("PATCH", "", {"private": private})
    number = project.open_pull(RAISE | {CORPUS: export(project)}, fork=True)
    if private:
        fork = project.pull(number)["head"]["repo"]["full_name"]
        adopted.run(project.pull_event(number), code=3)
        assert f"may not read the fork {fork}" in project.said_by_gate(number)[0]
        project.gitea.call("PUT", f"/repos/{fork}/collaborators/{BOT}", {"permission": "read"}, "author")
    run = adopted.runner.spawn(project.pull_event(number))
    assert (run.code, run.outputs["flips"]) == (0, "5"), run.log
    adopted.run(adopted.approve(number, project.said_by_gate(number)[0]))
    assert project.merge(number)
    assert adopted.run(project.push_event()) == [V2]

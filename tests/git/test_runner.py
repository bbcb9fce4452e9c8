"""What git/ logs, and its use from a program with another current directory and several threads."""

import logging
import os
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from kernos_gitops.core.errors import OutsideError
from kernos_gitops.git.change import merged
from kernos_gitops.git.fetched import FetchedRepository
from kernos_gitops.git.repository import Repository
from kernos_gitops.git.tagging import create_tags
from tests.support.repos import FINANCE, limit_policy

POLICY = "policies/finance.policy"


@pytest.fixture
def behind(repo):
    """On a branch that is behind main, with an uncommitted edit."""
    repo.commit(FINANCE)
    repo.git("branch", "change")
    repo.commit({"README.md": "later"})
    repo.git("checkout", "-q", "change")
    repo.write({POLICY: limit_policy(9900)})
    return repo


def logged(caplog):
    return [re.sub(r" took \d+ ms", "", message) for message in caplog.messages]


def test_the_slow_calls_are_timed(behind, caplog):
    caplog.set_level(logging.DEBUG, "kernos_gitops")
    merged(Repository(behind.path), "main", None)
    assert logged(caplog) == ["libgit2 status", "libgit2 merge", "git merge-tree"]


def test_a_failed_fetch_is_logged_without_its_address_or_token(tmp_path, caplog):
    caplog.set_level(logging.DEBUG, "kernos_gitops")
    variables = {"PATH": os.environ["PATH"]}
    fetched = FetchedRepository(str(tmp_path / "s3cret"), "s3cret", variables, tmp_path / "r", lambda _: None)
    with pytest.raises(OutsideError, match="git fetch failed") as caught:
        fetched.fetch(["main"])
    assert "s3cret" not in str(caught.value)
    assert logged(caplog) == ["git init", *["git fetch and failed"] * 3]


def test_a_repository_outlives_the_current_directory(behind, tmp_path, monkeypatch):
    monkeypatch.chdir(behind.path)
    repository = Repository("policies")
    (gone := tmp_path / "gone").mkdir()
    monkeypatch.chdir(gone)
    gone.rmdir()
    assert merged(repository, "main", None).after.files[POLICY].text(10_000) == limit_policy(9900)
    create_tags(repository, {"policy/finance/v1": repository.resolve("main")})
    assert behind.git("tag") == "policy/finance/v1"


def test_threads_read_a_split_index_and_leave_the_environment_as_it_was(behind, monkeypatch):
    behind.git("update-index", "--split-index")
    monkeypatch.setenv("GIT_EDITOR", "true")
    environment = dict(os.environ)
    with ThreadPoolExecutor(4) as pool:
        found = set(
            pool.map(lambda _: merged(Repository(behind.path), "main", None).changed_files, range(16))
        )
    assert (found, dict(os.environ)) == ({(POLICY,)}, environment)

"""This module lets libgit2 work where git keeps a split or a sparse index, neither of which it can read."""

import os
import shutil
import tempfile
import weakref
from collections.abc import Iterator
from contextlib import contextmanager

import pygit2
from pygit2.enums import RepositoryOpenFlag

from kernos_gitops.core.errors import OutsideError
from kernos_gitops.git import runner
from kernos_gitops.git.repository import Repository, git_errors

_CURE = "`git update-index --no-split-index` or `git sparse-checkout reapply --no-sparse-index`"


def load_index(repository: Repository) -> None:
    """Makes the index readable, as a status or a merge needs it. The user's index is left as it is."""
    with git_errors("read git's index"):
        try:
            len(repository.git.index)
        except (pygit2.GitError, OSError) as error:
            if "mandatory extension" not in str(error):
                raise
            _open_with_a_plain_copy(repository)


def _open_with_a_plain_copy(repository: Repository) -> None:
    folder = tempfile.mkdtemp(prefix="kernos-gitops-")
    weakref.finalize(repository, shutil.rmtree, folder, ignore_errors=True)
    # The copy keeps its time, by which git tells which files may have changed just as it was written.
    copy = shutil.copy2(os.path.join(repository.git.path, "index"), folder)
    try:
        runner.make_index_plain(repository, copy)
    except OutsideError as error:
        raise OutsideError(
            f"the index is split or sparse, and reading it takes the git program ({error}); "
            f"or make it a plain one with {_CURE}"
        ) from None
    with runner.ENVIRONMENT_LOCK, _only_git_variable("GIT_INDEX_FILE", copy):
        flags = RepositoryOpenFlag.FROM_ENV | RepositoryOpenFlag.NO_SEARCH
        git = pygit2.Repository(repository.git.path, flags)
        _ = git.index, git.config, git.odb  # Each looks at the environment when it is first used.
    repository.git = git


@contextmanager
def _only_git_variable(name: str, value: str) -> Iterator[None]:
    """Sets one of git's variables and hides the rest. Only so can pygit2 be given another index."""
    before = {each: os.environ.pop(each) for each in list(os.environ) if each.startswith("GIT_")}
    os.environ[name] = value
    try:
        yield
    finally:
        del os.environ[name]
        os.environ.update(before)

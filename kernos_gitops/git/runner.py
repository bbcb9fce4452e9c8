"""This module is the only one that starts the ``git`` program. It also asks git what libgit2 cannot say."""

import os
import subprocess
import threading
from collections.abc import Mapping, Sequence

from kernos_gitops.core.errors import OutsideError
from kernos_gitops.core.trace import timed
from kernos_gitops.git.repository import Repository

NOT_FOUND = "the git program was not found"
NO_HOOKS = ("-c", f"core.hooksPath={os.devnull}")
ENVIRONMENT_LOCK = threading.Lock()
"""This lock guards ``os.environ``, which ``index.py`` has to change for a moment."""

_PLAIN_INDEX = ("-c", "core.splitIndex=false", "-c", "index.sparse=false", "-c", "core.fsmonitor=false")


class GitFailed(Exception):
    """Git exited with an error. The message is all that it said, which may hold a token."""


def run_git(
    options: Sequence[str],
    command: Sequence[str],
    folder: str | os.PathLike[str],
    variables: Mapping[str, str],
    stdin: str = "",
    time_limit: int | None = None,
) -> bytes:
    """Returns the output of ``git OPTIONS COMMAND``, run in a folder with only these variables.

    Raises ``GitFailed``, ``FileNotFoundError`` or ``TimeoutError``, for the caller to put into words.
    """
    with timed(f"git {command[0]}"):  # The other words may hold a URL.
        try:
            done = subprocess.run(
                ["git", *options, *command],
                input=stdin.encode(),
                capture_output=True,
                cwd=folder,
                env=variables,
                timeout=time_limit,
            )
        except subprocess.TimeoutExpired:
            raise TimeoutError from None
        has_conflicts = command[0] == "merge-tree" and done.returncode == 1 and done.stdout
        if done.returncode and not has_conflicts:
            raise GitFailed(done.stderr.decode(errors="replace").strip())
        return done.stdout


def environment_without(*prefixes: str) -> dict[str, str]:
    with ENVIRONMENT_LOCK:
        return {name: value for name, value in os.environ.items() if not name.startswith(prefixes)}


def merged_tree(repository: Repository, base: str, head: str) -> str:
    """Returns the tree that a forge would make of the two, with markers in files that conflict."""
    return merged_tree_and_conflicts(repository, base, head)[0]


def merged_tree_and_conflicts(repository: Repository, base: str, head: str) -> tuple[str, set[str]]:
    # As a bare repository, git reads no attributes of the working tree, and so runs no merge driver.
    options = ("--write-tree", "--name-only", "--no-messages", "-z")
    tree, *paths = _ask(repository, "--bare", "merge-tree", *options, base, head)
    return tree, set(filter(None, paths))


def merge_bases(repository: Repository, one: str, other: str) -> list[str]:
    """Returns the merge bases of two commits. There are several where each side has merged the other."""
    if repository.find_merge_base(one, other) is None:
        return []
    return _ask(repository, "--bare", "merge-base", "--all", one, other)[0].split()


def sparse_omissions(repository: Repository) -> set[str]:
    """Returns the files that a sparse checkout keeps out of the working tree."""
    command = ("ls-files", "-t", "-z", "--full-name", ":/")
    entries = _ask(repository, f"--work-tree={repository.git.workdir}", *command)
    return {entry[2:] for entry in entries if entry.startswith("S ")}


def make_index_plain(repository: Repository, copy: str) -> None:
    """Rewrites a copy of the index so that it is neither split nor sparse."""
    command = ("update-index", "--no-split-index", "--force-write-index")
    _ask(repository, f"--work-tree={repository.git.workdir}", *command, index=copy)


def _ask(repository: Repository, mode: str, *command: str, index: str | None = None) -> list[str]:
    """Runs git without the machine's configuration, and splits its output at each NUL."""
    variables = environment_without("GIT_", "GITHUB_TOKEN")
    variables |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1", "GIT_NO_LAZY_FETCH": "1"}
    options = ["--no-replace-objects", f"--git-dir={repository.git.path}", mode]
    if index:
        variables["GIT_INDEX_FILE"] = index
        options += (*_PLAIN_INDEX, *NO_HOOKS)
    try:
        return os.fsdecode(run_git(options, command, repository.git.path, variables)).split("\0")
    except FileNotFoundError:
        raise OutsideError(NOT_FOUND) from None
    except GitFailed as error:
        first_line = str(error).partition("\n")[0]
        raise OutsideError(f"git {command[0]} failed: {first_line}") from None

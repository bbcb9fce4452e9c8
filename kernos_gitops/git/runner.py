"""What only the ``git`` program can do."""

import os
import subprocess

from kernos_gitops.core.errors import OutsideError
from kernos_gitops.git.repository import Repository, git_errors

_PLAIN_INDEX = (
    "core.splitIndex=false",
    "index.sparse=false",
    "core.fsmonitor=false",
    f"core.hooksPath={os.devnull}",
)


def merged_tree(repository: Repository, base: str, head: str) -> str:
    """The tree that a forge would make of the two, with markers in files that conflict."""
    # As a bare repository, git reads no attributes of the working tree, and so runs no merge driver.
    said = _run(repository, "--bare", "merge-tree", "--write-tree", "--no-messages", "-z", base, head)
    return said[0]


def merge_bases(repository: Repository, one: str, other: str) -> list[str]:
    """There are several where each side has merged the other."""
    with git_errors("find where the branch left the base"):
        if repository.git.merge_base(one, other) is None:
            return []
    return _run(repository, "--bare", "merge-base", "--all", one, other)[0].split()


def left_out(repository: Repository) -> set[str]:
    """The files that a sparse checkout keeps out of the working tree."""
    said = _run(
        repository, f"--work-tree={repository.git.workdir}", "ls-files", "-t", "-z", "--full-name", ":/"
    )
    return {entry[2:] for entry in said if entry.startswith("S ")}


def make_index_plain(repository: Repository, copy: str) -> None:
    """Rewrites a copy of the index so that it is neither split nor sparse."""
    arguments = ("update-index", "--no-split-index", "--force-write-index")
    _run(repository, f"--work-tree={repository.git.workdir}", *arguments, index=copy)


def _run(repository: Repository, *arguments: str, index: str | None = None) -> list[str]:
    variables = {
        name: value for name, value in os.environ.items() if not name.startswith(("GIT_", "GITHUB_TOKEN"))
    }
    variables |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1", "GIT_NO_LAZY_FETCH": "1"}
    options = ["--no-replace-objects"]
    if index:
        variables["GIT_INDEX_FILE"] = index
        options += (word for setting in _PLAIN_INDEX for word in ("-c", setting))
    command = ["git", *options, f"--git-dir={repository.git.path}", *arguments]
    try:
        done = subprocess.run(command, cwd=repository.git.path, env=variables, capture_output=True)
    except FileNotFoundError:
        raise OutsideError("the git program was not found") from None
    if done.returncode and not (done.returncode == 1 and done.stdout):  # 1 is a merge with conflicts
        said = done.stderr.decode(errors="replace").strip().partition("\n")[0]
        raise OutsideError(f"git {arguments[1]} failed: {said}")
    return os.fsdecode(done.stdout).split("\0")

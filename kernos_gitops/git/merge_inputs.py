"""This module tells which blobs a merge may read, from commits and trees alone.

Neither libgit2 nor git can be left to find out: one that cannot read a blob may miss a rename, and still
give a result.
"""

from collections.abc import Iterable, Iterator
from itertools import combinations
from typing import NamedTuple

import pygit2
from pygit2.enums import DeltaStatus, DiffOption, FileMode

from kernos_gitops.git import runner
from kernos_gitops.git.repository import Repository, git_errors


class MergeInputs(NamedTuple):
    blobs: set[str]
    renames_matter: bool
    """If false, the merge gives the same whether or not it looks for renames, and it must not look."""


def merge_inputs(repository: Repository, base: str, head: str) -> MergeInputs:
    """Returns what a merge reads. A rename matters only if the other side touched its names or folder."""
    forks = runner.merge_bases(repository, base, head)
    if len(forks) != 1:
        # The merge bases are first merged with each other. What is alike in all of them is never read.
        commits = [head, *_with_their_own_bases(repository, forks)]
        return MergeInputs(_blobs(d for c in commits for d in changes(repository, base, c).values()), True)
    ours, theirs = changes(repository, forks[0], base), changes(repository, forks[0], head)
    shared = [side[path] for path in ours.keys() & theirs.keys() for side in (ours, theirs)]
    if (
        any(delta.status != DeltaStatus.MODIFIED for delta in shared)
        or _lose_a_folder(repository, theirs, base, ours)
        or _lose_a_folder(repository, ours, head, theirs)
    ):
        return MergeInputs(_blobs([*ours.values(), *theirs.values()]), True)
    return MergeInputs(_blobs(shared), False)


def changes(repository: Repository, old: str, new: str) -> dict[str, pygit2.DiffDelta]:
    """Returns the files that differ between two commits, by path."""
    with git_errors("compare the branch with the base"):
        before, after = (repository.git[commit].peel(pygit2.Tree) for commit in (old, new))
        deltas = before.diff_to_tree(after, DiffOption.INCLUDE_TYPECHANGE).deltas
        return {delta.new_file.path: delta for delta in deltas}


def _with_their_own_bases(repository: Repository, forks: list[str]) -> set[str]:
    found = set(forks)
    for one, other in combinations(forks, 2):
        found |= _with_their_own_bases(repository, runner.merge_bases(repository, one, other))
    return found


def _lose_a_folder(
    repository: Repository, paths: Iterable[str], other: str, changed: dict[str, pygit2.DiffDelta]
) -> bool:
    """Whether the commit ``other`` removed a folder of one of the paths, or put a file in its place."""
    folders = set(_folders(paths))
    emptied = folders.intersection(_folders(changed))
    with git_errors("compare the branch with the base"):
        tree = repository.git[other].peel(pygit2.Tree)
        return not folders.isdisjoint(changed) or any(folder not in tree for folder in emptied)


def _folders(paths: Iterable[str]) -> Iterator[str]:
    for path in paths:
        while path := path.rpartition("/")[0]:
            yield path


def _blobs(deltas: Iterable[pygit2.DiffDelta]) -> set[str]:
    files = (file for delta in deltas for file in (delta.old_file, delta.new_file))
    return {str(file.id) for file in files if file.mode not in (FileMode.UNREADABLE, FileMode.COMMIT)}

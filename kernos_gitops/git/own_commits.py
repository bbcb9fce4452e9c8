"""This module finds the commits through which a branch changes governed files."""

import posixpath
from collections.abc import Collection
from typing import NamedTuple

import pygit2

from kernos_gitops.config.guarded_sets import owner_of
from kernos_gitops.config.settings import DIRECTORY_FILE, SETTINGS_FILE
from kernos_gitops.core.files import stem_of
from kernos_gitops.corpus.reader import SUFFIXES
from kernos_gitops.git.change import merged
from kernos_gitops.git.leftovers import is_told_by_content
from kernos_gitops.git.repository import Repository, git_errors
from kernos_gitops.git.snapshot import snapshot
from kernos_gitops.languages.registry import language_of


class OwnCommit(NamedTuple):
    commit: pygit2.Commit
    paths: set[str]
    """These are the governed files that it touches."""


def governing_commits(repository: Repository, base: str, head: str) -> list[pygit2.Commit]:
    """Gives the commits whose makers had a hand in the change: its ``own_commits``, or all if it has none.

    All count too where the settings are broken on both sides, and so do not say which files are governed.
    """
    is_blind = snapshot(repository.tree(base)).settings_problems and (
        merged(repository, base, head).after.settings_problems
    )
    if not is_blind and (own := own_commits(repository, base, head)):
        return [each.commit for each in own]
    with git_errors("read the commits of the change"):
        return repository.commits(base, head)


def own_commits(repository: Repository, base: str, head: str) -> list[OwnCommit]:
    """Gives the commits of ``base..head``, newest first, that touch files governed on either side.

    A merge counts only for what it holds beyond git's own merge of its parents. A file of our kinds
    counts if the branch or the base has since removed it, since it may have been moved to where it is
    governed. So does any such file, if a governed one changes that no plain commit touches, or that only one
    side of a merge had. And so does any file that a commit removes while it adds a governed one, as a rename
    does.
    """
    change = merged(repository, base, head)
    with git_errors("read the commits of the change"):
        touched = [(commit, changed_paths(commit)) for commit in repository.commits(base, head)]
        at_fork, at_base, at_head = (
            repository.git[each].peel(pygit2.Tree) for each in (repository.merge_base(base, head), base, head)
        )
        governed = {SETTINGS_FILE}
        for side in change.before, change.after:
            governed |= {*side.files, side.settings.directory_file}
        plain = (paths for commit, paths in touched if len(commit.parent_ids) == 1)
        follows_a_move = bool(set(change.changed_files).difference(*plain)) or any(
            _merges_across_a_move(commit, path) for commit, paths in touched for path in paths & governed
        )
        governed |= {
            path
            for commit, paths in touched
            for path in paths
            if (path not in at_head or (path in at_fork and path not in at_base))
            and (follows_a_move or _is_of_our_kinds(repository, commit, path))
        }
        for commit, paths in touched:
            if by_content := set(filter(is_told_by_content, paths)):  # It may have become a leftover since.
                governed |= by_content.intersection(snapshot(repository.tree(str(commit.id))).files)
            if any(_is_added(commit, path) for path in paths & governed):
                governed |= {path for path in paths if _is_removed(commit, path)}
        found = (OwnCommit(commit, paths & governed) for commit, paths in touched)
        return [each for each in found if _is_own(repository, *each)]


def changed_paths(commit: pygit2.Commit) -> set[str]:
    """Returns the paths in which the commit differs from any of its parents."""
    diffs = [commit.tree.diff_to_tree(parent.tree) for parent in commit.parents]
    return {delta.old_file.path for diff in diffs or [commit.tree.diff_to_tree()] for delta in diff.deltas}


def _is_of_our_kinds(repository: Repository, commit: pygit2.Commit, path: str) -> bool:
    """Other programs' files end like corpora too, so such a file must have been governed at the commit."""
    if language_of(path) or owner_of(path) or posixpath.basename(path).lower() == DIRECTORY_FILE:
        return True
    return stem_of(path, SUFFIXES) is not None and path in snapshot(repository.tree(str(commit.id))).files


def _merges_across_a_move(commit: pygit2.Commit, path: str) -> bool:
    """Whether a merge changes a file that only one of its two parents has."""
    had = [parent.tree[path].id for parent in commit.parents if path in parent.tree]
    is_one_sided = len(commit.parent_ids) == 2 and len(had) == 1
    return is_one_sided and path in commit.tree and commit.tree[path].id not in had


def _is_added(commit: pygit2.Commit, path: str) -> bool:
    return path in commit.tree and not any(path in parent.tree for parent in commit.parents)


def _is_removed(commit: pygit2.Commit, path: str) -> bool:
    return path not in commit.tree and all(path in parent.tree for parent in commit.parents)


def _is_own(repository: Repository, commit: pygit2.Commit, paths: Collection[str]) -> bool:
    """Whether the commit's changes to these paths are its maker's work, and not just those of a merge."""
    if len(commit.parent_ids) != 2 or not paths:
        return bool(paths)
    ours, theirs = map(str, commit.parent_ids)
    if repository.git.merge_base(ours, theirs) is None:
        return True
    automatic = merged(repository, ours, theirs).after.files
    made = snapshot(repository.tree(str(commit.id))).files
    # A file that was not governed at that commit is in neither, so nothing shows that it merged cleanly.
    unseen = any(path not in made and path in commit.tree for path in paths)
    return unseen or automatic != made

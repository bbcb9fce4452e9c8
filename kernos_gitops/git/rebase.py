"""This module checks that "Rebase and merge" would land the same governed files as the reviewed merge.

A rebase applies the commits one by one. It leaves out merge commits, and those that the base has had before,
even if it has reverted them since. So it can differ where a merge commit has edits of its own, where the
base has edited the same files since the branch began, or where git takes a governed file for a moved one.
"""

from collections.abc import Iterator, Sequence, Set

import pygit2

from kernos_gitops.core.errors import InputError
from kernos_gitops.git import runner
from kernos_gitops.git.change import merged
from kernos_gitops.git.merge import conflicted_paths
from kernos_gitops.git.own_commits import OwnCommit, changed_paths, own_commits
from kernos_gitops.git.repository import Repository, git_errors
from kernos_gitops.git.snapshot import snapshot


def require_same_by_rebase(repository: Repository, base: str, head: str) -> None:
    """Raises ``InputError`` if a rebase would go through, and give other governed files than a merge."""
    own = own_commits(repository, base, head)
    with git_errors("rebase the change"):
        has_edits = any(len(each.commit.parent_ids) > 1 for each in own)
        if not (has_edits or _may_differ(repository, base, head, own)):
            return
        by_merge = merged(repository, base, head).after.files
        governed = set(by_merge).union(*(each.paths for each in own))
        results = list(_rebased(repository, base, head, governed))
    for by_rebase in (snapshot(repository.tree(each)).files for each in results):
        for path in sorted(by_merge.keys() | by_rebase.keys()):
            if by_merge.get(path) != by_rebase.get(path):
                cause = "a rebase of this branch would land another text of this file than a merge"
                hint = "rebase the branch onto its base, or squash its commits"
                raise InputError.at(path, cause, hint=hint)


def _may_differ(repository: Repository, base: str, head: str, own: Sequence[OwnCommit]) -> bool:
    """Whether a rebase is worth imitating. A branch of one commit lands as its merge does, or not at all."""
    commits = repository.commits(base, head)
    if len(commits) < 2:
        return False
    if len(own) > 1 and any(len(each.parent_ids) > 1 for each in commits):
        return True  # A rebase puts parallel lines of work in a row.
    return _base_has_edited(repository, base, own) or _may_follow_a_move(repository, base, commits, own)


def _base_has_edited(repository: Repository, base: str, own: Sequence[OwnCommit]) -> bool:
    """Whether the base has edited the branch's governed files since the branch first did."""
    paths = {path for each in own for path in each.paths}
    starts = {str(parent) for each in own for parent in each.commit.parent_ids}
    later = {each.id: each for start in starts for each in repository.commits(start, base)}
    return any(
        _entry(commit, path) != _entry(parent, path)
        for commit in later.values()
        for parent in commit.parents[:1]
        for path in paths
    )


def _may_follow_a_move(
    repository: Repository, base: str, commits: Sequence[pygit2.Commit], own: Sequence[OwnCommit]
) -> bool:
    """Whether a rebase could carry the edit of any other file into a governed one.

    That takes a commit that lacks the governed file, and changes one that the base lacks.
    """
    plain = [each for each in commits if len(each.parent_ids) == 1]
    at_base = repository.git[base].peel(pygit2.Tree)
    governed = set(snapshot(repository.tree(base)).files)
    if len(plain) < len(commits):  # A parallel line of work may have added the file.
        governed.update(*(each.paths for each in own))
    return any(
        any(path not in at_base for path in changed_paths(commit))
        and any(path not in commit.parents[0].tree for path in governed)
        for commit in plain
    )


def _entry(commit: pygit2.Commit, path: str) -> pygit2.Oid | None:
    return commit.tree[path].id if path in commit.tree else None


def _rebased(repository: Repository, base: str, head: str, governed: Set[str]) -> Iterator[str]:
    """Gives a commit for each way to rebase that meets no conflict in a governed file.

    Git skips the commits that the base has had, and a forge may not.
    """
    ours, theirs = (
        [each for each in reversed(repository.commits(*ends)) if len(each.parent_ids) < 2]
        for ends in ((base, head), (head, base))
    )
    upstream = [(each, changed_paths(each)) for each in theirs]

    def is_new(commit: pygit2.Commit) -> bool:
        paths = changed_paths(commit)
        alike = (each for each, changed in upstream if changed == paths)
        return all(
            _applied(repository, commit, _parent_tree(repository, each), governed) != each.tree_id
            for each in alike
        )

    new = list(filter(is_new, ours))
    for commits in [ours, new] if new != ours else [ours]:
        tree: pygit2.Oid | None = repository.git[base].peel(pygit2.Tree).id
        for each in commits:
            tree = _applied(repository, each, tree, governed) if tree is not None else None
        if tree is not None:
            yield repository.temporary_commit(tree)


def _applied(
    repository: Repository, commit: pygit2.Commit, tree: pygit2.Oid, governed: Set[str]
) -> pygit2.Oid | None:
    """Returns the tree with the commit's edits merged in, or None on a conflict in a governed file.

    Git and libgit2 must both find that conflict, since a forge may use either. One in another file is passed
    over, since the forge may settle it by an attribute such as ``merge=union``.
    """
    ancestor = repository.temporary_commit(_parent_tree(repository, commit))
    ours, theirs = (repository.temporary_commit(each, ancestor) for each in (tree, commit.tree_id))
    by_libgit2 = conflicted_paths(repository.merge(ours, theirs))
    result, by_git = runner.merged_tree_and_conflicts(repository, ours, theirs)
    return None if governed & by_libgit2 and governed & by_git else pygit2.Oid(hex=result)


def _parent_tree(repository: Repository, commit: pygit2.Commit) -> pygit2.Oid:
    """Returns the tree that the commit edits, which is empty for the first commit of a history."""
    return commit.parents[0].tree_id if commit.parents else repository.git.TreeBuilder().write()

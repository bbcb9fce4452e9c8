"""Whether "Rebase and merge" would land other governed files than the merge that is reviewed.

A rebase applies the commits one by one and leaves merge commits out. So it can differ where a merge commit
has edits of its own, or where a later commit undoes what an earlier one shares with the base.
"""

from collections import Counter

import pygit2
from pygit2.enums import MergeFlag, SortMode

from kernos_gitops.errors import InputError
from kernos_gitops.repository import program
from kernos_gitops.repository.change import merged
from kernos_gitops.repository.git import Repository, git_errors
from kernos_gitops.repository.own_commits import OwnCommit, own_commits
from kernos_gitops.repository.snapshot import snapshot

_NOBODY = pygit2.Signature("kernos-gitops", "kernos-gitops@localhost", 0, 0)


def require_same_by_rebase(repository: Repository, base: str, head: str, *, drops_edits: bool) -> None:
    """Raises ``InputError`` if a rebase would go through, and give other governed files than a merge.

    ``drops_edits`` is whether the forge rebases a branch whose merge commits hold edits, and loses these.
    """
    own = own_commits(repository, base, head)
    with git_errors("rebase the change"):
        has_edits = any(len(each.commit.parent_ids) > 1 for each in own)
        if not (drops_edits if has_edits else _edits_twice_what_the_base_edits(repository, base, own)):
            return
        rebased = _rebased(repository, base, head)
    if rebased is None:
        return
    by_merge, by_rebase = merged(repository, base, head).b.files, snapshot(repository.tree(rebased)).files
    for path in sorted(by_merge.keys() | by_rebase.keys()):
        if by_merge.get(path) != by_rebase.get(path):
            cause = "a rebase of this branch would land another text of this file than a merge"
            raise InputError.at(path, cause, hint="rebase the branch onto its base, or squash its commits")


def _edits_twice_what_the_base_edits(repository: Repository, base: str, own: list[OwnCommit]) -> bool:
    """Whether several commits edit a file that the base no longer has as the first of them found it."""
    at_base = repository.git[base].peel(pygit2.Tree)
    edits = Counter(path for each in own for path in each.paths)
    found = {path: each.commit.parents[0].tree for each in own if each.commit.parents for path in each.paths}
    return any(
        edits[path] > 1 and _entry(tree, path) != _entry(at_base, path) for path, tree in found.items()
    )


def _entry(tree: pygit2.Tree, path: str) -> pygit2.Oid | None:
    return tree[path].id if path in tree else None


def _rebased(repository: Repository, base: str, head: str) -> str | None:
    """A commit with the files that the rebase ends with, or None if it stops at a conflict."""
    git = repository.git

    def commit(tree: pygit2.Oid, *parents: str) -> str:
        return str(git.create_commit(None, _NOBODY, _NOBODY, "Rebase", tree, list(parents)))

    walker = git.walk(head, SortMode.TOPOLOGICAL | SortMode.REVERSE)
    walker.hide(base)
    tree = git[base].peel(pygit2.Tree).id
    for each in [each for each in walker if len(each.parent_ids) == 1]:
        # To apply a commit is to merge, with its parent's files as the common ancestor.
        ancestor = commit(each.parents[0].tree_id)
        ours, theirs = commit(tree, ancestor), commit(each.tree_id, ancestor)
        flags = MergeFlag.FIND_RENAMES if repository.prepare_merge(ours, theirs) else MergeFlag(0)
        if git.merge_commits(ours, theirs, flags=flags).conflicts is not None:
            return None
        tree = pygit2.Oid(hex=program.merged_tree(repository, ours, theirs))
    return commit(tree)

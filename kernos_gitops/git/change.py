"""This module takes the two sides of a change from git."""

from dataclasses import dataclass
from functools import cached_property

import pygit2

from kernos_gitops.config.governed import Snapshot
from kernos_gitops.config.settings import SETTINGS_FILE
from kernos_gitops.core.errors import InputError
from kernos_gitops.git.listing import WorkingTree
from kernos_gitops.git.merge import Merge
from kernos_gitops.git.no_policy import lacks_policy, no_policy
from kernos_gitops.git.repository import Listing, Repository, git_errors
from kernos_gitops.git.snapshot import snapshot


@dataclass(frozen=True)
class Change:
    repository: Repository
    base: str
    head: str | None
    """The base and the head are commit ids. A head of None is the working tree."""
    before: Snapshot
    after: Snapshot

    @cached_property
    def changed_files(self) -> tuple[str, ...]:
        """Lists the files that differ and are governed or look meant for us. It reads none of them."""
        before, after = self.before.files, self.after.files
        return tuple(sorted(path for path in before | after if before.get(path) != after.get(path)))

    def require_a_policy(self) -> None:
        """Raises ``InputError`` if neither side has one, unless the change does away with the settings."""
        is_leaving = SETTINGS_FILE in self.before.files and SETTINGS_FILE not in self.after.files
        if lacks_policy(self.after) and not self.before.with_role("policy") and not is_leaving:
            paths = set(self.repository.tree(self.head or self.repository.resolve("HEAD")).paths())
            uncommitted = () if self.head else WorkingTree(self.repository).dirty
            raise InputError(no_policy(self.after, paths.union(uncommitted)))


def between(repository: Repository, old: str, new: str) -> Change:
    """Returns the change from one revision to another, with no merge."""
    old, new = repository.resolve(old), repository.resolve(new)
    return _change(repository, old, new, repository.tree(new))


def merged(repository: Repository, base: str, head: str | None) -> Change:
    """Returns the change that merging the head would make to the base. None is the working tree."""
    base = repository.resolve(base)
    tip = repository.resolve(head) if head else _tip_of_working_tree(repository)
    fork = repository.merge_base(base, tip)
    if head is not None:
        after = repository.tree(tip) if fork == base else Merge(repository, fork, base, tip)
        return _change(repository, base, tip, after)
    working = WorkingTree(repository)
    if fork == base:
        return _change(repository, base, None, working)
    settings = (snapshot(listing).settings for listing in (working, repository.tree(base)))
    folders = [folder for each in settings for folder in (each.policies, each.corpora)]
    with git_errors("merge the working tree"):
        at_fork, at_base = (repository.git[each].peel(pygit2.Tree) for each in (fork, base))
        # The base may have moved such a file into a governed folder, and the merge takes its edit along.
        moved = [path for path in working.dirty if path in at_fork and path not in at_base]
        tree = working.write_tree([SETTINGS_FILE, *folders, *moved])
        commit = repository.temporary_commit(tree, tip)
    return _change(repository, base, None, Merge(repository, fork, base, commit))


def _tip_of_working_tree(repository: Repository) -> str:
    """Returns ``HEAD`` or, during an unfinished merge, a commit that also descends from what is merged in.

    Otherwise a resolution that undoes the base's change would pass for a file that the branch never touched.
    """
    head = repository.resolve("HEAD")
    with git_errors("read the unfinished merge"):
        merging = [str(each) for each in repository.git.listall_mergeheads()]
        tree = repository.git[head].peel(pygit2.Tree).id
        return repository.temporary_commit(tree, head, *merging) if merging else head


def _change(repository: Repository, base: str, head: str | None, listing: Listing) -> Change:
    """Takes both snapshots. A side whose settings are broken uses the folders of the other."""
    after = snapshot(listing)
    before = snapshot(repository.tree(base), fallback=after.settings)
    if after.settings_problems:
        after = snapshot(listing, fallback=before.settings)
    return Change(repository, base, head, before, after)

"""This module lists what the base would hold after a merge.

libgit2 and git follow renames and align lines differently, so both can merge cleanly and give different
rules. A forge may use either. A governed file on which they differ is therefore refused.
"""

from dataclasses import replace

import pygit2

from kernos_gitops.core.errors import OutsideError
from kernos_gitops.core.files import File
from kernos_gitops.git import runner
from kernos_gitops.git.index import load_index
from kernos_gitops.git.listing import overlaps, reachable, with_conflicts
from kernos_gitops.git.merge_inputs import changes
from kernos_gitops.git.repository import Repository, Tree, git_errors


class Merge:
    def __init__(self, repository: Repository, fork: str, base: str, head: str) -> None:
        self._repository, self._commits = repository, f"{base} {head}"
        load_index(repository)  # libgit2 looks there for attributes.
        # The whole tree is merged, because git follows a file that is moved into a governed folder.
        with git_errors("merge the head into the base"):
            index = repository.merge(base, head)
        self._entries = {str(entry.path): entry for entry in index}
        self._conflicts = conflicted_paths(index)
        self._by_git = _by_git(repository, fork, base, head)

    def under(self, path: str) -> dict[str, File]:
        entries = ((name, entry) for name, entry in self._entries.items() if overlaps(name, path))
        files = {name: self._repository.file(name, entry.id, entry.mode, self) for name, entry in entries}
        files = reachable(files, path)
        theirs = self._by_git.under(path) if self._by_git else files
        for name, file in (theirs | files).items():
            if files.get(name) != theirs.get(name):
                files[name] = replace(file, kind="ambiguous")
        return with_conflicts(files, self._conflicts)

    def corpus(self, file: File) -> File:
        return self._repository.lfs.corpus(file, self._commits)


def conflicted_paths(index: pygit2.Index) -> set[str]:
    return {entry.path for conflict in index.conflicts or () for entry in conflict if entry}


def _by_git(repository: Repository, fork: str, base: str, head: str) -> Tree | None:
    """Returns the git program's merge, or None if git fails and no file is changed on both sides."""
    try:
        return repository.tree(runner.merged_tree(repository, base, head))
    except OutsideError as error:
        if changes(repository, fork, base).keys().isdisjoint(changes(repository, fork, head)):
            return None
        raise OutsideError(
            f"the base and the head change the same files, and checking their merge takes git 2.38 or newer "
            f"({error}); or merge the base into the branch"
        ) from None

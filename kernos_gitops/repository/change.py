"""The two sides of a change, taken from git."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pygit2

from kernos_gitops import parallel
from kernos_gitops.errors import InputError
from kernos_gitops.impact.assess import assess
from kernos_gitops.impact.model import Authority, Impact
from kernos_gitops.impact.replay import Job, Runner
from kernos_gitops.impact.side import Side
from kernos_gitops.repository.git import Listing, Repository, git_errors
from kernos_gitops.repository.layout import read_side
from kernos_gitops.repository.listing import WorkingTree
from kernos_gitops.repository.merge import Merge
from kernos_gitops.repository.no_policy import lacks_policy, no_policy
from kernos_gitops.repository.snapshot import Snapshot, snapshot
from kernos_gitops.repository.versions import Versions
from kernos_gitops.settings import SETTINGS_FILE


@dataclass(frozen=True)
class Change:
    repository: Repository
    base: str
    head: str | None
    """Commit ids; None is the working tree."""
    a: Snapshot
    b: Snapshot

    @cached_property
    def changed_files(self) -> tuple[str, ...]:
        """Governed files that differ, and files that look meant for us. Reads none of them."""
        paths = self.a.files.keys() | self.b.files.keys()
        return tuple(sorted(path for path in paths if self.a.files.get(path) != self.b.files.get(path)))

    @cached_property
    def sides(self) -> tuple[Side, Side]:
        versions = Versions(self.repository)
        return read_side(self.a, versions.version_of), read_side(self.b, versions.version_of)

    def assess(self, prove: bool = True, progress: parallel.Progress | None = None) -> Impact:
        """Raises ``InputError`` for a file of side b that is invalid or has a conflict."""
        return assess(
            *self.sides,
            base=self.base,
            head=self.head,
            changed_files=self.changed_files,
            prove=prove,
            run=self.runner(progress),
        )

    def runner(self, progress: parallel.Progress | None = None) -> Runner:
        """What runs the replay. It first asks for the corpora, so that they are fetched together."""
        corpora = (file for side in (self.a, self.b) for file in side.with_role("corpus"))
        changed = set(self.changed_files)
        self.repository.prepare_corpora(file for file in corpora if file.path in changed)

        def run(jobs: Sequence[Job]) -> list[Any]:
            self.repository.prepare_corpora(file for job in jobs for file in job.files)
            return parallel.run(jobs, progress=progress)

        return run

    def require_a_policy(self) -> None:
        """Raises ``InputError`` if neither side has one, unless the change does away with the settings."""
        is_leaving = SETTINGS_FILE in self.a.files and SETTINGS_FILE not in self.b.files
        if lacks_policy(self.b) and not self.a.with_role("policy") and not is_leaving:
            paths = set(self.repository.tree(self.head or self.repository.resolve("HEAD")).paths())
            uncommitted = () if self.head else WorkingTree(self.repository).dirty
            raise InputError(no_policy(self.b, paths.union(uncommitted)))

    def assess_for_gate(self) -> Impact:
        """Assesses the change if it touches a governed file, and else gives an impact with nothing in it.

        A fault of the base does not hold up a change to other files, unless it hides which are governed.
        Settings that govern no policy do: the policies are likely in a folder that nobody is watching.
        """
        if SETTINGS_FILE in self.b.files:
            self.require_a_policy()
        if self.changed_files or self.b.settings_problems:
            return self.assess()
        return Impact(self.base, self.head, (), (), (), (), Authority())


def between(repository: Repository, old: str, new: str) -> Change:
    """Two revisions as they are."""
    old, new = repository.resolve(old), repository.resolve(new)
    return _change(repository, old, new, repository.tree(new))


def merged(repository: Repository, base: str, head: str | None) -> Change:
    """The base, and what it would hold after a merge of the head; None is the working tree."""
    base = repository.resolve(base)
    tip = repository.resolve(head or "HEAD")
    fork = repository.merge_base(base, tip)
    if head is not None:
        after = repository.tree(tip) if fork == base else Merge(repository, fork, base, tip)
        return _change(repository, base, tip, after)
    working = WorkingTree(repository)
    if fork == base:
        return _change(repository, base, None, working)
    settings = (snapshot(listing).settings for listing in (working, repository.tree(base)))
    tree = working.stored(
        [SETTINGS_FILE, *(folder for each in settings for folder in (each.policies, each.corpora))]
    )
    nobody = pygit2.Signature("kernos-gitops", "kernos-gitops@localhost", 0, 0)
    with git_errors("merge the working tree"):  # no ref names this commit, so git will collect it
        commit = repository.git.create_commit(None, nobody, nobody, "Working tree", tree, [tip])
    return _change(repository, base, None, Merge(repository, fork, base, str(commit)))


def _change(repository: Repository, base: str, head: str | None, after: Listing) -> Change:
    before = repository.tree(base)
    b = snapshot(after)
    a = snapshot(before, fallback=b.settings)
    return Change(
        repository, base, head, a, snapshot(after, fallback=a.settings) if b.settings_problems else b
    )

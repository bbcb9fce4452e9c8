"""This module puts git, the analysis and the reports together, for the commands and the gate alike."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from kernos_gitops.config.layout import read_side
from kernos_gitops.config.settings import SETTINGS_FILE
from kernos_gitops.config.side import Side
from kernos_gitops.corpus import parallel
from kernos_gitops.corpus.jobs import Job, JobRunner, Progress
from kernos_gitops.git.change import Change
from kernos_gitops.git.versions import Versions
from kernos_gitops.impact.assess import assess
from kernos_gitops.impact.model import ApprovalRules, Impact


@dataclass(frozen=True)
class Analysis:
    """The way from a change in git to the items that need review."""

    change: Change

    @cached_property
    def sides(self) -> tuple[Side, Side]:
        versions = Versions(self.change.repository)
        return read_side(self.change.before, versions.version_of), read_side(
            self.change.after, versions.version_of
        )

    def assess(self, prove: bool = True, progress: Progress | None = None) -> Impact:
        """Raises ``InputError`` for a file of side b that is invalid or has a conflict."""
        return assess(
            *self.sides,
            base=self.change.base,
            head=self.change.head,
            changed_files=self.change.changed_files,
            prove=prove,
            run=self.runner(progress),
        )

    def runner(self, progress: Progress | None = None) -> JobRunner:
        """What runs the replay. It first asks for the corpora, so that they are fetched together."""
        corpora = (
            file for side in (self.change.before, self.change.after) for file in side.with_role("corpus")
        )
        changed = set(self.change.changed_files)
        self.change.repository.prepare_corpora(file for file in corpora if file.path in changed)

        def run(jobs: Sequence[Job]) -> list[Any]:
            self.change.repository.prepare_corpora(file for job in jobs for file in job.files)
            return parallel.run(jobs, progress=progress)

        return run

    def assess_for_gate(self) -> Impact:
        """Assesses the change if it touches a governed file, and else gives an impact with nothing in it.

        A fault of the base does not hold up a change to other files, unless it hides which are governed.
        Settings that govern no policy do: the policies are likely in a folder that nobody is watching.
        """
        if SETTINGS_FILE in self.change.after.files:
            self.change.require_a_policy()
        if self.change.changed_files or self.change.after.settings_problems:
            return self.assess()
        return Impact(self.change.base, self.change.head, (), (), (), (), ApprovalRules())

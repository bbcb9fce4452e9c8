"""This module puts git, the analysis and the reports together.

``load`` and ``diff`` are the public functions. ``Analysis`` is the one way from a change in git to the items
that need review, which the commands, the gate and the release all take.
"""

import io
import json
import os
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, TypeAlias

import msgspec
import pygit2

from kernos_gitops.config.settings import SETTINGS_FILE
from kernos_gitops.config.side import Side
from kernos_gitops.config.side_reader import read_side
from kernos_gitops.core.errors import InputError, OutsideError
from kernos_gitops.core.files import File
from kernos_gitops.core.trace import timed
from kernos_gitops.core.values import FieldPath
from kernos_gitops.corpus import parallel
from kernos_gitops.corpus.cases import BadRow, encode_case
from kernos_gitops.corpus.jobs import Job, Progress
from kernos_gitops.git.base import Proposal, proposed
from kernos_gitops.git.change import Change
from kernos_gitops.git.lost_objects import without_lfs, without_lost_objects
from kernos_gitops.git.named import read_directory, read_policies
from kernos_gitops.git.repository import Repository
from kernos_gitops.git.ungoverned import ungoverned_edits
from kernos_gitops.git.versions import Versions
from kernos_gitops.impact.assess import assess
from kernos_gitops.impact.guarantees.proving import GuaranteeCheck
from kernos_gitops.impact.guarantees.results import GuaranteeResult
from kernos_gitops.impact.model import ApprovalRules, Impact
from kernos_gitops.report import json as json_report

_PathName: TypeAlias = str | os.PathLike[str]
_ONE_DIFF_AT_A_TIME = threading.Lock()
"""The prover and libgit2 keep state that threads would share."""


class LoadedPolicy:
    """A loaded policy decides cases as `eval` does. Get one from ``load``. Threads may share it."""

    def __init__(self, names: Sequence[str], folder: str, directory: str | None) -> None:
        language, policies = read_policies(names, folder)
        self._decide = language.case_decider([policy for policy in policies if policy])
        self._directory = read_directory(directory, folder)

    def decide(self, case: dict[str, Any]) -> dict[str, Any]:
        """Returns what `eval --json` prints for the case. Raises ``InputError`` if it is not plain JSON."""
        try:
            outcome = self._decide(encode_case(case))
        except BadRow as error:
            raise InputError.at(None, error.cause) from None
        # Many cases share one outcome, so the caller gets a copy.
        copy: dict[str, Any] = msgspec.json.decode(
            msgspec.json.encode(self._directory.resolve(outcome.result))
        )
        return copy


def load(
    *policies: _PathName | Iterable[_PathName],
    repository: _PathName = ".",
    directory: _PathName | None = None,
) -> LoadedPolicy:
    """Reads policy files, or released versions such as ``finance@3``. Several rule policies decide together.

    ``directory`` is the file of users, as for `eval --directory`. Relative paths start at ``repository``.
    """
    groups = ([each] if isinstance(each, str | os.PathLike) else each for each in policies)
    names = [os.fspath(name) for group in groups for name in group]
    if not names:
        raise InputError.at(None, "no policy is named", hint="give a file, or a released NAME@VERSION")
    with _exported_errors():
        return LoadedPolicy(names, _folder(repository), None if directory is None else os.fspath(directory))


def diff(
    base: str | None = None,
    head: str | None = None,
    *,
    repository: _PathName = ".",
    prove: bool = True,
    show: str | Iterable[str] = (),
) -> dict[str, Any]:
    """Returns what `diff --format json` prints: the items that the change would ask a reviewer to approve.

    Without ``base`` it is compared with the default branch, and without ``head`` it is the working tree.
    ``show`` names further fields of the flipped cases, as `diff --show` does.
    """
    report = io.BytesIO()
    with _ONE_DIFF_AT_A_TIME, _exported_errors():
        proposal = proposed(Repository(_folder(repository)), base, head)
        # To fork is not safe in a program whose threads we do not know.
        fields = [show] if isinstance(show, str) else show
        json_report.write(assess_proposal(proposal, prove=prove, fork=False, show=fields), report)
    return dict(json.loads(report.getvalue()))


def assess_proposal(
    proposal: Proposal,
    *,
    prove: bool,
    progress: Progress | None = None,
    fork: bool = True,
    show: Iterable[str] = (),
) -> Impact:
    """Returns what `diff` reports. Raises ``InputError`` if "nothing needs review" would be a guess."""
    proposal.change.require_a_policy()
    fields = tuple(map(_field, show))
    impact = Analysis(proposal.change).assess(prove, progress, fork=fork, show=fields)
    if proposal.blind_spot and not (impact.items or impact.broken_guarantees):
        raise InputError(proposal.blind_spot)
    return replace(impact, warnings=(*impact.warnings, *ungoverned_edits(proposal.change)))


class Analysis:
    """An analysis reads both sides of a change, replays and proves them, and gives the items to review."""

    def __init__(self, change: Change, sides: tuple[Side, Side] | None = None) -> None:
        """Takes ``sides`` from a caller that has already read them."""
        self._change, self._sides = change, sides

    @cached_property
    def sides(self) -> tuple[Side, Side]:
        """Returns the policies, sets and directory before the change, and after it."""
        change, version_of = self._change, Versions(self._change.repository).version_of
        with timed("reading the policies"):
            return self._sides or (read_side(change.before, version_of), read_side(change.after, version_of))

    def assess(
        self,
        prove: bool = True,
        progress: Progress | None = None,
        *,
        fork: bool = True,
        show: tuple[FieldPath, ...] = (),
        guarantees: bool = True,
        lost_objects: tuple[str, ...] = (),
    ) -> Impact:
        """Returns what the change does. Raises ``InputError`` if it leaves a file invalid or in conflict.

        ``guarantees`` is false for the steps of the first release, which read neither those nor Git LFS.
        ``lost_objects`` are the ids of objects that a later commit gave up.
        """
        change, (before, after) = self._change, self.sides
        # The Action fetches files on demand. Asking for the corpora ahead lets it fetch them together.
        changed, corpora = set(change.changed_files), change.before.with_role("corpus")
        corpora += change.after.with_role("corpus")
        change.repository.prepare_corpora(file for file in corpora if file.path in changed)
        readable = without_lost_objects(change, lost_objects) if guarantees else without_lfs(change)
        if readable is not change:
            before, after = Analysis(readable).sides
        prepare = partial(_prepare, change.repository)

        def run(jobs: Sequence[Job]) -> list[Any]:
            prepare(file for job in jobs for file in job.files)
            return parallel.run(jobs, progress, fork=fork)

        commits = change.base, change.head
        return assess(
            before,
            after,
            *commits,
            change.changed_files,
            prove=prove,
            run=run,
            aside=partial(parallel.aside, fork=fork),
            show=show,
            guarantees=guarantees,
            prepare=prepare,
        )

    def assess_for_gate(self) -> Impact:
        """Assesses the change if it touches a governed file, and else returns an impact with nothing in it.

        A fault of the base does not hold up a change to other files, unless it hides which are governed,
        as broken settings and links do. Settings that govern no policy hold up every change: the policies
        are likely in an unwatched folder.
        """
        change = self._change
        if SETTINGS_FILE in change.after.files:
            change.require_a_policy()
        if change.changed_files or change.after.settings_problems or change.after.with_role("link"):
            return self.assess()
        return Impact(change.base, change.head, (), (), (), (), ApprovalRules())


def guarantees_of_set(repository: Repository, side: Side, name: str) -> list[GuaranteeResult]:
    """Proves all the guarantees of one set. Raises ``InputError`` if a file cannot be read."""
    policy_set, files = side.sets[name], [each for each in side.guarantees if name in each.sets]
    if problems := [problem for each in files for problem in each.problems]:
        raise InputError(*problems)
    repository.prepare_corpora(policy_set.corpora)

    def run(jobs: Sequence[Job]) -> list[Any]:
        repository.lfs.prepare(file for job in jobs for file in job.files)
        return parallel.run(jobs)

    return [found for each in files for found in GuaranteeCheck(policy_set, each.entries).run(run)]


def _prepare(repository: Repository, corpora: Iterable[File]) -> None:
    """Fetches corpora that are about to be read: first their blobs, then the objects that those point to."""
    files = [file for file in corpora if file.digest]  # The stand-in for a lost one has no blob.
    repository.prepare_corpora(files)
    repository.lfs.prepare(files)


def _field(name: str) -> FieldPath:
    path = tuple(name.strip().split("."))
    if "," in name or not all(path):
        cause = f"`{name}` is not the name of one field to show"
        raise InputError.at(None, cause, hint="name each field by itself, as in action.amount")
    return path


def _folder(repository: _PathName) -> str:
    """Refuses a folder that is not there, since git would go on to look for a repository above it."""
    if not os.path.isdir(repository):
        raise InputError.at(os.fspath(repository), "there is no such folder", hint="check `repository=`")
    return os.fspath(repository)


@contextmanager
def _exported_errors() -> Iterator[None]:
    """Turns a failure of the disk or of git into an exported error, with the words of the command line."""
    try:
        yield
    except OSError as error:
        if error.filename:
            raise InputError.at(str(error.filename), str(error.strerror)) from error
        raise OutsideError(str(error)) from error
    except pygit2.GitError as error:
        raise OutsideError(f"git failed: {error}") from error

"""This module shows what ``check`` finds in the files that a pull request changes."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from typing import Literal

from kernos_gitops.authoring.check import check
from kernos_gitops.authoring.checked_files import CheckedFiles, governed
from kernos_gitops.config.settings import SETTINGS_FILE
from kernos_gitops.core.errors import InputError, OutsideError, Problem
from kernos_gitops.git.change import merged
from kernos_gitops.git.repository import Repository
from kernos_gitops.git.snapshot import snapshot

Show = Callable[[Literal["warning", "notice"], Iterable[Problem]], None]
_ADVISED = ("policy", "guarantees", "directory", "settings")


def annotate(show: Show, repository: Repository, base: str, head: str, said: Collection[Problem]) -> None:
    """Shows the warnings and notes that are not among those ``said``. Errors are the gate's to report.

    This is advice, so a failure here is only noted.
    """
    try:
        change = merged(repository, base, head)
        roles = change.after.roles
        changed = {path for path in change.changed_files if roles.get(path) in _ADVISED}
        if not changed:
            return
        # An annotation counts the lines of the head's file, which the merge may have moved.
        own, after = snapshot(repository.tree(head)), change.after
        if SETTINGS_FILE in changed:
            after = replace(after, settings=own.settings, settings_problems=own.settings_problems)
        files = after.files | {path: own.files[path] for path in changed & own.files.keys()}
        checked = governed(repository, replace(after, files=files), changed)
        checked.wanted -= _needing_downloads(repository, checked)
        findings = check(checked, unseen_slips=False)
    except (InputError, OutsideError) as error:
        show("notice", [Problem(f"the changed files could not be checked for likely mistakes: {error}")])
        return
    fresh = [each for each in findings if each.problem not in said]
    show("warning", [each.problem for each in fresh if each.severity == "warning"])
    show("notice", [each.problem for each in fresh if each.severity == "note"])


def _needing_downloads(repository: Repository, checked: CheckedFiles) -> set[str]:
    """Returns the wanted files whose sets have a Git LFS object that the verdict did without.

    Such a file changed only in its comments or layout, and advice on it is not worth the download.
    """
    side = checked.side
    sets_of = {file.file.path: list(file.sets) for file in side.guarantees}
    for each in side.sets.values():
        for member in each.members:
            sets_of.setdefault(member.file.path, []).append(each.name)
    return {
        path
        for path in checked.wanted
        for name in sets_of.get(path, ())
        if any(map(repository.lfs.would_download, side.sets[name].corpora))
    }

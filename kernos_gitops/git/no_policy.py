"""This module finds settings that give the gate no policy to guard, and words the error."""

import posixpath
from collections.abc import Iterable

from kernos_gitops.config.governed import Snapshot
from kernos_gitops.config.settings import SETTINGS_FILE
from kernos_gitops.core.errors import Problem
from kernos_gitops.core.text import listed
from kernos_gitops.git.leftovers import is_leftover
from kernos_gitops.git.listing import WorkingTree, on_disk
from kernos_gitops.git.repository import Repository
from kernos_gitops.languages.registry import language_of

_MOST_FOLDERS = 5


def lacks_policy(files: Snapshot) -> bool:
    """Whether a snapshot has no policy. False for broken settings and links, which have their own errors."""
    return not (files.with_role("policy") or files.with_role("link") or files.settings_problems)


def policy_paths(repository: Repository, tree: WorkingTree) -> list[str]:
    """Lists the files of the working tree that are named like policies, in whichever folder."""
    top = tree.top
    clean = {entry.path for entry in repository.git.index}.difference(tree.dirty)
    edited = (path for path in filter(language_of, tree.dirty) if (top / path).is_file())
    return [*filter(language_of, clean), *(p for p in edited if not is_leftover(on_disk(top / p, p)))]


def outermost_folders(paths: Iterable[str]) -> list[str]:
    """Lists the folders that hold policies, except those inside another. The repository's top is ``""``."""
    found: list[str] = []
    for folder in sorted({posixpath.dirname(path) for path in paths if language_of(path)}):
        if not any(folder.startswith(f"{outer}/") for outer in found):
            found.append(folder)
    return found


def no_policy(files: Snapshot, paths: Iterable[str]) -> Problem:
    """Returns the problem with its cure. ``paths`` are the repository's files, to look for policies in."""
    folder = files.settings.policies
    elsewhere = outermost_folders(path for path in paths if not path.startswith(f"{folder}/"))
    if not elsewhere:
        hint = f"run `kernos-gitops init`, put your policies in {folder}/, or set `policies:` to their folder"
    elif len(elsewhere) == 1 and (likely := elsewhere[0]):
        hint = f"{likely}/ holds policies: move them to {folder}/, or set `policies: {likely}`"
    else:
        places = [f"{each}/" if each else "the top of the repository" for each in elsewhere[:_MOST_FOLDERS]]
        places += ["other folders"] if len(elsewhere) > _MOST_FOLDERS else []
        hint = (
            f"there are policies in {listed(places)}: move those that need review to {folder}/, "
            "or keep them in one other folder and set `policies:` to it"
        )
    place = SETTINGS_FILE if SETTINGS_FILE in files.files else None
    cause = f"there is no policy in {folder}/, so the gate guards nothing"
    return Problem(cause, place, hint=f"{hint} in {SETTINGS_FILE}")

"""This module lets a change give up a corpus whose Git LFS object is gone for good.

Only the setting ``lost_objects`` says that one is. So the items do not depend on what a store holds.
"""

from dataclasses import replace
from functools import partial
from typing import NoReturn

from kernos_gitops.core.errors import InputError
from kernos_gitops.core.files import File
from kernos_gitops.git.change import Change


def given_up(change: Change) -> dict[str, File]:
    """Returns, by path, the base's corpora that the change replaces or deletes and calls lost.

    Each is a file that cannot be read, so the change is reviewed as a repair.
    """
    lost, changed = change.after.settings.lost_objects, set(change.changed_files)
    return {
        file.path: replace(file, open=partial(_refuse, file.path))
        for file in change.before.with_role("corpus")
        if lost and file.path in changed
        if (pointer := change.repository.lfs.pointer_of(file)) and pointer.oid in lost
    }


def _refuse(path: str) -> NoReturn:
    raise InputError.at(path, "this change lists its Git LFS object as lost, so its cases were not replayed")

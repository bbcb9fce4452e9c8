"""This module puts stand-ins in the place of corpora whose Git LFS objects are not to be read.

Only the setting ``lost_objects`` says that one is gone for good. So no item depends on what a store holds.
"""

import io
from collections.abc import Collection
from dataclasses import replace
from functools import partial
from typing import NoReturn

from kernos_gitops.config.governed import Snapshot
from kernos_gitops.core.errors import InputError
from kernos_gitops.core.files import File, in_memory
from kernos_gitops.git.change import Change


def without_lost_objects(change: Change, lost_later: Collection[str]) -> Change:
    """Returns the change with its lost corpora unreadable before it, and empty after it.

    It is then reviewed as a repair. A change itself gives up only what it replaces or deletes. A release
    also passes the ids that its own commit lists, for the steps that lie before that.
    """
    own = change.after.settings.lost_objects
    changed = set(change.changed_files)

    def is_lost(file: File, ids: Collection[str]) -> bool:
        pointer = file.pointer() if ids else None
        return pointer is not None and pointer.oid in ids

    before = [
        replace(file, open=partial(_refuse, file.path), pointer=lambda: None, is_lost=True)
        for file in change.before.with_role("corpus")
        if is_lost(file, lost_later) or (file.path in changed and is_lost(file, own))
    ]
    after = [
        in_memory(file.path, b"") for file in change.after.with_role("corpus") if is_lost(file, lost_later)
    ]
    return _with_files(change, before, after) if before or after else change


def without_lfs(change: Change) -> Change:
    """Returns the change as the first release saw it, to which a pointer was a corpus that cannot be read."""

    def opened(file: File) -> io.BufferedReader:
        return _refuse(file.path) if file.pointer() else file.open()

    before, after = (
        [replace(file, open=partial(opened, file), pointer=lambda: None) for file in side.with_role("corpus")]
        for side in (change.before, change.after)
    )
    return _with_files(change, before, after)


def _with_files(change: Change, before: list[File], after: list[File]) -> Change:
    def replaced(side: Snapshot, files: list[File]) -> Snapshot:
        return replace(side, files=side.files | {file.path: file for file in files})

    return replace(change, before=replaced(change.before, before), after=replaced(change.after, after))


def _refuse(path: str) -> NoReturn:
    raise InputError.at(path, "its Git LFS object is given up as lost, so its cases were not replayed")

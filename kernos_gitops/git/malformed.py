"""This module finds malformed folders: trees that git never writes, though a server may accept them.

Programs disagree on which files such a folder holds. So the gate could read one text, and a merge or a
checkout give another. Oddities that all programs read alike, such as a mode with a leading zero, are allowed.
"""

import re
import stat
from collections.abc import Iterable
from functools import lru_cache

import pygit2
from pygit2.enums import FileMode

from kernos_gitops.core.errors import InputError

_ENTRY = re.compile(rb"([0-7]+) ([^\0]*)\0.{20}", re.DOTALL)


def is_malformed(folder: pygit2.Tree) -> bool:
    """Whether the folder's own entries are out of order, or have a doubled or impossible name or mode."""
    return _has_bad_entries(folder.read_raw())


def refuse_malformed_folders(commits: Iterable[pygit2.Commit]) -> None:
    """Raises ``InputError`` if a commit brings in such a folder anywhere, since a merge can move files."""
    for commit in commits:
        pending = [(commit.tree, [parent.tree for parent in commit.parents])]
        seen: set[pygit2.Oid] = set()
        while pending:
            folder, earlier = pending.pop()
            if folder.id in seen or folder in earlier:
                continue
            seen.add(folder.id)
            if is_malformed(folder):
                cause = f"commit {str(commit.id)[:12]} has a malformed folder, which can hide files"
                hint = "`git fsck` names it; make the change again with `git commit`, on a new branch"
                raise InputError.at(None, cause, hint=hint)
            before = list(map(_folders_in, earlier))
            for name, inner in _folders_in(folder).items():
                pending.append((inner, [each[name] for each in before if name in each]))


def _folders_in(folder: pygit2.Tree) -> dict[bytes | None, pygit2.Tree]:
    return {entry.raw_name: entry for entry in folder if isinstance(entry, pygit2.Tree)}


@lru_cache(maxsize=64)
def _has_bad_entries(raw: bytes) -> bool:
    entries = [(int(mode, 8), name) for mode, name in _ENTRY.findall(raw)]
    order = [name + b"/" if stat.S_ISDIR(mode) else name for mode, name in entries]
    return (
        order != sorted(order)
        or len({name for _, name in entries}) < len(entries)
        or any(b"/" in name or name in (b".", b"..") or not _is_a_mode(mode) for mode, name in entries)
    )


def _is_a_mode(mode: int) -> bool:
    return stat.S_ISREG(mode) or stat.S_ISDIR(mode) or mode in (FileMode.LINK, FileMode.COMMIT)

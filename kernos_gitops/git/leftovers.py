"""This module recognises files that an editor or a system leaves beside ours.

A name that ends like that of a policy or a corpus is never enough to pass a file over, or a real one could
hide under it. Such a file must also hold what the editor or the system writes.
"""

import os
import posixpath
import re
from pathlib import Path

from kernos_gitops.config.governed import is_named_like_a_lock
from kernos_gitops.core.files import File

_BY_NAME = re.compile(
    r".*~|#.*#|\.~lock\..*#|\..*\.sw[a-p]|.*\.kate-swp|.*___jb_\w+___|.*:zone\.identifier"
    r"|\.nfs[0-9a-f]+|\.fuse_hidden[0-9a-f]+|(eh)?thumbs\.db|desktop\.ini|\.directory",
    re.IGNORECASE,
)
_LOCK = re.compile(rb"[\w.-]+@[\w.-]+\.\d+(:-?\d+)?")
"""Emacs writes ``user@host.process:boot``, as a link's target or, where it cannot link, as a file."""
_APPLE_DOUBLE = b"\x00\x05\x16\x07"
"""These bytes start the file in which macOS keeps another's attributes."""
_LONGEST_LOCK = 512


def is_leftover(file: File) -> bool:
    """Whether an editor or a system left this plain file. It is read only if it ``is_told_by_content``."""
    if is_told_by_content(file.path):
        with file.open() as stream:
            start = stream.read(_LONGEST_LOCK)
        if start.startswith(_APPLE_DOUBLE) or (len(start) < _LONGEST_LOCK and _LOCK.fullmatch(start)):
            return True
    return bool(_BY_NAME.fullmatch(posixpath.basename(file.path)))


def is_told_by_content(path: str) -> bool:
    return posixpath.basename(path).startswith(("._", ".#"))


def is_lock_link(place: Path) -> bool:
    """Whether this is the link to nowhere that marks a file as being edited."""
    is_dangling = is_named_like_a_lock(place.name) and place.is_symlink() and not os.path.exists(place)
    return is_dangling and b"@" in os.fsencode(place.readlink())

"""This module makes sure that a write which fails is noticed, and says in one line what failed."""

import errno
import io
import shutil
import sys
from contextlib import suppress
from typing import Any

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_CURE = "make room, and run this again"
_STANDARD_OUTPUT = "standard output"


class _NamedOutput(io.FileIO):
    def write(self, data: Any, /) -> int:
        try:
            return super().write(data)
        except OSError as error:
            error.filename = _STANDARD_OUTPUT
            raise


def guard_standard_output() -> None:
    """Names standard output in errors, and buffers it: unbuffered, Python ignores a partial write."""
    if isinstance(old := sys.stdout, io.TextIOWrapper):
        buffer = io.BufferedWriter(_NamedOutput(old.fileno(), "w", closefd=False))
        sys.stdout = io.TextIOWrapper(buffer, old.encoding, old.errors, line_buffering=True)


def drop_unwritten() -> None:
    """Discards output that cannot be written. Python would try again at exit, and change the exit code."""
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:
            with suppress(OSError):
                stream.close()


def failed_write(error: OSError) -> str | None:
    """Returns the message for an error that is the machine's failure to store something."""
    if isinstance(error, shutil.Error) and isinstance(error.args[0], list):
        _, target, reason = error.args[0][0]  # of a copied folder, each file's error comes as text
        return f"cannot write {target}: {reason.partition('] ')[2].partition(':')[0] or reason}; {_CURE}"
    if str(error.strerror).startswith("No usable temporary directory"):
        return "cannot write a temporary file; make room, or set TMPDIR to a folder that has some"
    if error.errno in _NO_ROOM:
        target = error.filename2 or error.filename or "a file"
        return f"cannot write {target}: {error.strerror}; {_CURE}"
    return None

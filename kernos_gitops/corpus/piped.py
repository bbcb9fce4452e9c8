"""This module presents standard input as a file, for where a user writes ``-`` in the place of a name."""

import io

from kernos_gitops.core import limits
from kernos_gitops.core.errors import InputError
from kernos_gitops.core.files import File, in_memory
from kernos_gitops.core.packing import STANDARD_INPUT

PIPE = "-"
CUT_SHORT = b"The import that wrote these rows failed, so they are not a whole corpus.\n"
"""This line ends the output of an import that failed, so that the next command fails too."""


def piped_file() -> File:
    """Returns standard input as a stream, which can be read once."""
    return File(STANDARD_INPUT, "", lambda: 0, _open)


def held_file() -> File:
    """Returns standard input for a command that reads it again. It is held in memory, and never on disk."""
    with _open() as stream:
        data = stream.read(limits.HELD_BYTES + 1)
    if len(data) > limits.HELD_BYTES:
        cause = f"it is larger than the limit of {limits.size_in_words(limits.HELD_BYTES)}"
        hint = "this command has to hold it in memory; pipe in less, or name a file"
        raise InputError.at(STANDARD_INPUT, cause, hint=hint)
    return in_memory(STANDARD_INPUT, data)


def _open() -> io.BufferedReader:
    try:
        return open(0, "rb", closefd=False)
    except OSError as error:
        raise InputError.at(STANDARD_INPUT, f"it cannot be read: {error.strerror}") from None

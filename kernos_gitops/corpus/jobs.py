"""This module describes the work on corpora that can run side by side."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, TypeAlias

from kernos_gitops.core.files import File


@dataclass(frozen=True)
class Job:
    """A job reads some files, and depends on no other job."""

    files: Sequence[File]
    run: Callable[[Callable[[int], None]], Any]
    """This does the work. It calls its argument with the number of rows in each batch that it reads."""


JobRunner: TypeAlias = Callable[[Sequence[Job]], list[Any]]

Aside: TypeAlias = Callable[[Job], AbstractContextManager[Callable[[], Any]]]
"""It may start a job that runs while the job's files are replayed. It gives a way to await the result."""

Progress: TypeAlias = Callable[[int], None]
"""This function is told how many rows have been read so far."""

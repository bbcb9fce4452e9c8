"""This module describes the work on corpora that can run side by side."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from kernos_gitops.core.files import File


@dataclass(frozen=True)
class Job:
    """Work that is independent of all other."""

    files: Sequence[File]
    run: Callable[[Callable[[int], None]], Any]
    """Takes a function to tell of each batch's number of rows."""


JobRunner: TypeAlias = Callable[[Sequence[Job]], list[Any]]

Progress: TypeAlias = Callable[[int], None]
"""Told how many rows have been read so far."""

"""This module runs the jobs of a replay, and the proof beside them, on several cores where that pays."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from kernos_gitops.core.files import File
from kernos_gitops.corpus.jobs import Job, Progress
from kernos_gitops.corpus.unpacking import is_packed

_WORTH_FORKING_BYTES = 8 << 20
_USUAL_PACKING = 10
_MOST_WORKERS = 4
"""Each worker holds a whole file, so more of them cost memory."""


def run(jobs: Sequence[Job], progress: Progress | None = None, *, fork: bool = True) -> list[Any]:
    """Returns each job's result, in order. Of several failures, that of the earliest job is raised."""
    report = progress or (lambda rows: None)
    total = 0

    def count(rows: int) -> None:
        nonlocal total
        total += rows
        report(total)

    processes = min(_cores(), len(jobs), _MOST_WORKERS)
    if fork and processes > 1 and _bytes_to_share(jobs) > _WORTH_FORKING_BYTES:
        from kernos_gitops.corpus import workers  # loads multiprocessing

        return workers.run(jobs, processes, count)
    return [job.run(count) for job in jobs]


@contextmanager
def aside(job: Job, *, fork: bool = True) -> Iterator[Callable[[], Any]]:
    """Yields a function that gives the job's result. If its files take long to replay, it starts at once."""
    if fork and _cores() > 1 and sum(map(_unpacked_size, set(job.files))) > _WORTH_FORKING_BYTES:
        from kernos_gitops.corpus import workers

        with workers.aside(job) as result:
            yield result
    else:
        yield lambda: job.run(lambda rows: None)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else 1  # fork is safe on Linux alone


def _unpacked_size(file: File) -> int:
    return file.size() * (_USUAL_PACKING if is_packed(file.path) else 1)


def _bytes_to_share(jobs: Sequence[Job]) -> int:
    """Estimates how many bytes other workers could read while one does the largest job."""
    files = {file for job in jobs for file in job.files}
    sizes = {file: _unpacked_size(file) for file in files}
    return sum(sizes.values()) - max(sum(sizes[file] for file in job.files) for job in jobs)

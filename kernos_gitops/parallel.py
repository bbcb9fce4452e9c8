"""Runs the jobs of a replay, on several cores where that pays."""

import os
import sys
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

from kernos_gitops.corpus import is_packed
from kernos_gitops.errors import OutsideError
from kernos_gitops.impact.replay import Job

if TYPE_CHECKING:
    from multiprocessing.sharedctypes import Synchronized

Progress: TypeAlias = Callable[[int], None]
"""Told how many rows have been read so far."""

_WORTH_FORKING_BYTES = 8 << 20
_USUAL_PACKING = 10
_MOST_WORKERS = 4
"""Each worker holds a whole file, so more of them cost memory."""

_inherited: "tuple[Sequence[Job], Synchronized[int]]"
"""Set in a worker. Jobs hold compiled rules, which cannot be pickled, so they cross by fork."""


def run(jobs: Sequence[Job], progress: Progress | None = None) -> list[Any]:
    """Each job's result, in order. Of several failures, that of the earliest job is raised."""
    report = progress or (lambda rows: None)
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else 1  # fork is safe on Linux alone
    workers = min(cores, len(jobs), _MOST_WORKERS)
    if workers > 1 and _bytes_to_share(jobs) > _WORTH_FORKING_BYTES:
        return _run_forked(jobs, workers, report)
    total = 0

    def count(rows: int) -> None:
        nonlocal total
        total += rows
        report(total)

    return [job.run(count) for job in jobs]


def _bytes_to_share(jobs: Sequence[Job]) -> int:
    """Roughly, what the largest job does not read."""
    files = {file for job in jobs for file in job.files}
    sizes = {file: file.size() * (_USUAL_PACKING if is_packed(file.path) else 1) for file in files}
    return sum(sizes.values()) - max(sum(sizes[file] for file in job.files) for job in jobs)


def _run_forked(jobs: Sequence[Job], workers: int, report: Progress) -> list[Any]:
    import multiprocessing
    from concurrent.futures import BrokenExecutor, ProcessPoolExecutor, wait

    context = multiprocessing.get_context("fork")
    total = context.Value("q", 0)
    pool = ProcessPoolExecutor(workers, context, initializer=_inherit, initargs=(jobs, total))
    try:
        results = []
        for future in [pool.submit(_run_inherited, number) for number in range(len(jobs))]:
            while not wait([future], timeout=0.1).done:
                report(total.get_obj().value)
            results.append(future.result())
    except BrokenExecutor:
        raise OutsideError("a replay process was killed, perhaps for lack of memory") from None
    finally:
        pool.shutdown(cancel_futures=True)
    return results


def _inherit(jobs: Sequence[Job], total: "Synchronized[int]") -> None:
    global _inherited
    _inherited = jobs, total


def _run_inherited(number: int) -> Any:
    jobs, total = _inherited

    def count(rows: int) -> None:
        with total.get_lock():
            total.value += rows

    return jobs[number].run(count)

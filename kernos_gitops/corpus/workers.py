"""This module runs jobs in forked processes, which end when their parent ends or gives up. It needs Linux.

Python's own pools do not fit: their workers outlive a killed parent, and their locks need room in /dev/shm.
"""

import ctypes
import multiprocessing
import os
import signal
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from multiprocessing.connection import Connection, wait
from typing import Any, NamedTuple, cast

from kernos_gitops.core.errors import OutsideError
from kernos_gitops.corpus.jobs import Job

_PR_SET_PDEATHSIG = 1
_STOP_SIGNALS = {signal.SIGINT, signal.SIGTERM}


class _Finished(NamedTuple):
    number: int
    result: Any = None
    error: Exception | None = None


def run(jobs: Sequence[Job], workers: int, count: Callable[[int], None]) -> list[Any]:
    """Returns each job's result, in order. Of several failures, that of the earliest job is raised."""
    waiting = iter(range(len(jobs)))
    finished: dict[int, _Finished] = {}
    results = []
    with _started(jobs, workers) as pipes:
        for pipe in pipes:
            _hand_out(pipe, waiting)
        for number in range(len(jobs)):
            while number not in finished:
                for pipe in cast(list[Connection], wait(pipes)):
                    with _expecting_a_worker():
                        message = pipe.recv()
                    if isinstance(message, _Finished):
                        finished[message.number] = message
                        _hand_out(pipe, waiting)
                    else:
                        count(message)
            if error := finished[number].error:
                raise error
            results.append(finished[number].result)
    return results


@contextmanager
def aside(job: Job) -> Iterator[Callable[[], Any]]:
    """Starts a job that counts no rows, and yields a function that waits for its result."""

    def result() -> Any:
        with _expecting_a_worker():
            finished = pipe.recv()
        if finished.error:
            raise finished.error
        return finished.result

    with _started([job], 1) as (pipe,):
        _hand_out(pipe, iter([0]))
        yield result


def _hand_out(pipe: Connection, waiting: Iterator[int]) -> None:
    """Sends a worker the next job's number. The job itself cannot be pickled, so it crossed in the fork."""
    if (number := next(waiting, None)) is not None:
        with _expecting_a_worker():
            pipe.send(number)


@contextmanager
def _expecting_a_worker() -> Iterator[None]:
    try:
        yield
    except (EOFError, OSError):
        raise OutsideError("a worker process was killed, perhaps for lack of memory") from None


@contextmanager
def _started(jobs: Sequence[Job], workers: int) -> Iterator[list[Connection]]:
    """Yields a pipe to each worker. However the block ends, the workers are killed, and nothing is lost."""
    context = multiprocessing.get_context("fork")
    processes, pipes = [], []
    try:
        with _stop_signals_blocked():
            for _ in range(workers):
                ours, theirs = context.Pipe()
                pipes.append(ours)
                with theirs:
                    process = context.Process(target=_work, args=(jobs, theirs, os.getpid()), daemon=True)
                    process.start()
                processes.append(process)
        yield pipes
    finally:
        with _stop_signals_blocked():
            for process in processes:
                process.kill()
            for process in processes:
                process.join()
            for pipe in pipes:
                pipe.close()


@contextmanager
def _stop_signals_blocked() -> Iterator[None]:
    """Holds back Ctrl-C and SIGTERM until the block ends, also in a process that is forked inside it."""
    before = signal.pthread_sigmask(signal.SIG_BLOCK, _STOP_SIGNALS)
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _work(jobs: Sequence[Job], pipe: Connection, parent: int) -> None:
    """Sends counts of rows while a job runs, and then how it ended."""
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL))
    # SIGINT stays blocked: Ctrl-C reaches the parent too, which ends the workers.
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, {signal.SIGTERM})
    while os.getppid() == parent:  # which may have died before Linux was asked to watch it
        number = pipe.recv()
        try:
            pipe.send(_Finished(number, jobs[number].run(pipe.send)))
        except Exception as error:
            error.add_note(f"In a worker:\n{traceback.format_exc()}")
            pipe.send(_Finished(number, error=error))

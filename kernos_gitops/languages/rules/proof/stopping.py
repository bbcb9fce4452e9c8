"""This module lets Ctrl-C or a cancelled job stop a proof at once, with no verdict.

Python handles a signal in the main thread, between bytecodes. Were z3 to run there, the signal would wait
for the end of a search, or its exception would be lost in a finalizer of z3's. So a proof has a thread.
"""

from collections.abc import Callable
from concurrent.futures import Future, wait
from threading import Thread
from typing import TypeVar

from kernos_gitops.languages.rules.proof.solver import Engine

T = TypeVar("T")

_PAUSE_SECONDS = 0.02


def stoppable(engine: Engine, work: Callable[[], T]) -> T:
    """Runs work that uses the engine and returns its result, or raises what a signal's handler raises."""
    future: Future[T] = Future()  # made here, not by a pool, because a signal may come as the thread starts

    def run() -> None:
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(work())
            except BaseException as error:
                future.set_exception(error)

    try:
        Thread(target=run).start()
        while not future.done():
            wait([future], _PAUSE_SECONDS)
    finally:
        future.cancel()
        while not future.done():  # again and again, because each stage of a proof has a new budget
            engine.stop()
            wait([future], _PAUSE_SECONDS)
    return future.result()

"""This module writes the lines that `--verbose` shows. They never hold a token or a case."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager

LOG = logging.getLogger("kernos_gitops")


@contextmanager
def timed(what: str) -> Iterator[None]:
    """Logs a stage, a git call or a request with the time that it took, also if it fails."""
    started, ending = time.perf_counter(), " and failed"
    try:
        yield
        ending = ""
    finally:
        LOG.debug("%s took %.0f ms%s", what, (time.perf_counter() - started) * 1000, ending)

"""What several commands print."""

import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import click
import msgspec

from kernos_gitops.core.errors import Problem
from kernos_gitops.core.text import printable
from kernos_gitops.core.values import Json
from kernos_gitops.corpus.jobs import Progress
from kernos_gitops.languages.interface import Outcome

_PATIENCE_SECONDS = 0.5
_CLEAR_LINE = "\r\x1b[K"


def say(line: str, *, err: bool = False) -> None:
    """One line, in which users' text cannot steer the terminal."""
    click.echo(printable(line), err=err)


def warn(problems: Iterable[Problem]) -> None:
    for problem in problems:
        say(f"warning: {problem.headline}" + (f"; {problem.hint}" if problem.hint else ""), err=True)


def decided(outcome: Outcome) -> str:
    decision = outcome.decision
    terms = f" ({decision.approver}, {decision.sla})" if decision.approver else ""
    return f"{decision.effect}{terms} by {decision.clause.label}"


def print_json(value: Json) -> None:
    click.echo(msgspec.json.encode(value))


@contextmanager
def progress() -> Iterator[Progress | None]:
    """A count of rows on standard error, if that is a terminal and the run is long."""
    if not sys.stderr.isatty():
        yield None
        return
    started, shown = time.monotonic(), False

    def show(rows: int) -> None:
        nonlocal shown
        if time.monotonic() - started > _PATIENCE_SECONDS:
            shown = True
            click.echo(f"{_CLEAR_LINE}Replayed {rows:,} rows", err=True, nl=False)

    try:
        yield show
    finally:
        if shown:
            click.echo(_CLEAR_LINE, err=True, nl=False)

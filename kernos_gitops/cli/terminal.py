"""This module prints what several commands have in common."""

import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager

import click
import msgspec

from kernos_gitops.core.errors import Problem
from kernos_gitops.core.text import printable
from kernos_gitops.core.values import Json
from kernos_gitops.corpus.jobs import Progress
from kernos_gitops.languages.interface import Outcome
from kernos_gitops.report.styling import styled

_PATIENCE_SECONDS = 0.5


def has_colour() -> bool:
    """Whether standard output is a terminal whose user has not set ``NO_COLOR``."""
    return sys.stdout.isatty() and not os.environ.get("NO_COLOR")


def say(*lines: str, err: bool = False, style: str = "") -> None:
    """Prints each argument as one line, in which users' text cannot steer the terminal."""
    for line in lines:
        click.echo(styled(printable(line), style if style and has_colour() else ""), err=err)


def warn(problems: Iterable[Problem]) -> None:
    for problem in problems:
        say(f"warning: {problem.headline}" + (f"; {problem.hint}" if problem.hint else ""), err=True)


def decided(outcome: Outcome) -> str:
    """Returns a decision in words, with the rule that made it."""
    decision = outcome.decision
    terms = f" ({decision.approver}, {decision.sla})" if decision.approver else ""
    return f"{decision.effect}{terms} by {decision.clause.label}"


def print_json(value: Json) -> None:
    click.echo(msgspec.json.encode(value))


@contextmanager
def progress() -> Iterator[Progress | None]:
    """Yields a function that shows a count of rows once the run is long, or None without a terminal."""
    with status_line() as show:
        yield show and (lambda rows: show(f"Replayed {rows:,} rows"))


@contextmanager
def status_line(*, beside_output: bool = False) -> Iterator[Callable[[str], None] | None]:
    """Yields a function that shows a passing line once the run is long, or None without a terminal.

    A command that prints as it goes says so with ``beside_output``, lest that line be drawn over its own.
    """
    if not sys.stderr.isatty() or (beside_output and sys.stdout.isatty()):
        yield None
        return
    started, live = time.monotonic(), None

    def show(text: str) -> None:
        nonlocal live
        if time.monotonic() - started <= _PATIENCE_SECONDS:
            return
        if live is None:
            from rich.console import Console  # rich is slow to load, and a short run shows nothing
            from rich.live import Live

            # A replay forks, so rich may neither start a thread to refresh nor take over the streams.
            console = Console(stderr=True, highlight=False)
            live = Live(
                console=console,
                transient=True,
                auto_refresh=False,
                redirect_stdout=False,
                redirect_stderr=False,
            )
            stack.enter_context(live)
            console.show_cursor()  # a killed run could not bring it back
        live.update(text, refresh=True)

    with ExitStack() as stack:
        yield show

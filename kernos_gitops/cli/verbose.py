"""This module sends the log of `--verbose` to standard error."""

import logging

import click

from kernos_gitops.core.text import printable
from kernos_gitops.core.trace import LOG


class _StandardError(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # A line can name a user's set, and the Action's runner obeys `##[` anywhere in a line.
        click.echo("debug: " + printable(record.getMessage()).replace("##[", "## ["), err=True)


def turn_on() -> None:
    """Shows our own log. Those of libraries stay off, since they may hold a token."""
    LOG.handlers, LOG.propagate = [_StandardError()], False
    LOG.setLevel(logging.DEBUG)

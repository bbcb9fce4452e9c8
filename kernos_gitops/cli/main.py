"""This module is the entry point. It finds the command, and turns failures into messages and exit codes."""

import gc
import importlib
import keyword
import os
import sys
from contextlib import suppress
from typing import Any, NoReturn

import click
import pygit2

from kernos_gitops import __version__
from kernos_gitops.cli import repeats, verbose, writing
from kernos_gitops.core.errors import InputError, OutsideError
from kernos_gitops.core.text import printable

COMMANDS = (
    *("diff", "test", "eval", "prove"),
    *("init", "import", "check", "explain", "coverage", "demo"),
    *("github", "release", "verify", "log", "apply", "serve"),
)
_INTERRUPTED = 130
"""This is how a shell reports Ctrl-C. Click would exit 1, which here means that something was found."""


_VERBOSE = click.Option(
    ["--verbose"],
    is_flag=True,
    expose_value=False,
    callback=lambda _context, _option, wanted: verbose.turn_on() if wanted else None,
    help="Log each stage, git call and request with its time.",
)


class _Commands(click.Group):
    """This group imports only the command that runs, which is ``command`` in the module of its name."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module = f"{cmd_name}_" if keyword.iskeyword(cmd_name) else cmd_name
        command: click.Command = importlib.import_module(f"kernos_gitops.cli.{module}").command
        command.short_help = (command.help or "").partition("\n")[0]  # which click would cut, not wrap
        if _VERBOSE not in command.params:
            command.params.append(_VERBOSE)
        return command

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        repeats.refuse_dropped_values(ctx, args)
        return super().parse_args(ctx, args)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, command, rest = super().resolve_command(ctx, args)
        if command:
            repeats.refuse_dropped_values(click.Context(command, ctx, name, **command.context_settings), rest)
        return name, command, rest

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:
            _fail(_INTERRUPTED, "The run was interrupted.")
        finally:
            print(end="", flush=True)  # at exit it would be too late to report a full disk


@click.group(
    cls=_Commands,
    params=[_VERBOSE],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.option(
    "-C", "folder", type=click.Path(exists=True, file_okay=False), metavar="DIR", help="Run in DIR."
)
@click.version_option(__version__, prog_name="kernos-gitops")
def cli(folder: str | None) -> None:
    """Show which decisions a policy change flips, and hold the merge until they are reviewed.

    \b
    Example:
      kernos-gitops diff --base main

    Exit codes: 0 done, 1 findings, 2 bad input or usage, 3 git, disk, network or forge failure,
    130 interrupted.
    """
    if folder:
        os.chdir(folder)


def main() -> None:
    gc.set_threshold(1_000_000)  # a replay makes millions of objects and no cycles
    sys.set_int_max_str_digits(0)  # a constraint's integers are exact at any size
    writing.guard_standard_output()
    try:
        cli(prog_name="kernos-gitops")
    except InputError as error:
        _fail(2, str(error))
    except OutsideError as error:
        _fail(3, str(error))
    except OSError as error:
        if message := writing.failed_write(error):
            _fail(3, message)
        _fail(2, f"{error.filename}: {error.strerror}") if error.filename else _fail(3, str(error))
    except pygit2.GitError as error:
        _fail(3, f"git failed: {error}")
    finally:
        writing.drop_unwritten()
        gc.freeze()  # spares the collections at exit, a seventh of a small run


def _fail(code: int, message: str) -> NoReturn:
    with suppress(OSError):  # the exit code still tells
        click.echo("\n".join(map(printable, message.split("\n"))), err=True)
    sys.exit(code)

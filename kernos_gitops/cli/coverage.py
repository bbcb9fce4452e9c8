"""This module is the `coverage` command."""

import math
import sys
from functools import partial

import click

from kernos_gitops.authoring.checked_files import files_to_check
from kernos_gitops.authoring.coverage import Coverage, measure
from kernos_gitops.cli import terminal
from kernos_gitops.cli.inputs import CORPUS_HELP, read_corpora
from kernos_gitops.core.errors import InputError
from kernos_gitops.corpus import parallel


@click.command("coverage")
@click.argument("names", nargs=-1, metavar="[FILE]...")
@click.option("--format", "form", type=click.Choice(["text", "json"]), default="text")
@click.option(
    "--corpus", "corpora", multiple=True, metavar="FILE", help=f"More cases to count. {CORPUS_HELP}"
)
@click.option(
    "--fail-under",
    type=click.FloatRange(0, 100),
    default=0,
    metavar="PERCENT",
    help="Exit 1 if cases reach a smaller share of the rules and constraints.",
)
def command(names: tuple[str, ...], form: str, corpora: tuple[str, ...], fail_under: float) -> None:
    """Count the recorded cases that each rule or constraint matches and decides.

    Measures the sets that hold the named files, or else all of the repository's.

    \b
    Example:
      kernos-gitops coverage --fail-under 90
    """
    if math.isnan(fail_under):
        raise click.BadParameter("give a number from 0 to 100", param_hint="--fail-under")
    checked = files_to_check(names, read_corpora(corpora, again=True))
    with terminal.progress() as progress:
        run = partial(parallel.run, progress=progress)
        sets = [found for each in checked for found in measure(each, run)]
    if not sets:
        hint = "name one, or see `kernos-gitops check`"
        raise InputError.at(None, "there is no policy to measure", hint=hint)
    coverage = Coverage(sets)
    if form == "json":
        terminal.print_json(coverage.as_json())
    else:
        terminal.say(*coverage.as_lines())
    if coverage.reached * 100 < fail_under * coverage.total:
        terminal.say(f"Coverage is {coverage.percent:g}%, under the {fail_under:g}% required", err=True)
        sys.exit(1)

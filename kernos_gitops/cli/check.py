"""This module is the `check` command."""

import sys
from functools import partial

import click

from kernos_gitops.authoring import formats
from kernos_gitops.authoring.check import check, in_order
from kernos_gitops.authoring.checked_files import files_to_check
from kernos_gitops.cli import terminal
from kernos_gitops.cli.inputs import CORPUS_HELP, read_corpora
from kernos_gitops.corpus import parallel


@click.command("check")
@click.argument("names", nargs=-1, metavar="[FILE]...")
@click.option("--format", "form", type=click.Choice(["text", "json", "sarif"]), default="text")
@click.option(
    "--corpus", "corpora", multiple=True, metavar="FILE", help=f"More cases to go by. {CORPUS_HELP}"
)
@click.option(
    "--directory",
    metavar="FILE",
    help="The directory of users. [default: the repository's; for other files $KERNOS_DATA/directory.json]",
)
@click.option(
    "--no-prove",
    is_flag=True,
    help="Do not look for rules that never decide, or for missing or quoted values that slip past a limit "
    "in no recorded row. Guarantees are still proved.",
)
def command(
    names: tuple[str, ...], form: str, corpora: tuple[str, ...], directory: str | None, no_prove: bool
) -> None:
    """Find errors and likely mistakes, such as a misspelt field that keeps a rule from matching.

    Checks the named files and folders, or else all of the repository's. Exits 1 on an error or a warning.

    \b
    Example:
      kernos-gitops check policies/finance.policy
    """
    checked = files_to_check(names, read_corpora(corpora, again=True), directory)
    with terminal.progress() as progress:
        run = partial(parallel.run, progress=progress)
        findings = in_order(found for each in checked for found in check(each, prove=not no_prove, run=run))
    if form == "text":
        terminal.say(*formats.as_lines(findings, len({path for each in checked for path in each.wanted})))
    else:
        terminal.print_json(formats.as_json(findings) if form == "json" else formats.as_sarif(findings))
    sys.exit(1 if any(finding.severity != "note" for finding in findings) else 0)

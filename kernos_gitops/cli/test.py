"""`test` compares two policies on recorded cases."""

import sys

import click

from kernos_gitops.cli import inputs, terminal
from kernos_gitops.cli.inputs import DIRECTORY_HELP
from kernos_gitops.core.text import counted
from kernos_gitops.corpus.reader import batches
from kernos_gitops.git.named import read_directory
from kernos_gitops.impact.assess import emptiness_warning, type_warning
from kernos_gitops.impact.trial import run_trial


@click.command("test")
@inputs.before_option
@inputs.after_option
@inputs.corpus_option
@click.option("--directory", metavar="FILE", help=f"{DIRECTORY_HELP} It is checked; no flip depends on it.")
@click.option("--json", "as_json", is_flag=True, help="Print the kernel's own JSON.")
@click.option("--exit-code", is_flag=True, help="Exit 1 if a case flips.")
def command(
    before: tuple[str, ...],
    after: tuple[str, ...],
    corpora: tuple[str, ...],
    directory: str | None,
    as_json: bool,
    exit_code: bool,
) -> None:
    """List the cases that two policies decide differently.

    \b
    Example:
      kernos-gitops test --a finance@1 --b policies/finance.policy --corpus corpora/finance.jsonl
    """
    language, pair = inputs.read_pair(before, after)
    read_directory(directory)
    files = inputs.read_corpora(corpora)
    with terminal.progress() as progress:
        trial = run_trial(language, pair, (batch for file in files for batch in batches(file)), progress)
    terminal.warn(type_warning(*where, count) for where, count in trial.type_warnings.items())
    terminal.warn(emptiness_warning(file.path) for file in files if file.path not in trial.files)
    if as_json:
        terminal.print_json(trial.as_json())
    else:
        for _, corpus, line, old, new in trial.flips:
            terminal.say(f"{corpus}:{line}: {terminal.decided(old)} -> {terminal.decided(new)}")
        terminal.say(f"{counted(len(trial.flips), 'flip')} in {counted(trial.cases, 'case')}")
    sys.exit(1 if exit_code and trial.flips else 0)

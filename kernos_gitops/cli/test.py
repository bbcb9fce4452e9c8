import sys

import click

from kernos_gitops.cli import terminal
from kernos_gitops.cli.inputs import DIRECTORY_HELP, POLICY_HELP, read_directory, read_pair
from kernos_gitops.corpus import batches
from kernos_gitops.impact.assess import emptiness_warning, oddity_warning
from kernos_gitops.impact.trial import run_trial
from kernos_gitops.repository.listing import on_disk
from kernos_gitops.text import counted


@click.command("test")
@click.option("--a", required=True, metavar="POLICY", help=POLICY_HELP)
@click.option("--b", required=True, metavar="POLICY", help="The policy to compare it with.")
@click.option("--corpus", required=True, metavar="FILE", help="The cases.")
@click.option("--directory", metavar="FILE", help=f"{DIRECTORY_HELP} It is checked; no flip depends on it.")
@click.option("--json", "as_json", is_flag=True, help="Print the kernel's own JSON.")
@click.option("--exit-code", is_flag=True, help="Exit 1 if a case flips.")
def command(a: str, b: str, corpus: str, directory: str | None, as_json: bool, exit_code: bool) -> None:
    """List the cases that two policies decide differently.

    \b
    Example:
      kernos-gitops test --a finance@1 --b policies/finance.policy --corpus corpora/finance.jsonl
    """
    language, pair = read_pair(a, b)
    read_directory(directory)
    with terminal.progress() as progress:
        trial = run_trial(language, pair, batches(on_disk(corpus)), progress)
    terminal.warn(oddity_warning(corpus, *each) for each in trial.oddities.items())
    if not trial.cases:
        terminal.warn([emptiness_warning(corpus)])
    if as_json:
        terminal.print_json(trial.as_json())
    else:
        for _, line, before, after in trial.flips:
            terminal.say(f"{corpus}:{line}: {terminal.decided(before)} -> {terminal.decided(after)}")
        terminal.say(f"{counted(len(trial.flips), 'flip')} in {counted(trial.cases, 'case')}")
    sys.exit(1 if exit_code and trial.flips else 0)

from collections import Counter

import click
import msgspec

from kernos_gitops.cli import terminal
from kernos_gitops.cli.inputs import (
    CORPUS_HELP,
    DIRECTORY_HELP,
    POLICY_HELP,
    read_corpora,
    read_directory,
    read_policies,
)
from kernos_gitops.corpus.reader import batches
from kernos_gitops.impact.assess import emptiness_warning, type_warning


@click.command("eval")
@click.option("--policy", "names", multiple=True, required=True, metavar="POLICY", help=POLICY_HELP)
@click.option("--corpus", "corpora", multiple=True, required=True, metavar="FILE", help=CORPUS_HELP)
@click.option("--directory", "directory_file", metavar="FILE", help=DIRECTORY_HELP)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object a case.")
def command(
    names: tuple[str, ...], corpora: tuple[str, ...], directory_file: str | None, as_json: bool
) -> None:
    """Decide each case of a corpus.

    \b
    Example:
      kernos-gitops eval --policy policies/finance.policy --corpus corpora/finance.jsonl
    """
    language, policies = read_policies(names)
    directory = read_directory(directory_file)
    decide = language.decider([policy for policy in policies if policy])
    for file in read_corpora(corpora):
        type_warnings: Counter[str] = Counter()
        outcomes = None
        for batch in batches(file):
            outcomes, odd = batch.through(decide)
            type_warnings += odd
            if as_json:
                lines = msgspec.json.Encoder().encode_lines(
                    [directory.resolve(each.result) for each in outcomes]
                )
                click.echo(lines, nl=False)
            else:
                for line, outcome in zip(batch.lines, outcomes, strict=True):
                    terminal.say(f"{file.path}:{line}: {terminal.decided(outcome)}")
        terminal.warn(type_warning(file.path, *each) for each in type_warnings.items())
        if outcomes is None:
            terminal.warn([emptiness_warning(file.path)])

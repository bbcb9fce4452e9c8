"""`eval` decides each case of a corpus."""

from collections import Counter

import click
import msgspec

from kernos_gitops.cli import terminal
from kernos_gitops.cli.inputs import DIRECTORY_HELP, POLICY_HELP, corpus_option, read_corpora, read_policies
from kernos_gitops.corpus.reader import scan
from kernos_gitops.git.named import read_directory
from kernos_gitops.impact.assess import emptiness_warning, type_warning


@click.command("eval")
@click.option("--policy", "names", multiple=True, required=True, metavar="POLICY", help=POLICY_HELP)
@corpus_option
@click.option("--directory", metavar="FILE", help=DIRECTORY_HELP)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object a case.")
def command(names: tuple[str, ...], corpora: tuple[str, ...], directory: str | None, as_json: bool) -> None:
    """Decide each case of a corpus.

    \b
    Example:
      kernos-gitops eval --policy policies/finance.policy --corpus corpora/finance.jsonl
    """
    language, policies = read_policies(names)
    users = read_directory(directory)
    decide = language.decider([policy for policy in policies if policy])
    for file in read_corpora(corpora):
        type_warnings: Counter[str] = Counter()
        batch = None
        for batch, (outcomes, warnings) in scan(file, decide):
            type_warnings += warnings
            if as_json:
                results = [users.resolve(each.result) for each in outcomes]
                click.echo(msgspec.json.Encoder().encode_lines(results), nl=False)
            else:
                for line, outcome in zip(batch.lines, outcomes, strict=True):
                    terminal.say(f"{file.path}:{line}: {terminal.decided(outcome)}")
        terminal.warn(type_warning(file.path, *each) for each in type_warnings.items())
        if batch is None:
            terminal.warn([emptiness_warning(file.path)])

"""`log` lists the released versions."""

import click

from kernos_gitops.cli import released, terminal
from kernos_gitops.git.repository import Repository
from kernos_gitops.release import log
from kernos_gitops.release.history import GitHistory


@click.command("log")
@click.argument("name", required=False)
@click.option("--format", "form", type=click.Choice(["table", "json", "csv"]), default="table")
def command(name: str | None, form: str) -> None:
    """Show released versions: what flipped, who approved it, and why.

    NAME is a policy, or NAME@VERSION; the default is all. This reads the tags of this clone, and takes
    their word: `verify` checks them.

    \b
    Example:
      kernos-gitops log finance --format csv > audit.csv
    """
    history = GitHistory(Repository())
    groups = [released.tags_named(history, name)] if name else history.tags.values()
    entries = log.entries(tag for tags in groups for tag in tags)
    if form == "json":
        terminal.print_json({"schema": "kernos-gitops.log/1", "versions": [e.as_json() for e in entries]})
    elif form == "csv":
        click.echo(log.as_csv(entries).encode(), nl=False)
    else:
        terminal.say(*(log.as_table(entries) if entries else ["No versions: try `git fetch --tags`"]))

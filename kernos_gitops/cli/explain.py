"""This module is the `explain` command."""

import click

from kernos_gitops.authoring.cases_to_explain import cases_to_explain
from kernos_gitops.authoring.explain import Explanation
from kernos_gitops.cli import terminal
from kernos_gitops.git.base import proposed
from kernos_gitops.git.repository import Repository


@click.command("explain")
@click.argument("name", metavar="ID|CORPUS:LINE")
@click.option("--base", metavar="REV", help="What the change is merged into. [default: the default branch]")
@click.option("--head", metavar="REV", help="The change. [default: the working tree]")
@click.option("--format", "form", type=click.Choice(["text", "json"]), default="text")
@click.option("--all", "everything", is_flag=True, help="Also show the rules that are far from matching.")
def command(name: str, base: str | None, head: str | None, form: str, everything: bool) -> None:
    """Show, for both sides, each rule that matched one case or nearly did, with the values behind it.

    Takes the id of a flip or of an item, or the place of any recorded case.

    \b
    Example:
      kernos-gitops explain corpora/finance.jsonl:5
    """
    change = proposed(Repository(), base, head).change
    explanations = [Explanation(target, everything) for target in cases_to_explain(change, name.strip())]
    if form == "json":
        sets = [each.as_json() for each in explanations]
        terminal.print_json({"schema": "kernos-gitops.explanation/1", "sets": sets})
        return
    for number, explanation in enumerate(explanations):
        if number:
            terminal.say("")
        terminal.say(*explanation.as_lines())

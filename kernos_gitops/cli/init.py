"""`init` writes the files that a repository needs to start."""

import re

import click
import pygit2

from kernos_gitops.authoring.scaffold import Scaffold
from kernos_gitops.cli import terminal
from kernos_gitops.git.repository import Repository

_ADDRESS = re.compile(r"\w[\w.-]*(/[\w.-]+)+@\w[\w./+-]*", re.ASCII)


@click.command("init")
@click.option(
    "--action", metavar="OWNER/REPO@REF", help="Where your copy of this Action is. The workflows need it."
)
@click.option("--solo", is_flag=True, help="For one maintainer: let a pull request's author approve it.")
@click.option("--public", is_flag=True, help="Write workflows that do without pull_request_target.")
@click.option("--branch", metavar="NAME", help="The branch to protect. [default: the default branch]")
def command(action: str | None, solo: bool, public: bool, branch: str | None) -> None:
    """Write the workflows, the settings and a starter policy and corpus. Overwrites nothing.

    \b
    Example:
      kernos-gitops init --action OWNER/REPO@REF --solo
    """
    if action is not None and not _ADDRESS.fullmatch(action):
        raise click.BadParameter("write OWNER/REPO@REF, as a workflow's `uses` does", param_hint="--action")
    if branch is not None and not pygit2.reference_is_valid_name(f"refs/heads/{branch}"):
        raise click.BadParameter("git allows no branch of this name", param_hint="--branch")
    scaffold = Scaffold(Repository(), action=action, branch=branch, solo=solo, public=public)
    for name, written in scaffold.write().items():
        terminal.say(f"Wrote {name}" if written else f"Kept  {name}, which exists")
    if scaffold.adopted:
        terminal.say(f"{scaffold.adopted}/ holds your policies, so the settings name it under `policies:`.")
    click.echo("\nLeft to do:")
    for number, step in enumerate(scaffold.steps(), start=1):
        terminal.say(f"{number}. {step}")

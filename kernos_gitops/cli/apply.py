"""`apply` sends released versions to a kernel."""

import sys
from contextlib import closing

import click

from kernos_gitops.cli import released, terminal
from kernos_gitops.git.repository import Repository
from kernos_gitops.kernel.apply import apply
from kernos_gitops.kernel.client import Kernel
from kernos_gitops.kernel.plan import make_plan
from kernos_gitops.kernel.vetting import ApplyRefused
from kernos_gitops.release.history import GitHistory
from kernos_gitops.release.sources import Tag


@click.command("apply")
@click.argument("names", metavar="[NAME[@VERSION]]...", nargs=-1)
@click.option(
    "--server", metavar="URL", envvar="KERNOS_SERVER", show_envvar=True, required=True, help="The kernel."
)
@click.option(
    "--token",
    envvar="KERNOS_TOKEN",
    show_envvar=True,
    help="Its token. Prefer the variable: other users of a machine can read arguments.",
)
@click.option("--offline", is_flag=True, help="Verify without the forge, even where it could be asked.")
@click.option(
    "--former-approver",
    "former",
    metavar="LOGIN",
    multiple=True,
    help="Accept the recorded approvals of someone whose permission is gone, or is not told by "
    "the forge. Repeatable.",
)
@click.option("--dry-run", is_flag=True, help="Make every check and show the order, but send nothing.")
@click.option(
    "--allow-looser",
    is_flag=True,
    help="Warn and go on where no order is proved safe, where a renamed policy's old name is emptied, or "
    "where rules that were not released here are loosened.",
)
def command(
    names: tuple[str, ...],
    server: str,
    token: str | None,
    offline: bool,
    former: tuple[str, ...],
    dry_run: bool,
    allow_looser: bool,
) -> None:
    """Send released, verified versions to a Kernos kernel. Exits 1 if one is refused.

    A tag's name works too. The default is the latest version of every rule policy. Each is checked as by
    `verify`, with the forge where its variables are set, before any is sent. They go in an order that is
    proved never to leave the kernel looser than both its old and its new state.

    \b
    Example:
      kernos-gitops apply finance@2 --server https://kernel.example.com
    """
    history = GitHistory(Repository())
    tags = list(dict.fromkeys(group[-1] for group in released.tag_groups(history, names)))
    if len({tag.policy for tag in tags}) < len(tags):
        raise click.UsageError("name one version of a policy: runs use only the highest")
    with closing(Kernel(server, token)) as kernel, released.confirmer(offline=offline) as confirmer:

        def confirm(tag: Tag) -> list[str]:
            if confirmer is None:
                return []
            hint = "if they had it then, name them with --former-approver"
            return confirmer.confirmation(tag).objections or [
                f"{doubt.words}; {hint}" for doubt in confirmer.lapses(tag, former)
            ]

        try:
            plan = make_plan(history, tags, kernel, confirm, allow_looser=allow_looser)
            for headline, *details in plan.warnings:
                terminal.say(f"warning: {headline}", *details, err=True)
            for line in apply(kernel, plan, dry_run=dry_run):
                terminal.say(line)
        except ApplyRefused as refusal:
            terminal.say(*refusal.args, err=True)
            sys.exit(1)

import sys

import click

from kernos_gitops.cli import released, terminal
from kernos_gitops.release.verify import mismatches
from kernos_gitops.repository.git import Repository
from kernos_gitops.repository.history import GitHistory


@click.command("verify")
@click.argument("names", metavar="[TAG]...", nargs=-1)
@click.option("--offline", is_flag=True, help="Do not ask the forge, even where it could be asked.")
def command(names: tuple[str, ...], offline: bool) -> None:
    """Recompute the evidence of version tags. Exits 1 on any mismatch.

    TAG is policy/NAME/vN, NAME@VERSION, or NAME for all its versions; the default is every tag. With
    GITHUB_TOKEN, GITHUB_REPOSITORY, GITHUB_API_URL and GITHUB_SERVER_URL, this also confirms that the forge
    has the tag on its default branch, and the approvals that it records.

    \b
    Example:
      kernos-gitops verify policy/finance/v1
    """
    history, failed = GitHistory(Repository()), False
    groups = [released.tags_named(history, name) for name in names] or released.all_tags(history).values()
    with released.witness(offline=offline) as witness:
        for tag in dict.fromkeys(tag for tags in groups for tag in tags):
            wrong = mismatches(history, tag) or (witness.objections(tag) if witness else [])
            verdict = "FAILED" if wrong else "verified, and confirmed on the forge" if witness else "verified"
            terminal.say(f"{tag.name}: {verdict}")
            for line in wrong or [f"warning: {doubt}" for doubt in (witness.doubts(tag) if witness else ())]:
                terminal.say(f"  {line}")
            failed |= bool(wrong)
    sys.exit(int(failed))

"""`verify` works out the evidence of version tags again."""

import sys

import click

from kernos_gitops.cli import released, terminal
from kernos_gitops.gate.release.confirmer import TagConfirmer
from kernos_gitops.git.repository import Repository
from kernos_gitops.release.history import GitHistory
from kernos_gitops.release.sources import Tag
from kernos_gitops.release.verify import mismatches

_FAILED = "FAILED"
_CURE = "use the token of someone with write permission, or on Gitea an admin's"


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
    tags = list(dict.fromkeys(tag for group in released.tag_groups(history, names) for tag in group))
    with released.confirmer(offline=offline) as confirmer:
        if confirmer:
            confirmer.expect(tags)
        for tag in tags:
            verdict, lines = _checked(history, confirmer, tag)
            terminal.say(f"{tag.name}: {verdict}", *(f"  {line}" for line in lines))
            failed |= verdict == _FAILED
    sys.exit(int(failed))


def _checked(history: GitHistory, confirmer: TagConfirmer | None, tag: Tag) -> tuple[str, list[str]]:
    """Returns the verdict on a tag, and the lines that explain it."""
    if wrong := mismatches(history, tag):
        return _FAILED, wrong
    if confirmer is None:
        return "verified", []
    found = confirmer.confirmation(tag)
    if found.objections:
        return _FAILED, found.objections
    doubts = confirmer.lapses(tag)
    lines = [f"note: {note}" for note in found.notes]
    lines += [f"not confirmed: {d.words}; {_CURE}" if d.unanswered else f"warning: {d.words}" for d in doubts]
    if any(doubt.unanswered for doubt in doubts):
        return "verified, but only partly confirmed on the forge", lines
    return "verified, and confirmed on the forge", lines

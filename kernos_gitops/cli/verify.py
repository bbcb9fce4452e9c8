"""`verify` works out the evidence of version tags again."""

import sys

import click

from kernos_gitops.cli import released, terminal
from kernos_gitops.gate.release.confirmer import TagConfirmer
from kernos_gitops.git.repository import Repository
from kernos_gitops.release import message
from kernos_gitops.release.history import GitHistory
from kernos_gitops.release.sources import Tag
from kernos_gitops.release.verdicts import OpenPoint, TagVerdict, beyond_git
from kernos_gitops.release.verify import mismatches


@click.command("verify")
@click.argument("names", metavar="[TAG]...", nargs=-1)
@click.option("--offline", is_flag=True, help="Do not ask the forge, even where it could be asked.")
@click.option(
    "--json", "as_json", is_flag=True, help="Print each verdict, and what is not confirmed, as JSON."
)
def command(names: tuple[str, ...], offline: bool, as_json: bool) -> None:
    """Recompute the evidence of version tags. Exits 1 on any mismatch.

    TAG is policy/NAME/vN, NAME@VERSION, or NAME for all its versions; the default is every tag. With
    GITHUB_TOKEN, GITHUB_REPOSITORY, GITHUB_API_URL and GITHUB_SERVER_URL, this also confirms that the forge
    has the tag on its default branch, and the authors, merges and approvals that it records.

    \b
    Example:
      kernos-gitops verify policy/finance/v1
    """
    history, verdicts = GitHistory(Repository()), []
    tags = list(dict.fromkeys(tag for group in released.tag_groups(history, names) for tag in group))
    with released.confirmer(offline=offline) as confirmer:
        if confirmer:
            confirmer.expect(tags)
        for tag in tags:
            verdicts.append(_checked(history, confirmer, tag))
            if not as_json:
                terminal.say(*verdicts[-1].lines())
    if as_json:
        listed = [each.as_json() for each in verdicts]
        terminal.print_json(
            {"schema": "kernos-gitops.verify/1", "forge_asked": bool(confirmer), "tags": listed}
        )
    sys.exit(int(any(each.verdict == "failed" for each in verdicts)))


def _checked(history: GitHistory, confirmer: TagConfirmer | None, tag: Tag) -> TagVerdict:
    if wrong := mismatches(history, tag):
        return TagVerdict(tag, "failed", wrong)
    if confirmer is None:
        return TagVerdict(tag, "verified", unconfirmed=beyond_git(message.read(tag)))
    found = confirmer.confirmation(tag)
    if found.objections:
        return TagVerdict(tag, "failed", found.objections)
    lapses = confirmer.lapses(tag)
    unconfirmed = [
        OpenPoint("permission", "; ".join(filter(None, [each.words, each.cure])))
        for each in lapses
        if each.unanswered
    ]
    unconfirmed += [OpenPoint("provenance", doubt) for doubt in confirmer.provenance(tag).doubts]
    warnings = [each.words for each in lapses if not each.unanswered]
    return TagVerdict(
        tag, "partly_confirmed" if unconfirmed else "confirmed", (), unconfirmed, warnings, found.notes
    )

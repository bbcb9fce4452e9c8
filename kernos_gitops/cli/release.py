"""`release` tags the policies whose changes were reviewed."""

import re
import sys
from collections.abc import Iterator
from datetime import UTC, datetime

import click

from kernos_gitops.cli import released, terminal
from kernos_gitops.core.errors import InputError
from kernos_gitops.git.change import merged
from kernos_gitops.git.repository import Repository
from kernos_gitops.git.tagging import require_room
from kernos_gitops.release.baseline import baseline
from kernos_gitops.release.history import GitHistory
from kernos_gitops.release.outcome import ReleaseResult
from kernos_gitops.release.plan import ReleasePlan, plan
from kernos_gitops.release.sources import NoForge

_PUSH = "Push the tags with: git push --atomic origin 'refs/tags/policy/*'"


@click.command("release")
@click.argument("numbers", metavar="[NAME=N]...", nargs=-1)
@click.option(
    "--baseline", "adopt", is_flag=True, help="Adopt releases: tag the present policies, as v1 or N."
)
@click.option("--dry-run", is_flag=True, help="Say what would happen, and write nothing.")
@click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
def command(numbers: tuple[str, ...], adopt: bool, dry_run: bool, as_json: bool) -> None:
    """Tag each policy that changed, if all that bears on it was reviewed. Exits 1 if not.

    With GITHUB_TOKEN, GITHUB_REPOSITORY, GITHUB_API_URL and GITHUB_SERVER_URL, this releases the forge's
    default branch as the Action does. Without them it tags HEAD in this clone, and can see no approvals.
    A baseline is always made in this clone, for you to push.

    \b
    Example:
      kernos-gitops release --baseline
      kernos-gitops release --dry-run
    """
    if numbers and not adopt:
        raise click.UsageError("NAME=N goes with --baseline")
    with released.forge(offline=adopt) as publisher:
        outcome = publisher.release(dry_run=dry_run) if publisher else _locally(adopt, numbers, dry_run)
    if as_json:
        terminal.print_json(outcome.as_json())
    else:
        terminal.say(*outcome.lines())
    if outcome.tags and not dry_run:
        terminal.say("Get the tags with: git fetch --tags" if publisher else _PUSH, err=as_json)
    if outcome.plan.unreviewed and not publisher:
        terminal.say(f"note: approvals are on the forge; to ask it, set {released.FORGE_VARIABLES}", err=True)
    sys.exit(int(outcome.plan.refused))


def _locally(adopt: bool, numbers: tuple[str, ...], dry_run: bool) -> ReleaseResult:
    history, now = GitHistory(Repository()), datetime.now(UTC)
    head = _head(history)
    if adopt:
        planned = ReleasePlan(head, versions=baseline(history, head, _parsed(numbers)))
    else:
        planned = plan(history, NoForge(now), head, now)
    if dry_run:
        require_room(history.repository, [each.tag for each in planned.versions])
    else:
        history.add_tags(planned.versions, now)
    return ReleaseResult(planned, dry_run)


def _head(history: GitHistory) -> str:
    """Returns HEAD if it is on the default branch with no uncommitted edits, since a tag is for ever."""
    repository = history.repository
    head, branch = repository.resolve("HEAD"), repository.default_branch().removeprefix("origin/")
    branches = repository.git.branches
    tips = [str(branches[name].target) for name in (branch, f"origin/{branch}") if name in branches]
    if not any(head in _first_parents(repository, tip) for tip in tips):
        raise InputError.at(None, f"HEAD is not on the default branch, {branch}", hint="switch to it")
    if not repository.git.is_bare and (dirty := merged(repository, head, None).changed_files):
        cause = "this file has changes that are not committed"
        raise InputError.at(dirty[0], cause, hint="commit or undo them")
    return head


def _first_parents(repository: Repository, tip: str) -> Iterator[str]:
    """Yields the commits that a branch has stood on, and so none from inside a merged pull request."""
    walker = repository.git.walk(tip)
    walker.simplify_first_parent()
    return (str(commit.id) for commit in walker)


def _parsed(arguments: tuple[str, ...]) -> dict[str, int]:
    numbers: dict[str, int] = {}
    for argument in arguments:
        found = re.fullmatch(r"(.+)=v?([1-9][0-9]{0,14})", argument)
        if not found or found[1] in numbers:
            raise InputError.at(None, f"`{argument}`: give NAME=N once for a policy, with N from 1 up")
        numbers[found[1]] = int(found[2])
    return numbers

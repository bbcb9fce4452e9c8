"""`log` prints the audit trail."""

from collections.abc import Collection, Iterator
from datetime import UTC, datetime

import click

from kernos_gitops.cli import released, terminal
from kernos_gitops.core.errors import InputError, OutsideError
from kernos_gitops.core.text import counted
from kernos_gitops.git.named import version_named
from kernos_gitops.git.repository import Repository
from kernos_gitops.release import log
from kernos_gitops.release.baseline import adoption
from kernos_gitops.release.history import GitHistory
from kernos_gitops.release.log_csv import as_csv
from kernos_gitops.release.log_json import as_json
from kernos_gitops.release.log_table import as_table
from kernos_gitops.release.period import Period, period_of
from kernos_gitops.release.untagged import UntaggedCommit, untagged_commits

_NO_VERSIONS = "No versions: try `git fetch --tags`"


@click.command("log")
@click.argument("name", required=False)
@click.option("--since", metavar="DATE", help="Show only what was merged on or after this day or time.")
@click.option("--until", metavar="DATE", help="Show only what was merged on or before this day or time.")
@click.option("--format", "form", type=click.Choice(["table", "json", "csv"]), default="table")
def command(name: str | None, since: str | None, until: str | None, form: str) -> None:
    """Show what changed, who wrote and merged it, who approved it, and why.

    NAME is a policy, or NAME@VERSION; the default is all. This reads the tags of this clone, and takes
    their word: `verify` checks them. It also lists merged changes that are in no tag.

    DATE is a day (2026-10-01, "1 Oct 2026"), a month (2026-10), a quarter (2026-Q4), a year, or a time
    (2026-10-01T09:30+02:00). Without an offset it is in UTC. Both ends count in full.

    \b
    Example:
      kernos-gitops log finance
      kernos-gitops log --since 2026-10-01 --until 2026-12-31 --format csv > audit.csv
    """
    period = period_of(since, until, datetime.now(UTC))
    history = GitHistory(Repository())
    trail = _trail(history, name, period)
    if form == "json":
        terminal.print_json(as_json(trail))
    elif form == "csv":
        click.echo(as_csv(trail).encode(), nl=False)
    else:
        terminal.say(*(as_table(trail) if history.tags else [_NO_VERSIONS]))
    if form != "table" or history.tags:
        terminal.say(*(f"warning: {each}" for each in _warnings(trail, form)), err=True)


def _trail(history: GitHistory, name: str | None, period: Period) -> log.AuditTrail:
    every_tag = [tag for tags in history.tags.values() for tag in tags]
    tags = released.tags_named(history, name) if name else every_tag
    policy, version = version_named(name, history.tags) if name else (None, None)
    versions, gaps, untagged = log.entries(history, tags, period), list(log.unreadable(tags, period)), []
    gaps += log.before_adoption(history, period)
    if policy and version is None:
        others = log.entries(history, (tag for tag in every_tag if tag.policy != policy), period)
        gaps += log.governance_elsewhere(versions, others)
    try:
        if version is None:
            untagged = _untagged(history, [policy] if policy else None, period)
    except (InputError, OutsideError) as error:
        cause = error.problems[0].headline if isinstance(error, InputError) else error
        gaps.append(f"merged changes that are in no tag were not looked for: {cause}")
    return log.AuditTrail(period, versions, untagged, gaps)


def _untagged(history: GitHistory, names: Collection[str] | None, period: Period) -> list[UntaggedCommit]:
    """Looks along the default branch: origin's copy, if the clone has one."""
    first, repository = adoption(history), history.repository
    if first is None:
        raise InputError.at(None, "this clone has no baseline tag; try `git fetch --tags`")
    branch = repository.default_branch().removeprefix("origin/")
    refs = (f"refs/remotes/origin/{branch}", f"refs/heads/{branch}")
    tip = repository.resolve(next(ref for ref in refs if ref in repository.git.references))
    if not history.contains(tip, first.commit):
        raise InputError.at(None, f"the default branch, {branch}, does not hold {first.name}")
    return list(untagged_commits(history.as_of(tip), first.commit, tip, names, period))


def _warnings(trail: log.AuditTrail, form: str) -> Iterator[str]:
    """Yields what someone who sends the output to a file would miss."""
    yield from trail.gaps
    if form != "table" and (waiting := sum(each.state == "untagged" for each in trail.untagged)):
        yield f"no tag yet records {counted(waiting, 'merged change')}; see those marked `untagged`"

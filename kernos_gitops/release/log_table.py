"""Writes the audit trail for a terminal: a row for each version, with what happened under it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby

from kernos_gitops.core.text import listed
from kernos_gitops.release.directory_change import spelt_out
from kernos_gitops.release.evidence import Decided, ItemEntry, RejectionEntry
from kernos_gitops.release.log import AuditTrail, Landing, LogEntry, LogEvent, LoggedStep
from kernos_gitops.release.untagged import UntaggedCommit
from kernos_gitops.report.styling import table

_HEAD = ("VERSION", "DATE", "COMMIT", "FROM", "FLIPS", "APPROVED BY")
_WITHOUT_ITEMS = {
    "baseline": "baseline, not reviewed",
    "added": "added; no decision changes",
    "changed": "no decision changes",
    "deleted": "deleted; no decision changes",
    "unreadable": "no readable evidence; run `verify`",
}
_HEADINGS = {
    "untagged": "Merged, but not yet in any tag. Whether these were approved is known only to the forge:",
    "undone": "Merged, but in no tag, because they were taken back before the next version:",
}


def as_table(trail: AuditTrail) -> Iterator[str]:
    head, *rows = table([_HEAD, *map(_cells, trail.versions)])
    yield head
    for row, entry in zip(rows, trail.versions, strict=True):
        yield row
        yield from (f"    {line}" for line in _version(entry))
    for state, heading in _HEADINGS.items():
        if commits := [each for each in trail.untagged if each.state == state]:
            yield from ("", heading)
            yield from (line for each in commits for line in _untagged(each))


def _cells(entry: LogEntry) -> tuple[str, ...]:
    tag, steps = entry.tag, [step.recorded for step in entry.steps]
    merges = (each for step in steps for each in step.merged_steps)
    sources = dict.fromkeys(f"#{each.pull_request}" if each.pull_request else "push" for each in merges)
    people = dict.fromkeys(decided.login for step in steps for decided in step.decisions())
    flips = f"{sum(item.count for step in steps for item in step.items):,}" if steps else "-"
    date = f"{tag.date:%Y-%m-%d}"
    return entry.name, date, tag.commit[:12], ", ".join(sources) or "-", flips, ", ".join(people) or "-"


def _version(entry: LogEntry) -> Iterator[str]:
    if not (entry.evidence and any(step.items for step in entry.evidence.steps)):
        yield _WITHOUT_ITEMS[entry.change]
    elif entry.change == "deleted":
        yield "deleted"
    for step, events in groupby(entry.own_events, lambda event: event.step):
        yield from map(_landing, step.landings)
        yield from (f"  {line}" for line in _step(step, list(events)))
    yield from entry.references


def _landing(landing: Landing) -> str:
    author = f"written by {listed(landing.writers)}, " if landing.writers else ""
    deed = "merged" if landing.merged.pull_request else "pushed"
    if landing.dated_by == "forge":
        deed += f" by {landing.merged_by}" if landing.merged_by else ""
    else:
        deed = "committed" if landing.dated_by == "commit" else "tagged"
    return f"{landing.name}: {author}{deed} on {landing.at:%Y-%m-%d}"


def _step(step: LoggedStep, events: Sequence[LogEvent]) -> Iterator[str]:
    """Yields the step's events. Items that have the same approvals stand together, above them."""
    approved = defaultdict[tuple[str, ...], list[ItemEntry]](list)
    for item in (event.subject for event in events if isinstance(event.subject, ItemEntry)):
        approved[tuple(map(_approval, step.recorded.decisions(item.id)))].append(item)
    for approvals, items in approved.items():
        for item in items:
            yield f"{item.direction or item.kind}: {item.sentence}"
            users = spelt_out(directory) if (directory := step.directory_of(item)) else []
            yield from (f"  {line}" for line in (*(item.details or ()), *users))
        yield from approvals
    for event in events:
        if isinstance(event.subject, RejectionEntry):
            yield _rejection(event.subject)
        elif not isinstance(event.subject, ItemEntry):
            yield f"{event.kind}: {event.sentence}"


def _approval(decided: Decided) -> str:
    marks = [*(["late"] if decided.late else []), *({decided.basis} - {"writer", "approver"})]
    teams = f" of {listed(decided.teams)}" if decided.teams else ""
    return f"approved by {', '.join([decided.login + teams, *marks])}: {decided.reason}"


def _rejection(rejection: RejectionEntry) -> str:
    end = rejection.ended_by
    ending = f"{rejection.state} by {end.login}: {end.reason}" if end else "no access"
    return f"rejected by {rejection.login}: {rejection.reason} ({ending})"


def _untagged(found: UntaggedCommit) -> Iterator[str]:
    made = found.provenance
    yield f"{found.commit[:12]}  {made.committed_at:%Y-%m-%d}  {listed(made.commit_authors)}"
    yield f"    {found.sentence}"
    users = spelt_out(found.directory) if found.directory else []
    yield from (f"      {line}" for line in (*found.details, *users))

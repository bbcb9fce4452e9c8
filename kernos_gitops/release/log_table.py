"""Writes the audit trail for a terminal: a row for each version, with what happened under it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from kernos_gitops.core.text import listed
from kernos_gitops.release.directory_change import spelt_out
from kernos_gitops.release.evidence import Decided, RejectionEntry
from kernos_gitops.release.log import AuditTrail, LogEntry
from kernos_gitops.release.log_events import Landing, LogEvent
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
    "needs_no_review": "Merged, but not yet in any tag. These changes to guarantees need no review:",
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
    tag, events = entry.tag, entry.events
    merges = (each.merged for landings in _by_landings(events) for each in landings)
    sources = dict.fromkeys(f"#{each.pull_request}" if each.pull_request else "push" for each in merges)
    people = dict.fromkeys(decided.login for event in events for decided in event.approvals)
    flips = f"{sum(event.item.count for event in events if event.item):,}" if events else "-"
    date = f"{tag.date:%Y-%m-%d}"
    return entry.name, date, tag.commit[:12], ", ".join(sources) or "-", flips, ", ".join(people) or "-"


def _version(entry: LogEntry) -> Iterator[str]:
    if not entry.has_items:
        yield _WITHOUT_ITEMS[entry.change]
    elif entry.change == "deleted":
        yield "deleted"
    for landings, events in _by_landings(entry.own_events).items():
        yield from map(_landing, landings)
        yield from (f"  {line}" for line in _events(events))
    others = (event for event in entry.events if not event.is_first_listing)
    yield from dict.fromkeys(f"for {each.landings[-1].name}, see {each.versions[0]}" for each in others)


def _by_landings(events: Sequence[LogEvent]) -> dict[tuple[Landing, ...], list[LogEvent]]:
    groups = defaultdict[tuple[Landing, ...], list[LogEvent]](list)
    for event in sorted(events, key=lambda event: event.landings[-1].at):
        groups[event.landings].append(event)
    return groups


def _landing(landing: Landing) -> str:
    author = f"written by {listed(landing.writers)}, " if landing.writers else ""
    deed = "merged" if landing.merged.pull_request else "pushed"
    if landing.dated_by == "forge":
        deed += f" by {landing.merged_by}" if landing.merged_by else ""
    else:
        deed = "committed" if landing.dated_by == "commit" else "tagged"
    return f"{landing.name}: {author}{deed} on {landing.at:%Y-%m-%d}"


def _events(events: Sequence[LogEvent]) -> Iterator[str]:
    """Yields the events of a landing. Items that have the same approvals stand together, above them."""
    approved = defaultdict[tuple[str, ...], list[LogEvent]](list)
    for event in (each for each in events if each.item):
        approved[tuple(_approval(event, each) for each in event.approvals)].append(event)
    for approvals, items in approved.items():
        yield from (line for each in items for line in _change(each))
        yield from approvals
    for event in (each for each in events if not each.item):
        yield from [_rejection(event.rejection)] if event.rejection else _change(event)


def _change(event: LogEvent) -> Iterator[str]:
    yield f"{(event.item and event.item.direction) or event.kind}: {event.sentence}"
    lines, directory = event.details
    yield from (f"  {line}" for line in (*lines, *(spelt_out(directory) if directory else ())))


def _approval(event: LogEvent, decided: Decided) -> str:
    is_late = event.is_after_merge(decided) is not False
    marks = [*(["late"] if is_late else []), *({decided.basis} - {"writer", "approver"})]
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

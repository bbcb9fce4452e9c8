"""Writes the audit trail as JSON. The CSV takes its cells from the same values."""

from datetime import datetime

import msgspec

from kernos_gitops.core.values import Json
from kernos_gitops.release.evidence import Decided, RejectionEntry
from kernos_gitops.release.log import AuditTrail, LogEntry
from kernos_gitops.release.log_events import Landing, LogEvent
from kernos_gitops.release.untagged import UntaggedCommit


def as_json(trail: AuditTrail) -> dict[str, Json]:
    since, until = trail.period.since, trail.period.until
    return {
        "schema": "kernos-gitops.log/1",
        "since": since and _time(since),
        "until": until and _time(until),
        "versions": list(map(_version, trail.versions)),
        "events": [event_json(event) for entry in trail.versions for event in entry.own_events],
        "untagged": list(map(untagged_json, trail.untagged)),
        "gaps": trail.gaps,
    }


def tag_json(entry: LogEntry) -> dict[str, Json]:
    tag = entry.tag
    return {
        "tag": tag.name,
        "policy": tag.policy,
        "version": tag.version,
        "date": _time(tag.date),
        "commit": tag.commit,
        "change": entry.change,
    }


def event_json(event: LogEvent) -> dict[str, Json]:
    """Returns an event with every key that an item has, so that all kinds can be read alike."""
    rejection = event.rejection and _rejection(event.rejection)
    return _item(event) | {"rejection": rejection, "versions": event.versions}


def untagged_json(found: UntaggedCommit) -> dict[str, Json]:
    return {
        "commit": found.commit,
        "change": found.state,
        "pull_request": found.pull_request,
        "subject": found.subject,
        "commit_authors": found.provenance.commit_authors,
        "committed_at": _time(found.provenance.committed_at),
        "changed": found.changed,
        "details": found.details,
        "directory": msgspec.to_builtins(found.directory),
    }


def _version(entry: LogEntry) -> dict[str, Json]:
    return tag_json(entry) | {
        "items": [_item(event) for event in entry.events if event.item],
        "rejections": [_rejection(e.rejection) | _place(e) for e in entry.events if e.rejection],
    }


def _place(event: LogEvent) -> dict[str, Json]:
    """Returns where, by whom and when an event landed."""
    place = _landing(event.landings[-1]) | {"landings": list(map(_landing, event.landings))}
    if event.item and event.step.is_first_format:
        # Exports of these tags have always named the step's last landing here.
        last = event.step.merged_steps[-1]
        place |= {"pull_request": last.pull_request, "issue": last.issue}
    return place


def _landing(landing: Landing) -> dict[str, Json]:
    return {
        "pull_request": landing.merged.pull_request,
        "issue": landing.merged.issue,
        "merge_commit": landing.merged.head,
        "author": landing.author,
        "commit_authors": landing.commit_authors,
        "merged_by": landing.merged_by,
        "merged_at": _time(landing.at),
        "dated_by": landing.dated_by,
    }


def _item(event: LogEvent) -> dict[str, Json]:
    item = event.item
    return {
        "id": item and item.id,
        "kind": event.kind,
        "set": event.set,
        "direction": item and item.direction,
        "sentence": event.sentence,
        "flips": item and item.count,
        "details": event.details.lines,
        "directory": msgspec.to_builtins(event.details.directory),
        **_place(event),
        "approvals": [
            _approval(each) | {"after_merge": event.is_after_merge(each)} for each in event.approvals
        ],
    }


def _approval(decided: Decided) -> dict[str, Json]:
    return {
        "approved_by": decided.login,
        "approved_at": _time(decided.ts),
        "basis": decided.basis,
        "late": decided.late,
        "reason": decided.reason,
        "role": decided.actor.role,
        "teams": decided.teams,
    }


def _rejection(rejection: RejectionEntry) -> dict[str, Json]:
    end = rejection.ended_by
    return {
        "ids": rejection.ids,
        "login": rejection.login,
        "reason": rejection.reason,
        "at": _time(rejection.ts),
        "state": rejection.state,
        "ended_by": end and {"login": end.login, "reason": end.reason, "at": _time(end.ts)},
    }


def _time(moment: datetime) -> str:
    return moment.isoformat(timespec="seconds").replace("+00:00", "Z")

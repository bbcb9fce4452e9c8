"""Writes the audit trail as JSON. The CSV takes its cells from the same values."""

from datetime import datetime

import msgspec

from kernos_gitops.core.values import Json
from kernos_gitops.release.evidence import Decided, ItemEntry, RejectionEntry, SetEntry
from kernos_gitops.release.log import AuditTrail, Landing, LogEntry, LogEvent, LoggedStep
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
    step, subject = event.step, event.subject
    set_name = subject.name if isinstance(subject, SetEntry) else None
    blank = ItemEntry("", event.kind, set_name, None, 0, "")
    if isinstance(subject, ItemEntry):
        facts = _item(step, subject)
    else:
        facts = _item(step, blank) | {"id": None, "flips": None, "sentence": event.sentence}
    rejection = _rejection(subject) if isinstance(subject, RejectionEntry) else None
    return facts | {"rejection": rejection, "versions": [entry.name for entry in event.versions]}


def place_json(step: LoggedStep) -> dict[str, Json]:
    """Returns where, by whom and when a step landed. Joined steps have several ``landings``."""
    return _landing(step.last) | {"landings": list(map(_landing, step.landings))}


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
        "items": [_item(step, item) for step in entry.steps for item in step.recorded.items],
        "rejections": [
            _rejection(each) | place_json(step)
            for step in entry.steps
            for each in step.recorded.rejections or ()
        ],
    }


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


def _item(step: LoggedStep, item: ItemEntry) -> dict[str, Json]:
    return {
        "id": item.id,
        "kind": item.kind,
        "set": item.set,
        "direction": item.direction,
        "sentence": item.sentence,
        "flips": item.count,
        "details": item.details or (),
        "directory": msgspec.to_builtins(step.directory_of(item)),
        **place_json(step),
        "approvals": list(map(_approval, step.recorded.decisions(item.id))),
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

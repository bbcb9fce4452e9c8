"""Writes the audit trail as CSV: under each version, a row for each approval or event without one."""

import csv
import io
import re
from collections.abc import Iterable, Iterator

from kernos_gitops.core.text import printable
from kernos_gitops.core.values import Json
from kernos_gitops.release.directory_change import spelt_out
from kernos_gitops.release.log import AuditTrail, LogEntry
from kernos_gitops.release.log_events import LogEvent
from kernos_gitops.release.log_json import event_json, tag_json, untagged_json
from kernos_gitops.release.untagged import UntaggedCommit

COLUMNS = (
    *("policy", "version", "date", "commit", "change"),
    *("pull_request", "issue", "item", "kind", "direction", "flips", "sentence"),
    *("approved_by", "approved_at", "basis", "late", "reason", "role", "teams"),
    *("author", "commit_authors", "merged_by", "merged_at", "dated_by", "landings"),
    *("set", "versions", "details", "directory"),
    *("rejected_by", "rejected_at", "ending", "ended_by", "ended_at", "ending_reason"),
    *("after_merge", "first_listing"),
)
"""People's spreadsheets go by these places, so a new column goes last."""
_FORMULA = re.compile(r"""(?:^|;)(?=[\s"]*[-=+@\uff0b\uff0d\uff1d\uff20])""")


def as_csv(trail: AuditTrail) -> str:
    rows = [*map(_untagged_row, trail.untagged), *(row for entry in trail.versions for row in _rows(entry))]
    out = io.StringIO()
    csv.writer(out).writerows([COLUMNS, *([_cell(row.get(column)) for column in COLUMNS] for row in rows)])
    return out.getvalue()


def _rows(entry: LogEntry) -> Iterator[dict[str, Json]]:
    version = tag_json(entry)
    if not entry.has_items:
        # People's scripts take this row to mean that the version changes no decision.
        yield version | {"first_listing": not entry.events}
    for event in entry.events:
        yield from (version | row for row in _event_rows(event))


def _event_rows(event: LogEvent) -> Iterator[dict[str, Json]]:
    facts, directory = event_json(event), event.details.directory
    row = facts | _people(event) | {"item": facts["id"], "first_listing": event.is_first_listing}
    row["directory"] = directory and spelt_out(directory)
    if rejection := facts["rejection"]:
        end = rejection["ended_by"] or {}
        row |= {"item": " ".join(rejection["ids"]), "reason": rejection["reason"]}
        row |= {
            "rejected_by": rejection["login"],
            "rejected_at": rejection["at"],
            "ending": rejection["state"],
        }
        row |= {"ended_by": end.get("login"), "ended_at": end.get("at"), "ending_reason": end.get("reason")}
    yield from (row | approval for approval in facts["approvals"] or [{}])


def _people(event: LogEvent) -> dict[str, Json]:
    """Returns the cells that name the people of all the event's landings."""
    return {
        "author": _distinct(name for each in event.landings for name in each.writers),
        "commit_authors": _distinct(name for each in event.landings for name in each.commit_authors),
        "merged_by": _distinct(each.merged_by for each in event.landings),
        "landings": [each.name for each in event.landings],
    }


def _untagged_row(found: UntaggedCommit) -> dict[str, Json]:
    facts = untagged_json(found)
    return facts | {
        "sentence": found.sentence,
        "author": facts["commit_authors"],
        "merged_at": facts["committed_at"],
        "dated_by": "commit",
        "first_listing": True,
        "directory": found.directory and spelt_out(found.directory),
    }


def _distinct(names: Iterable[str | None]) -> list[str]:
    return list(dict.fromkeys(filter(None, names)))


def _cell(value: Json) -> str:
    """Returns a cell that is no formula. A spreadsheet runs a leading sign, also one after a semicolon."""
    if isinstance(value, list | tuple):
        value = " | ".join(value)
    if not isinstance(value, str):
        return "" if value is None else str(value).lower()
    return _FORMULA.sub(r"\g<0>'", printable(value))

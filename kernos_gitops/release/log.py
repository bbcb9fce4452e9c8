"""This module lists versions, with what flipped, who approved it, and why. It verifies no tag."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

import msgspec

from kernos_gitops.core.text import printable
from kernos_gitops.core.values import Json
from kernos_gitops.release import message
from kernos_gitops.release.evidence import Evidence, ItemEntry, RejectionEntry, StepEntry
from kernos_gitops.release.sources import Tag
from kernos_gitops.report.styling import table

_OF_VERSION = ("policy", "version", "date", "commit", "change")
_OF_ITEM = ("pull_request", "issue", "item", "kind", "direction", "flips", "sentence")
_OF_APPROVAL = ("approved_by", "approved_at", "basis", "late", "reason")
COLUMNS = (*_OF_VERSION, *_OF_ITEM, *_OF_APPROVAL)
_FORMULA = re.compile(r"""(?:^|;)(?=[\s"]*[-=+@\uff0b\uff0d\uff1d\uff20])""")
_WITHOUT_ITEMS = {
    "baseline": "baseline, not reviewed",
    "added": "added; no decision changes",
    "changed": "no decision changes",
    "deleted": "deleted; no decision changes",
    "unreadable": "no readable evidence; run `verify`",
}


@dataclass(frozen=True)
class LogEntry:
    tag: Tag
    evidence: Evidence | None

    @property
    def change(self) -> str:
        if self.evidence is None or self.evidence.since is None:
            return "baseline" if self.evidence else "unreadable"
        if not self.evidence.content.file:
            return "deleted"
        return "changed" if self.evidence.previous else "added"

    def as_json(self) -> dict[str, Json]:
        tag, steps = self.tag, self.evidence.steps if self.evidence else ()
        return {
            "tag": tag.name,
            "policy": tag.policy,
            "version": tag.version,
            "date": _time(tag.date),
            "commit": tag.commit,
            "change": self.change,
            "items": [_item(step, item) for step in steps for item in step.items],
            "rejections": [_rejection(each) for step in steps for each in step.rejections or ()],
        }

    def rows(self) -> Iterator[dict[str, Json]]:
        """Yields a row for each approval. An item or a version without any gets one all the same."""
        version = self.as_json()
        for item in version["items"] or [{}]:
            for approval in item.get("approvals") or [{}]:
                row = version | item | approval | {"item": item.get("id")}
                yield {column: row.get(column) for column in COLUMNS}


def entries(tags: Iterable[Tag]) -> list[LogEntry]:
    """Returns an entry for each tag, the newest first."""
    ordered = sorted(tags, key=lambda tag: (-tag.date.timestamp(), tag.policy, -tag.version))
    return [LogEntry(tag, message.evidence_of(tag)) for tag in ordered]


def as_csv(found: Sequence[LogEntry]) -> str:
    out = io.StringIO()
    csv.writer(out).writerows([COLUMNS, *(map(_cell, row.values()) for each in found for row in each.rows())])
    return out.getvalue()


def as_table(found: Sequence[LogEntry]) -> Iterator[str]:
    """Yields a row for each version, with lines under it that say what flipped and why that was approved."""
    head, *rows = table([("VERSION", "DATE", "COMMIT", "FROM", "FLIPS", "APPROVED BY"), *map(_cells, found)])
    yield head
    for row, entry in zip(rows, found, strict=True):
        yield row
        version = entry.as_json()
        items = version["items"]
        if not items or entry.change == "deleted":
            yield f"    {'deleted' if items else _WITHOUT_ITEMS[entry.change]}"
        yield from (f"    {item['direction'] or item['kind']}: {item['sentence']}" for item in items)
        yield from dict.fromkeys(_why(approval) for item in items for approval in item["approvals"])
        yield from map(_what_became_of, version["rejections"])


def _item(step: StepEntry, item: ItemEntry) -> dict[str, Json]:
    place, facts = step.merged_steps[-1], msgspec.to_builtins(item)
    approvals = [
        {
            "approved_by": d.login,
            "approved_at": _time(d.ts),
            "basis": d.basis,
            "late": d.late,
            "reason": d.reason,
        }
        for d in step.decisions(item.id)
    ]
    more = {"flips": facts.pop("count"), "pull_request": place.pull_request, "issue": place.issue}
    return {**facts, **more, "approvals": approvals}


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


def _what_became_of(rejection: dict[str, Json]) -> str:
    end = rejection["ended_by"]
    ending = f"{rejection['state']} by {end['login']}: {end['reason']}" if end else "no access"
    return f"    rejected by {rejection['login']}: {rejection['reason']} ({ending})"


def _time(moment: datetime) -> str:
    return moment.isoformat(timespec="seconds").replace("+00:00", "Z")


def _cells(entry: LogEntry) -> tuple[str, ...]:
    tag, steps = entry.tag, entry.evidence.steps if entry.evidence else ()
    merges = (each for step in steps for each in step.merged_steps)
    sources = dict.fromkeys(f"#{each.pull_request}" if each.pull_request else "push" for each in merges)
    people = dict.fromkeys(decided.login for step in steps for decided in step.decisions())
    flips = f"{sum(item.count for step in steps for item in step.items):,}" if steps else "-"
    version, date = f"{tag.policy}@{tag.version}", f"{tag.date:%Y-%m-%d}"
    return version, date, tag.commit[:12], ", ".join(sources) or "-", flips, ", ".join(people) or "-"


def _why(approval: dict[str, Json]) -> str:
    marks = [*(["late"] if approval["late"] else []), *({approval["basis"]} - {"writer", "approver"})]
    return f"    approved by {', '.join([approval['approved_by'], *marks])}: {approval['reason']}"


def _cell(value: Json) -> str:
    """Returns a cell that is no formula. A spreadsheet runs a leading sign, also one after a semicolon."""
    if not isinstance(value, str):
        return "" if value is None else str(value).lower()
    return _FORMULA.sub(r"\g<0>'", printable(value))

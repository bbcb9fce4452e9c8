"""Writes and reads evidence as a tag's message: a summary, a blank line, and one line of JSON.

``verify`` writes the summary again and compares, so its wording is part of the stored format. That is why
nothing here shares a helper with the reports.
"""

import hashlib
import json
import re
from collections.abc import Iterator, Sequence

import msgspec

from kernos_gitops.core.values import Json
from kernos_gitops.release.evidence import (
    FIRST_SCHEMA,
    SCHEMA,
    Decided,
    Evidence,
    GuaranteeEntry,
    Provenance,
    RejectionEntry,
    StepEntry,
    UserChange,
)
from kernos_gitops.release.sources import Tag

_ITEMS_SHOWN = 20
_LINES_SHOWN = 10
_WIDTH = 200
# A fixed list: what ``str.isprintable`` accepts grows with each version of Unicode.
_UNSAFE = re.compile(r"[\x00-\x1f\x7f-\x9f\u061c\u200b-\u200f\u2028-\u202e\u2060-\u206f\ud800-\udfff\ufeff]")


class Unreadable(Exception):
    """The message holds no evidence, or was changed."""


def write(evidence: Evidence) -> str:
    document = msgspec.to_builtins(evidence)
    return f"{_summary(evidence)}\n\n{_compact(document | {'digest': _digest(document)})}\n"


def evidence_of(tag: Tag) -> Evidence | None:
    try:
        return read(tag)
    except Unreadable:
        return None


def read(tag: Tag) -> Evidence:
    summary, _, last = tag.message.decode(errors="replace").rstrip("\n").rpartition("\n\n")
    try:
        document = json.loads(last)
        schema = document["schema"]
    except (ValueError, TypeError, KeyError, RecursionError):
        raise Unreadable("it holds no evidence, so no release made it") from None
    if schema not in (SCHEMA, FIRST_SCHEMA):
        raise Unreadable(f"its evidence has the format {_line(str(schema))}; upgrade kernos-gitops")
    # The comparison with ``last`` leaves no room for a repeated key, which other readers might prefer.
    if last != _compact(document) or document.pop("digest", None) != _digest(document):
        raise Unreadable("its evidence was changed: the digest does not match")
    try:
        evidence = msgspec.convert(document, Evidence)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise Unreadable(f"its evidence is malformed: {error}") from None
    if (evidence.tag, evidence.commit) != (tag.name, tag.commit):
        raise Unreadable(f"its evidence is that of {evidence.tag} on commit {evidence.commit[:12]}")
    if summary != _summary(evidence):
        raise Unreadable("its summary does not say what its evidence says")
    return evidence


def _compact(document: Json) -> str:
    return json.dumps(document, sort_keys=True, separators=(",", ":"))


def _digest(document: Json) -> str:
    return hashlib.sha256(_compact(document).encode()).hexdigest()


def _summary(evidence: Evidence) -> str:
    items = [item for step in evidence.steps for item in step.items]
    state = "deleted, " if evidence.content.file is None else ""
    gist = f"{state}reviewed items: {len(items)}, flipped cases: {sum(item.count for item in items)}"
    lines = [f"{evidence.policy} v{evidence.version}: {gist if evidence.since else 'baseline, not reviewed'}"]
    room = _ITEMS_SHOWN
    for step in evidence.steps:
        if step.items and room > 0:
            lines += ["", *_step(step, room)]
            room -= len(step.items)
    if len(items) > _ITEMS_SHOWN:
        lines += ["", f"Items that only the JSON lists: {len(items) - _ITEMS_SHOWN}"]
    lines += _rejections([each for step in evidence.steps for each in step.rejections or ()])
    lines += _guarantees(evidence.guarantees or ())
    return "\n".join(map(_line, lines))


def _guarantees(entries: Sequence[GuaranteeEntry]) -> Iterator[str]:
    if entries:
        held = sum(each.state == "holds" for each in entries)
        yield from ("", f"Guarantees and examples that hold: {held} of {len(entries)}")
    for each in sorted(entries, key=lambda each: each.state == "holds")[:_ITEMS_SHOWN]:
        yield f"- {'holds' if each.state == 'holds' else 'not proved'} in {each.set}: {each.name}"


def _rejections(rejections: Sequence[RejectionEntry]) -> Iterator[str]:
    if rejections:
        yield from ("", f"Rejections that ended: {len(rejections)}")
    for each in rejections[:_ITEMS_SHOWN]:
        yield f"- rejected by {each.login}: {each.reason}"
        end = each.ended_by
        yield (
            f"  {each.state} by {end.login}: {end.reason}"
            if end
            else "  its writer lacked the access, or lost it"
        )


def _step(step: StepEntry, room: int) -> Iterator[str]:
    sources = (
        f"pull request #{n}" if (n := each.pull_request) else "a direct push" for each in step.merged_steps
    )
    yield f"{step.base[:12]}..{step.head[:12]}, from {', '.join(sources)}"
    yield from _some([_makers(each.provenance) for each in step.merged_steps if each.provenance], "")
    for item in step.items[:room]:
        yield f"- {item.direction or item.kind}: {item.sentence}"
        yield from _some(item.details or (), "  ")
        approvals = list(map(_approval, step.decisions(item.id)))
        yield from (f"  {each}" for each in approvals[:3]) if step.is_first_format else _some(approvals, "  ")
    if step.directory:
        yield "In the directory:"
        yield from _some(list(map(_user, step.directory.users)), "  ", step.directory.omitted)


def _some(lines: Sequence[str], indent: str, omitted: int = 0) -> Iterator[str]:
    yield from (indent + line for line in lines[:_LINES_SHOWN])
    if rest := len(lines[_LINES_SHOWN:]) + omitted:
        yield f"{indent}and {rest} more"


def _makers(made: Provenance) -> str:
    author = made.author or ", ".join(made.commit_authors)
    merger = f" by {made.merged_by}" if made.merged_by else ""
    return f"written by {author}, merged{merger} at {(made.merged_at or made.committed_at).isoformat()}"


def _approval(decided: Decided) -> str:
    late, basis = " late" if decided.late else "", ", ".join((decided.basis, *decided.teams))
    return f"{decided.decision}{late} by {decided.login} ({basis}): {decided.reason}"


def _user(change: UserChange) -> str:
    before, after = (msgspec.structs.asdict(each) if each else {} for each in (change.before, change.after))
    changes = [
        f"{key} {before.get(key) or 'none'} -> {after.get(key) or 'none'}"
        for key in ("role", "manager", "login")
        if before.get(key) != after.get(key)
    ]
    state = "added" if not before else "changed" if after else "removed"
    return ", ".join([f"{change.user} {state}", *changes])


def _line(text: str) -> str:
    text = text if len(text) <= _WIDTH else text[: _WIDTH - 3] + "..."
    return _UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", text).rstrip(" ")

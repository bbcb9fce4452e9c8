"""Writes a review as approval records, in the hash-chained form of the Kernos kernel."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import NamedTuple, TypeAlias

from kernos_gitops.config.directory import Directory
from kernos_gitops.core.approvers import Approver
from kernos_gitops.core.values import Json
from kernos_gitops.impact.model import Impact, Item
from kernos_gitops.review.state import ItemReview, ReviewState, Ruling

Record: TypeAlias = dict[str, Json]

SCHEMA = "kernos.events/1"
_FIRST_HASH = "0" * 64
_GATE = {"type": "system", "id": "kernos-gitops"}
_ANY_WRITER = Approver("role", "repository:write")


class _RecordEvent(NamedTuple):
    at: datetime
    kind: str
    actor: dict[str, str]
    payload: dict[str, Json]


def records(impact: Impact, state: ReviewState, run_id: str) -> list[Record]:
    """Returns each item's request, then what followed, by time. The same review gives the same chain."""
    assert state.started is not None
    items = sorted(impact.items, key=lambda item: item.id)
    requests = [_requested(item, state.items[item.id], state.started) for item in items]
    directory = impact.approval_rules.directory
    later = [event for item in items for event in _later_events(item, state.items[item.id], directory)]
    chain: list[Record] = []
    for event in requests + sorted(later, key=lambda event: event.at):
        record = {
            "schema": SCHEMA,
            "run_id": run_id,
            "seq": len(chain) + 1,
            "ts": _timestamp(event.at),
            "kind": event.kind,
            "actor": event.actor,
            "payload": event.payload,
            "prev_hash": chain[-1]["hash"] if chain else _FIRST_HASH,
        }
        chain.append(record | {"hash": _hash(record)})
    return chain


def intact(chain: Sequence[Record]) -> bool:
    """Whether the numbers and hashes agree. That shows consistency, not who wrote the chain."""
    previous = [_FIRST_HASH, *(record.get("hash") for record in chain)]
    return all(
        (record.get("seq"), record.get("prev_hash"), record.get("hash"))
        == (n + 1, previous[n], _hash(record))
        for n, record in enumerate(chain)
    )


def _hash(record: Record) -> str:
    covered = {key: value for key, value in record.items() if key not in ("schema", "hash")}
    text = json.dumps(covered, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()


def _timestamp(at: datetime | None) -> str:
    assert at is not None
    return at.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def _requested(item: Item, review: ItemReview, started: datetime) -> _RecordEvent:
    target = item.review.escalate_to
    payload = {
        "approval_id": item.id,
        "action_id": item.id,
        **_one_and_all("approver", "approvers", item.terms.approvers),
        **({"approvals": review.needed} if review.needed > 1 else {}),
        "sla_seconds": item.review.sla_seconds,
        "escalate_to": target.as_json() if isinstance(target, Approver) else target,
        "due_at": _timestamp(review.escalated_at or review.due_at),
    }
    return _RecordEvent(started, "approval.requested", _GATE, payload)


def _one_and_all(key: str, key_of_all: str, approvers: Sequence[Approver]) -> dict[str, Json]:
    """Returns the first approver under the kernel's key, which holds only one. Several get a second key."""
    named = [each.as_json() for each in approvers or [_ANY_WRITER]]
    return {key: named[0]} | ({key_of_all: named} if len(named) > 1 else {})


def _later_events(item: Item, review: ItemReview, directory: Directory) -> Iterator[_RecordEvent]:
    if review.escalated_to and review.escalated_at:
        payload = {
            "approval_id": item.id,
            **_one_and_all("from", "from_all", item.terms.approvers),
            **_one_and_all("to", "to_all", review.escalated_to),
            "reason": "sla_expired",
            "due_at": _timestamp(review.due_at),
        }
        yield _RecordEvent(review.escalated_at, "approval.escalated", _GATE, payload)
    for ruling in review.rulings:
        if ruling.decision == review.state:
            actor = _actor(ruling, [*item.terms.approvers, *review.escalated_to], directory)
            yield _decided(item, ruling, *actor)


def _actor(ruling: Ruling, approvers: list[Approver], directory: Directory) -> tuple[str, str | None]:
    """Returns the directory's id and role for a login; of several entries, the one that qualified it."""
    holders = [user for approver in approvers for user in directory.members(approver)]
    for user in (*holders, *sorted(directory.users)):
        if directory.users[user].github == ruling.login.lower():
            return user, directory.users[user].role
    return ruling.login, None


def _decided(item: Item, ruling: Ruling, user: str, role: str | None) -> _RecordEvent:
    payload = {
        "approval_id": item.id,
        "action_id": item.id,
        "decision": ruling.decision,
        "actor": {"id": user, "role": role},
        "reason": ruling.reason,
        "login": ruling.login,
        "basis": ruling.basis,
        "comment": ruling.comment,
        "late": ruling.late,
        **({"teams": list(ruling.teams)} if ruling.teams else {}),
    }
    return _RecordEvent(ruling.at, "approval.decided", {"type": "user", "id": user}, payload)

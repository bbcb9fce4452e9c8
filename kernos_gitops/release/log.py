"""Gathers the audit trail of a period from a clone's tags. It verifies no tag."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from kernos_gitops.core.errors import OutsideError
from kernos_gitops.core.text import some_listed
from kernos_gitops.release import message
from kernos_gitops.release.evidence import Evidence, StepEntry
from kernos_gitops.release.log_events import LogEvent, StepEvents, landings_of
from kernos_gitops.release.log_origins import StepOrigins
from kernos_gitops.release.period import Period
from kernos_gitops.release.sources import History, Tag
from kernos_gitops.release.untagged import UntaggedCommit

_NAMES_SHOWN = 5


@dataclass(frozen=True)
class LogEntry:
    """Holds a version, with those of its events that lie in the period."""

    tag: Tag
    evidence: Evidence | None
    events: tuple[LogEvent, ...]
    """Some may be listed under another version."""

    @property
    def name(self) -> str:
        return f"{self.tag.policy}@{self.tag.version}"

    @property
    def change(self) -> str:
        if self.evidence is None or self.evidence.since is None:
            return "baseline" if self.evidence else "unreadable"
        if not self.evidence.content.file:
            return "deleted"
        return "changed" if self.evidence.previous else "added"

    @property
    def has_items(self) -> bool:
        """Whether its tag records any item, in the period or not."""
        return bool(self.evidence and any(step.items for step in self.evidence.steps))

    @property
    def own_events(self) -> list[LogEvent]:
        return [event for event in self.events if event.is_first_listing]


@dataclass(frozen=True)
class AuditTrail:
    period: Period
    versions: list[LogEntry]
    untagged: list[UntaggedCommit]
    gaps: list[str]
    """Each says why the trail may lack something."""


def entries(history: History, tags: Iterable[Tag], period: Period) -> list[LogEntry]:
    """Returns an entry for each version with an event in the period, the newest first.

    A version without steps, such as a baseline, goes by the date of its tag.
    """
    found = []
    for tag in sorted(tags, key=lambda tag: (-tag.date.timestamp(), tag.policy, -tag.version)):
        evidence = message.evidence_of(tag)
        steps = evidence.steps if evidence else ()
        events = tuple(event for step in steps for event in _events(history, tag, step, period))
        if events or (not steps and tag.date in period):
            found.append(LogEntry(tag, evidence, events))
    _share_events(found)
    return found


def unreadable(tags: Iterable[Tag], period: Period) -> Iterator[str]:
    """Yields a warning for each unreadable tag that is not older than the period."""
    for tag in tags:
        if tag.date in Period(period.since) and message.evidence_of(tag) is None:
            yield f"{tag.name} has no readable evidence, so its changes are missing; run `verify`"


def before_adoption(history: History, period: Period) -> Iterator[str]:
    """Yields a warning if an end of the period lies before the baseline."""
    firsts = ((tags[0], message.evidence_of(tags[0])) for tags in history.tags.values())
    adopted = min((tag.date for tag, evidence in firsts if evidence and not evidence.since), default=None)
    if adopted and (start := period.since or period.until) and start < adopted:
        yield f"the period starts before the baseline of {adopted:%Y-%m-%d}, and nothing earlier is recorded"


def governance_elsewhere(shown: Iterable[LogEntry], others: Iterable[LogEntry]) -> Iterator[str]:
    """Yields a warning if only other policies' versions record a governance item of the period."""
    known = {key for entry in shown for event in entry.events for key in event.keys}
    events = (event for entry in others for event in entry.events if event.kind == "governance")
    if missed := list(dict.fromkeys(e.landings[-1].name for e in events if known.isdisjoint(e.keys))):
        changes = some_listed(missed, _NAMES_SHOWN)
        yield f"only other policies' tags record the governance items of {changes}; run `log` without a name"


def _events(history: History, tag: Tag, step: StepEntry, period: Period) -> list[LogEvent]:
    landings = landings_of(history, tag, step)
    if not (within := {each for each in landings if each.at in period}):
        return []
    ends = [step.base, step.head, *(end for each in step.merged_steps for end in (each.base, each.head))]
    try:
        origins = StepOrigins(history.as_of(tag.commit), step, all(map(history.commit_facts, ends)))
        found = list(StepEvents(origins, tag, landings))
    except OutsideError:  # A partial clone lacks old files.
        found = list(StepEvents(StepOrigins(history, step, is_in_clone=False), tag, landings))
    return [each for each in found if within.intersection(each.landings)]


def _is_about(policy: str, event: LogEvent) -> bool:
    with suppress(OutsideError):  # A partial clone lacks old files.
        return policy in event.policies()
    return False


def _share_events(versions: Sequence[LogEntry]) -> None:
    """Tells each event which versions record it.

    It is listed under the oldest version of a policy that it is about, else under the oldest. A tag that has
    more of its approvals goes before both, so that none is left out.
    """
    groups: list[list[tuple[str, LogEvent]]] = []
    by_key: dict[Hashable, list[tuple[str, LogEvent]]] = {}
    for entry in sorted(versions, key=lambda entry: (entry.tag.date, entry.tag.policy)):
        for event in entry.events:
            keys = event.keys
            group = next((by_key[key] for key in keys if key in by_key), [])
            if not group:
                groups.append(group)
            group.append((entry.tag.policy, event))
            by_key |= dict.fromkeys(keys, group)
    for group in groups:
        if len(group) > 1:
            group.sort(key=lambda each: (-len(each[1].approvals), not _is_about(*each)))
        for _, event in group:
            event.versions = list(dict.fromkeys(each.version for _, each in group))

"""Gathers the audit trail of a period from a clone's tags. It verifies no tag."""

from collections.abc import Hashable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal, NamedTuple, TypeAlias

from kernos_gitops.core.errors import OutsideError
from kernos_gitops.core.text import some_listed
from kernos_gitops.release import message
from kernos_gitops.release.evidence import (
    DirectoryChange,
    Evidence,
    ItemEntry,
    MergedStep,
    RejectionEntry,
    SetEntry,
    StepEntry,
)
from kernos_gitops.release.period import Period
from kernos_gitops.release.provenance import from_commits
from kernos_gitops.release.sources import History, Tag
from kernos_gitops.release.untagged import UntaggedCommit

_NAMES_SHOWN = 5

EventSubject: TypeAlias = ItemEntry | RejectionEntry | SetEntry | None
"""A set stands for its proof of equivalence, and None for a step in which no rule changed."""


class Landing(NamedTuple):
    """Holds the best that the tag and the clone know of how a merged step reached the branch."""

    merged: MergedStep
    author: str | None
    commit_authors: tuple[str, ...]
    merged_by: str | None
    at: datetime
    dated_by: Literal["forge", "commit", "tag"]

    @property
    def name(self) -> str:
        return f"#{self.merged.pull_request}" if self.merged.pull_request else f"push {self.merged.head[:12]}"

    @property
    def writers(self) -> tuple[str, ...]:
        """Returns the author's login or, without one, the names on the commits."""
        return (self.author,) if self.author else self.commit_authors


class LoggedStep(NamedTuple):
    recorded: StepEntry
    landings: tuple[Landing, ...]

    @property
    def last(self) -> Landing:
        """Returns the landing that completed the step, which dates it."""
        return self.landings[-1]

    def directory_of(self, item: ItemEntry) -> DirectoryChange | None:
        """Returns the step's change to the directory, for the governance items that it stands in for."""
        governance = [each for each in self.recorded.items if each.kind == "governance"]
        # Offline, nothing checks an item's details. So that they cannot hide the change, some item gets it.
        owners = [each for each in governance if not each.details] or governance
        return self.recorded.directory or None if item in owners else None


@dataclass(frozen=True)
class LogEntry:
    """Holds a version, with those of its steps that lie in the period."""

    tag: Tag
    evidence: Evidence | None
    steps: tuple[LoggedStep, ...]
    events: list["LogEvent"] = field(default_factory=list)
    """These are all that its steps record. Some may be listed under another version."""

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
    def own_events(self) -> list["LogEvent"]:
        return [event for event in self.events if event.versions[0] is self]

    @property
    def references(self) -> list[str]:
        """Returns a sentence for each change of this version that is listed under another."""
        others = (event for event in self.events if event.versions[0] is not self)
        return list(dict.fromkeys(f"for {e.step.last.name}, see {e.versions[0].name}" for e in others))


@dataclass(frozen=True, eq=False)
class LogEvent:
    """An event is an item, a rejection or a change that needed no review. Several tags may record one."""

    step: LoggedStep
    subject: EventSubject
    versions: list[LogEntry] = field(default_factory=list, repr=False)
    """These versions record it. It is listed under the first."""

    @property
    def kind(self) -> str:
        if isinstance(self.subject, ItemEntry):
            return self.subject.kind
        if isinstance(self.subject, RejectionEntry):
            return "rejection"
        return "equivalent" if self.subject else "unchanged"

    @property
    def sentence(self) -> str | None:
        if isinstance(self.subject, SetEntry):
            return (
                f"The rules of {self.subject.name} were rewritten, and proved to decide every case as before"
            )
        if self.subject is None:
            return "The policy's rules mean what they did"
        return self.subject.sentence if isinstance(self.subject, ItemEntry) else None


@dataclass(frozen=True)
class AuditTrail:
    period: Period
    versions: list[LogEntry]
    untagged: list[UntaggedCommit]
    gaps: list[str]
    """Each says why the trail may lack something."""


def entries(history: History, tags: Iterable[Tag], period: Period) -> list[LogEntry]:
    """Returns an entry for each version with a step in the period, the newest first.

    A version without steps, such as a baseline, goes by the date of its tag.
    """
    found = []
    for tag in sorted(tags, key=lambda tag: (-tag.date.timestamp(), tag.policy, -tag.version)):
        evidence = message.evidence_of(tag)
        steps = [
            LoggedStep(step, tuple(_landing(history, tag, each) for each in step.merged_steps))
            for step in (evidence.steps if evidence else ())
        ]
        chosen = tuple(step for step in steps if step.last.at in period)
        if chosen or (not steps and tag.date in period):
            found.append(LogEntry(tag, evidence, chosen))
    _share_events(history, found)
    return found


def unreadable(tags: Iterable[Tag], period: Period) -> Iterator[str]:
    """Yields a warning for each unreadable tag that is not older than the period."""
    for tag in tags:
        if tag.date in Period(period.since) and message.evidence_of(tag) is None:
            yield f"{tag.name} has no readable evidence, so its changes are missing; run `verify`"


def governance_elsewhere(shown: Iterable[LogEntry], others: Iterable[LogEntry]) -> Iterator[str]:
    """Yields a warning if only other policies' versions record a governance item of the period."""
    known = {event.step.last.merged.head for entry in shown for event in entry.events}
    events = (event for entry in others for event in entry.events if event.kind == "governance")
    if missed := list(
        dict.fromkeys(e.step.last.name for e in events if e.step.last.merged.head not in known)
    ):
        changes = some_listed(missed, _NAMES_SHOWN)
        yield f"only other policies' tags record the governance items of {changes}; run `log` without a name"


def _landing(history: History, tag: Tag, merged: MergedStep) -> Landing:
    made = merged.provenance
    # The first format names nobody, but the clone has the commits unless it is shallow.
    if not made and history.commit_facts(merged.base) and history.commit_facts(merged.head):
        made = from_commits(merged, history)
    if not made:
        return Landing(merged, None, (), None, tag.date, "tag")
    people = made.author, made.commit_authors, made.merged_by
    return Landing(
        merged, *people, made.merged_at or made.committed_at, "forge" if made.merged_at else "commit"
    )


def _share_events(history: History, versions: list[LogEntry]) -> None:
    """Gives each version its events, so that what several tags record is one event.

    It is listed under the oldest version whose own policy the step changed, else under the oldest.
    """
    events: dict[Hashable, LogEvent] = {}
    oldest_first = sorted(versions, key=lambda entry: (entry.tag.date, entry.tag.policy))
    steps = [(entry, step) for entry in oldest_first for step in entry.steps]
    for entry, step in sorted(steps, key=lambda each: not _changes_policy(history, *each)):
        for key, subject in _subjects(step):
            events.setdefault(key, LogEvent(step, subject)).versions.append(entry)
    for entry, step in steps:
        entry.events.extend(events[key] for key, _ in _subjects(step))


def _subjects(step: LoggedStep) -> Iterator[tuple[Hashable, EventSubject]]:
    """Yields what a step records, each with a key that is the same in every tag."""
    recorded, head = step.recorded, step.last.merged.head
    proved = [each for each in recorded.sets if each.proof == "equivalent"]
    yield from (((head, "item", item.id), item) for item in recorded.items)
    yield from (((head, "set", each.name), each) for each in proved)
    yield from (((head, each.comment, each.ids), each) for each in recorded.rejections or ())
    if not recorded.items and not proved:
        yield head, None


def _changes_policy(history: History, entry: LogEntry, step: LoggedStep) -> bool:
    commits = step.recorded.base, step.recorded.head
    with suppress(OutsideError):  # A partial clone lacks old files.
        if all(map(history.commit_facts, commits)):
            return len({history.digest(commit, entry.tag.policy) for commit in commits}) > 1
    return False

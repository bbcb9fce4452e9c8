"""Turns one step of a tag into the events of the audit trail, each with the landings that made it."""

from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from typing import Literal, NamedTuple

from kernos_gitops.core.text import listed
from kernos_gitops.release.change_details import ChangeDetails, details_of
from kernos_gitops.release.evidence import Decided, ItemEntry, MergedStep, RejectionEntry, SetEntry, StepEntry
from kernos_gitops.release.log_origins import StepOrigins
from kernos_gitops.release.provenance import from_commits
from kernos_gitops.release.sources import History, Tag

_FIRST_SENTENCES = {"directory": "The directory ", "settings": "The settings "}
"""In a tag of the first format, only the start of its sentence tells what a governance item is about."""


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


@dataclass(eq=False)
class LogEvent:
    """An event is an item, a rejection or a change that needed no review, as one version records it."""

    version: str
    step: StepEntry
    landings: tuple[Landing, ...]
    """These made it. There are several only if steps were joined, and it is not the work of one."""
    kind: str
    sentence: str | None
    policies: Callable[[], Collection[str]]
    """Gives the policies that it is about. That can be slow."""
    set: str | None = None
    details: ChangeDetails = field(default_factory=ChangeDetails)
    item: ItemEntry | None = None
    rejection: RejectionEntry | None = None
    versions: list[str] = field(default_factory=list)
    """All these versions record it. It is listed under the first."""

    @property
    def is_first_listing(self) -> bool:
        return self.versions[0] == self.version

    @property
    def approvals(self) -> list[Decided]:
        return self.step.decisions(self.item.id) if self.item else []

    @property
    def keys(self) -> list[Hashable]:
        """Returns values of which it shares one with any other version's record of it."""
        head = self.landings[-1].merged.head
        if self.rejection:
            return [(self.rejection.comment, self.rejection.ts, self.rejection.ids)]
        if self.item:
            return [(head, self.item.id), *((self.item.id, each.comment, each.ts) for each in self.approvals)]
        return [(head, self.kind, self.set)]

    def is_after_merge(self, approval: Decided) -> bool | None:
        """Whether the approval followed its own landing. The stored ``late`` goes by the step's first."""
        if not approval.late or len(self.step.merged_steps) == 1:
            return approval.late
        answers = {None if each.dated_by == "tag" else approval.ts > each.at for each in self.landings}
        return answers.pop() if len(answers) == 1 else None


def landings_of(history: History, tag: Tag, step: StepEntry) -> tuple[Landing, ...]:
    return tuple(_landing(history, tag, each) for each in step.merged_steps)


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


class StepEvents:
    """Makes the events of one step of one tag. Each of the step's landings has at least one."""

    def __init__(self, origins: StepOrigins, tag: Tag, landings: Sequence[Landing]) -> None:
        self._origins, self._policy, self._landings = origins, tag.policy, landings
        self._history, self._step = origins.history, origins.step
        self._event = partial(LogEvent, f"{tag.policy}@{tag.version}", origins.step)

    def __iter__(self) -> Iterator[LogEvent]:
        items = list(map(self._item, self._step.items))
        proved = (self._equivalent(each) for each in self._step.sets if each.proof == "equivalent")
        changes = [*items, *proved, *self._guarantees()] or [self._unchanged()]
        yield from changes
        busy = {each for event in changes for each in event.landings}
        yield from (self._joined(each) for each in self._landings if each not in busy)
        yield from (self._rejection(each, items) for each in self._step.rejections or ())

    def _among(self, makers: Collection[MergedStep]) -> tuple[Landing, ...]:
        return tuple(each for each in self._landings if each.merged in makers) or tuple(self._landings)

    def _item(self, item: ItemEntry) -> LogEvent:
        landings, policies = (
            self._among(self._origins.makers_of(item)),
            partial(self._origins.policies_of, item),
        )
        details = self._governance(item) if item.kind == "governance" else ChangeDetails()
        return self._event(landings, item.kind, item.sentence, policies, item.set, details, item)

    def _governance(self, item: ItemEntry) -> ChangeDetails:
        step = self._step
        if step.is_first_format:
            kind = next((k for k, start in _FIRST_SENTENCES.items() if item.sentence.startswith(start)), None)
            return self._from_git(kind, "") if kind and self._origins.is_in_clone else ChangeDetails()
        # Offline, nothing checks an item's details. So that they cannot hide the change, some item gets it.
        is_owner = not item.details or all(each.details for each in step.items if each.kind == "governance")
        return ChangeDetails(item.details or (), step.directory or None if is_owner else None)

    def _from_git(self, kind: str, name: str) -> ChangeDetails:
        before, after = self._history.side(self._step.base), self._history.side(self._step.head)
        return details_of((kind, name), [before], after)

    def _equivalent(self, proved: SetEntry) -> LogEvent:
        edited = self._origins.edited_in(proved.name)
        sentence = f"The rules of {proved.name} were rewritten, and proved to decide every case as before"
        if moved := self._came_or_went(edited):
            sentence = f"{moved}, which was proved to change no decision"
        landings = self._among(self._origins.editors_of(edited))
        return self._event(landings, "equivalent", sentence, lambda: edited, proved.name)

    def _guarantees(self) -> Iterator[LogEvent]:
        """Yields what the step did to guarantees, less what its items already say."""
        paths = self._origins.guarantee_files(self._step)
        lines = [line for path in paths for line in self._from_git("guarantees", path).lines]
        if governance := [each for each in self._step.items if each.kind == "governance"]:
            said = {line.removeprefix("It now says: ") for each in governance for line in each.details or ()}
            lines = [e for e in lines if e.startswith("Now says") and e.partition("”: ")[2] not in said]
            # No item covers the first terms of a new file.
            added = (path for path in paths if path not in self._history.side(self._step.base).files)
            news = (line for path in added for line in self._from_git("guarantees", path).lines)
            lines = list(dict.fromkeys([*lines, *news]))
        if lines:
            makers = [each for each in self._step.merged_steps if self._origins.guarantee_files(each)]
            sentence = f"The guarantees in {listed(paths)} change"
            sentence += "" if self._step.items else ", which needed no review"
            details = ChangeDetails(tuple(lines))
            yield self._event(
                self._among(makers), "guarantees", sentence, self._origins.guarded, None, details
            )

    def _unchanged(self) -> LogEvent:
        ends = (self._step.base, self._step.head) if self._origins.is_in_clone else ()
        own = [self._policy] if len({self._history.digest(end, self._policy) for end in ends}) > 1 else []
        sentence = "The policy's rules mean what they did" if own else "No rule changes in meaning"
        if moved := self._came_or_went(own):
            sentence = f"{moved}, and no decision changes"
        return self._event(tuple(self._landings), "unchanged", sentence, lambda: own)

    def _came_or_went(self, names: Collection[str]) -> str:
        ends = {"added": self._step.base, "deleted": self._step.head}
        deeds = [
            f"the policy {name} was {deed}"
            for name in sorted(names)
            for deed, end in ends.items()
            if self._history.digest(end, name) is None
        ]
        return f"T{listed(deeds)[1:]}" if deeds else ""

    def _joined(self, landing: Landing) -> LogEvent:
        others = listed([each.name for each in self._landings if each != landing])
        sentence = f"It was compared together with {others}, and has no item of its own in this version"
        return self._event((landing,), "joined", sentence, partial(self._origins.edited_in, None))

    def _rejection(self, rejection: RejectionEntry, items: Sequence[LogEvent]) -> LogEvent:
        named = [each for each in items if each.item and each.item.id in rejection.ids]
        landings = self._among([each.merged for event in named for each in event.landings])

        def policies() -> Collection[str]:
            return {name for each in named for name in each.policies()} or self._origins.edited_in(None)

        return self._event(landings, "rejection", None, policies, rejection=rejection)

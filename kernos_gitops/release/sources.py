"""Defines what a release reads: the history, from git, and who said what about it, from the forge."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple, Protocol

from kernos_gitops.config.side import Side
from kernos_gitops.core.errors import InputError
from kernos_gitops.impact.guarantees.results import GuaranteeResult
from kernos_gitops.impact.model import Impact
from kernos_gitops.release.evidence import MergedStep
from kernos_gitops.release.outline import Outline
from kernos_gitops.review.inputs import NOBODY, Comment, People


@dataclass(frozen=True)
class Tag:
    name: str
    """The name has the form ``policy/NAME/vN``."""
    policy: str
    version: int
    commit: str
    id: str
    """This is the id of the tag's own object."""
    message: bytes
    """The message is empty for a lightweight tag."""
    date: datetime


class CommitFacts(NamedTuple):
    """Holds what a commit says of itself. Whoever makes a commit can write anything there."""

    author: str
    """It has the form ``NAME <ADDRESS>``."""
    date: datetime
    """This is the committer's date."""
    message: str
    is_merge: bool


class ForgeFacts(NamedTuple):
    """Holds who wrote and who merged or pushed a merged step, and when, as far as the forge says."""

    author: str | None = None
    merged_by: str | None = None
    merged_at: datetime | None = None


class History(Protocol):
    """Reads commits and version tags from git."""

    @property
    def tags(self) -> dict[str, list[Tag]]:
        """Returns each policy's tags, by ascending version."""

    def contains(self, commit: str, other: str) -> bool:
        """Whether ``other`` is the commit itself or an ancestor of it. False for an unknown commit."""

    def chain(self, start: str, end: str) -> list[str]:
        """Returns ``start``, then those first parents of ``end`` that descend from it, then ``end``."""

    def bypassed(self, start: str, end: str) -> list[str]:
        """Returns the first parents of ``end`` that the chain leaves out, after the commit that they follow.

        There are some only if ``start`` came in as the second parent of a merge.
        """

    def ancestors(self, commit: str) -> Iterator[str]:
        """Yields the commit and its ancestors, none before its children."""

    def commit_facts(self, commit: str) -> CommitFacts | None:
        """Returns None for a commit that the clone lacks."""

    def brought(self, base: str, head: str) -> list[CommitFacts]:
        """Returns the commits that ``head`` has and ``base`` lacks."""

    def fingerprint(self, commit: str) -> object:
        """Returns a value that two commits share only if their settings and governed folders are alike."""

    def digest(self, commit: str, name: str) -> str | None:
        """Returns the digest of a policy's bytes, as an outline has it, without parsing anything."""

    def guarantee_digests(self, commit: str) -> dict[str, str]:
        """Returns the digest of each file of guarantees by its path, without parsing any."""

    def touches(self, base: str, head: str) -> bool:
        """Whether any governed file differs."""

    def side(self, commit: str) -> Side: ...

    def outline(self, commit: str) -> Outline: ...

    def assess(self, base: str, head: str, *, guarantees: bool = True) -> Impact | InputError:
        """Returns what a step does. The first format's tags were made without ``guarantees``."""

    def guarantees(self, commit: str, name: str) -> Sequence[GuaranteeResult]:
        """Proves all the guarantees of a set. Raises ``InputError`` if a file cannot be read."""

    def assess_merge(self, base: str, head: str) -> Impact | InputError:
        """Returns what a merge of ``head`` would change in ``base``, as the gate sees a pull request."""

    def without_downloads(self) -> AbstractContextManager[None]:
        """Makes a Git LFS object that is not at hand count as missing."""

    def as_of(self, commit: str) -> "History":
        """Returns the history as a release at this commit sees it: without the objects that it calls lost."""

    def has_lost_object(self, commit: str) -> bool:
        """Whether one of the commit's corpora is among those."""


@dataclass(frozen=True)
class ReviewedChange:
    """Holds what the review of one merged step is computed from."""

    merged_step: MergedStep
    """The merged step names its issue, if it has one."""
    comments: Sequence[Comment]
    people: People
    started: datetime
    merged_at: datetime
    opened: datetime | None = None
    """A pull request was opened at this time. Each push starts its clock again."""
    was_green: bool = False
    """Whether its status was green when it was merged. That approves nothing, since a writer can forge it."""


class MergeArchive(Protocol):
    """Asks the forge how each commit reached the branch, and what was said about it."""

    def merged_step(self, chain: Sequence[str], index: int) -> MergedStep:
        """Returns the pull request or direct commit that brought ``chain[index]``, within the chain.

        Stacked pull requests that were merged together are one step, under the number of the highest.
        """

    def below(self, merged: MergedStep) -> Sequence[MergedStep]:
        """Returns the lower pull requests of such a stack, each from the stack's base to its own head."""

    def reviewed_change(self, merged: MergedStep) -> ReviewedChange: ...

    def holds_a_rejection(self, merged: MergedStep) -> bool:
        """Whether anyone wrote a rejection on its pull request or issue, whether or not that counts."""

    def facts(self, merged: MergedStep, at: datetime | None = None) -> ForgeFacts:
        """Of a commit that was pushed more than once, gives the push ``at`` that time, else the last."""


class NoForge:
    """Serves as the archive of a clone alone, in which nothing is approved."""

    def __init__(self, now: datetime) -> None:
        self._now = now

    def merged_step(self, chain: Sequence[str], index: int) -> MergedStep:
        return MergedStep(chain[index - 1], chain[index])

    def below(self, merged: MergedStep) -> Sequence[MergedStep]:
        return ()

    def reviewed_change(self, merged: MergedStep) -> ReviewedChange:
        return ReviewedChange(merged, (), NOBODY, self._now, self._now)

    def holds_a_rejection(self, merged: MergedStep) -> bool:
        return False

    def facts(self, merged: MergedStep, at: datetime | None = None) -> ForgeFacts:
        return ForgeFacts()

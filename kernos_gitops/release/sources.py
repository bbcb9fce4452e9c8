"""What a release reads: the history, from git, and who said what about it, from the forge."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Protocol

from kernos_gitops.config.side import Side
from kernos_gitops.core.errors import InputError
from kernos_gitops.impact.model import Impact
from kernos_gitops.release.evidence import MergedStep
from kernos_gitops.release.outline import Outline
from kernos_gitops.review.inputs import NOBODY, Comment, People


@dataclass(frozen=True)
class Tag:
    name: str
    """``policy/NAME/vN``."""
    policy: str
    version: int
    commit: str
    id: str
    """Of the tag's own object."""
    message: bytes
    """Empty for a lightweight tag."""
    date: datetime


class History(Protocol):
    @property
    def tags(self) -> dict[str, list[Tag]]:
        """By policy, each list ascending."""

    def contains(self, commit: str, other: str) -> bool:
        """Whether ``other`` is the commit itself or an ancestor of it. False for an unknown commit."""

    def chain(self, start: str, end: str) -> list[str]:
        """``start``, then those first parents of ``end`` that descend from it, then ``end``."""

    def ancestors(self, commit: str) -> Iterator[str]:
        """The commit first, and none before its children."""

    def digest(self, commit: str, name: str) -> str | None:
        """Of a policy's bytes, as an outline has it. Parses nothing."""

    def touches(self, base: str, head: str) -> bool:
        """Whether any governed file differs."""

    def side(self, commit: str) -> Side: ...

    def outline(self, commit: str) -> Outline: ...

    def assess(self, base: str, head: str) -> Impact | InputError: ...

    def assess_merge(self, base: str, head: str) -> Impact | InputError:
        """What a merge of ``head`` would change in ``base``, as the gate sees a pull request."""


@dataclass(frozen=True)
class ReviewedChange:
    """What the review of one landing is computed from."""

    landing: MergedStep
    """With its issue, if it has one."""
    comments: Sequence[Comment]
    people: People
    started: datetime
    merged_at: datetime
    opened: datetime | None = None
    """Of a pull request, whose clock each push starts again."""


class Archive(Protocol):
    def landing(self, chain: Sequence[str], index: int) -> MergedStep:
        """The pull request or direct commit that brought ``chain[index]``. It lies within the chain.

        Stacked pull requests that were merged together are one landing, under the number of the highest.
        """

    def below(self, landing: MergedStep) -> Sequence[MergedStep]:
        """The lower pull requests of such a stack, each from the landing's base to its own head."""

    def hearing(self, landing: MergedStep) -> ReviewedChange: ...


class NoForge:
    """An archive for a clone alone, in which nothing is approved."""

    def __init__(self, now: datetime) -> None:
        self._now = now

    def landing(self, chain: Sequence[str], index: int) -> MergedStep:
        return MergedStep(chain[index - 1], chain[index])

    def below(self, landing: MergedStep) -> Sequence[MergedStep]:
        return ()

    def hearing(self, landing: MergedStep) -> ReviewedChange:
        return ReviewedChange(landing, (), NOBODY, self._now, self._now)

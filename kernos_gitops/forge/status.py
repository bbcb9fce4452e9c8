"""The gate itself: the status ``kernos/flips`` on one commit."""

from __future__ import annotations

from datetime import datetime
from functools import cached_property
from typing import NamedTuple

from kernos_gitops.forge.api import Forge
from kernos_gitops.forge.shapes import State, Status

CONTEXT = "kernos/flips"
_LONGEST_DESCRIPTION = 140
_SEVERITY = ("success", "pending", "failure", "error")


class Signal(NamedTuple):
    state: State
    words: str

    @property
    def severity(self) -> int:
        return _SEVERITY.index(self.state)

    @property
    def description(self) -> str:
        """GitHub refuses long descriptions, and some characters."""
        text = " ".join(self.words.split()).encode("ascii", "replace").decode()
        return text if len(text) <= _LONGEST_DESCRIPTION else text[: _LONGEST_DESCRIPTION - 3] + "..."


UNTOUCHED = Signal("success", "No governed file changes")


class CommitStatus:
    """Reads the commit's statuses once, when first asked, and then follows its own posts."""

    def __init__(self, forge: Forge, sha: str) -> None:
        self._forge, self.sha = forge, sha

    @cached_property
    def _history(self) -> list[Status]:
        return self._forge.statuses(self.sha, CONTEXT)

    @property
    def started(self) -> datetime | None:
        """When the forge dated the first status."""
        return self._history[0].created_at if self._history else None

    @property
    def is_green(self) -> bool:
        return bool(self._history) and self._history[-1].state == "success"

    def shows(self, signal: Signal) -> bool:
        return any((s.state, s.description) == (signal.state, signal.description) for s in self._history[-1:])

    def post(self, signal: Signal, url: str | None) -> None:
        """Posts nothing if that is what the commit shows: GitHub allows 1,000 statuses a commit."""
        if self.shows(signal):
            return
        if status := self.force(signal, url):
            self._history.append(status)
        else:
            del self._history

    def force(self, signal: Signal, url: str | None) -> Status | None:
        """Posts without reading first."""

        def landed() -> bool:
            self._history = self._forge.statuses(self.sha, CONTEXT)
            return self.shows(signal)

        return self._forge.add_status(self.sha, CONTEXT, signal.state, signal.description, url, landed)

"""The gate itself: the status ``kernos/flips`` on one commit."""

from __future__ import annotations

import re
from datetime import UTC, datetime
from functools import cached_property
from typing import NamedTuple

from kernos_gitops.forges.rest import Forge
from kernos_gitops.forges.shapes import State, Status

CONTEXT = "kernos/flips"
_LONGEST_DESCRIPTION = 140
_SEVERITY = ("success", "pending", "failure", "error")
_STARTED = re.compile(r"[?&]review-started=(now|\d{1,11})(?:#|$)")


class StatusUpdate(NamedTuple):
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


UNTOUCHED = StatusUpdate("success", "No governed file changes")
"""The one green that rests on no review and on no rule of the base. ``action/shut.py`` knows its words."""


class CommitStatus:
    """Reads the commit's statuses once, when first asked, and then follows its own posts.

    A reading in bulk has only the latest status, and sets ``latest``. So that it can still tell when the
    review started, each status that we post carries that time in its link.
    """

    def __init__(self, forge: Forge, sha: str) -> None:
        self._forge, self.sha = forge, sha
        self._history: list[Status] | None = None

    @cached_property
    def latest(self) -> Status | None:
        return next(reversed(self._read()), None)

    @property
    def started(self) -> datetime | None:
        """When the forge dated the first status."""
        if self.latest is None:
            return None
        return self._known_start() or next((status.created_at for status in self._read()), None)

    @property
    def is_green(self) -> bool:
        return self.latest is not None and self.latest.state == "success"

    def shows(self, update: StatusUpdate) -> bool:
        latest = self.latest
        return latest is not None and (latest.state, latest.description) == (update.state, update.description)

    def post(self, update: StatusUpdate, url: str | None, *, again: bool = False) -> None:
        """Posts nothing if the commit shows it, unless ``again``: GitHub allows 1,000 statuses a commit."""
        if self.shows(update) and not again:
            return
        if status := self.force(update, self._with_start(url)):
            self.latest = status
            if self._history is not None:
                self._history.append(status)
        else:
            self._forget()

    def force(self, update: StatusUpdate, url: str | None) -> Status | None:
        """Posts without reading first."""

        def landed() -> bool:
            self._forget()
            return self.shows(update)

        return self._forge.add_status(self.sha, CONTEXT, update.state, update.description, url, landed)

    def _read(self) -> list[Status]:
        if self._history is None:
            self._history = self._forge.statuses(self.sha, CONTEXT)
        return self._history

    def _forget(self) -> None:
        self._history = None
        vars(self).pop("latest", None)

    def _known_start(self) -> datetime | None:
        """The start, if it can be told without a request. Only a link that we wrote is believed."""
        if self._history:
            return self._history[0].created_at
        latest = self.latest
        found = _STARTED.search(latest.target_url or "") if latest else None
        if not (latest and found and latest.creator and self._forge.is_us(latest.creator)):
            return None
        return latest.created_at if found[1] == "now" else datetime.fromtimestamp(int(found[1]), UTC)

    def _with_start(self, url: str | None) -> str | None:
        env = self._forge.env
        if not env.graphql_url:
            return url
        start = self._known_start()
        if start is None and self.latest is not None:
            return url
        page, mark, place = (url or f"{env.web_url}/commit/{self.sha}").partition("#")
        value = int(start.timestamp()) if start else "now"
        return f"{page}{'&' if '?' in page else '?'}review-started={value}{mark}{place}"

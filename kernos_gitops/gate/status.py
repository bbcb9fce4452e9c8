"""This module posts the status ``kernos/flips``, which allows or blocks a merge, in ``CommitStatus``."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import cached_property
from typing import NamedTuple

from kernos_gitops.core.errors import OutsideError
from kernos_gitops.forges.errors import ignoring
from kernos_gitops.forges.protocol import COMMITS_A_QUERY, Forge
from kernos_gitops.forges.shapes import BulkReading, NewStatus, State, Status

CONTEXT = "kernos/flips"
_LONGEST_DESCRIPTION = 140
_STRAIGHT_QUOTES = str.maketrans("\u201c\u201d", '""')
_SEVERITY = ("success", "pending", "failure", "error")
_STARTED = re.compile(r"[?&]review-started=(now|\d{1,11})(?=#|$)")


class StatusUpdate(NamedTuple):
    """An update is the state and the words that a commit should show."""

    state: State
    words: str

    @property
    def severity(self) -> int:
        return _SEVERITY.index(self.state)

    @property
    def description(self) -> str:
        """Returns the words as GitHub takes them: it refuses long descriptions, and some characters."""
        text = " ".join(self.words.split()).translate(_STRAIGHT_QUOTES).encode("ascii", "replace").decode()
        return text if len(text) <= _LONGEST_DESCRIPTION else text[: _LONGEST_DESCRIPTION - 3] + "..."


UNTOUCHED = StatusUpdate("success", "No governed file changes")
"""Only this success depends on no review and no policy of the base. ``block_merge.py`` knows its words."""


class CommitStatus:
    """Reads and posts the status of one commit. It reads once, when first asked, and then follows its posts.

    A bulk read has only the latest status. So that it can still tell when the review started, each status
    that we post carries that time in its link.
    """

    def __init__(self, forge: Forge, sha: str, reading: BulkReading | None = None) -> None:
        self._forge, self.sha = forge, sha
        self._history: list[Status] | None = None
        if reading and sha in reading.statuses:
            self.latest = reading.statuses[sha]

    @cached_property
    def latest(self) -> Status | None:
        return next(reversed(self._read()), None)

    @property
    def started(self) -> datetime | None:
        """Returns when the review started, which is the forge's date for the first status that counts."""
        if self.latest is None:
            return None
        return self._known_start() or self._first_date(self._read())

    @property
    def is_green(self) -> bool:
        return self.latest is not None and self.latest.state == "success"

    def shows(self, update: StatusUpdate) -> bool:
        """Whether the latest status says this. Where a branch rule may pin an App, it must be that App's."""
        latest = self.latest
        if latest is None or (latest.state, latest.description) != (update.state, update.description):
            return False
        return self._counts(latest)

    @property
    def link(self) -> str | None:
        """Returns the address that the latest status was given, without the start of the review."""
        return _STARTED.sub("", self.latest.target_url or "") if self.latest else None

    @property
    def report_link(self) -> str | None:
        """Returns the latest status's link if it leads to a comment on a pull request."""
        comment = rf"{re.escape(self._forge.env.web_url)}/pulls?/\d+#issuecomment-\d+"
        return self.link if re.fullmatch(comment, self.link or "") else None

    def link_to(self, update: StatusUpdate, url: str | None) -> bool:
        """Posts the update again if the commit shows it with another link, and returns whether it tried.

        The status is true either way, so it is left as it is on a commit that can take no more.
        """
        if not url or not self.shows(update) or self.link == url:
            return False
        with ignoring(422):
            self.post(update, url, again=True)
        return True

    def post(self, update: StatusUpdate, url: str | None, *, again: bool = False) -> None:
        """Posts the update if it is new, or ``again``. GitHub allows a commit only 1,000 statuses."""
        if self.shows(update) and not again:
            return
        if status := self.force(update, self._with_start(url)):
            self.latest = status
            if self._history is not None:
                self._history.append(status)
        else:
            self._forget()

    def force(self, update: StatusUpdate, url: str | None) -> Status | None:
        """Posts the update without reading first."""

        def is_posted() -> bool:
            self._forget()
            return self.shows(update)

        status = NewStatus(update.state, CONTEXT, update.description, url or None)
        return self._forge.add_status(self.sha, status, is_posted)

    def _read(self) -> list[Status]:
        if self._history is None:
            self._history = self._forge.statuses(self.sha, CONTEXT)
        return self._history

    def _forget(self) -> None:
        self._history = None
        vars(self).pop("latest", None)

    def _known_start(self) -> datetime | None:
        """Returns the start, if it can be told without a request. Only a link that we wrote is believed."""
        if self._history:
            return self._first_date(self._history)
        latest = self.latest
        found = _STARTED.search(latest.target_url or "") if latest else None
        if not (
            latest and found and latest.creator and self._forge.is_us(latest.creator) and self._counts(latest)
        ):
            return None
        return latest.created_at if found[1] == "now" else datetime.fromtimestamp(int(found[1]), UTC)

    def _first_date(self, statuses: Sequence[Status]) -> datetime | None:
        return next((status.created_at for status in statuses if self._counts(status)), None)

    def _counts(self, status: Status) -> bool:
        """Whether the gate goes by it. A dedicated App is there so that no writer's status has a say."""
        app = self._forge.dedicated_app
        return app is None or (status.creator is not None and status.creator.login == app)

    def _with_start(self, url: str | None) -> str | None:
        if not self._forge.reads_in_bulk:
            return url
        start = self._known_start()
        if start is None and self.latest is not None:
            return url
        page, mark, place = (url or f"{self._forge.env.web_url}/commit/{self.sha}").partition("#")
        value = int(start.timestamp()) if start else "now"
        return f"{page}{'&' if '?' in page else '?'}review-started={value}{mark}{place}"


def latest_statuses(forge: Forge, commits: Sequence[str]) -> dict[str, CommitStatus]:
    """Reads the commits' statuses together where the forge can. Otherwise each is read when first needed."""
    if forge.reads_in_bulk:
        with suppress(OutsideError):
            batches = (commits[n : n + COMMITS_A_QUERY] for n in range(0, len(commits), COMMITS_A_QUERY))
            readings = ((batch, forge.read_pulls((), batch, CONTEXT)) for batch in batches)
            return {sha: CommitStatus(forge, sha, reading) for batch, reading in readings for sha in batch}
    return {sha: CommitStatus(forge, sha) for sha in commits}

"""The one report comment. Any writer can edit it, so it is only ever written, never believed."""

from __future__ import annotations

import re

from kernos_gitops.errors import OutsideError
from kernos_gitops.forge.shapes import Post
from kernos_gitops.forge.thread import Thread
from kernos_gitops.report.markdown import MARKER


def keep(thread: Thread, body: str, *, create: bool = True) -> Post | None:
    """Leaves one report, with this body. None if there was none and ``create`` is false."""
    forge, reports = thread.forge, thread.ours(MARKER)
    for _ in range(3):
        if not reports and not create:
            return None
        if not reports:
            posted = forge.add_comment(
                thread.number, body, lambda: next(iter(thread.again().ours(MARKER)), None)
            )
            # A run that races ours may have posted too. Each keeps the oldest, so they agree on which stays.
            later = thread.again()
            reports = later.ours(MARKER) or [posted]
            if [_gist(report.body or "") for report in reports] == [_gist(body)]:
                thread.later = later
        report, *doubles = reports
        for double in doubles:
            forge.delete_comment(double)
        if _gist(report.body or "") == _gist(body) or forge.edit_comment(report, body):
            return report
        reports = thread.again().ours(MARKER)
    raise OutsideError("the report comment is deleted each time that it is written")


def _gist(body: str) -> str:
    """An App's edit starts a run, so a link to the run must not be a reason for another edit."""
    return re.sub(r"/actions/runs/\d+", "", body).replace("\r\n", "\n").strip()

"""The one report comment. Any writer can edit it, so it is only ever written, never believed."""

from __future__ import annotations

import re
from typing import NamedTuple

from kernos_gitops.core.errors import OutsideError
from kernos_gitops.forges.shapes import Post
from kernos_gitops.gate.thread import Thread
from kernos_gitops.report.markdown import MARKER


class Kept(NamedTuple):
    report: Post | None
    """None if there was none, and none was wanted."""
    written: bool


def keep(thread: Thread, body: str, *, create: bool = True, any_base_for: str | None = None) -> Kept:
    """Leaves one report, with this body. Without ``create`` it only rewrites one that is there.

    With ``any_base_for``, a head commit, a report that says the same of it against another base is left.
    """
    written = False
    forge, reports = thread.forge, thread.ours(MARKER)
    for _ in range(3):
        if not reports and not create:
            return Kept(None, written)
        if not reports:
            written = True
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
        if _gist(report.body or "", any_base_for) == _gist(body, any_base_for):
            return Kept(report, written)
        if forge.edit_comment(report, body):
            return Kept(report, True)
        reports = thread.again().ours(MARKER)
    raise OutsideError("the report comment is deleted each time that it is written")


def _gist(body: str, head: str | None = None) -> str:
    """An App's edit starts a run, so a link to the run must not be a reason for another edit."""
    if head:
        body = re.sub(rf"/(?!{head})[0-9a-f]{{40}}/| with `[0-9a-f]{{10}}`\.</sub>", "", body)
    return re.sub(r"/actions/runs/\d+", "", body).replace("\r\n", "\n").strip()

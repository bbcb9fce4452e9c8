"""This module keeps the one report comment. Any writer can edit that, so no verdict rests on it."""

import re

from kernos_gitops.core.errors import OutsideError
from kernos_gitops.forges.environment import RUN_PATH
from kernos_gitops.forges.shapes import Post
from kernos_gitops.gate.thread import Thread
from kernos_gitops.report.markdown import MARKER
from kernos_gitops.review.memory import Memory, memory_in


def present(thread: Thread) -> Post | None:
    """Returns the report as the thread was read, if it had one."""
    return next(iter(thread.ours(MARKER)), None)


def memory_of(thread: Thread) -> Memory:
    report = present(thread)
    return memory_in(report.body or "") if report else Memory()


def says_the_same(report: Post, body: str, head: str) -> bool:
    """Whether the report says this of that head commit, though against another base or by another run."""
    return _comparable(report.body or "", head) == _comparable(body, head)


def keep(
    thread: Thread, body: str, *, create: bool = True, any_base_for: str | None = None, renew: bool = False
) -> tuple[Post | None, bool]:
    """Leaves one report with this body, and returns it and whether anything was written.

    Without ``create`` it only rewrites a report that is there, and returns None if there is none.
    With ``any_base_for``, a head commit, a report that says the same of it against another base is left.
    With ``renew``, one that differs only in the link to its run is rewritten too.
    """
    written = False
    forge, reports = thread.forge, thread.ours(MARKER)
    for _ in range(3):
        if not reports and not create:
            return None, written
        if not reports:
            written = True
            posted = thread.add(MARKER, body)
            # A run that races ours may have posted too. Each keeps the oldest, so they agree on which stays.
            later = thread.again()
            reports = later.ours(MARKER) or [posted]
            if [_comparable(report.body or "") for report in reports] == [_comparable(body)]:
                thread.later = later
        report, *doubles = reports
        for double in doubles:
            forge.delete_comment(double)
        is_same = _comparable(report.body or "", any_base_for) == _comparable(body, any_base_for)
        if is_same and not (renew and report.body != body):
            return report, written
        if forge.edit_comment(report, body):
            return report, True
        reports = thread.again().ours(MARKER)
    raise OutsideError("the report comment is deleted each time that it is written")


def _comparable(body: str, head: str | None = None) -> str:
    """Returns the body without its run's link. An App's edit starts a run, which must not edit again."""
    if head:
        body = re.sub(rf"/(?!{head})[0-9a-f]{{40}}/| with `[0-9a-f]{{10}}`\.</sub>", "", body)
    return re.sub(rf"{RUN_PATH}\d+", "", body).replace("\r\n", "\n").strip()

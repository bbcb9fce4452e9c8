"""What one pull request comes to, and what that was computed from."""

from __future__ import annotations

from dataclasses import dataclass, replace
from datetime import datetime

from kernos_gitops.errors import InputError
from kernos_gitops.forge.people import people_of
from kernos_gitops.forge.run import Run
from kernos_gitops.forge.shapes import Pull
from kernos_gitops.forge.status import UNTOUCHED, CommitStatus, Signal
from kernos_gitops.forge.thread import Thread
from kernos_gitops.impact.model import Impact
from kernos_gitops.report import markdown
from kernos_gitops.report.links import Links
from kernos_gitops.report.model import Report
from kernos_gitops.repository.change import between, merged
from kernos_gitops.review.decide import review
from kernos_gitops.review.inputs import Comment, People
from kernos_gitops.review.state import ReviewState

_ALREADY_ON_BASE = Signal("success", "The base already has this change to the governed files")
"""It differs from ``UNTOUCHED`` so that it is withdrawn when the base moves, which may undo that change."""


@dataclass(frozen=True)
class Reviewed:
    impact: Impact
    state: ReviewState


Finding = Reviewed | InputError


@dataclass(frozen=True)
class Verdict:
    pull: Pull
    base: str
    thread: Thread
    finding: Finding
    heard: tuple[list[Comment], People] | None = None
    """None where no comment could matter."""
    already_on_base: bool = False
    """It edits governed files, but its merge would change none, since the base has the same edits."""

    @property
    def changes_nothing(self) -> bool:
        return signal_of(self.finding) == UNTOUCHED

    @property
    def signal(self) -> Signal:
        return _ALREADY_ON_BASE if self.already_on_base else signal_of(self.finding)

    def clocked(self, started: datetime, now: datetime) -> Verdict:
        """The same, with the clock that the commit's first status has just started."""
        if self.heard is None or isinstance(self.finding, InputError):
            return self
        impact = self.finding.impact
        state = review(impact, *self.heard, started=started, now=now, opened=self.pull.created_at)
        return replace(self, finding=Reviewed(impact, state))


def judge(
    run: Run,
    pull: Pull,
    base: str,
    status: CommitStatus,
    found: Impact | InputError | None = None,
    *,
    thread: Thread | None = None,
) -> Verdict:
    """Reviews the pull request's own change against ``base``, or else the items ``found``, by its comments.

    Unless ``thread`` holds them, the comments are read after the slow part, to be as fresh as they can.
    """
    found = found or run.assess(base, pull.head.sha)
    thread = thread or Thread(run.forge, pull.number)
    if isinstance(found, InputError):
        return Verdict(pull, base, thread, found)
    if not found.items:
        on_base = not found.changed_files and not is_untouched(run, base, pull.head.sha)
        return Verdict(pull, base, thread, Reviewed(found, ReviewState({})), already_on_base=on_base)
    try:
        people = people_of(run.forge, run.scratch, pull, base, thread)
    except InputError as error:
        return Verdict(pull, base, thread, error)
    comments, started = thread.comments(pull), status.started or run.now()
    state = review(found, comments, people, started=started, now=run.now(), opened=pull.created_at)
    return Verdict(pull, base, thread, Reviewed(found, state), (comments, people))


def is_untouched(run: Run, base: str, head: str) -> bool:
    """Whether neither the branch nor its merge changes a governed file, and nothing else is wrong with it."""
    repository = run.scratch.repository()
    return not (
        between(repository, repository.merge_base(base, head), head).changed_files
        or merged(repository, base, head).changed_files
        or isinstance(run.assess(base, head), InputError)
    )


def signal_of(finding: Finding) -> Signal:
    if isinstance(finding, InputError):
        return Signal("failure", finding.problems[0].headline)
    if not finding.impact.changed_files:
        return UNTOUCHED
    report = Report(finding.impact, finding.state)
    return Signal(finding.state.gate, f"{report.headline}. {report.summary}")


def render(finding: Finding, links: Links, limit: int) -> str:
    if isinstance(finding, InputError):
        return markdown.render_failure(finding, links)
    return markdown.render(finding.impact, finding.state, links, limit=limit)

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
from kernos_gitops.review.decide import review
from kernos_gitops.review.inputs import Comment, People
from kernos_gitops.review.state import ReviewState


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

    @property
    def signal(self) -> Signal:
        return signal_of(self.finding)

    def clocked(self, started: datetime, now: datetime) -> Verdict:
        """The same, with the clock that the commit's first status has just started."""
        if self.heard is None or isinstance(self.finding, InputError):
            return self
        impact = self.finding.impact
        state = review(impact, *self.heard, started=started, now=now, opened=self.pull.created_at)
        return replace(self, finding=Reviewed(impact, state))


def judge(
    run: Run, pull: Pull, base: str, status: CommitStatus, found: Impact | InputError | None = None
) -> Verdict:
    """Reviews the pull request's own change against ``base``, or else the items ``found``, by its comments.

    The comments are read after the slow part, to be as fresh as they can.
    """
    found = found or run.assess(base, pull.head.sha)
    thread = Thread(run.forge, pull.number)
    if isinstance(found, InputError):
        return Verdict(pull, base, thread, found)
    if not found.items:
        return Verdict(pull, base, thread, Reviewed(found, ReviewState({})))
    try:
        people = people_of(run.forge, run.scratch, pull, base)
    except InputError as error:
        return Verdict(pull, base, thread, error)
    comments, started = thread.comments(), status.started or run.now()
    state = review(found, comments, people, started=started, now=run.now(), opened=pull.created_at)
    return Verdict(pull, base, thread, Reviewed(found, state), (comments, people))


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

"""This module judges one pull request: it assesses the change, and reviews it by the comments."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime

from kernos_gitops.core.errors import InputError, OutsideError
from kernos_gitops.core.trace import timed
from kernos_gitops.forges.shapes import Pull
from kernos_gitops.gate import report_comment
from kernos_gitops.gate.people import cannot_write, people_of
from kernos_gitops.gate.run import Run
from kernos_gitops.gate.status import UNTOUCHED, CommitStatus, StatusUpdate
from kernos_gitops.gate.thread import Thread
from kernos_gitops.git.change import merged
from kernos_gitops.git.own_commits import own_commits
from kernos_gitops.git.rebase import require_same_by_rebase
from kernos_gitops.impact.model import Impact
from kernos_gitops.report import markdown
from kernos_gitops.report.links import Links
from kernos_gitops.report.model import Report
from kernos_gitops.review.decide import review
from kernos_gitops.review.inputs import Comment, People
from kernos_gitops.review.lapses import with_history
from kernos_gitops.review.memory import Memory
from kernos_gitops.review.reachable import only_reachable
from kernos_gitops.review.state import ReviewState

_NO_NET_CHANGE = StatusUpdate("success", "Its commits edit governed files, but its merge changes none")
"""This green is withdrawn when the base moves, which can make those edits count. ``UNTOUCHED`` stays."""


@dataclass(frozen=True)
class Reviewed:
    """This pairs what a change would do with how far its review has come."""

    impact: Impact
    state: ReviewState


ReviewOrError = Reviewed | InputError


@dataclass(frozen=True)
class PullVerdict:
    """A verdict is the result for one pull request, with what it was computed from."""

    pull: Pull
    base: str
    thread: Thread
    finding: ReviewOrError
    review_inputs: tuple[list[Comment], People] | None = None
    """The review was computed from these comments and people. It is None where no comment could matter."""
    edits_cancel_out: bool = False
    """Whether its commits edit governed files, but undo each other or repeat the base's edits."""
    memory: Memory | None = None
    """The report carries this to the next one. It is None until the verdict has its guidance."""
    first_update: StatusUpdate | None = None
    """A status is posted before the guidance. If that changed its words, each run would post twice."""

    @property
    def changes_nothing(self) -> bool:
        return status_of(self.finding) == UNTOUCHED

    @property
    def update(self) -> StatusUpdate:
        return _NO_NET_CHANGE if self.edits_cancel_out else self.first_update or status_of(self.finding)

    def with_start(self, started: datetime, now: datetime) -> PullVerdict:
        """Returns the verdict with its deadlines counted from ``started``, the date of the first status."""
        if self.review_inputs is None or isinstance(self.finding, InputError):
            return self
        impact = self.finding.impact
        state = review(impact, *self.review_inputs, started=started, now=now, opened=self.pull.created_at)
        verdict = replace(self, finding=Reviewed(impact, state))
        return verdict if self.memory is None else verdict.with_guidance()

    def with_guidance(self) -> PullVerdict:
        """Returns the same verdict, which also says what is new, what has lapsed, and who can act.

        This may take requests, so a status that blocks is posted first.
        """
        memory = report_comment.memory_of(self.thread)
        if self.review_inputs is None or isinstance(self.finding, InputError):
            return replace(self, memory=memory)
        impact = self.finding.impact
        state = only_reachable(self.finding.state, cannot_write(self.thread.forge, self.thread))
        state, memory = with_history(impact, state, memory)
        return replace(self, finding=Reviewed(impact, state), memory=memory, first_update=self.update)


@timed("reviewing a pull request")
def judge(
    run: Run,
    pull: Pull,
    base: str,
    status: CommitStatus,
    found: Impact | InputError | None = None,
    *,
    thread: Thread | None = None,
) -> PullVerdict:
    """Reviews the pull request's own change against ``base``, or else the items ``found``, by its comments.

    Unless ``thread`` holds them, the comments are read after the slow part, to be as fresh as they can.
    """
    found = found or _assessed(run, base, pull.head.sha)
    thread = thread or Thread(run.forge, pull.number)
    if isinstance(found, InputError):
        return PullVerdict(pull, base, thread, found)
    if not found.items:
        cancel_out = not found.changed_files and _edits_governed_files(run, base, pull.head.sha)
        return PullVerdict(pull, base, thread, Reviewed(found, ReviewState({})), edits_cancel_out=cancel_out)
    try:
        people = _people(run, pull, base, thread, found)
    except InputError as error:
        return PullVerdict(pull, base, thread, error)
    comments, started = thread.comments(pull), status.started or run.now()
    state = review(found, comments, people, started=started, now=run.now(), opened=pull.created_at)
    return PullVerdict(pull, base, thread, Reviewed(found, state), (comments, people))


def _people(run: Run, pull: Pull, base: str, thread: Thread, impact: Impact) -> People:
    """Returns who made the change. Before the first command, its earlier heads bear only on wording."""
    named = {person.github for person in impact.approval_rules.directory.users.values()}
    if named and not thread.command_authors():
        with suppress(OutsideError):
            people = people_of(run, pull, base, thread, to_name=True)
            for login in people.contributors.intersection(named):
                people.items_without(login)  # This may fetch, so it is done where a failure is harmless.
            return people
    return people_of(run, pull, base, thread)


def is_untouched(run: Run, base: str, head: str) -> bool:
    """Whether neither a commit of the branch nor its merge changes a governed file, and nothing is wrong."""
    return not _edits_governed_files(run, base, head) and isinstance(_assessed(run, base, head), Impact)


def _edits_governed_files(run: Run, base: str, head: str) -> bool:
    """Whether a commit of the branch, or its merge, changes a governed file."""
    repository = run.fetched_repo.repository()
    return bool(merged(repository, base, head).changed_files or own_commits(repository, base, head))


def _assessed(run: Run, base: str, head: str) -> Impact | InputError:
    """Returns what the pull request would do, or an error if that depends on how it is merged."""
    found = run.assess(base, head)
    if isinstance(found, Impact):
        try:
            require_same_by_rebase(run.fetched_repo.repository(), base, head)
        except InputError as error:
            return error
    return found


def status_of(finding: ReviewOrError) -> StatusUpdate:
    if isinstance(finding, InputError):
        return StatusUpdate("failure", finding.problems[0].headline)
    if not finding.impact.changed_files:
        return UNTOUCHED
    report = Report(finding.impact, finding.state)
    words = report.headline, report.count_so_far, report.summary
    return StatusUpdate(report.gate, ". ".join(filter(None, words)))


def render(finding: ReviewOrError, links: Links, limit: int, hidden: str = "") -> str:
    if isinstance(finding, InputError):
        return markdown.render_failure(finding, links, hidden=hidden)
    return markdown.render(finding.impact, finding.state, links, limit=limit, hidden=hidden)

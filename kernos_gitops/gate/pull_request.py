"""This module brings a pull request's status and report up to date, while others are at work on it.

Nothing can be locked, so a run looks again after it has written. If anything that its verdict rests on has
changed, it starts over. Whichever run writes last has therefore seen the last change.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress

from kernos_gitops.core.errors import OutsideError
from kernos_gitops.core.trace import timed
from kernos_gitops.forges.shapes import Post, Pull
from kernos_gitops.gate import replies, report_comment
from kernos_gitops.gate.blocking import block_merge, explained, failure_status
from kernos_gitops.gate.publish import keep_report
from kernos_gitops.gate.results import write_results
from kernos_gitops.gate.run import Run
from kernos_gitops.gate.status import UNTOUCHED, CommitStatus, StatusUpdate
from kernos_gitops.gate.thread import MovedError, Thread
from kernos_gitops.gate.verdict import PullVerdict, Reviewed, judge
from kernos_gitops.report import markdown

_ATTEMPTS = 4
_MOVING = StatusUpdate(
    "pending", "It changed while it was being checked. If this stays, comment /kernos recheck"
)


class Gate:
    """A gate judges the pull requests that share one head commit, and writes their status and reports.

    ``head`` is the last known head commit, where a failure is posted if the forge cannot be asked.
    ``settle`` does all that there is to do. With ``in_bulk``, the caller takes the steps from ``propose`` to
    ``answer`` for many gates at once, and each spends as few requests as it can. ``with_results`` says that
    the caller will call ``write_results``, so that this run will hold the pull request's HTML report.
    """

    def __init__(
        self,
        run: Run,
        number: int,
        head: str | None = None,
        *,
        in_bulk: bool = False,
        with_results: bool = False,
    ) -> None:
        self._run, self._number, self._head, self._in_bulk = run, number, head, in_bulk
        self._with_results = with_results
        self._status: CommitStatus | None = None
        self._report_url: str | None = None
        """The status links to this report, which is that of the worst verdict."""
        self.verdicts: list[PullVerdict] = []
        """Each pull request that shares the head commit has a verdict here."""
        self.pull: Pull | None = None
        self.has_written = False

    def settle(self, pulls: list[Pull] | None = None) -> None:
        """Updates status and report, or blocks the merge. ``pulls`` are the open ones, if just listed."""
        try:
            for _ in range(_ATTEMPTS):
                with suppress(MovedError):
                    if self._attempt(pulls):
                        return
                pulls = None
            assert self._head is not None
            self._show(CommitStatus(self._run.forge, self._head), _MOVING)
        except BaseException as error:
            self._fail(error)
            raise

    def write_results(self) -> None:
        """Writes the job summary, files and outputs, also after a failure: a read-only token has no more."""
        for verdict in self.verdicts[:1]:
            links = self._run.links(verdict.base, verdict.pull.head.sha)
            run_id = f"{self._run.forge.env.repository}#{verdict.pull.number}"
            origin = self._run.origin(verdict.pull.trunk, verdict.pull.head.ref, verdict.pull.number)
            write_results(self._run.runner, verdict.finding, links, run_id, origin)

    def advise(self) -> None:
        """Annotates the changed files with likely mistakes. The verdict stands, whatever becomes of this."""
        if not self.verdicts or self.verdicts[0].changes_nothing:
            return
        run, verdict = self._run, self.verdicts[0]
        said = verdict.finding.impact.warnings if isinstance(verdict.finding, Reviewed) else ()
        try:
            # The linter is costly to load, and most events do not need it.
            from kernos_gitops.authoring.annotations import annotate

            with timed("annotating the changed files"):
                repository = run.fetched_repo.repository(verdict.pull.head.sha)
                annotate(run.runner.annotate, repository, verdict.base, verdict.pull.head.sha, said)
        except Exception as error:
            run.runner.log(f"The changed files got no advice: {error!r}")

    def propose(self, sharing: Sequence[Pull], status: CommitStatus, threads: Mapping[int, Thread]) -> None:
        """Judges the pull requests that share a commit, and writes their reports and any status but green."""
        run, self._status = self._run, status
        run.fetched_repo.require(status.sha)
        self.verdicts = [
            judge(run, pull, run.fetched_repo.tip(pull.trunk), status, thread=threads.get(pull.number))
            for pull in sharing
        ]
        update = self._status_update()
        if update.state != "success":
            self._show(status, update, self._known_report_url())
        posted = self.has_written
        self.verdicts = [verdict.with_guidance() for verdict in self.verdicts]
        urls = {verdict.pull.number: self._report(verdict) for verdict in self.verdicts}
        self._report_url = urls[self._worst().pull.number]
        only_reported = self.has_written and not posted
        if update.state != "success" and not self._link(status) and self._in_bulk and only_reported:
            # The status's date is how the next sweep knows that this pull request has had its turn.
            status.post(update, self._report_url or run.forge.env.run_url, again=True)

    @property
    def awaits_green(self) -> bool:
        """Whether the verdict is a green that the commit does not show yet, or not with the report's link."""
        assert self._status
        update, is_linked = self._status_update(), self._report_url in (None, self._status.link)
        return update.state == "success" and not (self._status.shows(update) and is_linked)

    def grant(self) -> None:
        """Posts the verdict if it is green."""
        assert self._status
        if (update := self._status_update()).state == "success":
            self._show(self._status, update, self._report_url)
            self._link(self._status)

    def retract(self) -> None:
        """Withdraws a green, since something that it rests on has moved."""
        assert self._status
        if self._status.is_green:
            self._show(self._status, _MOVING)

    def answer(self) -> list[Post]:
        """Posts the notices that are due, and returns the comments that still lack our reaction.

        The verdict stands without either, and the next run makes up for them.
        """
        accepted = []
        for verdict in self.verdicts:
            if verdict.review_inputs and isinstance(verdict.finding, Reviewed):
                thread, state = verdict.thread, verdict.finding.state
                with self._warning_only():
                    replies.notify(thread, verdict.review_inputs[0], state, look_again=not self._in_bulk)
                    if not self._in_bulk:
                        replies.answer_line_comments(thread)
                accepted += thread.unacknowledged(state.accepted)
        return accepted

    def _attempt(self, pulls: list[Pull] | None) -> bool:
        run, self.verdicts = self._run, []
        run.forge.forget_access()  # Another run may have posted a verdict on newer permissions meanwhile.
        sharing = self._pulls_of_head(pulls)
        if not sharing:
            return True
        run.fetch(sharing)
        self.propose(sharing, CommitStatus(run.forge, sharing[0].head.sha), {})
        if self.awaits_green and self._has_moved():
            return False
        self.grant()
        if self._has_moved():
            self.retract()
            return False
        with self._warning_only():
            run.forge.react(self.answer())
        return True

    def _pulls_of_head(self, pulls: list[Pull] | None = None) -> list[Pull]:
        """Returns the open pull requests that share this one's head commit and status, this one first."""
        pulls = self._run.forge.open_pulls() if pulls is None else pulls
        own = next((pull for pull in pulls if pull.number == self._number), None)
        self.pull = own = own or self._run.forge.pull(self._number)
        self._head = own.head.sha
        others = [pull for pull in pulls if pull.head.sha == own.head.sha and pull.number != own.number]
        return [own, *others] if own.state == "open" else others

    def _worst(self) -> PullVerdict:
        return max(self.verdicts, key=lambda v: (v.update.severity, v.update != UNTOUCHED, -v.pull.number))

    def _status_update(self) -> StatusUpdate:
        """Returns the worst verdict, in words that do not depend on which pull request's run this is."""
        worst = self._worst()
        if len(self.verdicts) == 1 or worst.update == UNTOUCHED:
            return worst.update
        state, words = worst.update
        return StatusUpdate(state, f"#{worst.pull.number}, which shares this commit: {words}")

    def _show(self, status: CommitStatus, update: StatusUpdate, url: str | None = None) -> None:
        first = status.latest is None
        self.has_written |= not status.shows(update)
        self._run.post(status, update, url)
        if first and status.started:
            self.verdicts = [verdict.with_start(status.started, self._run.now()) for verdict in self.verdicts]

    def _known_report_url(self) -> str | None:
        """Returns the address of the worst verdict's report, if the review has already read the comments."""
        worst = self._worst()
        report = report_comment.present(worst.thread) if worst.review_inputs else None
        return report.html_url if report else None

    def _link(self, status: CommitStatus) -> bool:
        """Makes the status link to the report, and returns whether that took a post."""
        if not status.link_to(self._status_update(), self._report_url):
            return False
        self.has_written = True
        for verdict in self.verdicts:
            verdict.thread.later = None  # That reading is no longer from after the run's last write.
        return True

    def _report(self, verdict: PullVerdict) -> str | None:
        has_results = self._with_results and verdict is self.verdicts[0]
        with timed(f"writing the report of #{verdict.pull.number}"):
            links = self._run.links(verdict.base, verdict.pull.head.sha)
            report, written = keep_report(verdict, links, has_results=has_results, any_base=self._in_bulk)
        self.has_written |= written
        return report.html_url if report else None

    def _has_moved(self) -> bool:
        """Whether anything that the verdicts rest on has changed. The comments change most, so come last."""
        verdicts, fetched_repo = self.verdicts, self._run.fetched_repo
        return (
            any(fetched_repo.live(f"refs/heads/{v.pull.trunk}") != v.base for v in verdicts)
            or self._pulls_of_head() != [verdict.pull for verdict in verdicts]
            or any(verdict.review_inputs and verdict.thread.has_moved() for verdict in verdicts)
        )

    @contextmanager
    def _warning_only(self) -> Iterator[None]:
        try:
            yield
        except OutsideError as error:
            self._run.runner.warn(f"a reply could not be posted: {error}")

    def _fail(self, error: BaseException) -> None:
        run = self._run
        if self.pull and self.pull.state != "open" and not self.verdicts:
            return
        if self.pull is None:
            with suppress(OutsideError):
                self._head = run.fetched_repo.live(f"refs/pull/{self._number}/head") or self._head
        for head in {self._head, *(verdict.pull.head.sha for verdict in self.verdicts)}:
            if head:
                block_merge(run, head, error)
        if self.pull is None:
            return  # It may be merged, and then its report is a record.
        with suppress(OutsideError):
            thread, links = Thread(run.forge, self._number), run.links("HEAD", self._head or "HEAD")
            body = markdown.render_failure(
                explained(error), links, hidden=report_comment.memory_of(thread).line
            )
            untouched = any(verdict.changes_nothing for verdict in self.verdicts[:1])
            report, _ = report_comment.keep(thread, body, create=not untouched)
            if report and self._head:
                CommitStatus(run.forge, self._head).link_to(failure_status(error), report.html_url)

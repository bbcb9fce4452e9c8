"""Bringing a pull request's status and report up to date, while other runs and people are at work on it.

Nothing can be locked, so a run looks again after it has written. If anything that its verdict rests on has
changed, it starts over. Whichever run writes last has therefore seen the last change.
"""

from __future__ import annotations

from contextlib import suppress

from kernos_gitops.errors import InputError, OutsideError, Problem
from kernos_gitops.forge import replies, sticky
from kernos_gitops.forge.results import hand_over
from kernos_gitops.forge.run import Run
from kernos_gitops.forge.shapes import Pull
from kernos_gitops.forge.status import UNTOUCHED, CommitStatus, Signal
from kernos_gitops.forge.thread import MovedError, Thread
from kernos_gitops.forge.verdict import Reviewed, Verdict, judge, render
from kernos_gitops.report import markdown

_ATTEMPTS = 4
_MOVING = Signal("pending", "It changed while it was being checked. If this stays, comment /kernos recheck")


class Gate:
    """``head`` is the last known head commit, where a failure is posted if the forge cannot be asked."""

    def __init__(self, run: Run, number: int, head: str | None = None) -> None:
        self._run, self._number, self._head = run, number, head
        self._verdicts: list[Verdict] = []
        self.pull: Pull | None = None

    def settle(self, pulls: list[Pull] | None = None) -> None:
        """``pulls`` are the open pull requests, if they have just been listed. Any failure shuts the gate."""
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

    def hand_over(self) -> None:
        """The job summary, files and outputs. Also after a failure: a read-only token has only these."""
        for verdict in self._verdicts[:1]:
            links = self._run.links(verdict.base, verdict.pull.head.sha)
            run_id = f"{self._run.forge.env.repository}#{verdict.pull.number}"
            hand_over(self._run.runner, verdict.finding, links, run_id)

    def advise(self) -> None:
        """Annotates the changed files with likely mistakes. The verdict stands, whatever becomes of this."""
        if not self._verdicts or self._verdicts[0].signal == UNTOUCHED:
            return
        run, verdict = self._run, self._verdicts[0]
        said = verdict.finding.impact.warnings if isinstance(verdict.finding, Reviewed) else ()
        try:
            from kernos_gitops.authoring.annotations import annotate

            annotate(run.runner.annotate, run.scratch.repository(), verdict.base, verdict.pull.head.sha, said)
        except Exception as error:
            run.runner.log(f"The changed files got no advice: {error!r}")

    def _attempt(self, pulls: list[Pull] | None) -> bool:
        run, self._verdicts = self._run, []
        sharing = self._sharing(pulls)
        if not sharing:
            return True
        head = sharing[0].head.sha
        run.scratch.fetch({pull.base.ref for pull in sharing}, sharing)
        run.scratch.require(head)
        status = CommitStatus(run.forge, head)
        self._verdicts = [judge(run, pull, run.scratch.tip(pull.base.ref), status) for pull in sharing]
        signal = self._signal()
        if signal.state != "success":
            self._show(status, signal)
        urls = [self._report(verdict) for verdict in self._verdicts]
        if signal.state == "success":
            if not status.shows(signal) and self._has_moved():
                return False
            self._show(status, signal, urls[0])
        if self._has_moved():
            if status.is_green:
                self._show(status, _MOVING)
            return False
        self._answer()
        return True

    def _sharing(self, pulls: list[Pull] | None = None) -> list[Pull]:
        """The open pull requests that have this one's head commit, and so its status. This one is first."""
        pulls = self._run.forge.open_pulls() if pulls is None else pulls
        own = next((pull for pull in pulls if pull.number == self._number), None)
        self.pull = own = own or self._run.forge.pull(self._number)
        self._head = own.head.sha
        others = [pull for pull in pulls if pull.head == own.head and pull.number != own.number]
        return [own, *others] if own.state == "open" else others

    def _signal(self) -> Signal:
        """The worst verdict, in words that do not depend on which pull request's run this is."""
        worst = max(self._verdicts, key=lambda v: (v.signal.severity, v.signal != UNTOUCHED, -v.pull.number))
        if len(self._verdicts) == 1 or worst.signal == UNTOUCHED:
            return worst.signal
        return Signal(
            worst.signal.state, f"#{worst.pull.number}, which shares this commit: {worst.signal.words}"
        )

    def _show(self, status: CommitStatus, signal: Signal, url: str | None = None) -> None:
        first = status.started is None
        status.post(signal, url or self._run.forge.env.run_url)
        self._run.signals[status.sha] = signal
        if first and status.started:
            self._verdicts = [verdict.clocked(status.started, self._run.now()) for verdict in self._verdicts]

    def _report(self, verdict: Verdict) -> str | None:
        body = render(
            verdict.finding, self._run.links(verdict.base, verdict.pull.head.sha), markdown.COMMENT_LIMIT
        )
        report = sticky.keep(verdict.thread, body, create=verdict.signal != UNTOUCHED)
        return report.html_url if report else None

    def _has_moved(self) -> bool:
        """The quickest to change, the comments, are looked at last."""
        verdicts, scratch = self._verdicts, self._run.scratch
        return (
            any(scratch.live(f"refs/heads/{v.pull.base.ref}") != v.base for v in verdicts)
            or self._sharing() != [verdict.pull for verdict in verdicts]
            or any(verdict.heard and verdict.thread.has_moved() for verdict in verdicts)
        )

    def _answer(self) -> None:
        """The verdict stands without these, and the next run makes up for them."""
        for verdict in self._verdicts:
            if verdict.heard and isinstance(verdict.finding, Reviewed):
                try:
                    replies.answer(verdict.thread, verdict.heard[0], verdict.finding.state)
                except OutsideError as error:
                    self._run.runner.annotate("warning", [Problem(f"a reply could not be posted: {error}")])

    def _fail(self, error: BaseException) -> None:
        run = self._run
        if self.pull and self.pull.state != "open" and not self._verdicts:
            return
        if self.pull is None:
            with suppress(OutsideError):
                self._head = run.scratch.live(f"refs/pull/{self._number}/head") or self._head
        for head in {self._head, *(verdict.pull.head.sha for verdict in self._verdicts)}:
            if head:
                shut(run, head, error)
        if self.pull is None:
            return  # It may be merged, and then its report is a record.
        with suppress(OutsideError):
            body = markdown.render_failure(explained(error), run.links("HEAD", self._head or "HEAD"))
            untouched = any(verdict.signal == UNTOUCHED for verdict in self._verdicts[:1])
            sticky.keep(Thread(run.forge, self._number), body, create=not untouched)


def shut(run: Run, sha: str, error: BaseException) -> None:
    """Posts ``error``, as far as the forge lets us."""
    signal = Signal("error", f"The check could not finish: {explained(error)}")
    status = CommitStatus(run.forge, sha)
    with suppress(OutsideError):
        try:
            posted = status.shows(signal)
        except OutsideError:
            posted = False
        if not posted:
            status.force(signal, run.forge.env.run_url)
        run.signals[sha] = signal


def explained(error: BaseException) -> InputError | OutsideError:
    if isinstance(error, InputError | OutsideError):
        return error
    return OutsideError(f"the run was stopped by {type(error).__name__}; its log has the details")

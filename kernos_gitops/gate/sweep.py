"""This module sweeps: it checks many pull requests again, after a push to their base or on a schedule.

A sweep first withdraws the greens that a push may have made stale, and only then fetches and judges. If it
cannot finish, it takes away every green that it has not confirmed.
"""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from functools import cached_property
from typing import NamedTuple

from kernos_gitops.core.errors import InputError, OutsideError
from kernos_gitops.forges.errors import RateLimitError
from kernos_gitops.forges.protocol import PULLS_A_QUERY
from kernos_gitops.forges.shapes import Pull, Reach
from kernos_gitops.gate.batch import settle_together
from kernos_gitops.gate.blocking import block_green_merges, explained
from kernos_gitops.gate.pull_request import Gate
from kernos_gitops.gate.run import Run
from kernos_gitops.gate.status import UNTOUCHED, CommitStatus, StatusUpdate, latest_statuses
from kernos_gitops.gate.verdict import is_untouched

WITHDRAWN = StatusUpdate(
    "pending", "The base changed, so this is checked again. If this stays, comment /kernos recheck"
)
_NEVER = datetime.fromtimestamp(0, UTC)


class BasePush(NamedTuple):
    branch: str | None
    """None means that any pull request may have another base than before."""
    before: str | None
    after: str | None


def sweep(run: Run, push: BasePush | None = None) -> None:
    """Settles the open pull requests into the pushed branch, or all of them.

    One that fails does not keep the rest from their turn.
    """
    work = _Sweep(run, push)
    try:
        work.settle_all()
    except BaseException as error:
        run.settled = work.block_the_rest(error)
        if not (missed := work.missed()):
            raise
        left = f"It did not reach {', '.join(missed)}. The next sweep starts with them."
        if isinstance(error, RateLimitError):
            raise OutsideError(f"the sweep ran out of requests: {error}. {left}") from None
        run.runner.log(f"The sweep could not finish. {left}")
        raise


class _Sweep:
    def __init__(self, run: Run, push: BasePush | None) -> None:
        self._run, self._push = run, push
        self._groups: dict[str, list[Pull]] | None = None
        """This holds the open pull requests by head commit. It is None until they are listed."""
        self._settled: set[str] = set()
        self._failures: list[Exception] = []
        self._has_judged = False

    def settle_all(self) -> None:
        run = self._run
        self._groups = groups = self._grouped(run.forge.open_pulls(twice=True))
        if not groups:
            return
        statuses = latest_statuses(run.forge, list(groups))
        dates = self._withdraw_stale(statuses)
        self._fetch(list(groups))
        for head, status in statuses.items():
            with self._deferring_failure(head):
                self._recheck_untouched(head, status)
        # A stale green does the most harm. Next come those that have waited longest, as the unreached have.
        waiting = [head for head in groups if head not in self._settled]
        waiting.sort(key=lambda head: (head in run.statuses or not dates[head][0], dates[head][1]))
        for heads in self._batches(waiting):
            self._settle(heads)
        if self._failures:
            raise self._failures[0]

    def block_the_rest(self, error: BaseException) -> bool:
        """Takes away the greens that were not confirmed, and returns whether none is left."""
        if self._groups is None:
            for listing in self._run.forge.open_pulls_singly, self._run.forge.open_pulls:
                with suppress(OutsideError):
                    self._groups = self._grouped(list(listing()))
                    break
        if self._groups is None:
            return False
        rest = [head for head in self._groups if head not in self._settled]
        everything = bool(rest) and self._reach == "everything"
        return block_green_merges(self._run, rest, error, untouched_too=everything)

    def missed(self) -> list[str]:
        groups = (group for head, group in (self._groups or {}).items() if head not in self._settled)
        return [f"#{number}" for number in sorted(pull.number for group in groups for pull in group)]

    def _grouped(self, pulls: list[Pull]) -> dict[str, list[Pull]]:
        groups: dict[str, list[Pull]] = defaultdict(list)
        for pull in pulls:
            groups[pull.head.sha].append(pull)
        branch = self._push and self._push.branch
        return {head: group for head, group in groups.items() if branch in (None, *(p.trunk for p in group))}

    @cached_property
    def _reach(self) -> Reach:
        if self._push is None:
            return "nothing"
        _, before, after = self._push
        return self._run.forge.push_reach(before, after) if before and after else "everything"

    def _withdraw_stale(self, statuses: dict[str, CommitStatus]) -> dict[str, tuple[bool, datetime]]:
        """Withdraws stale greens. Returns by commit whether it was green, and its latest status's date."""
        before = dict.fromkeys(statuses, (True, _NEVER))
        for head, status in statuses.items():
            with self._deferring_failure(head):
                before[head] = status.is_green, status.latest.created_at if status.latest else _NEVER
                if status.is_green and not status.shows(UNTOUCHED) and self._reach != "nothing":
                    self._run.post(status, WITHDRAWN)
        return before

    def _recheck_untouched(self, head: str, status: CommitStatus) -> None:
        """Confirms or withdraws a green that says that no governed file changes. Git alone can tell."""
        if status.shows(UNTOUCHED):
            if all(self._is_untouched(pull) for pull in self._group(head)):
                self._settled.add(head)
            else:
                self._run.post(status, WITHDRAWN)

    def _is_untouched(self, pull: Pull) -> bool:
        fetched_repo = self._run.fetched_repo
        try:
            fetched_repo.require(pull.head.sha)
            return is_untouched(self._run, fetched_repo.tip(pull.trunk), pull.head.sha)
        except InputError:
            return False

    def _batches(self, heads: list[str]) -> Iterator[list[str]]:
        batch: list[str] = []
        for head in heads:
            if batch and sum(len(self._group(each)) for each in [*batch, head]) > PULLS_A_QUERY:
                yield batch
                batch = []
            batch.append(head)
        if batch:
            yield batch

    def _settle(self, heads: list[str]) -> None:
        run = self._run
        # The second try is for a trunk that moves meanwhile, which unsettles the whole batch.
        for attempt in range(2 if run.forge.reads_in_bulk else 0):
            if rest := [head for head in heads if head not in self._settled]:
                # A green takes fresh permissions. Most batches of a scheduled run grant none, and save those.
                may_grant = attempt > 0 or not self._has_judged or not run.statuses.keys().isdisjoint(rest)
                self._has_judged = True
                if may_grant:
                    run.forge.forget_access()
                try:
                    self._fetch(rest)
                    settle_together(run, list(map(self._group, rest)), self._settled, may_grant=may_grant)
                except RateLimitError:
                    raise
                except OutsideError as error:
                    run.runner.log(
                        f"The pull requests could not be settled together, so each is alone: {error}"
                    )
                    break
        for head in heads:
            if head not in self._settled:
                with self._deferring_failure(head):
                    self._settle_alone(head)

    def _settle_alone(self, head: str) -> None:
        """Settles one commit. One gate serves all that share it, unless its own pull request has left it."""
        for pull in self._group(head):
            gate = Gate(self._run, pull.number, head)
            gate.settle()
            if gate.pull and gate.pull.head.sha == head:
                break
        self._settled.add(head)

    def _fetch(self, heads: list[str]) -> None:
        self._run.fetch([pull for head in heads for pull in self._group(head)])

    def _group(self, head: str) -> list[Pull]:
        assert self._groups is not None
        return self._groups[head]

    @contextmanager
    def _deferring_failure(self, head: str) -> Iterator[None]:
        """Keeps one commit's failure for the end, unless no request is left for the others either."""
        try:
            yield
        except RateLimitError:
            raise
        except Exception as error:
            self._failures.append(error)
            self._run.runner.log(f"#{self._group(head)[0].number}: {explained(error)}")

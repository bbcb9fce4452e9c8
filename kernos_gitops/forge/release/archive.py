"""How each commit reached the default branch, and what was said about it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from datetime import UTC, datetime, timedelta
from functools import cache

import msgspec
import pygit2

from kernos_gitops.errors import OutsideError
from kernos_gitops.forge.api import Forge
from kernos_gitops.forge.people import contributors, people_of
from kernos_gitops.forge.release.issues import Issues
from kernos_gitops.forge.scratch import Scratch
from kernos_gitops.forge.shapes import Head, MergedPull
from kernos_gitops.forge.status import CommitStatus
from kernos_gitops.forge.thread import Thread
from kernos_gitops.release.evidence import Landing
from kernos_gitops.release.sources import Hearing
from kernos_gitops.repository.change import merged
from kernos_gitops.repository.history import GitHistory
from kernos_gitops.repository.snapshot import snapshot
from kernos_gitops.review.inputs import People

_RECENT = timedelta(minutes=5)
_LONGEST_REBASE = 250
_LONG_AGO = datetime.fromtimestamp(0, UTC)


class ForgeArchive:
    """Fetches the branch, and asks the forge each question once. Make a new one to look again."""

    def __init__(
        self, forge: Forge, scratch: Scratch, now: Callable[[], datetime], sleep: Callable[[float], None]
    ) -> None:
        self.forge, self._scratch, self._now, self._sleep = forge, scratch, now, sleep
        self._branch = forge.default_branch
        scratch.fetch([self._branch])
        self.tip, self.history = scratch.tip(self._branch), GitHistory(scratch.repository())
        self.issues = Issues(forge)
        self.threads: dict[int, Thread] = {}
        self._pulls: dict[int, MergedPull] = {}
        self._waits = list(forge.dialect.merge_lag)
        self._pull_of = cache(self._ask)
        self._marks = cache(self._marks_of)
        self.hearing = cache(self._hearing)

    def landing(self, chain: Sequence[str], index: int) -> Landing:
        last = self._last_of_run(chain, index)
        while (found := self._pull_landing(chain, index, last)) is None and self._may_lag(chain[index]):
            self._sleep(self._waits.pop(0))
            self._pull_of.cache_clear()
        return found or Landing(chain[index - 1], chain[index])

    def _last_of_run(self, chain: Sequence[str], index: int) -> int:
        """How far to look for the pull request, on a forge that ties only a rebase's last commit to it."""
        return min(index + (0 if self.forge.dialect.names_every_commit else _LONGEST_REBASE), len(chain) - 1)

    def _pull_landing(self, chain: Sequence[str], index: int, last: int) -> Landing | None:
        pull = next(filter(None, map(self._pull_of, chain[index : last + 1])), None)
        if pull is None or pull.merge_commit_sha not in chain[index:]:
            return None
        end = start = chain.index(pull.merge_commit_sha)
        if len(self._commit(chain[end]).parent_ids) == 1:
            # A rebase keeps each commit's author and date. A squash matches none, and stays one commit.
            marks = self._marks(pull.number).copy()
            while start > 0 and marks[mark := _mark(self._commit(chain[start]))] > 0:
                marks[mark] -= 1
                start -= 1
        start = min(start, end - 1)
        return Landing(chain[start], chain[end], pull.number) if start < index else None

    def _ask(self, commit: str) -> MergedPull | None:
        for pull in self.forge.pulls_of(commit):
            if pull.merged_at and pull.base.ref == self._branch:
                self._pulls[pull.number] = pull
                return pull
        return None

    def _may_lag(self, sha: str) -> bool:
        """A forge can take a while to tie a merge to its pull request. It never writes as the author."""
        commit = self._commit(sha)
        author, committer = ((who.raw_email, who.time) for who in (commit.author, commit.committer))
        recent = self._now().timestamp() - commit.commit_time < _RECENT.total_seconds()
        return bool(self._waits) and recent and (author != committer or len(commit.parent_ids) > 1)

    def _marks_of(self, number: int) -> Counter[tuple[bytes, int]]:
        self._fetched(number)
        git, listed = self.history.repository.git, self.forge.commits(number)
        return Counter(_mark(self._commit(each.sha)) for each in listed if each.sha in git)

    def _fetched(self, number: int) -> MergedPull:
        """With the head that was merged. Gitea reports the branch's, which may have moved on."""
        pull, ref = self._pulls[number], f"refs/pull/{number}/head"
        references = self.history.repository.git.references
        if ref not in references:
            self._scratch.remote("fetch", "--quiet", "--no-tags", "--", self._scratch.url, f"+{ref}:{ref}")
        return msgspec.structs.replace(pull, head=Head(str(references[ref].target)))

    def _hearing(self, landing: Landing) -> Hearing:
        if landing.pull_request is None:
            people = People(None, self._pushers_and_makers(landing), self.forge.permission)
            issue = self.issues.numbered(landing.issue) if landing.issue else self.issues.about(landing.head)
            if issue is None:
                return Hearing(landing, (), people, self._now(), _LONG_AGO)
            comments = self.thread(issue.number, reviews=False).comments()
            landing = msgspec.structs.replace(landing, issue=issue.number)
            return Hearing(landing, comments, people, issue.created_at, _LONG_AGO)
        pull = self._fetched(landing.pull_request)
        assert pull.merged_at
        people = people_of(self.forge, self._scratch, pull, landing.base, self.thread(pull.number))
        if not self._is_as_proposed(landing, pull):
            people = people.with_makers(self._pushers_and_makers(landing))
        comments = self.thread(pull.number).comments(pull)
        started = CommitStatus(self.forge, pull.head.sha).started
        started = started or min([pull.merged_at, *(comment.at for comment in comments)])
        return Hearing(landing, comments, people, started, pull.merged_at, pull.created_at)

    def thread(self, number: int, *, reviews: bool = True) -> Thread:
        return self.threads.setdefault(number, Thread(self.forge, number, reviews=reviews))

    def _is_as_proposed(self, landing: Landing, pull: MergedPull) -> bool:
        """False where whoever merged it by hand put something of their own into the merge."""
        repository = self.history.repository
        proposed = merged(repository, landing.base, pull.head.sha).b
        return proposed.files == snapshot(repository.tree(landing.head)).files

    def _pushers_and_makers(self, landing: Landing) -> frozenset[str]:
        """Anyone can put any address on a commit, so the forge is also asked who pushed it."""
        pusher = None
        for push in self.forge.pushes(self._branch):
            if self.history.contains(push.after, landing.head):
                pusher = push.actor and push.actor.login
            elif self.history.contains(landing.head, push.after):
                break
        made = contributors(self.forge, self._scratch, landing.base, landing.head)
        return made | {pusher} if pusher else made

    def _commit(self, sha: str) -> pygit2.Commit:
        commit = self.history.repository.git.get(sha)
        if not isinstance(commit, pygit2.Commit):
            raise OutsideError(f"commit {sha[:12]} could not be fetched")
        return commit


def _mark(commit: pygit2.Commit) -> tuple[bytes, int]:
    return commit.author.raw_email, commit.author.time

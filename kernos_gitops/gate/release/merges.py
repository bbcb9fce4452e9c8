"""Which merged pull request brought each commit of the default branch."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime, timedelta
from functools import cache

import msgspec
import pygit2

from kernos_gitops.core.errors import OutsideError
from kernos_gitops.forges.rest import Forge
from kernos_gitops.forges.shapes import MergedPull
from kernos_gitops.gate.thread import Thread
from kernos_gitops.git.fetched import FetchedRepository
from kernos_gitops.release.evidence import MergedStep
from kernos_gitops.release.history import GitHistory

_RECENT = timedelta(minutes=5)
_LONGEST_REBASE = 250


class Merges:
    """Asks the forge about each commit once, unless a fresh merge is not yet tied to its pull request."""

    def __init__(
        self,
        forge: Forge,
        fetched_repo: FetchedRepository,
        history: GitHistory,
        thread: Callable[[int], Thread],
        now: Callable[[], datetime],
        sleep: Callable[[float], None],
    ) -> None:
        self.forge, self._scratch, self._history = forge, fetched_repo, history
        self._thread, self._now, self._sleep = thread, now, sleep
        self.branch = forge.default_branch
        self.pulls: dict[int, MergedPull] = {}
        self.previews: dict[str, list[MergedPull]] = {}
        """By commit, the answers of a reading in bulk. They do not say which stack a pull request is in."""
        self._answers: dict[str, list[MergedPull]] = {}
        self._waits = list(forge.dialect.merge_lag)
        self._marks = cache(self._marks_of)

    def tied(self, commit: str) -> list[MergedPull]:
        """The pull requests that the forge ties to the commit, and that were merged into any branch."""
        if commit not in self._answers and commit not in self.previews:
            self._answers[commit] = self.forge.pulls_of(commit)
        found = self._answers[commit] if commit in self._answers else self.previews[commit]
        return [pull for pull in found if pull.merged_at]

    def pull_of(self, commit: str) -> MergedPull | None:
        """The one that brought the commit to the default branch. Of a stack, this is the highest."""
        if any(pull.base.ref != self.branch for pull in self.previews.get(commit, ())):
            del self.previews[commit]
        found = [pull for pull in self.tied(commit) if pull.trunk == self.branch]
        highest = (pull for pull in found if not any(self.rests_on(other, pull) for other in found))
        if pull := next(highest, None):
            self.pulls[pull.number] = pull
        return pull

    def rests_on(self, upper: MergedPull, lower: MergedPull) -> bool:
        """Whether ``upper`` proposes its change to the branch of ``lower``, which is no fork's."""
        owner, _, branch = (lower.head.label or "").partition(":")
        is_ours = owner.lower() == self.forge.env.repository.partition("/")[0].lower()
        # A branch's name may have been used before, for a pull request that was long merged.
        is_past = bool(lower.merged_at and upper.created_at and lower.merged_at < upper.created_at)
        return is_ours and not is_past and upper.base.ref == branch != self.branch

    def waited_for(self, commit: str) -> bool:
        """Waits if the forge may yet tie the commit to a pull request. A forge never writes as the author."""
        made = self.commit(commit)
        author, committer = ((who.raw_email, who.time) for who in (made.author, made.committer))
        recent = self._now().timestamp() - made.commit_time < _RECENT.total_seconds()
        if not (self._waits and recent and (author != committer or len(made.parent_ids) > 1)):
            return False
        self._sleep(self._waits.pop(0))
        self._answers.clear()
        self.previews.pop(commit, None)
        return True

    def first_pull(self, chain: Sequence[str], index: int) -> MergedPull | None:
        """Looks past ``chain[index]`` where only a rebase's last commit is tied to its pull request."""
        last = index + (0 if self.forge.dialect.names_every_commit else _LONGEST_REBASE)
        pull = next(filter(None, map(self.pull_of, chain[index : last + 1])), None)
        return pull if pull and pull.merge_commit_sha in chain[index:] else None

    def landing_of(self, pull: MergedPull, chain: Sequence[str]) -> MergedStep:
        """The commits of the chain that the pull request brought by itself."""
        end = start = chain.index(pull.merge_commit_sha)
        if len(self.commit(chain[end]).parent_ids) == 1:
            # A rebase keeps each commit's author and date. A squash matches none, and stays one commit.
            marks = self._marks(pull.number).copy()
            while start > 0 and marks[mark := _mark(self.commit(chain[start]))] > 0:
                marks[mark] -= 1
                start -= 1
        return MergedStep(chain[min(start, end - 1)], chain[end], pull.number)

    def fetch_heads(self, numbers: Iterable[int]) -> None:
        """Fetches those that the forge has, all at once."""
        references = self._history.repository.git.references
        refs = [ref for number in numbers if (ref := f"refs/pull/{number}/head") not in references]
        if refs:
            specs = "".join(f"+{ref}*:{ref}*\n" for ref in refs)  # A pattern may match nothing.
            self._scratch.remote(
                "fetch", "--quiet", "--no-tags", "--stdin", "--", self._scratch.url, stdin=specs
            )

    def fetched(self, number: int) -> MergedPull:
        """With the head that was merged. Gitea reports the branch's, which may have moved on."""
        self.fetch_heads([number])
        pull, ref = (
            self.pulls[number],
            self._history.repository.git.references.get(f"refs/pull/{number}/head"),
        )
        if ref is None:
            raise OutsideError(f"the forge has no refs/pull/{number}/head, which its admin must restore")
        return msgspec.structs.replace(pull, head=msgspec.structs.replace(pull.head, sha=str(ref.target)))

    def commit(self, sha: str) -> pygit2.Commit:
        commit = self._history.repository.git.get(sha)
        if not isinstance(commit, pygit2.Commit):
            raise OutsideError(f"commit {sha[:12]} could not be fetched")
        return commit

    def _marks_of(self, number: int) -> Counter[tuple[bytes, int]]:
        self.fetched(number)
        git, listed = self._history.repository.git, self._thread(number).commits
        return Counter(_mark(self.commit(each.sha)) for each in listed if each.sha in git)


def _mark(commit: pygit2.Commit) -> tuple[bytes, int]:
    return commit.author.raw_email, commit.author.time

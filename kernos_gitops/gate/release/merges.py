"""This module finds which merged pull request brought each commit of the default branch."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from datetime import timedelta
from functools import cache, cached_property

import msgspec
import pygit2

from kernos_gitops.core.errors import OutsideError
from kernos_gitops.forges.shapes import MergedPull
from kernos_gitops.gate.run import Connection
from kernos_gitops.gate.thread import Thread
from kernos_gitops.release.evidence import MergedStep
from kernos_gitops.release.history import GitHistory

_RECENT = timedelta(minutes=5)
_LONGEST_REBASE = 250
_PULL_HEAD = re.compile(r"^([0-9a-f]+)\trefs/pull/([0-9]+)/head$", re.MULTILINE)


class Merges:
    """Asks the forge about each commit once, unless a fresh merge is not yet tied to its pull request."""

    def __init__(self, connection: Connection, history: GitHistory, thread: Callable[[int], Thread]) -> None:
        self.forge, self._fetched_repo = connection.forge, connection.fetched_repo
        self._history, self._thread = history, thread
        self._now, self._sleep = connection.now, connection.sleep
        self.branch = self.forge.default_branch
        self.pulls: dict[int, MergedPull] = {}
        self.read_ahead: dict[str, list[MergedPull]] = {}
        """This holds a bulk read's answers by commit. They do not say which stack a pull request is in."""
        self.recorded: dict[str, int | None] = {}
        """By commit, this is the pull request that a tag records. It stands if the forge ties it there."""
        self._stacked: dict[int, MergedPull] = {}
        """These answers of a bulk read were asked for again, but only they say who merged."""
        self._answers: dict[str, list[MergedPull]] = {}
        self._waits = list(self.forge.merge_lag)
        self._marks, self._merged_pull = cache(self._marks_of), cache(self.forge.merged_pull)
        self._closed_into = cache(self.forge.closed_pulls_into)

    def tied(self, commit: str) -> list[MergedPull]:
        """Returns the pull requests that the forge ties to the commit, and that were merged anywhere."""
        if commit not in self._answers and commit not in self.read_ahead:
            self._answers[commit] = self._pulls_of(commit)
        found = self._answers[commit] if commit in self._answers else self.read_ahead[commit]
        return [pull for pull in found if pull.merged_at]

    def pull_of(self, commit: str) -> MergedPull | None:
        """Returns the pull request that brought the commit to the default branch; of a stack, the highest."""
        if any(pull.base.ref != self.branch for pull in self.read_ahead.get(commit, ())):
            self._stacked |= {pull.number: pull for pull in self.read_ahead.pop(commit)}
        found = [pull for pull in self.tied(commit) if pull.trunk == self.branch]
        highest = [pull for pull in found if not any(self.rests_on(other, pull) for other in found)]
        if not highest:
            return None
        recorded = next((pull for pull in highest if pull.number == self.recorded.get(commit)), None)
        pull = recorded or self._brought_by(commit, highest) or highest[0]
        self.pulls[pull.number] = pull
        return pull

    def rests_on(self, upper: MergedPull, lower: MergedPull) -> bool:
        """Whether ``upper`` proposes its change to the branch of ``lower``, which is no fork's."""
        owner, _, branch = (lower.head.label or "").partition(":")
        is_ours = owner.lower() == self.forge.env.owner.lower()
        # A branch's name may have been used before, for a pull request that was long merged.
        is_past = bool(lower.merged_at and upper.created_at and lower.merged_at < upper.created_at)
        return is_ours and not is_past and upper.base.ref == branch != self.branch

    def waited_for(self, commit: str) -> bool:
        """Waits if the forge may yet tie the commit to a pull request, and returns whether it waited."""
        made = self.commit(commit)
        author, committer = ((who.raw_email, who.time) for who in (made.author, made.committer))
        recent = self._now().timestamp() - made.commit_time < _RECENT.total_seconds()
        # A commit that a forge has merged has two parents, or another committer than its author.
        if not (self._waits and recent and (author != committer or len(made.parent_ids) > 1)):
            return False
        self._sleep(self._waits.pop(0))
        self._answers.clear()
        self._closed_into.cache_clear()
        self.read_ahead.pop(commit, None)
        return True

    def first_pull(self, chain: Sequence[str], index: int) -> MergedPull | None:
        """Returns the pull request of ``chain[index]``. Some forges tie only a rebase's last commit to it."""
        last = index + (0 if self.forge.ties_every_commit else _LONGEST_REBASE)
        pull = next(filter(None, map(self.pull_of, chain[index : last + 1])), None)
        return pull if pull and pull.merge_commit_sha in chain[index:] else None

    def step_of(self, pull: MergedPull, chain: Sequence[str]) -> MergedStep:
        """Returns the commits of the chain that the pull request brought by itself."""
        end = start = chain.index(pull.merge_commit_sha)
        if len(self.commit(chain[end]).parent_ids) == 1:
            # A rebase keeps each commit's author and date. A squash matches none, and stays one commit.
            marks = self._marks(pull.number).copy()
            while start > 0 and marks[mark := _mark(self.commit(chain[start]))] > 0:
                marks[mark] -= 1
                start -= 1
        return MergedStep(chain[min(start, end - 1)], chain[end], pull.number)

    def fetch_heads(self, numbers: Iterable[int]) -> None:
        """Fetches the heads of these pull requests all at once, as far as the forge has them."""
        references = self._history.repository.git.references
        refs = [ref for number in numbers if (ref := f"refs/pull/{number}/head") not in references]
        if refs:
            specs = "".join(f"+{ref}*:{ref}*\n" for ref in refs)  # A pattern may match nothing.
            self._fetched_repo.remote(
                "fetch", "--quiet", "--no-tags", "--stdin", "--", self._fetched_repo.url, stdin=specs
            )

    def fetched(self, number: int) -> MergedPull:
        """Returns the pull request with the head that was merged. Gitea reports the branch's present head."""
        pull, head = self.pulls[number], self._head_of(number)
        if head is None:
            raise OutsideError(f"the forge has no refs/pull/{number}/head, which its admin must restore")
        return msgspec.structs.replace(pull, head=msgspec.structs.replace(pull.head, sha=head))

    def with_people(self, number: int) -> MergedPull:
        """Returns a merged pull request with its author and whoever merged it, as the REST API names them."""
        pull = self._stacked.get(number) or self.pulls[number]
        # GraphQL may have another login for a bot.
        names_a_bot = any(user and user.is_bot for user in (pull.user, pull.merged_by))
        return self._merged_pull(number) if pull.merged_by is msgspec.UNSET or names_a_bot else pull

    def author_of(self, sha: str) -> str | None:
        """Returns the login, in lower case, to which the forge ties the address of a commit's author."""
        known = self.forge.logins_by_address
        address = self.commit(sha).author.raw_email.decode(errors="replace").lower()
        if address not in known:
            user = self.forge.commit(sha).author
            known[address] = user.login.lower() if user else ""
        return known[address] or None

    def commit(self, sha: str) -> pygit2.Commit:
        commit = self._history.repository.git.get(sha)
        if not isinstance(commit, pygit2.Commit):
            raise OutsideError(f"commit {sha[:12]} could not be fetched")
        return commit

    def _pulls_of(self, commit: str) -> list[MergedPull]:
        """Asks the forge. Gitea names only one, which may have moved another branch up to the commit."""
        named = self.forge.pulls_of(commit)
        if self.forge.ties_every_commit or all(pull.trunk == self.branch for pull in named):
            return named
        return [pull for pull in self._closed_into(self.branch) if pull.merge_commit_sha == commit] or named

    def _brought_by(self, commit: str, tied: Sequence[MergedPull]) -> MergedPull | None:
        """Returns the pull request whose head a merge commit brought in.

        A forge also marks one as merged whose commits came as a part of another, and Gitea names only one.
        """
        parents = self.commit(commit).parent_ids
        if len(parents) != 2:
            return None
        brought = str(parents[1])
        if own := next((pull for pull in tied if self._head_of(pull.number) == brought), None):
            return own
        others = (self._merged_pull(int(number)) for head, number in self._all_heads if head == brought)
        landed = (pull for pull in others if pull.merged_at and pull.merge_commit_sha == commit)
        return next((pull for pull in landed if pull.base.ref == self.branch), None)

    @cached_property
    def _all_heads(self) -> list[tuple[str, str]]:
        """Returns the head and the number of every pull request, which takes none of the token's requests."""
        listed = self._fetched_repo.remote("ls-remote", "--", self._fetched_repo.url, "refs/pull/*/head")
        return _PULL_HEAD.findall(listed)

    def _head_of(self, number: int) -> str | None:
        self.fetch_heads([number])
        ref = self._history.repository.git.references.get(f"refs/pull/{number}/head")
        return None if ref is None else str(ref.target)

    def _marks_of(self, number: int) -> Counter[tuple[bytes, int]]:
        self.fetched(number)
        git, listed = self._history.repository.git, self._thread(number).commits
        return Counter(_mark(self.commit(each.sha)) for each in listed if each.sha in git)


def _mark(commit: pygit2.Commit) -> tuple[bytes, int]:
    return commit.author.raw_email, commit.author.time

"""This module asks the forge how each commit reached the default branch, and what was said about it."""

from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import replace
from datetime import UTC, datetime
from functools import cache
from itertools import tee

import msgspec

from kernos_gitops.forges.errors import ignoring
from kernos_gitops.forges.shapes import Push, Status, User
from kernos_gitops.gate.earlier_terms import earlier_terms
from kernos_gitops.gate.people import contributors, people_of
from kernos_gitops.gate.release.issues import PushIssues
from kernos_gitops.gate.release.merges import Merges
from kernos_gitops.gate.release.stacks import Stacks
from kernos_gitops.gate.run import Connection
from kernos_gitops.gate.status import CONTEXT
from kernos_gitops.gate.thread import Thread
from kernos_gitops.git.change import merged
from kernos_gitops.git.own_commits import governing_commits
from kernos_gitops.git.snapshot import snapshot
from kernos_gitops.release.evidence import MergedStep
from kernos_gitops.release.history import GitHistory
from kernos_gitops.release.sources import ForgeFacts, ReviewedChange
from kernos_gitops.review.inputs import Comment, People

LONG_AGO = datetime.fromtimestamp(0, UTC)
"""This date stands for the time of a direct push, since every approval of one is late."""
_DELETED = "ghost"
"""Both forges show a deleted account under this login."""


class ForgeArchive:
    """Fetches the branch, and asks the forge each question once. Make a new one to look again."""

    def __init__(self, connection: Connection) -> None:
        forge, fetched_repo = connection.forge, connection.fetched_repo
        self.forge, self._connection = forge, connection
        branch = forge.default_branch
        fetched_repo.fetch([branch])
        self.tip, self.history = fetched_repo.tip(branch), GitHistory(fetched_repo.repository())
        self.issues = PushIssues(forge)
        self.threads: dict[int, Thread] = {}
        self._reviewed: set[int] = set()
        self.merges = Merges(connection, self.history, self.thread)
        self.stacks = Stacks(self.merges, self.history)
        (self._pushes,) = tee(forge.pushes(branch), 1)
        self.reviewed_change = cache(self._reviewed_change)
        self.facts = cache(self._facts)
        self.is_as_proposed = cache(self._is_as_proposed)
        self.below = cache(self._below)

    def merged_step(self, chain: Sequence[str], index: int) -> MergedStep:
        while True:
            pull = self.merges.first_pull(chain, index)
            found = pull and self.stacks.step_of(pull, chain)
            if found and found.base in chain[:index]:
                return found
            if not self.merges.waited_for(chain[index]):
                return MergedStep(chain[index - 1], chain[index])

    def thread(self, number: int, *, reviews: bool = True) -> Thread:
        return self.threads.setdefault(number, Thread(self.forge, number, reviews=reviews))

    def holds_a_rejection(self, step: MergedStep) -> bool:
        if step.pull_request:
            return self.thread(step.pull_request).holds_a_rejection()
        return self._is_disputed(step.head)

    def has_moved(self) -> bool:
        """Whether a command was added, edited or deleted in a thread that a step's review has read."""
        return any(self.threads[number].has_moved() for number in sorted(self._reviewed))

    def people(self, step: MergedStep, *, co_authors: bool = True) -> People:
        """Returns who had a hand in the step. Tags of earlier versions did not count co-authors."""
        if step.pull_request is None:
            makers = self._pusher_and_contributors(step, co_authors)
            terms = cache(lambda: earlier_terms(self.history.repository, step.base, [step.head]))
            teams = self.forge.team_members
            return People(None, makers, self.forge.permission, earlier_terms=terms, team_members=teams)
        pull = self.merges.fetched(step.pull_request)
        # Its replaced heads count though nobody wrote a command here, since a joined step has other pages.
        people = people_of(self._connection, pull, step.base, self.thread(pull.number), to_name=True)
        if not co_authors:
            people = replace(people, contributors=self._authors_and_committers(step.base, pull.head.sha))
        if not self.is_as_proposed(step, pull.head.sha):
            people = people.with_makers(self._pusher_and_contributors(step, co_authors))
        return people

    def comments_on_push(self, step: MergedStep, number: int) -> tuple[list[Comment], datetime]:
        """Returns an issue's comments from a direct push onwards, and the push's time if the forge shows it.

        Any writer can edit an old issue to name a new push, and the same change always has the same ids.
        """
        comments = self.thread(number, reviews=False).comments()
        arrived, is_certain = LONG_AGO, False
        for push in copy(self._pushes) if comments else ():
            # Only an older push without the commit shows that the list reaches back far enough.
            is_certain = not self.history.contains(push.after, step.head)
            if not is_certain:
                arrived = push.timestamp or LONG_AGO
            elif arrived <= min(comment.at for comment in comments):
                break  # Otherwise read on, as the branch may have been wound back and then restored.
        since = arrived if is_certain else LONG_AGO
        return [comment for comment in comments if comment.at >= since], since

    def _is_disputed(self, commit: str) -> bool:
        with ignoring(403):  # A token that may not read issues has opened none.
            if issue := self.issues.by_commit.get(commit):
                return self.thread(issue.number, reviews=False).holds_a_rejection()
        return False

    def _below(self, step: MergedStep) -> Sequence[MergedStep]:
        return self.stacks.below(step)

    def _reviewed_change(self, step: MergedStep) -> ReviewedChange:
        people = self.people(step)
        if step.pull_request is None:
            issue = self.forge.issue(step.issue) if step.issue else self.issues.by_commit.get(step.head)
            if issue is None:
                return ReviewedChange(step, (), people, self._connection.now(), LONG_AGO)
            self._reviewed.add(issue.number)
            comments, pushed = self.comments_on_push(step, issue.number)
            step = msgspec.structs.replace(step, issue=issue.number)
            return ReviewedChange(step, comments, people, max(issue.created_at, pushed), LONG_AGO)
        pull = self.merges.fetched(step.pull_request)
        # The forge may be slow to close the lower part of a stack.
        merged_at = pull.merged_at or self._connection.now()
        self._reviewed.add(pull.number)
        comments = self.thread(pull.number).comments(pull)
        # Only a status on the head that was merged shows that the change was there before the merge.
        statuses = self.forge.statuses(pull.head.sha, CONTEXT)
        started = (
            statuses[0].created_at if statuses and self.is_as_proposed(step, pull.head.sha) else merged_at
        )
        # A merge queue goes by the status of the commit that lands.
        was_green = _is_green(statuses, merged_at) or (
            step.head != pull.head.sha and _is_green(self.forge.statuses(step.head, CONTEXT), merged_at)
        )
        return ReviewedChange(step, comments, people, started, merged_at, pull.created_at, was_green)

    def _facts(self, step: MergedStep, at: datetime | None = None) -> ForgeFacts:
        if step.pull_request:
            pull = self.merges.with_people(step.pull_request)
            return ForgeFacts(_login(pull.user), _login(pull.merged_by or None), pull.merged_at)
        if len(self.history.chain(step.base, step.head)) > 2:
            return ForgeFacts()  # A run of commits that only add cases has no one author or push.
        author = self.merges.author_of(step.head)
        arrivals = self._arrivals(step)
        push, is_first = next(arrivals)
        if push is None or not (is_first or push.after == step.head):
            return ForgeFacts(author)
        if at and push.timestamp != at:
            push = next((each for each, _ in arrivals if each and each.timestamp == at), push)
        return ForgeFacts(author, _login(push.actor), push.timestamp)

    def _arrivals(self, step: MergedStep) -> Iterator[tuple[Push | None, bool]]:
        """Yields each push that brought the step, newest first, and whether the list reaches back beyond it.

        There are several if the branch was wound back and restored. None stands for a stretch without one.
        """
        oldest = None
        pushes: Iterator[Push] = copy(self._pushes)  # The copies share the pages that have been read.
        for push in pushes:
            if self.history.contains(push.after, step.head):
                oldest = push
            elif self.history.contains(step.head, push.after):
                yield oldest, True
                oldest = None
        yield oldest, False

    def _is_as_proposed(self, step: MergedStep, head: str) -> bool:
        """Whether the merge is just the pull request. Someone who merges by hand can add their own edits."""
        repository = self.history.repository
        if step.head == head:
            return True
        # Broken settings do not say which files to compare.
        made = snapshot(repository.tree(step.head))
        return not made.settings_problems and merged(repository, step.base, head).after.files == made.files

    def _pusher_and_contributors(self, step: MergedStep, co_authors: bool) -> frozenset[str]:
        """Returns who made the step's commits, and who pushed them: anyone can put any address on one."""
        push, _ = next(self._arrivals(step))
        pusher = push.actor.login if push and push.actor else None
        made = contributors(self._connection, step.base, step.head).everyone
        made = made if co_authors else self._authors_and_committers(step.base, step.head)
        return made | {pusher} if pusher else made

    def _authors_and_committers(self, base: str, head: str) -> frozenset[str]:
        """Returns the authors and committers alone. Their addresses must have been looked up before."""
        commits = governing_commits(self.history.repository, base, head)
        addresses = (who.raw_email for commit in commits for who in (commit.author, commit.committer))
        logins = (self.forge.logins_by_address[each.decode(errors="replace").lower()] for each in addresses)
        return frozenset(filter(None, logins))


class ReleaseArchive(ForgeArchive):
    """Keeps a commit a direct push if someone rejected it on its issue, whichever pull request claims it.

    A slow forge names the pull request late, and on Gitea a rebase can seem to include a cherry-pick.
    That pull request counts as a lower one of a stack, so the change must pass on both pages.
    """

    def __init__(self, connection: Connection) -> None:
        super().__init__(connection)
        self._claims: dict[str, MergedStep] = {}

    def merged_step(self, chain: Sequence[str], index: int) -> MergedStep:
        found = super().merged_step(chain, index)
        commits = chain[chain.index(found.base) + 1 : chain.index(found.head) + 1]
        if found.pull_request and any(map(self._is_disputed, commits)):
            self._claims[chain[index]] = found
            return MergedStep(chain[index - 1], chain[index])
        return found

    def _below(self, step: MergedStep) -> Sequence[MergedStep]:
        claim = None if step.pull_request else self._claims.get(step.head)
        return (*self.stacks.below(claim), claim) if claim else self.stacks.below(step)


def _is_green(statuses: Sequence[Status], at: datetime) -> bool:
    return [each.state for each in statuses if each.created_at <= at][-1:] == ["success"]


def _login(user: User | None) -> str | None:
    return user.login if user and user.login.lower() not in ("", _DELETED) else None

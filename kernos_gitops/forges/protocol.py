"""This protocol is all that the gate asks of a forge. ``connect.py`` gives the one for GitHub and Gitea."""

from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Protocol

from kernos_gitops.core.lfs import KeepObject, LfsPointer
from kernos_gitops.forges import shapes
from kernos_gitops.forges.environment import Environment
from kernos_gitops.forges.shapes import BulkReading, Commit, Issue, MergedPull, Post, Pull, Status
from kernos_gitops.review.inputs import Permission

PULLS_A_QUERY, COMMITS_A_QUERY = 20, 100
"""One bulk read takes no more. GitHub gives it ten seconds, and a pull request can bring 100 comments."""


class Forge(Protocol):
    """A forge serves one repository for one run. Any method may raise ``ForgeError``.

    A method that creates something takes ``find``. After an outage it calls that to see whether the
    request took effect, and only then tries again.
    """

    env: Environment
    logins_by_address: dict[str, str]
    """This maps each e-mail address that was looked up in this run to its login, or to the empty text."""
    merge_lag: tuple[int, ...]
    """These are the seconds to wait, time after time, for a fresh merge to be tied to its pull request."""
    ties_every_commit: bool
    """Whether each commit is tied to all its pull requests. If not, only a merge's last is, and to one."""
    reads_in_bulk: bool
    """Whether the three ``read_`` methods can be used. What they leave out must be asked for on its own."""

    @property
    def default_branch(self) -> str: ...
    @property
    def account(self) -> str | None:
        """Returns the login of the person whose token this is, or None for an App's or a workflow's token."""

    @property
    def dedicated_app(self) -> str | None:
        """Returns the login of the App whose token this is, unless it is the one that all workflows share."""

    def assume_reader(self, default_branch: str | None) -> None:
        """Stops treating the token's account as the gate's. A default branch, if given, saves a request."""

    def statuses(self, sha: str, context: str) -> list[Status]:
        """Returns a commit's statuses of one context, oldest first."""

    def add_status(self, sha: str, status: shapes.NewStatus, find: Callable[[], bool]) -> Status | None:
        """Posts a commit status. Returns None if it is there, but the reply was lost or is unreadable."""

    def pull(self, number: int) -> Pull: ...
    def open_pulls(self, *, twice: bool = False) -> list[Pull]:
        """Returns the open pull requests by number. ``twice`` makes sure that paging has hidden none."""

    def open_pulls_singly(self) -> Iterator[Pull]:
        """Yields the open pull requests at a request each, for when their own list fails."""

    def merged_pull(self, number: int) -> MergedPull:
        """Returns a pull request with who merged it."""

    def pulls_of(self, sha: str) -> list[MergedPull]:
        """Returns the pull requests that the forge ties to a commit."""

    def pulls_from(self, branch: str) -> list[MergedPull]:
        """Returns the open and closed pull requests that propose a branch. It may return others too."""

    def closed_pulls_into(self, branch: str) -> list[MergedPull]:
        """Returns all the closed pull requests into a branch, which can take many requests."""

    def timeline(self, number: int) -> shapes.Timeline:
        """Returns a pull request's timeline. It is empty where the forge has none."""

    def commit(self, sha: str) -> Commit: ...
    def commits(self, number: int) -> list[Commit]:
        """Returns a pull request's commits. GitHub lists only the first 250."""

    def pushes(self, branch: str) -> Iterator[shapes.Push]:
        """Yields the pushes to a branch, newest first. An older server keeps no such list."""

    def push_reach(self, before: str, after: str) -> shapes.Reach:
        """Returns which green statuses a push may have made stale; all of them if the forge cannot say."""

    def files_url(self, sha: str) -> str:
        """Returns the web address under which a commit's files are shown."""

    def download_lfs(
        self, pointers: Collection[LfsPointer], keep: KeepObject, pull: int | None
    ) -> dict[LfsPointer, str]:
        """Hands Git LFS objects to ``keep``, and returns the forge's words for each that it does not have.

        With ``pull``, it asks only that pull request's fork, and nobody if there is no such store.
        """

    def comments(self, number: int) -> list[Post]: ...
    def reviews(self, number: int) -> list[Post]: ...
    def line_comments(self, number: int, reviews: Sequence[Post]) -> list[Post]:
        """Returns the comments on lines of the diff, given the pull request's submitted reviews."""

    def post_details(self, posts: Sequence[Post]) -> dict[str, shapes.PostDetails] | None:
        """Returns the details by node id, without deleted posts. Returns None where the forge has none."""

    def add_comment(self, number: int, body: str, find: Callable[[], Post | None]) -> Post: ...
    def delete_comment(self, comment: Post) -> None: ...
    def edit_comment(self, comment: Post, body: str) -> bool:
        """Replaces a comment's text. Returns False if the comment has been deleted."""

    def react(self, posts: list[Post]) -> None:
        """Puts a thumbs-up on the last few of these comments and reviews."""

    def issue(self, number: int) -> Issue | None: ...
    def open_issue(self, title: str, body: str, find: Callable[[], Issue | None]) -> Issue: ...
    def edit_issue(self, number: int, changes: dict[str, str]) -> None: ...
    def own_issues(self) -> list[Issue]:
        """Returns the open and closed issues that this token or the workflow opened, oldest first."""

    def is_us(self, user: shapes.User) -> bool:
        """Whether this is the account that the gate writes as."""

    def permission(self, login: str, *, cheaply: bool = False) -> Permission:
        """Returns someone's access. With ``cheaply``, it may say ``unknown`` to save a request."""

    def cannot_write(self, login: str) -> bool:
        """Whether the forge says that someone cannot write. This is only for wording, so it never fails.

        It spends few requests, and has no effect on what ``permission`` says.
        """

    def team_members(self, team: str) -> frozenset[str]:
        """Returns the logins in ``org/slug``, in lower case, or raises ``UnreadableTeamError``."""

    def forget_access(self) -> None:
        """Drops the permissions and teams that were read so far, so that they are asked for again."""

    def co_author_logins(self, sha: str, address: str, count: Callable[[], None]) -> dict[str, str]:
        """Returns logins by address, in lower case, with this co-author's if the forge finds the address.

        It calls ``count`` before each request, and asks the same question only once in a run.
        """

    def read_pulls(self, numbers: Sequence[int], commits: Sequence[str], context: str) -> BulkReading:
        """Reads the threads of pull requests, and each commit's latest status of one context."""

    def read_history(self, number: int) -> shapes.ThreadParts:
        """Reads a pull request's commits and timeline together."""

    def read_merges(self, numbers: Sequence[int], commits: Sequence[str]) -> BulkReading:
        """Reads the threads of pull requests or issues, and each commit's pull requests and accounts."""

"""What the fake remembers."""

from dataclasses import dataclass, field
from datetime import datetime

ACTIONS = "github-actions[bot]"
SCOPES = frozenset({"contents", "issues", "pull-requests", "statuses"})


def email(login):
    return f"{login.lower()}@example.com"


def stamp(moment):
    return moment and moment.strftime("%Y-%m-%dT%H:%M:%SZ")


@dataclass
class Token:
    login: str
    writes: frozenset
    reads_teams: bool = False


@dataclass(eq=False)
class Comment:
    """An issue comment or, with a ``state``, a review. A ``login`` of None is a deleted account."""

    id: int
    issue: "Issue" = field(repr=False)
    login: str | None
    body: str
    created_at: datetime
    updated_at: datetime
    edited_at: datetime | None = None
    editor: str | None = None
    via_email: bool = False
    hidden: bool = False
    state: str | None = None
    commit: str | None = None
    stale_at: str | None = None
    """The pushed commit for which the rule on stale approvals dismissed this review."""
    reactions: list = field(default_factory=list)
    """Pairs of a login and a REST name such as ``+1``."""

    @property
    def node_id(self):
        return f"{'PRR' if self.state else 'IC'}_{self.id}"


@dataclass(eq=False, kw_only=True)
class Issue:
    number: int
    author: str
    title: str
    body: str = ""
    state: str = "open"
    created_at: datetime
    comments: list = field(default_factory=list, repr=False)


@dataclass(eq=False, kw_only=True)
class Pull(Issue):
    branch: str
    base: str
    head: str
    base_sha: str
    """The base's tip when the head last moved. Like GitHub's, it lags."""
    fork: bool = False
    draft: bool = False
    merged_at: datetime | None = None
    merged_by: str | None = None
    merge_commit: str | None = None
    onto: str | None = None
    """The base's tip just before the merge."""
    reviews: list = field(default_factory=list, repr=False)
    line_comments: list = field(default_factory=list, repr=False)
    trunk: str | None = None
    """The branch that its stack lands on, if it is in one."""
    replaced_heads: list = field(default_factory=list, repr=False)
    """The heads that forced pushes replaced, oldest first."""


@dataclass
class Status:
    id: int
    sha: str
    state: str
    context: str
    description: str | None
    target_url: str | None
    login: str
    created_at: datetime


@dataclass
class MergeGroup:
    head: str
    base_sha: str
    ref: str
    base: str
    pulls: list
    """Each pull request so far in the queue, with the commit that merges it."""

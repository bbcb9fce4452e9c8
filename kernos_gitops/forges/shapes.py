"""These are the parts of the forge's replies that the gate reads, in the same form for every forge."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Annotated, Literal, TypeAlias

import msgspec

Sha: TypeAlias = Annotated[str, msgspec.Meta(pattern=r"^[0-9a-f]{40}\Z")]
State: TypeAlias = Literal["success", "pending", "failure", "error"]
Reach: TypeAlias = Literal["nothing", "reviews", "everything"]
"""A push may make no green stale, only those that rest on a review, or those of any pull request."""

ACTIONS = "github-actions[bot]"
"""A workflow's own token writes under this login."""


class User(msgspec.Struct, frozen=True):
    login: str = ""
    type: str | None = None

    @property
    def is_bot(self) -> bool:
        return self.type == "Bot" or self.login.endswith("[bot]")


class RepositoryInfo(msgspec.Struct, frozen=True):
    default_branch: str
    owner: User | None = None


class Head(msgspec.Struct, frozen=True):
    sha: str
    ref: str | None = None


class Base(msgspec.Struct, frozen=True):
    """A base is the branch that a pull request names. The forge's ``sha`` for it lags, so git is asked."""

    ref: str


class Stack(msgspec.Struct, frozen=True):
    base: Base


class Pull(msgspec.Struct, frozen=True):
    number: int
    state: str
    head: Head
    base: Base
    user: User | None = None
    merged_at: datetime | None = None
    created_at: datetime | None = None
    body: str | None = None
    stack: Stack | None = None

    @property
    def trunk(self) -> str:
        """Returns the branch that it is merged into and judged against. In a stack, that is not its base."""
        return self.stack.base.ref if self.stack else self.base.ref


class NamedHead(Head, frozen=True):
    label: str | None = None
    """On GitHub, this is ``OWNER:BRANCH``."""


class MergedPull(Pull, frozen=True):
    """This adds what a release needs. ``Pull`` lacks it, so that two readings of one compare as equal.

    The merge commit changes by itself, and two heads of one commit can have different labels.
    """

    head: NamedHead
    merge_commit_sha: str | None = None
    merged_by: User | msgspec.UnsetType | None = msgspec.UNSET
    """GitHub leaves this out of its lists of pull requests."""


class Issue(msgspec.Struct, frozen=True):
    number: int
    state: str
    created_at: datetime
    user: User | None = None
    body: str | None = None


class Push(msgspec.Struct, frozen=True):
    """A push is any update of a branch."""

    after: str
    actor: User | None = None
    timestamp: datetime | None = None


class Post(msgspec.Struct, frozen=True):
    """A post is a comment or a review."""

    id: int
    node_id: str | None = None
    user: User | None = None
    body: str | None = None
    html_url: str | None = None
    created_at: datetime | None = None
    updated_at: datetime | None = None
    submitted_at: datetime | None = None
    state: str | None = None
    """Only a review has a state."""
    dismissed: bool = False
    comments_count: int = 0
    """On Gitea, this counts a review's comments on lines of the diff."""

    @property
    def key(self) -> str:
        return f"{'comment' if self.state is None else 'review'}/{self.id}"

    @property
    def at(self) -> datetime | None:
        """Returns when it was posted, or None for a review that has not been submitted."""
        return None if self.state == "PENDING" else self.submitted_at or self.created_at


class _Reactions(msgspec.Struct, rename="camel"):
    content: str
    viewer_has_reacted: bool


class PostDetails(msgspec.Struct, rename="camel"):
    """These are the facts about a comment or review that only GitHub tells."""

    id: str
    last_edited_at: str | None
    created_via_email: bool
    reaction_groups: list[_Reactions] | None = None

    @property
    def acknowledged(self) -> bool:
        """Whether the post has the gate's thumbs-up."""
        return any(g.content == "THUMBS_UP" and g.viewer_has_reacted for g in self.reaction_groups or ())


class Commit(msgspec.Struct, frozen=True):
    """A commit names the accounts to which the forge ties its e-mail addresses."""

    sha: str
    author: User | None = None
    committer: User | None = None


class Status(msgspec.Struct, frozen=True):
    state: str
    context: str
    created_at: datetime
    id: int = 0
    description: str | None = None
    creator: User | None = None
    target_url: str | None = None


class NewStatus(msgspec.Struct, frozen=True, omit_defaults=True):
    state: State
    context: str
    description: str
    target_url: str | None = None


@dataclass(frozen=True)
class Timeline:
    """A timeline holds what happened to a pull request, beyond what its comments show."""

    earlier_heads: tuple[str, ...] = ()
    """Forced pushes replaced these heads. The newest is first."""
    stale_reviews: frozenset[int] = frozenset()
    """The rule on stale approvals dismissed these reviews, and not a person."""
    unedited_reviews: dict[int, str] | None = None
    """On Gitea, this holds the text of each review that was never edited or deleted."""
    submitted_at: dict[int, datetime] = field(default_factory=dict)
    """On Gitea, this says when each review was submitted. Its own date is that of its first draft."""
    has_every_head: bool = True
    """It is false if there may have been forced pushes whose heads the forge does not name."""


@dataclass
class ThreadParts:
    """A bulk read gives these parts of a pull request or issue. One that it did not get whole is None."""

    posts: tuple[list[Post], list[Post], dict[str, PostDetails]] | None = None
    """These are the comments, the reviews, and the details of both."""
    commits: list[Commit] | None = None
    timeline: Timeline | None = None


@dataclass(frozen=True)
class BulkReading:
    """One bulk read gives threads by number, and by commit its latest status or its pull requests."""

    threads: dict[int, ThreadParts]
    statuses: dict[str, Status | None] = field(default_factory=dict)
    pulls: dict[str, list[MergedPull]] = field(default_factory=dict)

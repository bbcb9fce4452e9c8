"""The parts of the forge's replies that we read."""

from __future__ import annotations

from datetime import datetime
from typing import Annotated, Literal, TypeAlias

import msgspec

Sha: TypeAlias = Annotated[str, msgspec.Meta(pattern=r"^[0-9a-f]{40}\Z")]
State: TypeAlias = Literal["success", "pending", "failure", "error"]


class User(msgspec.Struct, frozen=True):
    login: str = ""
    type: str | None = None

    @property
    def is_bot(self) -> bool:
        return self.type == "Bot" or self.login.endswith("[bot]")


class Head(msgspec.Struct, frozen=True):
    sha: str


class Base(msgspec.Struct, frozen=True):
    """The forge's own ``sha`` for a base lags, so git is asked for the tip."""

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
        """The branch that it lands on, and whose rules it must meet. In a stack, that is not its base."""
        return self.stack.base.ref if self.stack else self.base.ref


class NamedHead(Head, frozen=True):
    label: str | None = None
    """On GitHub, ``OWNER:BRANCH``."""


class MergedPull(Pull, frozen=True):
    """``Pull`` leaves these out: one changes by itself, and heads of one commit must compare as equal."""

    head: NamedHead
    merge_commit_sha: str | None = None


class Issue(msgspec.Struct, frozen=True):
    number: int
    state: str
    created_at: datetime
    user: User | None = None
    body: str | None = None


class Push(msgspec.Struct, frozen=True):
    """Any update of a branch."""

    after: str
    actor: User | None = None


class Post(msgspec.Struct, frozen=True):
    """A comment or a review."""

    id: int
    node_id: str | None = None
    user: User | None = None
    body: str | None = None
    html_url: str | None = None
    created_at: datetime | None = None
    updated_at: datetime | None = None
    submitted_at: datetime | None = None
    state: str | None = None
    """Only a review has one."""
    dismissed: bool = False
    comments_count: int = 0
    """On Gitea, how many comments on lines of the diff a review holds."""

    @property
    def key(self) -> str:
        return f"{'comment' if self.state is None else 'review'}/{self.id}"

    @property
    def at(self) -> datetime | None:
        """None for a review that has not been submitted."""
        return None if self.state == "PENDING" else self.submitted_at or self.created_at


class Commit(msgspec.Struct, frozen=True):
    """The accounts are those to which the forge ties the commit's e-mail addresses."""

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

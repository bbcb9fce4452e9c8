"""Where the review of a change stands. Rebuilt on every run, never stored."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, TypeAlias

from kernos_gitops.core.approvers import Approver

Basis: TypeAlias = Literal["writer", "approver", "escalation", "admin", "self"]
"""Why a person's word counts. ``admin`` is the way out of a dead end and ``self`` is self-review."""


@dataclass(frozen=True)
class Ruling:
    """An approval or rejection that counts."""

    login: str
    decision: Literal["approved", "rejected"]
    reason: str
    at: datetime
    basis: Basis
    comment: str
    """The forge's name for the comment or review that holds it."""
    url: str | None = None
    late: bool = False
    """It was written after the change was merged."""


@dataclass(frozen=True)
class ItemReview:
    state: Literal["open", "approved", "rejected"]
    rulings: tuple[Ruling, ...] = ()
    approved_flips: int = 0
    """While it is being approved flip by flip: how many are done."""
    deciders: tuple[str, ...] = ()
    """The logins that may decide, where the set names an approver."""
    admin_may_decide: bool = False
    due_at: datetime | None = None
    """Once it has escalated, the second deadline."""
    escalated_to: Approver | None = None
    escalated_at: datetime | None = None
    escalation_logins: tuple[str, ...] = ()
    """The logins that ``escalated_to`` stands for, less those who may not review this change."""


@dataclass(frozen=True)
class Refusal:
    """A command that does not count."""

    login: str
    explanation: str
    """Why, and what to do. Plain text, which may hold users' text."""
    comment: str
    url: str | None = None
    lapsed: bool = False
    """It approves a well-formed id that this change does not have, or no longer has."""
    dropped_rejection: bool = False
    """It rejects an item of this change, but its writer has no write permission, or is not its approver."""


@dataclass(frozen=True)
class ReviewState:
    items: Mapping[str, ItemReview]
    """By item id, for every item."""
    refusals: tuple[Refusal, ...] = ()
    accepted: tuple[str, ...] = ()
    """The comments that hold a command that counts."""
    started: datetime | None = None
    """When the clock of the SLA started."""

    @property
    def gate(self) -> Literal["success", "pending", "failure"]:
        states = {item.state for item in self.items.values()}
        return "failure" if "rejected" in states else "pending" if "open" in states else "success"

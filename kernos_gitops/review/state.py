"""Defines where the review of a change stands. It is rebuilt on every run, and never stored."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, TypeAlias

from kernos_gitops.core.approvers import Approver
from kernos_gitops.review.referral import Referral

Basis: TypeAlias = Literal["writer", "approver", "escalation", "admin", "self"]
"""A basis says why a person may decide. ``admin`` is the way out of a dead end; ``self`` is self-review."""
EndingKind: TypeAlias = Literal["lifted", "dismissed", "lost_access"]


@dataclass(frozen=True)
class Ruling:
    """A ruling is an approval or rejection that counts."""

    login: str
    decision: Literal["approved", "rejected"]
    reason: str
    at: datetime
    basis: Basis
    comment: str
    """This is the forge's name for the comment or review that holds it."""
    url: str | None = None
    late: bool = False
    """Whether it was written after the change was merged."""
    teams: tuple[str, ...] = ()
    """The forge lists its writer in these teams, of those that the item's terms name."""


@dataclass(frozen=True)
class Ending:
    """An ending says how a rejection ended, and by which command. A loss of access has no command."""

    kind: EndingKind
    login: str | None = None
    reason: str | None = None
    at: datetime | None = None
    comment: str | None = None
    url: str | None = None

    @classmethod
    def by(cls, kind: EndingKind, ruling: Ruling) -> Ending:
        return cls(kind, ruling.login, ruling.reason, ruling.at, ruling.comment, ruling.url)


@dataclass(frozen=True)
class Rejection:
    """A rejection is a person's "no" to some ids. It is kept after it has ended."""

    ids: tuple[str, ...]
    login: str
    reason: str
    at: datetime
    comment: str
    url: str | None = None
    ending: Ending | None = None
    items: tuple[str, ...] = ()
    """Its ids stand for these items. There are none if the ids are gone, or its writer has no access."""
    awaited: tuple[str, ...] = ()
    """While it holds the change, its writer has yet to approve these items."""

    @property
    def holds_the_change(self) -> bool:
        """Whether it stands though its ids are gone, and so blocks every item."""
        return self.ending is None and not self.items


@dataclass(frozen=True)
class ItemReview:
    state: Literal["open", "approved", "rejected"]
    rulings: tuple[Ruling, ...] = ()
    approved_flips: int = 0
    """This many flips are approved, while the item is being approved flip by flip."""
    deciders: tuple[str, ...] = ()
    """These logins may decide, where an approver is named."""
    admin_may_decide: bool = False
    due_at: datetime | None = None
    """This is the deadline, or the second one once the item has escalated."""
    escalated_to: tuple[Approver, ...] = ()
    escalated_at: datetime | None = None
    escalation_logins: tuple[str, ...] = ()
    """These are the logins that ``escalated_to`` stands for, less those who may not review this change."""
    is_new: bool = False
    """Whether it came with the latest change to the pull request's items. No verdict rests on this."""
    approvers: tuple[str, ...] = ()
    """These are the deciders without an escalation. If too few can write, an admin may fill a place."""
    needed: int = 1
    """This many different people must approve."""
    approved_by: tuple[str, ...] = ()
    """These logins, in lower case, have each approved the whole item, and each fills a place."""

    @property
    def awaited(self) -> tuple[str, ...]:
        """Returns the deciders who have not approved yet."""
        return tuple(login for login in self.deciders if login not in self.approved_by)

    @property
    def admin_places(self) -> int:
        """Returns how many of the places that are still open only a repository admin can fill."""
        if not self.admin_may_decide or self.state == "approved":
            return 0
        admins = {each.login.lower() for each in self.rulings if each.basis == "admin"}
        return max(0, self.needed - len(self.approvers) - len(admins.intersection(self.approved_by)))


@dataclass(frozen=True)
class Refusal:
    """A refusal is the answer to a command that does not count."""

    login: str
    explanation: str
    """It says why, and what to do. It is plain text, which may hold users' text."""
    comment: str
    url: str | None = None
    lapsed: bool = False
    """Whether it approves an id that this change is known to have had. A typo is no lapse."""
    dropped_rejection: bool = False
    """Whether it is a rejection, but its writer lacks write permission or is no approver."""
    topic: str | None = None
    """If the explanation can change while the mistake stays the same, this stands for it in a reply's key."""
    missing_ids: tuple[str, ...] = ()
    """It approves these ids, which the change does not have and which are no typo of one that it has."""
    referral: Referral | None = None
    """If the explanation names whom to ask, it was made from this."""


@dataclass(frozen=True)
class Lapse:
    """A lapse is an approval of something that an earlier report showed and the change no longer has."""

    login: str
    approved: str
    """This is the title of the edit as it was then. It is plain text, which may hold users' text."""
    successors: tuple[str, ...] = ()
    """These are the present items of the same rule. There are none if the edit is gone."""
    url: str | None = None


@dataclass(frozen=True)
class ReviewState:
    items: Mapping[str, ItemReview]
    """Every item has its review here, by its id."""
    refusals: tuple[Refusal, ...] = ()
    accepted: tuple[str, ...] = ()
    """These are the keys of the comments that hold a command that counts."""
    started: datetime | None = None
    """The clock of the SLA started at this time."""
    rejections: tuple[Rejection, ...] = ()
    """These are all the rejections, standing or ended, oldest first."""
    lapses: tuple[Lapse, ...] = ()
    """These are the lapsed approvals that are known, oldest first. No verdict rests on them."""

    @property
    def holding(self) -> list[Rejection]:
        """Returns the rejections that hold the whole change. Without an item there is nothing to hold."""
        return [each for each in self.rejections if each.holds_the_change and self.items]

    @property
    def gate(self) -> Literal["success", "pending", "failure"]:
        states = {item.state for item in self.items.values()}
        if "rejected" in states or self.holding:
            return "failure"
        return "pending" if "open" in states else "success"

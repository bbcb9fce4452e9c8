"""This module says in words where the review of an item stands."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal

from kernos_gitops.core.approvers import Approver
from kernos_gitops.core.text import counted, listed
from kernos_gitops.impact.model import Item
from kernos_gitops.review.state import Basis, ItemReview, Ruling

_LOGINS_NAMED = 8
_BASES: dict[Basis, str] = {
    "writer": "",
    "approver": "",
    "escalation": " after escalation",
    "admin": " as a repository admin, since nobody else qualifies",
    "self": " as a self-review, which the settings allow",
}


@dataclass(frozen=True)
class ReviewLine:
    kind: Literal["approved", "rejected", "open"]
    text: str
    reason: str | None = None
    url: str | None = None


def review_lines_of(item: Item, review: ItemReview | None) -> tuple[ReviewLine, ...]:
    """Returns a line on who is awaited, then the rejections, then the approvals."""
    if review is None:
        approver = item.review.approver
        needed = ReviewLine("open", f"Needs the approval of {approver_in_words(approver)}.")
        return (needed,) if approver else ()
    rulings = sorted(review.rulings, key=lambda ruling: ruling.decision != "rejected")
    lines = [_ruling(ruling, in_part=review.state == "open") for ruling in rulings]
    if review.state == "open":
        lines.insert(0, ReviewLine("open", _awaited(item, review)))
    elif review.state == "rejected":
        lines.append(ReviewLine("open", "A rejection stands until its author approves the same id."))
    return tuple(dict.fromkeys(lines))


def approver_in_words(approver: Approver | None) -> str:
    return f"the {approver.type} {approver.value}" if approver else "a reviewer with write access"


def _ruling(ruling: Ruling, *, in_part: bool) -> ReviewLine:
    verb = ruling.decision.capitalize() + (" in part" if in_part else "") + (" late" if ruling.late else "")
    text = f"{verb} by {ruling.login}{_BASES[ruling.basis]}"
    return ReviewLine(ruling.decision, text, ruling.reason, ruling.url)


def _awaited(item: Item, review: ItemReview) -> str:
    who = approver_in_words(item.review.approver)
    if review.escalated_to:
        who += f" or {approver_in_words(review.escalated_to)}"
    if review.deciders:
        logins = list(review.deciders[:_LOGINS_NAMED])
        if others := len(review.deciders) - len(logins):
            logins.append(counted(others, "other"))
        who += f" ({listed(logins, 'or')})"
    sentences = [f"Waiting for {who}."]
    if review.escalated_to:
        sentences.append("It was overdue, so it has escalated.")
    if review.admin_may_decide:
        sentences.append("Nobody qualifies, so a repository admin may decide.")
    if review.approved_flips:
        sentences.append(f"Approved so far: {review.approved_flips:,} of {counted(len(item.flips), 'flip')}.")
    if review.due_at:
        sentences.append(f"Due {_time(review.due_at)}.")
    return " ".join(sentences)


def _time(moment: datetime) -> str:
    return moment.astimezone(UTC).strftime("%Y-%m-%d %H:%M UTC")

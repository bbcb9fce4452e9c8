"""This module says in words where the review of an item stands, and what became of each rejection."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from kernos_gitops.config.settings import ReviewTerms
from kernos_gitops.core.approvers import Approver
from kernos_gitops.core.text import clip, counted, some_listed, utc_minute
from kernos_gitops.impact.model import Item
from kernos_gitops.review.state import Basis, ItemReview, Lapse, Rejection, Ruling

_LOGINS_NAMED = 8
_APPROVERS_NAMED = 4
_IDS_NAMED = 3
_REASON_WIDTH = 300
_BASES: dict[Basis, str] = {
    "writer": "",
    "approver": "",
    "escalation": " after escalation",
    "admin": " as a repository admin, since nobody else qualifies",
    "self": " as a self-review, which the settings allow",
}
_FILLS_A_PLACE = " as a repository admin, since too few others qualify"
_UNTIL = "A rejection stands until its writer approves the same id, or a repository admin dismisses it."


@dataclass(frozen=True)
class ReviewLine:
    kind: Literal["approved", "rejected", "open", "lapsed"]
    text: str
    reason: str | None = None
    url: str | None = None


def review_lines_of(item: Item, review: ItemReview | None) -> tuple[ReviewLine, ...]:
    """Returns a line on who is awaited, then the rejections, then the approvals."""
    if review is None:
        terms = item.terms
        return (
            (ReviewLine("open", f"Needs the approval of {terms_in_words(terms)}."),)
            if terms.is_guarded
            else ()
        )
    rulings = sorted(review.rulings, key=lambda ruling: ruling.decision != "rejected")
    lines = [_ruling(ruling, review) for ruling in rulings]
    if review.state == "open":
        lines[:0] = [
            ReviewLine("open", words) for words in (_awaited(item, review), *_progress(item, review))
        ]
    elif review.state == "rejected":
        lines.append(ReviewLine("open", _UNTIL))
    return tuple(dict.fromkeys(lines))


def rejection_in_words(rejection: Rejection) -> str:
    """Returns who rejected which ids and why, and how that ended if it has."""
    ids, ending = some_listed(rejection.ids, _IDS_NAMED), rejection.ending
    words = f"Rejected by {rejection.login} ({ids}): {_quoted(rejection.reason)}."
    if ending is None:
        return words
    if ending.kind == "lost_access":
        return f"{words} It does not count, since its writer lacks the access to decide it, or has lost that."
    return f"{words} {ending.kind.capitalize()} by {ending.login}: {_quoted(ending.reason or '')}."


def lapses_in_words(lapses: Sequence[Lapse], title: str) -> Iterator[str]:
    """Yields what people had approved, beside an edit that now has this title."""
    for approved in dict.fromkeys(each.approved for each in lapses):
        who = some_logins(each.login for each in lapses if each.approved == approved)
        if approved == title:
            yield f"{who} had approved the same heading, but this rule or one beside it has changed since"
        else:
            subject = "".join(title.partition(": ")[:2])
            yield f"{who} had approved an earlier version: {approved.removeprefix(subject) or approved}"


def who_can_act(item: Item, review: ItemReview | None) -> str:
    """Returns the people who can decide an open item, in as few words as will do."""
    if review and review.awaited:
        logins = some_logins(review.awaited, "or")
        return f"{logins}, and a repository admin" if _needs_an_admin_too(review) else logins
    if review and review.admin_may_decide:
        return "a repository admin"
    anyone = "any other reviewer" if review and review.approved_by else "any reviewer"
    return approvers_in_words(item.terms.approvers) if item.terms.approvers else anyone


def tally(item: Item, review: ItemReview | None) -> str | None:
    """Returns how many of its approvals an item has, if it takes more than one."""
    has, needed = (len(review.approved_by), review.needed) if review else (0, item.terms.approvals)
    return f"{has} of {needed} approvals" if needed > 1 else None


def _needs_an_admin_too(review: ItemReview) -> bool:
    return bool(review.admin_places) and len(review.approved_by) + len(review.awaited) < review.needed


def some_logins(logins: Iterable[str], joint: str = "and") -> str:
    return some_listed(list(dict.fromkeys(logins)), _LOGINS_NAMED, joint)


def _quoted(reason: str) -> str:
    return f"\u201c{clip(reason, _REASON_WIDTH)}\u201d"


def terms_in_words(terms: ReviewTerms) -> str:
    """Returns whose approval the terms for one direction take, and of how many people."""
    who = approvers_in_words(terms.approvers)
    if terms.approvals == 1:
        return who
    return f"{terms.approvals} different people" + (
        f", as {who}" if terms.approvers else " with write access"
    )


def approvers_in_words(approvers: Sequence[Approver]) -> str:
    named = [f"the {each.type} {each.value}" for each in approvers]
    return some_listed(named, _APPROVERS_NAMED, "or") or "a reviewer with write access"


def _ruling(ruling: Ruling, review: ItemReview) -> ReviewLine:
    in_part = review.state == "open" and ruling.login.lower() not in review.approved_by
    verb = ruling.decision.capitalize() + (" in part" if in_part else "") + (" late" if ruling.late else "")
    basis = _FILLS_A_PLACE if ruling.basis == "admin" and review.needed > 1 else _BASES[ruling.basis]
    text = f"{verb} by {ruling.login}{basis}"
    return ReviewLine(ruling.decision, text, ruling.reason, ruling.url)


def _awaited(item: Item, review: ItemReview) -> str:
    who = approvers_in_words(item.terms.approvers)
    if review.escalated_to:
        who += f" or {approvers_in_words(review.escalated_to)}"
    if review.awaited:  # A list of approvers beside their logins would be too long to read.
        logins = some_logins(review.awaited, "or")
        who = logins if len(item.terms.approvers) > 1 else f"{who} ({logins})"
    sentences = [f"It has {count}."] if (count := tally(item, review)) else []
    if review.admin_may_decide and not review.awaited:
        nobody = "nobody else" if review.approved_by else "nobody"
        sentences.append(f"Waiting for a repository admin, since {nobody} can act as {who}.")
    else:
        sentences.append(f"Waiting for {who}.")
    if review.escalated_to:
        sentences.append("It was overdue, so it has escalated.")
    if review.awaited and review.admin_may_decide and review.needed == 1:
        sentences.append("A repository admin may decide too.")
    elif review.awaited and review.admin_places:
        sentences.append(
            f"Too few qualify, so repository admins may fill {counted(review.admin_places, 'place')}."
        )
    if review.due_at:
        sentences.append(f"Due {utc_minute(review.due_at)}.")
    return " ".join(sentences)


def _progress(item: Item, review: ItemReview) -> Iterator[str]:
    if review.approved_flips:
        words = f"Approved so far: {review.approved_flips:,} of {counted(len(item.flips), 'flip')}."
        makes = "may also make" if item.may_cover_more else "also makes"
        unseen = f" It {makes} a change that no recorded case shows, so approve it by its own id."
        words += " Each person must approve them all." * (review.needed > 1)
        yield words + unseen * item.has_unseen_pair

"""Pools the approvals of several pull requests or issues into the review of one change.

Both ways keep an author from approving their own work on a neighbour's page. A merge queue's pull requests
are independent, so each is reviewed apart. A release's joined steps build on each other, so they are one.
"""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Protocol

from kernos_gitops.config.settings import ReviewTerms
from kernos_gitops.impact.model import Impact
from kernos_gitops.review.decide import review
from kernos_gitops.review.inputs import NOBODY, Comment, People
from kernos_gitops.review.requirement import LaterRequirements
from kernos_gitops.review.state import ItemReview, ReviewState

_PRECEDENCE = ("open", "approved", "rejected")


@dataclass(frozen=True, match_args=False)
class Discussion(Protocol):
    """A discussion is what was said about one merged change, and who made that change."""

    comments: Sequence[Comment]
    people: People
    started: datetime
    merged_at: datetime
    opened: datetime | None


def pool_apart(impact: Impact, reviews: Iterable[ReviewState], now: datetime) -> ReviewState:
    """Returns the state in which an item is rejected if any review rejects it, or else approved if any does.

    Each review must be of the items that its pull request has by itself. On any other pull request, an item's
    own author would pass for a reviewer. For that reason, approvals of one item on two pull requests are not
    added up either. A rejection of items that the whole lacks holds the whole.
    """
    unreviewed = review(impact, [], NOBODY, started=now, now=now)
    items, rejections = dict(unreviewed.items), []
    for each in reviews:
        for key in each.items.keys() & items.keys():
            items[key] = max(each.items[key], items[key], key=_progress)
        rejections += [
            replace(one, items=tuple(filter(items.__contains__, one.items))) for one in each.rejections
        ]
    return replace(unreviewed, items=items, rejections=tuple(sorted(rejections, key=lambda one: one.at)))


def _progress(item: ItemReview) -> tuple[int, int]:
    return _PRECEDENCE.index(item.state), len(item.approved_by)


def pool_together(
    impact: Impact, discussions: Sequence[Discussion], now: datetime, later: LaterRequirements | None = None
) -> ReviewState:
    """Reviews all the comments as one conversation. Whoever made any of the changes approves on none."""
    return review(
        impact,
        [comment for each in discussions for comment in each.comments],
        _everyone([each.people for each in discussions]),
        started=discussions[-1].started,
        now=now,
        opened=min(each.opened or each.started for each in discussions),
        merged_at=min(each.merged_at for each in discussions),
        later=later,
    )


def _everyone(groups: Sequence[People]) -> People:
    """Joins the people. Someone who only rebased may approve an item that they made in no change."""
    if len(groups) == 1:
        return groups[0]

    def items_without(login: str) -> Collection[str]:
        offered = {item for each in groups for item in each.items_without(login)}
        return {item for item in offered if not any(each.made(login, item) for each in groups)}

    def earlier_terms() -> Collection[ReviewTerms]:
        return [terms for each in groups for terms in each.earlier_terms()]

    makers = (login for each in groups for login in (each.author, *each.contributors))
    return replace(
        groups[0],
        author=None,
        contributors=frozenset(filter(None, makers)),
        items_without=items_without,
        earlier_terms=earlier_terms,
    )

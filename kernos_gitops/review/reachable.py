"""Takes the approvers who cannot write out of what a review says, so that nobody is sent to them."""

from collections.abc import Callable
from dataclasses import replace

from kernos_gitops.review.state import ItemReview, Refusal, ReviewState


def only_reachable(state: ReviewState, cannot_write: Callable[[str], bool]) -> ReviewState:
    """Returns the same verdict, in words that name nobody who cannot write."""
    named = {login for item in state.items.values() for login in (*item.deciders, *item.escalation_logins)}
    unable = set(filter(cannot_write, sorted(named)))
    if not unable:
        return state
    items = {key: _item(item, unable) for key, item in state.items.items()}
    return replace(state, items=items, refusals=tuple(_refusal(each, unable) for each in state.refusals))


def _item(item: ItemReview, unable: set[str]) -> ItemReview:
    def able(logins: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(login for login in logins if login not in unable)

    return replace(
        item,
        deciders=able(item.deciders),
        escalation_logins=able(item.escalation_logins),
        approvers=able(item.approvers),
        admin_may_decide=item.admin_may_decide
        or len(able(item.approvers)) < item.needed <= len(item.approvers),
    )


def _refusal(refusal: Refusal, unable: set[str]) -> Refusal:
    if refusal.referral is None:
        return refusal
    return replace(refusal, explanation=refusal.referral.in_words(unable), topic=refusal.referral.in_words())

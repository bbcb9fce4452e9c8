"""Counts the approvals and rejections of one item."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from kernos_gitops.impact.model import Item
from kernos_gitops.review.state import Ruling


class Vote(NamedTuple):
    ruling: Ruling
    flip: str | None
    """The vote is on this flip, or on the whole item if this is None."""
    withdraws_only: bool = False
    """Whether it is an approval that lifts its writer's own rejection and approves nothing."""


class VoteCount(NamedTuple):
    state: Literal["open", "approved", "rejected"]
    rulings: tuple[Ruling, ...]
    approved_flips: int = 0


def count(item: Item, votes: Iterable[Vote]) -> VoteCount:
    """Counts votes, oldest first. Each person's last one stands, and a rejection outweighs all approvals."""
    standing = [vote for own in _by_person(votes) for vote in _standing(item, own) if not vote.withdraws_only]
    rulings = tuple(sorted(dict.fromkeys(vote.ruling for vote in standing), key=lambda ruling: ruling.at))
    if any(ruling.decision == "rejected" for ruling in rulings):
        return VoteCount("rejected", rulings)
    approved = {vote.flip for vote in standing}
    if None in approved:
        return VoteCount("approved", rulings)
    done = sum(flip in approved for flip in item.flip_ids) if approved else 0
    if approved and done == len(item.flips):
        return VoteCount("approved", rulings)
    return VoteCount("open", rulings, done)


def _by_person(votes: Iterable[Vote]) -> Iterable[dict[str | None, Vote]]:
    people: dict[str, dict[str | None, Vote]] = {}
    for vote in votes:
        own = people.setdefault(vote.ruling.login.lower(), {})
        if vote.flip is None:
            own.clear()
        own[vote.flip] = vote
    return people.values()


def _standing(item: Item, own: dict[str | None, Vote]) -> list[Vote]:
    """Returns one person's votes, less an approval of the whole item if they have since ruled on every flip.

    A rejection of the whole item stays, since "every flip" is whichever rows the corpus holds today.
    """
    approved_whole = None in own and own[None].ruling.decision == "approved"
    overruled = approved_whole and len(own) > 1 and all(flip in own for flip in item.flip_ids)
    return [vote for flip, vote in own.items() if flip is not None or not overruled]

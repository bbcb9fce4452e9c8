"""Counts the approvals and rejections of one item."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

from kernos_gitops.impact.model import Item
from kernos_gitops.review.state import Ending, Ruling
from kernos_gitops.review.targets import Target


@dataclass(eq=False)
class Vote:
    """A vote is what a command says about one item, or about an id that the change does not have."""

    ruling: Ruling
    turn: int
    """This is its comment's place in the conversation."""
    named: str
    """This is the id as the command has it."""
    target: Target | None
    ending: Ending | None = None
    """A rejection that has ended says here how."""

    @property
    def login(self) -> str:
        return self.ruling.login.lower()

    @property
    def rejects(self) -> bool:
        return self.ruling.decision == "rejected"


class VoteCount(NamedTuple):
    state: Literal["open", "approved", "rejected"]
    rulings: tuple[Ruling, ...]
    approved_flips: int = 0


class ItemVotes:
    """Holds the votes that stand on one item, and takes new ones in the order in which they were written."""

    def __init__(self, item: Item) -> None:
        self._item = item
        self._standing: dict[str, dict[str | None, list[Vote]]] = defaultdict(lambda: defaultdict(list))
        """The votes go by login, and then by flip."""

    def add(self, vote: Vote, *, withdraws_only: bool = False) -> None:
        """Adds a vote in place of its writer's approvals that it covers. An approval lifts their rejections.

        With ``withdraws_only`` it does only that, and approves nothing.
        """
        assert vote.target
        for earlier in self._covered(vote.login, vote.target):
            if not earlier.rejects:
                self._remove(earlier)
            elif not vote.rejects:
                self._remove(earlier)
                earlier.ending = Ending.by("lifted", vote.ruling)
        if not withdraws_only:
            self._standing[vote.login][vote.target.flip].append(vote)

    def dismiss(self, target: Target, ending: Ending, turn: int) -> list[Vote]:
        """Ends the rejections of earlier comments that the target covers, and returns them."""
        covered = (vote for login in self._standing for vote in self._covered(login, target))
        dismissed = [vote for vote in covered if vote.rejects and vote.turn < turn]
        for vote in dismissed:
            self._remove(vote)
            vote.ending = ending
        for login, last in {vote.login: vote.turn for vote in sorted(dismissed, key=_turn)}.items():
            self.withdraw_approvals(login, last)
        return dismissed

    def withdraw_approvals(self, login: str, turn: int) -> None:
        """Drops a person's approvals up to their rejection, so that its dismissal approves nothing."""
        for vote in list(self._of(login)):
            if not vote.rejects and vote.turn <= turn:
                self._remove(vote)

    def is_rejected_in(self, login: str, turn: int, target: Target) -> bool:
        """Whether this very comment rejects it. "Reject this item, approve the set" means "the rest"."""
        own = self._standing[login]
        near = self._of(login) if target.flip is None else [*own[None], *own[target.flip]]
        return any(vote.rejects and vote.turn == turn for vote in near)

    def count(self) -> VoteCount:
        """Returns where the item stands. A rejection outweighs all approvals."""
        votes = sorted((vote for login in self._standing for vote in self._of(login)), key=_turn)
        rulings = tuple(dict.fromkeys(vote.ruling for vote in votes))
        if any(vote.rejects for vote in votes):
            return VoteCount("rejected", rulings)
        approved = {vote.target.flip for vote in votes if vote.target}
        if None in approved:
            return VoteCount("approved", rulings)
        done = sum(flip in approved for flip in self._item.flip_ids) if approved else 0
        if approved and done == len(self._item.flips):
            return VoteCount("approved", rulings)
        return VoteCount("open", rulings, done)

    def _of(self, login: str) -> Iterator[Vote]:
        return (vote for votes in self._standing[login].values() for vote in votes)

    def _covered(self, login: str, target: Target) -> list[Vote]:
        """Returns a person's votes on the target or a flip of it. No number of flips covers their item."""
        return list(self._standing[login][target.flip] if target.flip else self._of(login))

    def _remove(self, vote: Vote) -> None:
        assert vote.target
        self._standing[vote.login][vote.target.flip].remove(vote)


def _turn(vote: Vote) -> int:
    return vote.turn

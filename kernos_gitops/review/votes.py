"""Counts the approvals and rejections of one item."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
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

    def __init__(self, item: Item, parts: Callable[[str], Sequence[Item]]) -> None:
        self._item, self._parts = item, parts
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
        parts = {vote.target.part for vote in near if vote.target and vote.rejects and vote.turn == turn}
        return bool(parts) and (target.part is None or not parts.isdisjoint((None, target.part)))

    def count(self) -> VoteCount:
        """Returns where the item stands. A rejection outweighs all approvals."""
        votes = sorted((vote for login in self._standing for vote in self._of(login)), key=_turn)
        rulings = tuple(dict.fromkeys(vote.ruling for vote in votes))
        if any(vote.rejects for vote in votes):
            return VoteCount("rejected", rulings)
        item, targets = self._item, [vote.target for vote in votes if vote.target]
        approved = {target.flip for target in targets if target.part is None}
        if None in approved or (any(target.part for target in targets) and self._covers_every_part(targets)):
            return VoteCount("approved", rulings)
        done = sum(flip in approved for flip in item.flip_ids) if approved else 0
        if approved and done == len(item.flips) and not item.has_unseen_pair:
            return VoteCount("approved", rulings)
        return VoteCount("open", rulings, done)

    def _covers_every_part(self, approved: Sequence[Target]) -> bool:
        """Whether each former item that this one takes is approved, as a whole or by all its flips."""
        item, parts = self._item, self._parts(self._item.id)
        wholes = {target.part for target in approved if target.flip is None}
        left = [part for part in parts if part.id not in wholes]
        if not left or not all(part.flips for part in left):
            return not left
        # In a merge group, the item may have rows that none of its parts has.
        covered = {target.flip for target in approved}
        covered.update(*(item.ids_of(part.flips) for part in parts if part.id in wholes))
        return covered.issuperset(chain(item.flip_ids, *(item.ids_of(part.flips) for part in left)))

    def _of(self, login: str) -> Iterator[Vote]:
        return (vote for votes in self._standing[login].values() for vote in votes)

    def _covered(self, login: str, target: Target) -> list[Vote]:
        """Returns a person's votes on the target or a flip of it. No number of flips covers their item."""
        if target.flip:
            return list(self._standing[login][target.flip])
        return [vote for vote in self._of(login) if vote.target and target.part in (None, vote.target.part)]

    def _remove(self, vote: Vote) -> None:
        assert vote.target
        self._standing[vote.login][vote.target.flip].remove(vote)


def _turn(vote: Vote) -> int:
    return vote.turn

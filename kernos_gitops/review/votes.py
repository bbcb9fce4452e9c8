"""Counts the approvals and rejections of one item."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Literal, NamedTuple

from kernos_gitops.impact.model import Item
from kernos_gitops.review.reviewers import Reviewers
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
    approved_by: tuple[str, ...] = ()


class ItemVotes:
    """Holds the votes that stand on one item, and takes new ones in the order in which they were written."""

    def __init__(self, item: Item, parts: Callable[[str], Sequence[Item]], reviewers: Reviewers) -> None:
        self._item, self._parts, self._reviewers = item, parts, reviewers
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
        """Returns where the item stands. A rejection outweighs all approvals.

        Where one approval is enough, people may share out the flips. Otherwise each must approve them all.
        """
        votes = sorted((vote for login in self._standing for vote in self._of(login)), key=_turn)
        approved_by = tuple(self._placed())
        if any(vote.rejects for vote in votes):
            return VoteCount("rejected", _rulings(votes), 0, approved_by)
        if self._reviewers.needed == 1 and self._cover_the_item(votes):
            return VoteCount("approved", _rulings(votes), 0, approved_by)
        counted = [vote for vote in votes if vote.login in approved_by]
        if self._reviewers.is_met_by(approved_by):
            return VoteCount("approved", _rulings(counted), 0, approved_by)
        begun = [vote for vote in votes if vote.login not in approved_by]
        return VoteCount("open", _rulings(votes), self._flips_approved(begun), approved_by)

    def leaves_no_place_for_admin(self, login: str) -> bool:
        """Whether other admins have filled all the places that they may, and the rest are the approvers'."""
        places = self._reviewers.admin_places
        others = [each for each, as_admin in self._placed().items() if as_admin and each != login.lower()]
        return places < self._reviewers.needed and len(others) >= places

    def _placed(self) -> dict[str, bool]:
        """Returns each login that fills a place, the earliest first, and whether it does so as an admin."""
        each_ones = (list(self._of(login)) for login in self._standing)
        whole = [own for own in each_ones if not any(v.rejects for v in own) and self._cover_the_item(own)]
        placed: dict[str, bool] = {}
        for own in sorted(whole, key=lambda own: max(map(_turn, own))):
            as_admin = any(vote.ruling.basis == "admin" for vote in own)
            if not as_admin or sum(placed.values()) < self._reviewers.admin_places:
                placed[own[0].login] = as_admin
        return placed

    def _cover_the_item(self, approvals: Sequence[Vote]) -> bool:
        """Whether together they name the item, all its former parts, or all its flips."""
        item, targets = self._item, [vote.target for vote in approvals if vote.target]
        if any(target.part is None and target.flip is None for target in targets):
            return True
        if any(target.part for target in targets) and self._covers_every_part(targets):
            return True
        return 0 < self._flips_approved(approvals) == len(item.flips) and not item.has_unseen_pair

    def _flips_approved(self, approvals: Sequence[Vote]) -> int:
        approved = {vote.target.flip for vote in approvals if vote.target and vote.target.part is None}
        return sum(flip in approved for flip in self._item.flip_ids) if approved else 0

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


def _rulings(votes: Sequence[Vote]) -> tuple[Ruling, ...]:
    return tuple(dict.fromkeys(vote.ruling for vote in votes))


def _turn(vote: Vote) -> int:
    return vote.turn

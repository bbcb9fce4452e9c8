"""Keeps every rejection of a conversation, and ends those whose id the change does not have.

Nothing tells what such an id stood for, so its rejection holds the whole change.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace

from kernos_gitops.impact.model import Item
from kernos_gitops.review.inputs import Comment
from kernos_gitops.review.state import Ending, Rejection, Ruling
from kernos_gitops.review.targets import Target
from kernos_gitops.review.votes import Vote

_WITHOUT_ACCESS = 50
"""Anyone can write a rejection that does not count, so only this many are kept, of this many ids each."""


class Rejections:
    """Takes the commands in the order in which they were written."""

    def __init__(self, item_ids: Sequence[str], parts: Callable[[str], Sequence[Item]]) -> None:
        self._item_ids, self._parts = item_ids, parts
        self._votes: list[Vote] = []
        self._held: dict[str, list[Vote]] = defaultdict(list)
        """These are each login's standing rejections of ids that the change does not have."""
        self._approved: dict[tuple[str, str], int] = {}
        """This is the turn in which a login last approved an item, or a former item that is a part of one."""
        self._without_access: dict[tuple[Comment, str], dict[str, None]] = defaultdict(dict)

    def add(self, vote: Vote) -> None:
        self._votes.append(vote)
        if vote.target is None:
            self._held[vote.login].append(vote)

    def add_without_access(self, comment: Comment, reason: str, ids: Iterable[str]) -> None:
        """Keeps a rejection whose writer may not decide it now. Nothing tells whether they once could."""
        self._without_access[comment, reason] |= dict.fromkeys(ids)

    def lift(self, approval: Ruling, turn: int, ids: Collection[str], targets: Iterable[Target]) -> set[str]:
        """Ends the writer's held rejections whose id, or else every item, they have now approved.

        Returns their ids. The approval need not count for an item, since it only takes back their own "no".
        """
        login = approval.login.lower()
        wholes = [target for target in targets if target.flip is None]
        self._approved |= {(login, target.part or target.item.id): turn for target in wholes}
        for item in {target.item.id for target in wholes if target.part}:
            by_parts = min(self._approved.get((login, part.id), -1) for part in self._parts(item))
            self._approved[login, item] = max(by_parts, self._approved.get((login, item), -1))
        if not self._held[login]:
            return set()
        oldest = min((self._approved.get((login, item), -1) for item in self._item_ids), default=-1)
        lifted = [v for v in self._held[login] if v.turn < (turn if v.named in ids else oldest)]
        self._end(lifted, Ending.by("lifted", approval))
        return {vote.named for vote in lifted}

    def dismiss(self, ids: Collection[str], ending: Ending, turn: int) -> list[Vote]:
        """Ends the held rejections of these ids in earlier comments, and returns them."""
        found = [v for votes in self._held.values() for v in votes if v.named in ids and v.turn < turn]
        self._end(found, ending)
        return found

    def result(self) -> tuple[Rejection, ...]:
        """Returns the rejections, oldest first. The ids of one command stay together if they fare alike."""
        groups: dict[object, list[Vote]] = defaultdict(list)
        for vote in self._votes:
            groups[vote.ruling.comment, vote.ruling.reason, vote.ending, vote.target is None].append(vote)
        found = [self._rejection(votes) for votes in groups.values()]
        # The gate's reaction shows that a comment once counted, so a crowd cannot push such a one out.
        kept = sorted(self._without_access.items(), key=lambda pair: not pair[0][0].acknowledged)
        for (comment, reason), ids in kept[:_WITHOUT_ACCESS]:
            named, ending = tuple(ids)[:_WITHOUT_ACCESS], Ending("lost_access")
            found.append(
                Rejection(named, comment.login, reason, comment.at, comment.key, comment.url, ending)
            )
        return tuple(sorted(found, key=lambda rejection: rejection.at))

    def _rejection(self, votes: Sequence[Vote]) -> Rejection:
        first, ruling = votes[0], votes[0].ruling
        ids = tuple(dict.fromkeys(vote.named for vote in votes))
        items = tuple(dict.fromkeys(vote.target.item.id for vote in votes if vote.target))
        found = Rejection(
            ids, ruling.login, ruling.reason, ruling.at, ruling.comment, ruling.url, first.ending, items
        )
        if not found.holds_the_change:
            return found
        awaited = (
            item for item in self._item_ids if self._approved.get((first.login, item), -1) <= first.turn
        )
        return replace(found, awaited=tuple(awaited))

    def _end(self, votes: Sequence[Vote], ending: Ending) -> None:
        for vote in votes:
            vote.ending = ending
        for login in {vote.login for vote in votes}:
            self._held[login] = [vote for vote in self._held[login] if vote.ending is None]

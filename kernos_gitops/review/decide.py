"""Reviews a change, as a function of its items, the comments, who wrote them, and the time."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import groupby, product
from typing import Literal

from kernos_gitops.impact.model import Impact, Item
from kernos_gitops.review.commands import Command, FailedCommand
from kernos_gitops.review.conversation import BESIDE_A_FAILED_REJECTION, commands_in
from kernos_gitops.review.grammar import id_in_reason
from kernos_gitops.review.inputs import Comment, People
from kernos_gitops.review.objections import NO_WRITE_PERMISSION, objection_to_text, objection_to_writer
from kernos_gitops.review.progress import ItemProgress, sla_of
from kernos_gitops.review.referral import Referral
from kernos_gitops.review.rejections import Rejections
from kernos_gitops.review.requirement import LaterRequirements, Requirement
from kernos_gitops.review.reviewers import Reviewers
from kernos_gitops.review.state import Basis, Ending, Refusal, ReviewState, Ruling
from kernos_gitops.review.targets import Target, Targets
from kernos_gitops.review.unknown_ids import refusals_of_unknown, some_ids
from kernos_gitops.review.votes import ItemVotes, Vote

_BARRED = (
    "You authored or committed a commit that changes governed files here, or are named as its co-author, so "
    "you cannot approve it. Ask a reviewer who had no hand in it."
)
_NO_PLACE = "An admin may fill only a place that no approver can, and another admin has done so"
_DECIDES_NOTHING = (
    "This change does not have the id that you reject, and the base does not name you as an approver of "
    "anything that it touches."
)


def review(
    impact: Impact,
    comments: Iterable[Comment],
    people: People,
    *,
    started: datetime,
    now: datetime,
    opened: datetime | None = None,
    merged_at: datetime | None = None,
    later: LaterRequirements | None = None,
) -> ReviewState:
    """Returns the review's state. The SLA's clock last started at ``started``, and first could at ``opened``.

    Rulings after ``merged_at`` are marked late. ``later`` holds, by item id, what else an approval must meet.
    """
    builder = _ReviewBuilder(impact, people, opened or started, started, merged_at, later or {})
    for comment, said in groupby(commands_in(comments), key=lambda pair: pair[0]):
        builder.add_comment(comment, [command for _, command in said])
    items = {key: progress.result(now) for key, progress in builder.items.items()}
    rejections = builder.rejections.result()
    return ReviewState(items, tuple(builder.refusals), tuple(builder.accepted), started, rejections)


@dataclass
class _ReviewBuilder:
    """Takes the commands in the order in which they were written."""

    impact: Impact
    people: People
    opened: datetime
    started: datetime
    merged_at: datetime | None
    later: LaterRequirements

    def __post_init__(self) -> None:
        items = self.impact.items
        self._targets = Targets(self.impact)
        self.items = {item.id: self._progress_of(item) for item in items}
        self._turn, self._has_lapsed = 0, False
        self.rejections = Rejections([item.id for item in items], self._targets.parts)
        self.refusals: dict[Refusal, None] = {}
        self.accepted: dict[str, None] = {}

    def _progress_of(self, item: Item) -> ItemProgress:
        requirement = Requirement(item.terms, self.impact.approval_rules)
        reviewers = Reviewers(item.id, requirement, self.people, self.later.get(item.id, ()))
        return ItemProgress(reviewers, ItemVotes(item, self._targets.parts, reviewers), self.started)

    def add_comment(self, comment: Comment, commands: list[Command | FailedCommand]) -> None:
        """Takes one comment's commands. Its approvals wait if it rejects an id that is slightly mistyped."""
        self._turn += 1
        self._has_lapsed = comment.acknowledged and all(map(self._approves_only_unknown_ids, commands))
        rejections = [one for one in commands if isinstance(one, Command) and one.verb == "reject"]
        rejected = [named for one in rejections for named in one.ids]
        for command in commands:
            unblocks = isinstance(command, Command) and command.can_unblock
            held = unblocks and any(map(self._targets.is_mistyped, rejected))
            self._add_command(comment, FailedCommand(BESIDE_A_FAILED_REJECTION) if held else command)

    def _approves_only_unknown_ids(self, command: Command | FailedCommand) -> bool:
        """Whether nothing but an id that is now gone can have earned this command the gate's reaction."""
        if isinstance(command, FailedCommand):
            return True
        return command.verb == "approve" and not any(map(self._targets.has, command.ids))

    def _add_command(self, comment: Comment, command: Command | FailedCommand) -> None:
        if isinstance(command, FailedCommand):
            self._refuse(comment, command.explanation)
        elif command.verb == "recheck":
            self.accepted[comment.key] = None
        elif objection := self._objection(comment, command):
            if objection == NO_WRITE_PERMISSION and command.verb == "reject":
                self._drop(comment, command, command.ids, objection)
            else:
                self._refuse(comment, objection)
        elif command.verb == "approve":
            self._approve(comment, command)
        elif command.verb == "reject":
            self._reject(comment, command)
        else:
            self._dismiss(comment, command)

    def _objection(self, comment: Comment, command: Command) -> str | None:
        """Returns why the command cannot count, whichever ids it names."""
        rules = self.impact.approval_rules
        objection = objection_to_text(comment, command)
        if objection := objection or objection_to_writer(comment.login, command, self.people, rules):
            return objection
        short = command.can_unblock and self._targets.shortened_in(command.reason, command.ids)
        return id_in_reason(short).explanation if short else None

    def _approve(self, comment: Comment, command: Command) -> None:
        found = {named: self._targets.of(named) for named in command.ids}
        meant = [
            (named, target)
            for named, targets in found.items()
            for target in targets or ()
            if not self.items[target.item.id].votes.is_rejected_in(comment.login.lower(), self._turn, target)
        ]
        approval = self._ruling(comment, command, "writer")
        if lifted := self.rejections.lift(approval, self._turn, found, [target for _, target in meant]):
            self.accepted[comment.key] = None
        if unknown := [named for named in found if found[named] is None and named not in lifted]:
            near = {named: self._targets.near(named) for named in unknown}
            lapsed = self._has_lapsed and not meant and comment.key not in self.accepted
            self.refusals |= dict.fromkeys(refusals_of_unknown(comment, near, lapsed=lapsed))
        for named, target in meant:
            self._approve_target(comment, command, named, target)

    def _approve_target(self, comment: Comment, command: Command, named: str, target: Target) -> None:
        """Adds an approval. One that cannot count for the item still lifts its writer's own rejection."""
        progress = self.items[target.item.id]
        reviewers = progress.reviewers
        basis = reviewers.basis(comment.login, escalated=progress.is_escalated(comment.at), approves=True)
        if reviewers.is_barred(comment.login):
            basis = None
            self._refuse(comment, _BARRED)
        elif basis is None:
            self._refuse(comment, reviewers.referral(comment.login, _subject(target.item)))
        elif basis == "admin" and progress.votes.leaves_no_place_for_admin(comment.login):
            basis = None
            self._refuse(comment, Referral(_NO_PLACE, reviewers.approvers))
        else:
            self.accepted[comment.key] = None
        vote = self._vote(self._ruling(comment, command, basis or "writer"), named, target)
        progress.votes.add(vote, withdraws_only=basis is None)

    def _reject(self, comment: Comment, command: Command) -> None:
        """Adds rejections. Anyone can put a reviewer's address on a commit, so that is no obstacle."""
        found = {named: self._targets.of(named) for named in command.ids}
        for named, target in ((key, each) for key in found for each in found[key] or ()):
            progress = self.items[target.item.id]
            if basis := self._basis_to_reject(comment, progress.reviewers):
                progress.votes_at(comment.at).add(self._rejection(comment, command, basis, named, target))
            else:
                referral = progress.reviewers.referral(comment.login, _subject(target.item))
                self._drop(comment, command, [named], referral)
        # The id of a set without items names nothing either, so it too holds the whole change.
        if gone := [named for named in found if not found[named]]:
            bases = (self._basis_to_reject(comment, each) for each in self._all_reviewers(gone[0]))
            if basis := next(filter(None, bases), None):
                for named in gone:
                    self._rejection(comment, command, basis, named, None)
            else:
                self._drop(comment, command, gone, _DECIDES_NOTHING)

    def _rejection(
        self, comment: Comment, command: Command, basis: Basis, named: str, target: Target | None
    ) -> Vote:
        """Keeps a rejection that counts, and returns it."""
        vote = self._vote(self._ruling(comment, command, basis), named, target)
        self.rejections.add(vote)
        self.accepted[comment.key] = None
        return vote

    def _vote(self, ruling: Ruling, named: str, target: Target | None) -> Vote:
        if target:
            reviewers = self.items[target.item.id].reviewers
            ruling = replace(ruling, teams=reviewers.teams_of(ruling.login, reviewers.requirement))
        return Vote(ruling, self._turn, named, target)

    def _drop(self, comment: Comment, command: Command, ids: Iterable[str], why: str | Referral) -> None:
        """Keeps a rejection that does not count for lack of access, and says why."""
        self.rejections.add_without_access(comment, command.reason, ids)
        self._refuse(comment, why, dropped=True)

    def _all_reviewers(self, named: str) -> Iterator[Reviewers]:
        """Yields all who may have been the reviewers of an id that the change does not have."""
        yield from (each.reviewers for each in self.items.values())
        earlier = (terms for each in self.people.earlier_terms() for terms in each.in_each_direction)
        for terms in dict.fromkeys(earlier):
            yield Reviewers(named, Requirement(terms, self.impact.approval_rules), self.people)

    def _basis_to_reject(self, comment: Comment, reviewers: Reviewers) -> Basis | None:
        # A push restarts the clock, and an old approval can begin to count when its writer gets access.
        # Neither may lift a rejection by the one that the item had escalated to.
        shortest = min(sla_of(each.terms) for each in reviewers.requirements)
        overdue = comment.at >= min(self.opened, self.started) + shortest
        return reviewers.basis(comment.login, escalated=overdue, approves=False)

    def _dismiss(self, comment: Comment, command: Command) -> None:
        ending = Ending.by("dismissed", self._ruling(comment, command, "admin"))
        gone = self.rejections.dismiss(set(command.ids), ending, self._turn)
        # Such an id may have been a set's or a flip's, and so have withdrawn any of its writer's approvals.
        for (login, turn), progress in product({(v.login, v.turn) for v in gone}, self.items.values()):
            progress.votes_at(comment.at).withdraw_approvals(login, turn)
        ended = {vote.named for vote in gone}
        for named in command.ids:
            for target in self._targets.of(named) or ():
                if self.items[target.item.id].votes_at(comment.at).dismiss(target, ending, self._turn):
                    ended.add(named)
        if ended:
            self.accepted[comment.key] = None
        if idle := [named for named in command.ids if named not in ended]:
            self._refuse(comment, f"No standing rejection names {some_ids(idle)}. The report has the ids.")

    def _ruling(self, comment: Comment, command: Command, basis: Basis) -> Ruling:
        decision: Literal["approved", "rejected"] = "rejected" if command.verb == "reject" else "approved"
        late = self.merged_at is not None and comment.at > self.merged_at
        return Ruling(
            comment.login, decision, command.reason, comment.at, basis, comment.key, comment.url, late
        )

    def _refuse(self, comment: Comment, why: str | Referral, *, dropped: bool = False) -> None:
        words, referral = (why, None) if isinstance(why, str) else (why.in_words(), why)
        refusal = Refusal(comment.login, words, comment.key, comment.url, False, dropped, referral=referral)
        self.refusals[refusal] = None


def _subject(item: Item) -> str:
    if not item.set:
        return "this"
    differs = len({each.approvers for each in item.review.in_each_direction}) > 1
    return f"what {item.direction} set {item.set}" if differs and item.direction else f"set {item.set}"

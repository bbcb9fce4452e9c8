"""Reviews a change, as a function of its items, the comments, who wrote them, and the time."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import groupby, product
from typing import Literal

from kernos_gitops.config.settings import ReviewTerms
from kernos_gitops.core.text import counted, listed
from kernos_gitops.impact.model import Impact, Item
from kernos_gitops.review.commands import Command, FailedCommand
from kernos_gitops.review.conversation import BESIDE_A_FAILED_REJECTION, commands_in
from kernos_gitops.review.grammar import id_in_reason
from kernos_gitops.review.inputs import Comment, People
from kernos_gitops.review.objections import NO_WRITE_PERMISSION, objection_to_text, objection_to_writer
from kernos_gitops.review.rejections import Rejections
from kernos_gitops.review.reviewers import LaterRequirements, Requirement, Reviewers
from kernos_gitops.review.state import Basis, Ending, ItemReview, Refusal, ReviewState, Ruling
from kernos_gitops.review.targets import Target, Targets
from kernos_gitops.review.votes import ItemVotes, Vote

_IDS_SHOWN = 3
_LONGEST_SLA = 100 * 365 * 86400
"""This cap keeps deadlines inside the calendar."""
_BARRED = (
    "You authored or committed a commit that changes governed files here, or are named as its co-author, so "
    "you cannot approve it. Ask a reviewer who had no hand in it."
)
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
    items = {item.id: builder.result(item, now) for item in impact.items}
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
        items, rules = self.impact.items, self.impact.approval_rules
        self._targets = Targets(self.impact)
        self._reviewers = {
            item.id: Reviewers(
                item.id, Requirement(item.review, rules), self.people, self.later.get(item.id, ())
            )
            for item in items
        }
        self._votes = {item.id: ItemVotes(item, self._targets.parts) for item in items}
        self._escalated: dict[str, bool] = {}
        self._turn = 0
        self.rejections = Rejections([item.id for item in items], self._targets.parts)
        self.refusals: dict[Refusal, None] = {}
        self.accepted: dict[str, None] = {}

    def add_comment(self, comment: Comment, commands: list[Command | FailedCommand]) -> None:
        """Takes one comment's commands. Its approvals wait if it rejects an id that is slightly mistyped."""
        self._turn += 1
        rejections = [one for one in commands if isinstance(one, Command) and one.verb == "reject"]
        rejected = [named for one in rejections for named in one.ids]
        for command in commands:
            unblocks = isinstance(command, Command) and command.can_unblock
            held = unblocks and any(map(self._targets.is_mistyped, rejected))
            self._add_command(comment, FailedCommand(BESIDE_A_FAILED_REJECTION) if held else command)

    def _add_command(self, comment: Comment, command: Command | FailedCommand) -> None:
        if isinstance(command, FailedCommand):
            self._refuse(comment, command.explanation)
        elif command.verb == "recheck":
            self.accepted[comment.key] = None
        elif objection := self._objection(comment, command):
            if objection == NO_WRITE_PERMISSION and command.verb == "reject":
                self.rejections.add_without_access(comment, command.reason, command.ids)
                self._refuse(comment, objection, dropped=True)
            else:
                self._refuse(comment, objection)
        elif command.verb == "approve":
            self._approve(comment, command)
        else:
            for named in command.ids:
                (self._reject if command.verb == "reject" else self._dismiss)(comment, command, named)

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
            if not self._votes[target.item.id].is_rejected_in(comment.login.lower(), self._turn, target)
        ]
        approval = self._ruling(comment, command, "writer")
        if lifted := self.rejections.lift(approval, self._turn, found, [target for _, target in meant]):
            self.accepted[comment.key] = None
        if unknown := [named for named in found if found[named] is None and named not in lifted]:
            self._refuse(comment, _unknown(unknown), lapsed=True)
        for named, target in meant:
            self._approve_target(comment, command, named, target)

    def _approve_target(self, comment: Comment, command: Command, named: str, target: Target) -> None:
        """Adds an approval. One that cannot count for the item still lifts its writer's own rejection."""
        item, reviewers = target.item, self._reviewers[target.item.id]
        basis = reviewers.basis(comment.login, escalated=self._is_escalated(item, comment.at), approves=True)
        if reviewers.is_barred(comment.login):
            basis = None
            self._refuse(comment, _BARRED)
        elif basis is None:
            self._refuse(comment, reviewers.refusal(comment.login, _subject(item)))
        else:
            self.accepted[comment.key] = None
        vote = Vote(self._ruling(comment, command, basis or "writer"), self._turn, named, target)
        self._votes[item.id].add(vote, withdraws_only=basis is None)

    def _reject(self, comment: Comment, command: Command, named: str) -> None:
        """Adds a rejection. Anyone can put a reviewer's address on a commit, so that is no obstacle."""
        targets: Sequence[Target | None] | None = self._targets.of(named)
        for target in targets or [None]:
            if target:
                self._is_escalated(target.item, comment.at)
            candidates = [self._reviewers[target.item.id]] if target else self._all_reviewers(named)
            if basis := next(
                filter(None, (self._basis_to_reject(comment, each) for each in candidates)), None
            ):
                vote = Vote(self._ruling(comment, command, basis), self._turn, named, target)
                self.rejections.add(vote)
                self.accepted[comment.key] = None
                if target:
                    self._votes[target.item.id].add(vote)
                continue
            self.rejections.add_without_access(comment, command.reason, [named])
            why = target and self._reviewers[target.item.id].refusal(comment.login, _subject(target.item))
            self._refuse(comment, why or _DECIDES_NOTHING, dropped=True)

    def _all_reviewers(self, named: str) -> Iterator[Reviewers]:
        """Yields all who may have been the reviewers of an id that the change does not have."""
        yield from self._reviewers.values()
        for terms in self.people.earlier_terms():
            yield Reviewers(named, Requirement(terms, self.impact.approval_rules), self.people)

    def _basis_to_reject(self, comment: Comment, reviewers: Reviewers) -> Basis | None:
        # A push restarts the clock, and an old approval can begin to count when its writer gets access.
        # Neither may lift a rejection by the one that the item had escalated to.
        overdue = comment.at >= min(self.opened, self.started) + _sla(reviewers.requirement.terms)
        return reviewers.basis(comment.login, escalated=overdue, approves=False)

    def _dismiss(self, comment: Comment, command: Command, named: str) -> None:
        ending = Ending.by("dismissed", self._ruling(comment, command, "admin"))
        ended = self.rejections.dismiss(named, ending, self._turn)
        # The id may have been that of a set or a flip, and so have withdrawn any of its writer's approvals.
        for vote, item in product(ended, self.impact.items):
            self._is_escalated(item, comment.at)
            self._votes[item.id].withdraw_approvals(vote.login, vote.turn)
        for target in self._targets.of(named) or ():
            self._is_escalated(target.item, comment.at)
            ended += self._votes[target.item.id].dismiss(target, ending, self._turn)
        if ended:
            self.accepted[comment.key] = None
        else:
            self._refuse(comment, f"No rejection of {named} stood when you wrote. The report has the ids.")

    def _ruling(self, comment: Comment, command: Command, basis: Basis) -> Ruling:
        decision: Literal["approved", "rejected"] = "rejected" if command.verb == "reject" else "approved"
        late = self.merged_at is not None and comment.at > self.merged_at
        return Ruling(
            comment.login, decision, command.reason, comment.at, basis, comment.key, comment.url, late
        )

    def _refuse(
        self, comment: Comment, explanation: str, *, lapsed: bool = False, dropped: bool = False
    ) -> None:
        self.refusals[Refusal(comment.login, explanation, comment.key, comment.url, lapsed, dropped)] = None

    def _is_escalated(self, item: Item, at: datetime) -> bool:
        """Whether it was open when it fell due. The first call after that sees just the earlier votes."""
        if item.id not in self._escalated and at >= self.started + _sla(item.review):
            self._escalated[item.id] = self._votes[item.id].count().state == "open"
        return self._escalated.get(item.id, False)

    def result(self, item: Item, now: datetime) -> ItemReview:
        reviewers, due = self._reviewers[item.id], self.started + _sla(item.review)
        escalated = self._is_escalated(item, now)
        state, rulings, approved_flips = self._votes[item.id].count()
        escalation_logins = reviewers.escalation_logins if escalated else ()
        named = sorted({*reviewers.approvers, *escalation_logins}) if reviewers.are_named else ()
        return ItemReview(
            state,
            rulings,
            approved_flips,
            deciders=tuple(named),
            admin_may_decide=reviewers.is_empty or any(ruling.basis == "admin" for ruling in rulings),
            due_at=due + _sla(item.review) if escalated else due,
            escalated_to=reviewers.requirement.escalation if escalated else None,
            escalated_at=due if escalated else None,
            escalation_logins=escalation_logins,
        )


def _sla(terms: ReviewTerms) -> timedelta:
    return timedelta(seconds=min(terms.sla_seconds, _LONGEST_SLA))


def _subject(item: Item) -> str:
    return f"set {item.set}" if item.set else "this"


def _unknown(ids: list[str]) -> str:
    shown = ids[:_IDS_SHOWN] + ([counted(len(ids) - _IDS_SHOWN, "other")] if ids[_IDS_SHOWN:] else [])
    return (
        f"This change has no id {listed(shown, 'or')}: it is mistyped, or it lapsed when the rules changed "
        "again. Read the report as it is now, and use its ids in a new comment."
    )

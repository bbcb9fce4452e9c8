"""Reviews a change, as a function of its items, the comments, who wrote them, and the time."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import groupby, takewhile
from typing import Literal

from kernos_gitops.core.text import counted, listed
from kernos_gitops.impact.model import Impact, Item
from kernos_gitops.review.commands import Command, FailedCommand
from kernos_gitops.review.conversation import BESIDE_A_FAILED_REJECTION, commands_in
from kernos_gitops.review.grammar import id_in_reason
from kernos_gitops.review.inputs import Comment, People
from kernos_gitops.review.reviewers import LaterRequirements, Requirement, Reviewers
from kernos_gitops.review.state import ItemReview, Refusal, ReviewState, Ruling
from kernos_gitops.review.targets import Target, Targets
from kernos_gitops.review.votes import Vote, count

_IDS_SHOWN = 3
_LONGEST_SLA = 100 * 365 * 86400
"""This cap keeps deadlines inside the calendar."""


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
    return ReviewState(items, tuple(builder.refusals), tuple(builder.accepted), started)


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
        self._votes: dict[str, list[Vote]] = {item.id: [] for item in items}
        self._escalated: dict[str, bool] = {}
        self.refusals: dict[Refusal, None] = {}
        self.accepted: dict[str, None] = {}

    def add_comment(self, comment: Comment, commands: list[Command | FailedCommand]) -> None:
        """Takes one comment's commands. Its approvals wait if it rejects an id that is slightly mistyped."""
        rejections = [one for one in commands if isinstance(one, Command) and one.verb == "reject"]
        rejected = [named for one in rejections for named in one.ids]
        for command in commands:
            approves = isinstance(command, Command) and command.verb == "approve"
            held = approves and any(map(self._targets.is_mistyped, rejected))
            self._add_command(comment, FailedCommand(BESIDE_A_FAILED_REJECTION) if held else command)

    def _add_command(self, comment: Comment, command: Command | FailedCommand) -> None:
        if isinstance(command, FailedCommand):
            self._refuse(comment, command.explanation)
        elif command.verb == "recheck":
            self.accepted[comment.key] = None
        elif objection := self._objection(comment, command):
            self._refuse(comment, objection)
        elif self._has_permission(comment, command):
            found = {named: self._targets.of(named) for named in command.ids}
            if unknown := [named for named, targets in found.items() if targets is None]:
                self._refuse(comment, _unknown(unknown), lapsed=command.verb == "approve")
            for target in (target for targets in found.values() for target in targets or ()):
                self._vote(comment, command, target)

    def _objection(self, comment: Comment, command: Command) -> str | None:
        """Returns why the command cannot count, whichever ids it names."""
        if comment.bot:
            return "A bot's commands never count, nor do those of the account that the gate runs as."
        if comment.edited:
            return "An edited comment never counts, since any writer can edit it. Write a new comment."
        if comment.edited is None and command.verb == "approve":
            return "The forge does not say whether this text was edited. Approve in an ordinary comment."
        if comment.dismissed and command.verb == "approve":
            return "The review that holds this approval was dismissed. Approve again in a new comment."
        if command.verb == "approve" and (short := self._targets.shortened_in(command.reason)):
            return id_in_reason(short).explanation
        if self.people.is_author(comment.login) and not self.impact.approval_rules.self_review:
            return "The author of a change cannot review it. Ask another person with write permission."
        return None

    def _has_permission(self, comment: Comment, command: Command) -> bool:
        """Whether its writer may review; refuses it if not. In doubt a rejection counts, and no approval."""
        permission, rejects = self.people.permission(comment.login.lower()), command.verb == "reject"
        if permission == "none":
            self._refuse(
                comment,
                "Reviewing takes write permission on this repository. Ask a person who has it.",
                dropped=rejects and any(map(self._targets.of, command.ids)),
            )
            return False
        if permission == "unknown" and not rejects:
            self._refuse(
                comment,
                "The forge does not say whether you have write permission, which approving takes. "
                "Approve again in a new comment, and it is asked again.",
            )
            return False
        return True

    def _vote(self, comment: Comment, command: Command, target: Target) -> None:
        item, reviewers = target.item, self._reviewers[target.item.id]
        if command.verb == "approve" and self._rejected_in(comment, target):
            return
        # Anyone can put a reviewer's address on a commit, so that must not lift the reviewer's rejection.
        withdraws_only = command.verb == "approve" and reviewers.is_barred(comment.login)
        if withdraws_only:
            self._refuse(
                comment,
                "You authored or committed a commit that changes governed files here, or are named as its "
                "co-author, so you cannot approve it. Ask a reviewer who had no hand in it.",
            )
        escalated = self._is_escalated(item, comment.at)
        # A push restarts the clock, and an old approval can begin to count when its writer gets access.
        # Neither may lift a rejection by the one that the item had escalated to.
        escalated |= command.verb == "reject" and comment.at >= min(self.opened, self.started) + _sla(item)
        basis = reviewers.basis(comment.login, escalated=escalated, approves=command.verb == "approve")
        if basis is None:
            if not withdraws_only:
                refusal = reviewers.refusal(comment.login, f"set {item.set}" if item.set else "this")
                self._refuse(comment, refusal, dropped=command.verb == "reject")
            basis, withdraws_only = reviewers.basis(comment.login, escalated=True, approves=False), True
            if basis is None or command.verb == "reject":
                return
        decision: Literal["approved", "rejected"] = "approved" if command.verb == "approve" else "rejected"
        late = self.merged_at is not None and comment.at > self.merged_at
        ruling = Ruling(
            comment.login, decision, command.reason, comment.at, basis, comment.key, comment.url, late
        )
        self._votes[item.id].append(Vote(ruling, target.flip, withdraws_only))
        if not withdraws_only:
            self.accepted[comment.key] = None

    def _rejected_in(self, comment: Comment, target: Target) -> bool:
        """Whether this very comment rejects it. "Reject this item, approve the set" means "the rest"."""
        newest_first = reversed(self._votes[target.item.id])
        return any(
            (vote.ruling.comment, vote.ruling.decision) == (comment.key, "rejected")
            and (None in (vote.flip, target.flip) or vote.flip == target.flip)
            for vote in takewhile(lambda vote: vote.ruling.at == comment.at, newest_first)
        )

    def _refuse(
        self, comment: Comment, explanation: str, *, lapsed: bool = False, dropped: bool = False
    ) -> None:
        self.refusals[Refusal(comment.login, explanation, comment.key, comment.url, lapsed, dropped)] = None

    def _is_escalated(self, item: Item, at: datetime) -> bool:
        """Whether it was open when it fell due. The first call after that sees just the earlier votes."""
        if item.id not in self._escalated and at >= self.started + _sla(item):
            self._escalated[item.id] = count(item, self._votes[item.id]).state == "open"
        return self._escalated.get(item.id, False)

    def result(self, item: Item, now: datetime) -> ItemReview:
        reviewers, due = self._reviewers[item.id], self.started + _sla(item)
        escalated = self._is_escalated(item, now)
        state, rulings, approved_flips = count(item, self._votes[item.id])
        escalation_logins = reviewers.escalation_logins if escalated else ()
        named = sorted({*reviewers.approvers, *escalation_logins}) if reviewers.are_named else ()
        return ItemReview(
            state,
            rulings,
            approved_flips,
            deciders=tuple(named),
            admin_may_decide=reviewers.is_empty or any(ruling.basis == "admin" for ruling in rulings),
            due_at=due + _sla(item) if escalated else due,
            escalated_to=reviewers.requirement.escalation if escalated else None,
            escalated_at=due if escalated else None,
            escalation_logins=escalation_logins,
        )


def _sla(item: Item) -> timedelta:
    return timedelta(seconds=min(item.review.sla_seconds, _LONGEST_SLA))


def _unknown(ids: list[str]) -> str:
    shown = ids[:_IDS_SHOWN] + ([counted(len(ids) - _IDS_SHOWN, "other")] if ids[_IDS_SHOWN:] else [])
    return (
        f"This change has no id {listed(shown, 'or')}: it is mistyped, or it lapsed when the rules changed "
        "again. Read the report as it is now, and use its ids in a new comment."
    )

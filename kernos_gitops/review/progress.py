"""Follows the review of one item through time, since its deadline changes who may decide it."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from kernos_gitops.config.settings import ReviewTerms
from kernos_gitops.review.reviewers import Reviewers
from kernos_gitops.review.state import ItemReview
from kernos_gitops.review.votes import ItemVotes

_LONGEST_SLA = 100 * 365 * 86400
"""This cap keeps deadlines inside the calendar."""


@dataclass
class ItemProgress:
    """Holds an item's reviewers and votes. The times that it is asked about must never go back."""

    reviewers: Reviewers
    votes: ItemVotes
    started: datetime
    _escalated: bool | None = None

    def is_escalated(self, at: datetime) -> bool:
        """Whether it was open when it fell due. The first call after that sees just the earlier votes."""
        if self._escalated is None and at >= self.started + self._sla:
            self._escalated = self.votes.count().state == "open"
        return bool(self._escalated)

    def votes_at(self, at: datetime) -> ItemVotes:
        """Returns the votes for a command of this time to change, after settling an earlier escalation."""
        self.is_escalated(at)
        return self.votes

    def result(self, now: datetime) -> ItemReview:
        reviewers, escalated, sla = self.reviewers, self.is_escalated(now), self._sla
        due = self.started + sla
        state, rulings, approved_flips, approved_by = self.votes.count()
        escalation_logins = reviewers.escalation_logins if escalated else ()
        named = sorted({*reviewers.approvers, *escalation_logins}) if reviewers.are_named else ()
        return ItemReview(
            state,
            rulings,
            approved_flips,
            deciders=tuple(named),
            admin_may_decide=reviewers.are_too_few or any(ruling.basis == "admin" for ruling in rulings),
            due_at=due + sla if escalated else due,
            escalated_to=reviewers.requirement.escalation if escalated else (),
            escalated_at=due if escalated else None,
            escalation_logins=escalation_logins,
            approvers=reviewers.approvers,
            needed=reviewers.needed,
            approved_by=approved_by,
        )

    @property
    def _sla(self) -> timedelta:
        """Returns the longest SLA, since an escalation must hold under each of the requirements."""
        return max(sla_of(each.terms) for each in self.reviewers.requirements)


def sla_of(terms: ReviewTerms) -> timedelta:
    return timedelta(seconds=min(terms.sla_seconds, _LONGEST_SLA))

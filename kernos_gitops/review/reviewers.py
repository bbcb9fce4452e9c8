"""Who may decide an item, by the settings and directory of the base."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

from kernos_gitops.config.settings import ReviewTerms
from kernos_gitops.core.approvers import ADMIN, Approver
from kernos_gitops.core.text import listed
from kernos_gitops.impact.model import ApprovalRules
from kernos_gitops.review.inputs import People
from kernos_gitops.review.state import Basis

_NAMES_SHOWN = 10


@dataclass(frozen=True)
class Reviewers:
    item_id: str
    terms: ReviewTerms
    authority: ApprovalRules
    people: People

    @cached_property
    def escalation(self) -> Approver:
        """Where no approver is named, the reporting line ends where a role's does."""
        return self.authority.directory.escalation(self.terms.approver or ADMIN, self.terms.escalate_to)

    def logins(self, approver: Approver | None) -> tuple[str, ...]:
        """Those whom an approver stands for, less those who may not review this change."""
        return tuple(sorted(login for login in self._members(approver) if not self.is_barred(login)))

    def is_barred(self, login: str) -> bool:
        return not self.authority.self_review and self.people.made(login, self.item_id)

    @property
    def is_empty(self) -> bool:
        """Nobody could qualify, whatever their permission."""
        return self.authority.broken or bool(self.terms.approver and not self.logins(self.terms.approver))

    def basis(self, login: str, *, escalated: bool) -> Basis | None:
        """Why the word of this person, who has write permission, counts; None if it does not."""
        basis = self._office(login.lower(), escalated)
        reviews_own = basis and self.authority.self_review and self.people.made(login, self.item_id)
        return "self" if reviews_own else basis

    def _office(self, login: str, escalated: bool) -> Basis | None:
        if not self.authority.broken and self.terms.approver is None:
            return "writer"
        if login in self._members(self.terms.approver):
            return "approver"
        if escalated and login in self._members(self.escalation):
            return "escalation"
        # Only a rejection gets here with an unknown permission, and it may be an admin's.
        may_be_admin = self.people.permission(login) in ("admin", "unknown")
        return "admin" if may_be_admin and self._is_dead_end() else None

    def _members(self, approver: Approver | None) -> frozenset[str]:
        if approver is None or self.authority.broken:
            return frozenset()
        return self.authority.directory.logins(approver)

    def _is_dead_end(self) -> bool:
        return all(self.people.permission(login) == "none" for login in self.logins(self.terms.approver))

    def refusal(self, login: str, subject: str) -> str:
        """What to tell a writer who has no basis."""
        approver = self.terms.approver
        if self.authority.broken or approver is None:
            return f"The base's settings cannot be read, so only a repository admin may decide {subject}."
        needs = f"To decide {subject} takes the {approver.type} {approver.value} in the base's directory"
        logins = self.logins(approver)
        if not logins:
            return f"{needs}. Nobody there can review this change, so ask a repository admin."
        advice = f"Ask {listed(logins[:_NAMES_SHOWN], 'or')}"
        if login.lower() in self._members(self.escalation):
            advice += ", or write again once it has escalated to you; each push restarts that clock"
        return f"{needs}, which does not list you so. {advice}."

"""Works out who may decide an item, for the gate, the merge queue, the release and ``verify``."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

from kernos_gitops.config.settings import ReviewTerms
from kernos_gitops.core.approvers import ADMIN, Approver
from kernos_gitops.impact.model import ApprovalRules
from kernos_gitops.review.inputs import People
from kernos_gitops.review.referral import Referral
from kernos_gitops.review.state import Basis

_BASES: tuple[Basis, ...] = ("writer", "approver", "escalation")
"""The settings and directory can give these bases. The last counts only once an item has escalated."""


@dataclass(frozen=True)
class Requirement:
    """A requirement says whose approval an item takes, as far as one commit's settings and directory tell."""

    terms: ReviewTerms
    rules: ApprovalRules

    @property
    def escalation(self) -> Approver:
        """Returns who decides an overdue item. Without an approver, that is the same as for a role."""
        return self.rules.directory.escalation(self.terms.approver or ADMIN, self.terms.escalate_to)

    def members(self, approver: Approver | None) -> frozenset[str]:
        """Returns the logins that an approver stands for, in lower case."""
        return frozenset() if approver is None or self.rules.broken else self.rules.directory.logins(approver)

    def allows(self, login: str, basis: Basis) -> bool:
        """Whether a person may decide on this basis. Git cannot tell who is an admin, so anyone may be."""
        approver = self.terms.approver
        match basis:
            case "writer":
                return approver is None and not self.rules.broken
            case "approver":
                return login.lower() in self.members(approver)
            case "escalation":
                return approver is not None and login.lower() in self.members(self.escalation)
            case "self":
                return self.rules.self_review
            case "admin":
                return True


LaterRequirements: TypeAlias = Mapping[str, Sequence[Requirement]]
"""It gives ``Reviewers.later`` by item id."""


@dataclass(frozen=True)
class Reviewers:
    """The reviewers of an item are those who meet its requirement and had no hand in it."""

    item_id: str
    requirement: Requirement
    people: People
    later: Sequence[Requirement] = ()
    """An approval must also meet these, where the settings or directory changed inside a release's step."""

    @cached_property
    def approvers(self) -> tuple[str, ...]:
        """Returns the logins that may approve, or none if no approver is named."""
        named = next((each for each in (self.requirement, *self.later) if each.terms.approver), None)
        if named is None or self.requirement.rules.broken:
            return ()
        return self._eligible(named.members(named.terms.approver), "approver")

    @property
    def escalation_logins(self) -> tuple[str, ...]:
        """Returns the logins that an overdue item goes to."""
        return self._eligible(self.requirement.members(self.requirement.escalation), "escalation")

    @property
    def are_named(self) -> bool:
        """Whether an approver is named, so that not just any writer may approve."""
        return any(each.terms.approver for each in (self.requirement, *self.later))

    @property
    def is_empty(self) -> bool:
        """Whether nobody could qualify, whatever their permission."""
        return self.requirement.rules.broken or (self.are_named and not self.approvers)

    def is_barred(self, login: str) -> bool:
        """Whether the person had a hand in the item, and may not review their own work."""
        self_review = all(each.allows(login, "self") for each in (self.requirement, *self.later))
        return not self_review and self.people.made(login, self.item_id)

    def basis(self, login: str, *, escalated: bool, approves: bool) -> Basis | None:
        """Returns why the command of this person, who has write permission, counts, or else None."""
        bases = _BASES if escalated else _BASES[:-1]
        basis = next((each for each in bases if self.requirement.allows(login, each)), None)
        if basis is None or (approves and not self._meets_later(login, basis)):
            # Only a rejection gets here with an unknown permission, and it may be an admin's.
            may_be_admin = self.people.permission(login.lower()) in ("admin", "unknown")
            if not (may_be_admin and self._is_dead_end()):
                return None
            basis = "admin"
        reviews_own = self.requirement.allows(login, "self") and self.people.made(login, self.item_id)
        return "self" if reviews_own else basis

    def referral(self, login: str, subject: str) -> Referral:
        """Returns what to tell a writer who has no basis."""
        approver = self.requirement.terms.approver
        if any(self.requirement.allows(login, each) for each in _BASES[:-1]):
            cause = (
                "Several changes are compared as one here, and the settings or directory changed in between. "
                f"To approve {subject}, you must qualify both before and after that"
            )
            return Referral(cause, self.approvers)
        if self.requirement.rules.broken or approver is None:
            cause = f"The base's settings cannot be read, so only a repository admin may decide {subject}"
            return Referral(cause, None)
        cause = f"To decide {subject} takes the {approver.type} {approver.value} in the base's directory"
        if self.approvers:
            cause += ", which does not list you so"
        return Referral(cause, self.approvers, may_wait=self.requirement.allows(login, "escalation"))

    def _eligible(self, logins: Iterable[str], basis: Basis) -> tuple[str, ...]:
        return tuple(
            sorted(one for one in logins if self._meets_later(one, basis) and not self.is_barred(one))
        )

    def _meets_later(self, login: str, basis: Basis) -> bool:
        bases = _BASES if basis == "escalation" else _BASES[:-1]
        return all(any(later.allows(login, each) for each in bases) for later in self.later)

    def _is_dead_end(self) -> bool:
        return all(self.people.permission(login) == "none" for login in self.approvers)

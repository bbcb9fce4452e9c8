"""Works out which people may decide an item, from its requirement and from what the forge says of them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from kernos_gitops.core.text import listed
from kernos_gitops.review.inputs import People
from kernos_gitops.review.referral import Referral
from kernos_gitops.review.requirement import Requirement
from kernos_gitops.review.state import Basis

_BASES: tuple[Basis, ...] = ("writer", "approver", "escalation")
"""The settings and directory can give these bases. The last counts only once an item has escalated."""


@dataclass(frozen=True)
class Reviewers:
    """The reviewers of an item are those who meet its requirement and had no hand in it."""

    item_id: str
    requirement: Requirement
    people: People
    later: Sequence[Requirement] = ()
    """An approval must also meet these, where the settings or directory changed inside a release's step."""

    @property
    def needed(self) -> int:
        """Returns how many different people must approve."""
        return max(each.terms.approvals for each in self.requirements)

    @cached_property
    def approvers(self) -> tuple[str, ...]:
        """Returns the logins that may approve, or none if no approver is named."""
        named = next((each for each in self.requirements if each.terms.approvers), None)
        if named is None or self.requirement.rules.broken:
            return ()
        logins = named.members(named.terms.approvers).union(*map(self._members_of, named.teams))
        return self._eligible(logins, "approver")

    @property
    def escalation_logins(self) -> tuple[str, ...]:
        """Returns the logins that an overdue item goes to."""
        return self._eligible(self.requirement.members(self.requirement.escalation), "escalation")

    @property
    def are_named(self) -> bool:
        """Whether an approver is named, so that not just any writer may approve."""
        return any(each.terms.approvers for each in self.requirements)

    @property
    def are_too_few(self) -> bool:
        """Whether fewer people could qualify than are needed, whatever their permission."""
        return self._are_all_known and len(self.approvers) < self.needed

    @cached_property
    def admin_places(self) -> int:
        """Returns how many places the approvers cannot fill. It asks the forge who of them can write."""
        if not self._are_all_known:
            return 0
        able = (login for login in self.approvers if self.people.permission(login) != "none")
        return self.needed - len(list(islice(able, self.needed)))

    def is_met_by(self, logins: Sequence[str]) -> bool:
        return all(each.is_met_by(logins) for each in self.requirements)

    def teams_of(self, login: str, requirement: Requirement) -> tuple[str, ...]:
        """Returns those of a requirement's teams that the forge lists the person in."""
        return tuple(team for team in requirement.teams if login.lower() in self._members_of(team))

    def is_barred(self, login: str) -> bool:
        """Whether the person had a hand in the item, and may not review their own work."""
        self_review = all(each.allows(login, "self") for each in self.requirements)
        return not self_review and self.people.made(login, self.item_id)

    def basis(self, login: str, *, escalated: bool, approves: bool) -> Basis | None:
        """Returns why the command of this person, who has write permission, counts, or else None."""
        # To approve, one must meet all the requirements. To reject, any one is enough.
        tried = [self.requirement] if approves else self.requirements
        basis = next(filter(None, (self._basis_in(each, login, escalated) for each in tried)), None)
        reviews_own = self.requirement.allows(login, "self") and self.people.made(login, self.item_id)
        if basis is None or (approves and not self._meets_later(login, basis)):
            # Only a rejection gets here with an unknown permission, and it may be an admin's.
            permission = self.people.permission(login.lower())
            # An admin's rejection takes no free place, since a push can free an approver to fill it.
            is_a_veto = permission == "admin" and not approves
            if not (is_a_veto or (permission in ("admin", "unknown") and self.admin_places)):
                return None
            # Self-review lets a lone admin out of a dead end, but not take one of several places.
            if approves and reviews_own and self.needed > 1:
                return None
            basis = "admin"
        return "self" if reviews_own else basis

    def referral(self, login: str, subject: str) -> Referral:
        """Returns what to tell a writer who has no basis."""
        requirement = self.requirement
        if self._basis_in(requirement, login, escalated=False):
            cause = (
                "Several changes are compared as one here, and the settings or directory changed in between. "
                f"To approve {subject}, you must qualify both before and after that"
            )
            return Referral(cause, self.approvers)
        if requirement.rules.broken or not requirement.terms.approvers:
            cause = f"The base's settings cannot be read, so only a repository admin may decide {subject}"
            return Referral(cause, None)
        who = listed([f"the {each.type} {each.value}" for each in requirement.terms.approvers], "or")
        cause = f"To decide {subject} takes {who}" + ("" if requirement.teams else " in the base's directory")
        if self.approvers:
            cause += ", and you are not listed there" if requirement.teams else ", which does not list you so"
        return Referral(cause, self.approvers, may_wait=requirement.allows(login, "escalation"))

    @property
    def requirements(self) -> tuple[Requirement, ...]:
        return self.requirement, *self.later

    @property
    def _are_all_known(self) -> bool:
        """Whether ``approvers`` holds everyone who could qualify."""
        has_unread_team = self.people.team_members is None and any(each.teams for each in self.requirements)
        return self.requirement.rules.broken or (self.are_named and not has_unread_team)

    def _members_of(self, team: str) -> frozenset[str]:
        return self.people.team_members(team) if self.people.team_members else frozenset()

    def _basis_in(self, requirement: Requirement, login: str, escalated: bool) -> Basis | None:
        bases, teams = _BASES if escalated else _BASES[:-1], self.teams_of(login, requirement)
        return next((each for each in bases if requirement.allows(login, each, teams)), None)

    def _eligible(self, logins: Iterable[str], basis: Basis) -> tuple[str, ...]:
        return tuple(
            sorted(one for one in logins if self._meets_later(one, basis) and not self.is_barred(one))
        )

    def _meets_later(self, login: str, basis: Basis) -> bool:
        return all(self._basis_in(later, login, basis == "escalation") for later in self.later)

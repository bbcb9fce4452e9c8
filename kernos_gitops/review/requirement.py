"""Says whose approval an item takes, for the gate, the merge queue, the release and ``verify``."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from kernos_gitops.config.settings import ReviewTerms
from kernos_gitops.core.approvers import ADMIN, Approver
from kernos_gitops.impact.model import ApprovalRules
from kernos_gitops.review.state import Basis


@dataclass(frozen=True)
class Requirement:
    """A requirement says whose approval an item takes, as far as one commit's settings and directory tell."""

    terms: ReviewTerms
    """These are the terms for the item's direction."""
    rules: ApprovalRules

    @property
    def escalation(self) -> tuple[Approver, ...]:
        """Returns who decides an overdue item. Without an approver, that is the same as for a role."""
        directory, target = self.rules.directory, self.terms.escalate_to
        return tuple(
            dict.fromkeys(directory.escalation(one, target) for one in self.terms.approvers or [ADMIN])
        )

    @property
    def teams(self) -> tuple[str, ...]:
        """Returns the teams whose members may approve."""
        named = () if self.rules.broken else self.terms.approvers
        return tuple(each.value for each in named if each.type == "team")

    def members(self, approvers: Iterable[Approver]) -> frozenset[str]:
        """Returns the logins that the directory has for these approvers, in lower case."""
        return frozenset() if self.rules.broken else self.rules.directory.logins(*approvers)

    def allows(self, login: str, basis: Basis, teams: Collection[str] = ()) -> bool:
        """Whether a member of these teams may decide on this basis. Git cannot tell who is an admin."""
        approvers = self.terms.approvers
        match basis:
            case "writer":
                return not approvers and not self.rules.broken
            case "approver":
                return login.lower() in self.members(approvers) or any(one in teams for one in self.teams)
            case "escalation":
                return bool(approvers) and login.lower() in self.members(self.escalation)
            case "self":
                return self.rules.self_review
            case "admin":
                return True

    def is_met_by(self, logins: Iterable[str]) -> bool:
        """Whether these are enough different people. Each must be allowed to approve."""
        return len({login.lower() for login in logins}) >= self.terms.approvals


LaterRequirements: TypeAlias = Mapping[str, Sequence[Requirement]]
"""It gives ``Reviewers.later`` by item id."""

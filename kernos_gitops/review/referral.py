"""Words the answer that sends a writer to those who may decide an item."""

from collections.abc import Collection
from dataclasses import dataclass

from kernos_gitops.core.text import listed

_NAMES_SHOWN = 10
_NOBODY = "Nobody there can review this change, so ask a repository admin."
_OR_WAIT = ", or write again once it has escalated to you; each push restarts that clock"


@dataclass(frozen=True)
class Referral:
    """A referral says why someone may not decide an item, and whom to ask."""

    cause: str
    approvers: tuple[str, ...] | None
    """These logins may decide. It is None if the cause already says who does."""
    may_wait: bool = False
    """Whether the item would escalate to the one who is answered."""

    def in_words(self, without: Collection[str] = ()) -> str:
        if self.approvers is None:
            return f"{self.cause}."
        logins = [login for login in self.approvers if login not in without][:_NAMES_SHOWN]
        if not logins:
            return f"{self.cause}. {_NOBODY}"
        return f"{self.cause}. Ask {listed(logins, 'or')}{_OR_WAIT if self.may_wait else ''}."

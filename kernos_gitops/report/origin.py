"""This module describes where a report comes from, for a reader who has only the file or its print."""

from dataclasses import dataclass
from datetime import datetime

from kernos_gitops.core.text import utc_minute


@dataclass(frozen=True)
class ReportOrigin:
    repository: str
    base: str
    """This is the branch that the change is merged into, or the revision that stands for it."""
    head: str | None
    """This is the same for the change. It is None where the change is on no branch."""
    made_at: datetime
    pull: int | None = None
    """This is the number of the pull request."""

    @property
    def date(self) -> str:
        return utc_minute(self.made_at)

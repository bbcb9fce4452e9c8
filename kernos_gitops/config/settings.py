"""What ``.github/kernos.yml`` can say."""

from __future__ import annotations

import msgspec

from kernos_gitops.core.approvers import REPORTING_LINE, Approver, Escalation
from kernos_gitops.core.values import FieldPath

SETTINGS_FILE = ".github/kernos.yml"


class ReviewTerms(msgspec.Struct, frozen=True):
    approver: Approver | None = None
    """None lets anyone with write permission approve."""
    sla_seconds: int = 86400
    escalate_to: Escalation = REPORTING_LINE


class SetSettings(msgspec.Struct, frozen=True):
    """A named set. What is None comes from the top level or, for corpora, from the files' names."""

    policies: tuple[str, ...]
    corpora: tuple[str, ...] | None = None
    review: ReviewTerms | None = None
    prove: bool | None = None
    show: tuple[FieldPath, ...] | None = None


class Settings(msgspec.Struct, frozen=True):
    policies: str = "policies"
    corpora: str = "corpora"
    review: ReviewTerms = ReviewTerms()
    prove: bool = True
    show: tuple[FieldPath, ...] = ()
    self_review: bool = False
    sets: dict[str, SetSettings] = {}

    @property
    def directory_file(self) -> str:
        return f"{self.policies}/directory.json"

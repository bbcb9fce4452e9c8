"""This module declares every key of ``.github/kernos.yml``. The reader and the JSON Schema follow from it.

After a change here, run ``scripts/write-settings-schema``. Ids cover the fields' names and values.
"""

from typing import Annotated

import msgspec

from kernos_gitops.config import setting_types as types
from kernos_gitops.config.setting_types import Setting
from kernos_gitops.core.approvers import REPORTING_LINE, Approver, Escalation
from kernos_gitops.core.values import FieldPath

SETTINGS_FILE = ".github/kernos.yml"


class ReviewTerms(msgspec.Struct, frozen=True):
    approver: Annotated[
        Approver | None,
        Setting(types.APPROVER, 'Who may approve: role("name") or user("id"). By default, any writer.'),
    ] = None
    sla_seconds: Annotated[
        int, Setting(types.DURATION, "When an item falls due: 24h by default, and at most 366d.", key="sla")
    ] = 86400
    escalate_to: Annotated[
        Escalation, Setting(types.ESCALATION, "Who may also decide once an item is overdue.")
    ] = REPORTING_LINE


# A set can state these three again.
_REVIEW = Setting(types.section(ReviewTerms), "Who approves a change, and by when.")
_PROVE = Setting(types.FLAG, "Whether to prove what the corpora miss. If not, removing cases needs review.")
_SHOW = Setting(types.FIELDS, "Fields that a report shows beside those that the rules read.")


class SetSettings(msgspec.Struct, frozen=True):
    """These are the settings of a named set. What is None comes from the top level or the files' names."""

    policies: Annotated[
        tuple[str, ...], Setting(types.ORDERED_PATTERNS, "Paths or patterns of its policies, in their order.")
    ]
    corpora: Annotated[
        tuple[str, ...] | None, Setting(types.PATTERNS, "What it replays. By default, corpora go by name.")
    ] = None
    review: Annotated[ReviewTerms | None, _REVIEW] = None
    prove: Annotated[bool | None, _PROVE] = None
    show: Annotated[tuple[FieldPath, ...] | None, _SHOW] = None


SET = types.section(SetSettings)


class Settings(msgspec.Struct, frozen=True):
    policies: Annotated[str, Setting(types.FOLDER, "The folder of the policies.")] = "policies"
    corpora: Annotated[str, Setting(types.FOLDER, "The folder of the recorded actions.")] = "corpora"
    review: Annotated[ReviewTerms, _REVIEW] = ReviewTerms()
    prove: Annotated[bool, _PROVE] = True
    show: Annotated[tuple[FieldPath, ...], _SHOW] = ()
    self_review: Annotated[bool, Setting(types.FLAG, "Whether authors may approve their own change.")] = False
    sets: Annotated[
        dict[str, SetSettings],
        Setting(types.by_name(SET), "Named sets of policies, which are replayed and approved together."),
    ] = {}

    @property
    def directory_file(self) -> str:
        return f"{self.policies}/directory.json"

"""This module says whom a rule or the settings can ask for an approval."""

from typing import Final, Literal, TypeAlias

import msgspec

from kernos_gitops.core.values import Json

REPORTING_LINE: Final = "reporting_line"


class Approver(msgspec.Struct, frozen=True, omit_defaults=True):
    type: Literal["role", "user", "team"]
    """Only the settings can name a team. Its value is ``org/slug``, in lower case."""
    value: str
    fallback: bool = False

    def as_json(self) -> dict[str, Json]:
        return dict(msgspec.to_builtins(self))


Escalation: TypeAlias = Approver | Literal["reporting_line"]
ADMIN = Approver("role", "admin")

"""This module lists the advisor of each language. Only `check`, `explain` and `coverage` load it."""

from typing import Any

from kernos_gitops.languages.advisor import Advisor
from kernos_gitops.languages.constraints.advice import CONSTRAINT_ADVISOR
from kernos_gitops.languages.rules.advice import RULE_ADVISOR

ADVISORS: dict[str, Advisor[Any]] = {"rules": RULE_ADVISOR, "constraints": CONSTRAINT_ADVISOR}

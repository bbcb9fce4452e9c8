"""This module lists the advisor of each language. Only `check`, `explain` and `coverage` load it."""

from kernos_gitops.languages.advisor import Advisor
from kernos_gitops.languages.constraints.advice import ConstraintAdvisor
from kernos_gitops.languages.rules.advice import RuleAdvisor

ADVISORS: dict[str, Advisor] = {"rules": RuleAdvisor(), "constraints": ConstraintAdvisor()}

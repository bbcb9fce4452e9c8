"""This package reads and proves the guarantees of rule policies. Importing it does not load z3."""

from kernos_gitops.languages.guarantor import Guarantor
from kernos_gitops.languages.rules.guarantees.guarantor import RuleGuarantor

RULE_GUARANTOR: Guarantor = RuleGuarantor()

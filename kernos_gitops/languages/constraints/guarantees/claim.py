"""This module defines and reads what a guarantee of a constraint policy says."""

from dataclasses import dataclass, field, replace
from functools import cached_property

from kernos_gitops.core.documents import Node, Source
from kernos_gitops.core.documents.problems import ProblemCollector
from kernos_gitops.core.values import Json, look_up
from kernos_gitops.languages.constraints.form import AMOUNT, CURRENCY
from kernos_gitops.languages.constraints.model import Constraint, ConstraintPolicy
from kernos_gitops.languages.constraints.parser import read_constraints
from kernos_gitops.languages.constraints.words import stated
from kernos_gitops.languages.interface import DRAFT

WITHIN = "within"


@dataclass(frozen=True)
class ConstraintClaim:
    """Every allowed case meets these constraints. One that lacks a constrained value does not meet them."""

    constraints: dict[str, Constraint]
    """They are keyed and sorted by path. Unlike a policy's, they forbid no payment by leaving it out."""
    written: Node = field(compare=False)
    source: Source = field(compare=False)

    @cached_property
    def canonical(self) -> str:
        alike = (replace(each, op="in") if each.enumerates else each for each in self.constraints.values())
        return "\n".join([WITHIN, *(each.canonical for each in alike)])

    @cached_property
    def words(self) -> str:
        policy = self.as_policy("")
        parts = [
            each.demand if path == AMOUNT else each.sentence
            for path in self.constraints
            if path != CURRENCY and (each := stated(policy, path))
        ]
        return f"every allowed case keeps within: {'; '.join(parts)}"

    def is_met_by(self, case: Json) -> bool:
        return not any(each.check(look_up(case, each.field)) for each in self.constraints.values())

    def as_policy(self, action: str) -> ConstraintPolicy:
        return ConstraintPolicy(WITHIN, self.source.file, DRAFT, action, self.written.line, self.constraints)

    def __hash__(self) -> int:
        return hash(self.canonical)


def read_claim(guarantee: Node, source: Source) -> ConstraintClaim:
    """Returns the claim of a guarantee's mapping, or raises ``InputError``."""
    assert isinstance(guarantee.value, dict)
    found, written = ProblemCollector(source), guarantee.value.get(WITHIN)
    if written is None:
        found.add(guarantee, f"a guarantee needs `{WITHIN}`")
    constraints = read_constraints(written, found, WITHIN, "a guarantee") if written else {}
    found.raise_any()
    return ConstraintClaim(constraints, written or guarantee, source)

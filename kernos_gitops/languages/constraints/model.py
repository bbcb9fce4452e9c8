"""This module defines a constraint policy, and how one constraint checks one value."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

from kernos_gitops.core.approvers import Approver
from kernos_gitops.core.errors import InputError
from kernos_gitops.core.integers import to_digits
from kernos_gitops.core.values import FieldPath
from kernos_gitops.languages.constraints.form import AMOUNT, day_of
from kernos_gitops.languages.interface import Policy

Scalar: TypeAlias = bool | int | str

OPERATORS = ("eq", "in", "min", "max", "between", "date_between")
TYPE_NAMES = {str: "a string", int: "an integer", bool: "a boolean"}
MISSING = "value_missing"
MISTYPED = "type_mismatch"
UNDECIDED = (MISSING, MISTYPED)
"""These codes of ``Constraint.check`` are no violation, and no pass either."""


@dataclass(frozen=True)
class Constraint:
    path: str
    op: str
    operands: tuple[Scalar, ...]
    """They are all of one type. Those of ``in`` are sorted, without repeats."""
    line: int
    name: str | None = None
    """This is what its author calls it, in the comment above it."""

    def check(self, value: object) -> str | None:
        """Returns the reason code if the value fails the constraint, else None. A missing value is None."""
        if value is None:
            return MISSING
        if type(value) is not self.type:
            return MISTYPED
        if self.enumerates:
            return None if value in self.members else "not_equal" if self.op == "eq" else "not_in_list"
        number = day_of(value) if self.dated else value
        if not isinstance(number, int):
            return MISTYPED
        low, high = self.bounds
        if low is not None and number < low:
            return "before_window" if self.dated else "below_minimum"
        if high is not None and number > high:
            return "after_window" if self.dated else "above_maximum"
        return None

    @cached_property
    def field(self) -> FieldPath:
        return tuple(self.path.split("."))

    @cached_property
    def type(self) -> type:
        return type(self.operands[0])

    @cached_property
    def dated(self) -> bool:
        return self.op == "date_between"

    @cached_property
    def enumerates(self) -> bool:
        return self.op in ("eq", "in")

    @cached_property
    def members(self) -> frozenset[Scalar]:
        return frozenset(self.operands)

    @cached_property
    def bounds(self) -> tuple[int | None, int | None]:
        """Returns a range's inclusive ends, with None where it has none. Dates are ordinals."""
        ends = [day_of(end) if isinstance(end, str) else end for end in self.operands]
        return None if self.op == "max" else ends[0], None if self.op == "min" else ends[-1]

    @cached_property
    def canonical(self) -> str:
        operands = (to_digits(each) if type(each) is int else json.dumps(each) for each in self.operands)
        return f"{self.path} {self.op} {','.join(operands)}"


@dataclass(frozen=True)
class ConstraintPolicy:
    name: str
    file: str
    version: str
    action: str
    line: int
    """This is the line that names the action."""
    constraints: dict[str, Constraint]
    """They are keyed and sorted by path, because their order in the file means nothing."""

    @cached_property
    def canonical(self) -> str:
        return "\n".join([f"action {self.action}", *(each.canonical for each in self.constraints.values())])

    @property
    def approvers(self) -> frozenset[Approver]:
        return frozenset()

    @property
    def pays(self) -> bool:
        return AMOUNT in self.constraints

    def __hash__(self) -> int:
        return hash(self.canonical)


def sole_policy(policies: Sequence[Policy]) -> ConstraintPolicy | None:
    """Returns the one policy of a side, or None if it has none. Raises ``InputError`` if it has several."""
    if len(policies) > 1:
        cause = f"a constraint policy stands alone: it cannot be combined with {policies[0].file}"
        raise InputError.at(policies[1].file, cause)
    policy = policies[0] if policies else None
    assert policy is None or isinstance(policy, ConstraintPolicy)
    return policy

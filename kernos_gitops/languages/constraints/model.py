"""A constraint policy, and what one constraint makes of one value."""

from __future__ import annotations

import json
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

from kernos_gitops.core.approvers import Approver
from kernos_gitops.core.integers import to_digits
from kernos_gitops.core.values import FieldPath
from kernos_gitops.languages.constraints.form import AMOUNT, day_of

Scalar: TypeAlias = bool | int | str

OPERATORS = ("eq", "in", "min", "max", "between", "date_between")
BELOW = "below_minimum"
ABOVE = "above_maximum"
MISSING = "value_missing"
MISTYPED = "type_mismatch"
UNDECIDED = (MISSING, MISTYPED)
"""The codes of ``Constraint.check`` that are no violation, and no pass either."""


@dataclass(frozen=True)
class Constraint:
    path: str
    op: str
    operands: tuple[Scalar, ...]
    """All of one type. Of ``in``: sorted, without repeats."""
    line: int

    def check(self, value: object) -> str | None:
        """None if the value, which is None when missing, meets the constraint; else the reason code."""
        if value is None:
            return MISSING
        if type(value) is not self.type:
            return MISTYPED
        if self.enumerates:
            return None if value in self.members else self.miss
        number = day_of(value) if self.dated else value
        if not isinstance(number, int):
            return MISTYPED
        low, high = self.bounds
        if low is not None and number < low:
            return "before_window" if self.dated else BELOW
        if high is not None and number > high:
            return "after_window" if self.dated else ABOVE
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

    @property
    def miss(self) -> str:
        """The code for a value that is none of the members."""
        return "not_equal" if self.op == "eq" else "not_in_list"

    @cached_property
    def bounds(self) -> tuple[int | None, int | None]:
        """Of a range: its inclusive ends, None where it has none. Dates are ordinals."""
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
    """Of the action."""
    constraints: dict[str, Constraint]
    """By path, and in the order of the paths: the order in the file means nothing."""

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

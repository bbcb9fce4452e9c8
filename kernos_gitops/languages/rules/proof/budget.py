"""Limits on a proof's work. They count steps and never read a clock, so every machine stops at one place."""

from collections.abc import Callable
from typing import TypeAlias

Spend: TypeAlias = Callable[[int], None]
"""Pays for work that is about to be done, or raises ``OutOfBudget``."""


class OutOfBudget(Exception):
    """The work that was allowed is used up."""


class Inexact(Exception):
    """One question could not be settled either way. Others still can be."""


class Budget:
    """A step is about one bytecode of Python. z3's work is counted by its resource limit."""

    def __init__(self, steps: int) -> None:
        self.left = steps

    def spend(self, steps: int) -> None:
        self.left -= steps
        if self.left <= 0:
            raise OutOfBudget

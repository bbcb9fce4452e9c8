"""This module limits a proof's work. It counts steps and reads no clock, so all machines stop alike."""

from collections.abc import Callable
from typing import TypeAlias

Spend: TypeAlias = Callable[[int], None]
"""It pays for work that is about to be done, or raises ``OutOfBudget``."""


class OutOfBudget(Exception):
    """The work that was allowed is used up."""


class Inexact(Exception):
    """One question could not be settled either way. Others still can be."""


class Budget:
    """A budget counts steps, each about one bytecode of Python. z3's resource limit counts its work."""

    def __init__(self, steps: int) -> None:
        self.left = steps

    def spend(self, steps: int) -> None:
        self.left -= steps
        if self.left <= 0:
            raise OutOfBudget

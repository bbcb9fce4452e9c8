"""This module puts constraints into words. Strings are quoted, so that ``"5"`` never passes for ``5``."""

import datetime
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

from kernos_gitops.core.integers import to_digits
from kernos_gitops.core.text import listed, printable
from kernos_gitops.languages.constraints.form import AMOUNT, CURRENCY
from kernos_gitops.languages.constraints.model import Constraint, ConstraintPolicy, Scalar
from kernos_gitops.languages.constraints.money import money


class ConstraintWords(NamedTuple):
    """Words a constraint. It has the currency of the policy, without which an amount cannot be read."""

    constraint: Constraint
    currency: str

    def value(self, value: Scalar) -> str:
        if isinstance(value, bool):
            return "true" if value else "false"
        if isinstance(value, int):
            return money(value, self.currency) if self.constraint.path == AMOUNT else to_digits(value)
        if self.constraint.dated or self.constraint.path == CURRENCY:
            return value
        text = printable(value.replace("\\", "\\\\").replace('"', '\\"'))
        if not unicodedata.is_normalized("NFC", text):  # else it would look just like another string
            text = text.encode("ascii", "backslashreplace").decode()
        return f'"{text}"'

    def values(self, values: Sequence[Scalar], joint: str, most: int | None = None) -> str:
        shown = [self.value(value) for value in values[:most]]
        rest = len(values) - len(shown)
        return listed([*shown, f"{rest:,} more"] if rest else shown, joint)

    def span(self, low: int | None, high: int | None) -> str:
        """Words a range with at least one end, as ``Constraint.bounds`` gives it."""
        first, last = (None if end is None else self.end(end) for end in (low, high))
        if first is None or last is None:
            return f"at most {last}" if first is None else f"at least {first}"
        return first if low == high else f"from {first} to {last}"

    def end(self, end: int) -> str:
        return datetime.date.fromordinal(end).isoformat() if self.constraint.dated else self.value(end)

    @property
    def demand(self) -> str:
        """Returns what the value must be: ``at most EUR 150.00``, ``"Lisbon" or "Porto"``."""
        constraint = self.constraint
        if not constraint.enumerates:
            return self.span(*constraint.bounds)
        return ("exactly " if constraint.path == AMOUNT else "") + self.values(constraint.operands, "or")

    @property
    def sentence(self) -> str:
        return f"{self.constraint.path} is {self.demand}"


def stated(policy: ConstraintPolicy, path: str) -> ConstraintWords | None:
    if path not in policy.constraints:
        return None
    currency = str(policy.constraints[CURRENCY].operands[0]) if policy.pays else ""
    return ConstraintWords(policy.constraints[path], currency)


def grant(policy: ConstraintPolicy) -> str:
    """Words a whole policy: ``hotel.book when attributes.city is "Lisbon"; there is no payment``."""
    parts = [
        each.sentence for path in policy.constraints if path != CURRENCY and (each := stated(policy, path))
    ]
    return f"{policy.action} when " + "; ".join(parts if policy.pays else [*parts, "there is no payment"])

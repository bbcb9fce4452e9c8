"""This module says what a case of each language looks like, for the warnings about rows that are none."""

from typing import NamedTuple


class CaseShape(NamedTuple):
    lack: str
    """This is the phrase under which type warnings count the rows that are not cases at all."""
    example: str

    @property
    def hint(self) -> str:
        return f"a case looks like {self.example}"


RULE_CASE = CaseShape(
    "no `action` object, so no rule can read an action",
    '{"action": {"kind": "payment.issue", "amount": 250}, "run": {"department": "finance"}}',
)
CONSTRAINT_CASE = CaseShape(
    "no `action` string, so no constraint applies",
    '{"action": "hotel.book", "attributes": {"nights": 2}, "payment": {"amount": 9900, "currency": "EUR"}}',
)

SHAPES = {"rules": RULE_CASE, "constraints": CONSTRAINT_CASE}
"""This gives the shape by the language's name."""
BY_LACK = {shape.lack: shape for shape in SHAPES.values()}

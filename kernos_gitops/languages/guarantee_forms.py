"""This module says what a file of guarantees looks like in each language, for its reader and its hints."""

from typing import NamedTuple

from kernos_gitops.languages.constraints.reference import DECISIONS
from kernos_gitops.languages.rules.syntax import PRECEDENCE


class GuaranteeForm(NamedTuple):
    decisions: tuple[str, ...]
    """An example may expect one of these."""
    decimals: bool
    """Whether a case may hold numbers such as ``999.5``."""
    action_type: type
    """Whatever has no ``action`` of this type is not a case."""
    case: str
    """This hint shows a case."""
    guarantee: str
    """This hint shows a guarantee."""
    foreign_keys: dict[str, str]
    """This gives a hint for each key that only a guarantee of another language has."""


GUARANTEE_FORMS = {
    "rules": GuaranteeForm(
        decisions=PRECEDENCE,
        decimals=True,
        action_type=dict,
        case="a case looks like {action: {kind: refund, amount: 999.5}}",
        guarantee="a guarantee looks like `when: action.amount > 1000`, with `never: allow` on the next line",
        foreign_keys={
            "within": "`within` is for a constraint policy; here, use `when` with `never` or `always`"
        },
    ),
    "constraints": GuaranteeForm(
        decisions=DECISIONS,
        decimals=False,
        action_type=str,
        case="a case looks like {action: hotel.book, attributes: {city: Lisbon}}",
        guarantee="`within` lists constraints such as {path: attributes.nights, op: max, value: 5}",
        foreign_keys={
            key: f"`{key}` is for a rule policy; here `within` stands alone, and lists the constraints "
            "that every allowed case meets"
            for key in ("when", "never", "always", "approver")
        },
    ),
}

"""This module holds the rules of form: what names, dates and cases may look like under any policy."""

import datetime
import re
from typing import NamedTuple, TypeGuard

from kernos_gitops.core.text import printable
from kernos_gitops.core.values import Json

ACTION_LENGTH = 100
NAME_LENGTH = 64
MOST_ATTRIBUTES = 32
MOST_CONSTRAINTS = 32

ATTRIBUTE = "attributes."
PAYMENT = "payment"
AMOUNT = "payment.amount"
CURRENCY = "payment.currency"

_ACTION = re.compile(r"[a-z][a-z0-9_]*(\.[a-z][a-z0-9_]*)*")
_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_]*")
_CURRENCY = re.compile(r"[A-Z]{3}")
_DATE = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")

FAULTS = {
    "action_missing": "the action is missing",
    "action_invalid": "the action is not a valid name",
    "attributes_invalid": "attributes is not an object",
    "too_many_attributes": f"there are more than {MOST_ATTRIBUTES} attributes",
    "attribute_name_invalid": "an attribute's name is not valid",
    "attribute_value_invalid": "an attribute is not a string, an integer or a boolean",
    "payment_invalid": "payment is not an object",
    "amount_invalid": "payment.amount is not a positive integer",
    "currency_invalid": "payment.currency is not three upper-case letters",
}
"""These are the reason codes of an ill-formed case, in words."""


class Reason(NamedTuple):
    code: str
    path: str


def is_action(value: object) -> TypeGuard[str]:
    return type(value) is str and len(value) <= ACTION_LENGTH and _ACTION.fullmatch(value) is not None


def is_name(name: str) -> bool:
    return len(name) <= NAME_LENGTH and _NAME.fullmatch(name) is not None


def is_currency(value: object) -> TypeGuard[str]:
    return type(value) is str and _CURRENCY.fullmatch(value) is not None


def is_amount(value: object) -> TypeGuard[int]:
    return type(value) is int and value > 0


def day_of(value: object) -> int | None:
    """Returns the ordinal of a real calendar day written ``YYYY-MM-DD``, and None for anything else."""
    if type(value) is not str or not _DATE.fullmatch(value):
        return None
    try:
        return datetime.date.fromisoformat(value).toordinal()
    except ValueError:
        return None


def action_fault(case: Json) -> Reason | None:
    if type(case) is not dict or "action" not in case:
        return Reason("action_missing", "action")
    return None if is_action(case["action"]) else Reason("action_invalid", "action")


def body_faults(case: dict[str, Json]) -> list[Reason]:
    """Returns every rule that the attributes and the payment break, in the order of their paths."""
    return _attribute_faults(case.get("attributes", {})) + _payment_faults(case.get(PAYMENT))


def fault_codes(case: Json) -> set[str]:
    """Returns the codes of ``FAULTS`` that a case has. A bad action hides the rest."""
    fault = action_fault(case)
    return {fault.code} if fault else {reason.code for reason in body_faults(case)}


def _attribute_faults(attributes: Json) -> list[Reason]:
    if type(attributes) is not dict:
        return [Reason("attributes_invalid", "attributes")]
    if len(attributes) > MOST_ATTRIBUTES:
        return [Reason("too_many_attributes", "attributes")]
    faults = []
    for name in sorted(attributes):
        if not is_name(name):
            faults.append(Reason("attribute_name_invalid", ATTRIBUTE + printable(name[: NAME_LENGTH + 1])))
        elif type(attributes[name]) not in (str, int, bool):
            faults.append(Reason("attribute_value_invalid", ATTRIBUTE + name))
    return faults


def _payment_faults(payment: Json) -> list[Reason]:
    if payment is None:
        return []
    if type(payment) is not dict:
        return [Reason("payment_invalid", PAYMENT)]
    faults = []
    if "amount" in payment and not is_amount(payment["amount"]):
        faults.append(Reason("amount_invalid", AMOUNT))
    if "currency" in payment and not is_currency(payment["currency"]):
        faults.append(Reason("currency_invalid", CURRENCY))
    return faults

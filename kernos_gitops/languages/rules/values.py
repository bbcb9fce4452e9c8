"""This module defines the operators. A number is a float; inside a list or object it may still be an int."""

import operator
from collections.abc import Callable

from kernos_gitops.core import globs
from kernos_gitops.core.values import Json

ORDERINGS: dict[str, Callable[[Json, Json], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def read(value: Json) -> Json:
    """Returns a JSON value as a rule sees it."""
    if type(value) is not int:
        return value
    return float(str(value))  # float(int) raises past 1e308


def truthy(value: Json) -> bool:
    return type(value) is dict or bool(value)


def equal(left: Json, right: Json) -> bool:
    left, right = read(left), read(right)
    if type(left) is not type(right):
        return False
    if type(left) is list:
        return len(left) == len(right) and all(map(equal, left, right))
    if type(left) is dict:
        return left.keys() == right.keys() and all(map(equal, left.values(), map(right.get, left)))
    return bool(left == right)


def compare(relation: str, left: Json, right: Json) -> bool:
    if relation == "in":
        return type(right) is list and any(equal(left, item) for item in right)
    if relation in ORDERINGS:
        return type(left) is type(right) and type(left) in (float, str) and ORDERINGS[relation](left, right)
    return equal(left, right) == (relation == "==")


def add(sign: str, left: Json, right: Json) -> float | None:
    if type(left) is not float or type(right) is not float:
        return None
    return left + right if sign == "+" else left - right


def negate(value: Json) -> float | None:
    return -value if type(value) is float else None


def search(call: str, argument: Json, items: Json) -> bool:
    """Returns a call's result, given its first argument and the list that it searches."""
    if type(argument) is not str or type(items) is not list:
        return False
    if call == "action.touches_path":
        return any(type(item) is str and globs.matches(argument, item) for item in items)
    return argument in items

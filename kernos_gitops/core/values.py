"""This module names the JSON values of a case, and finds a field in one."""

from typing import Any, TypeAlias

Json: TypeAlias = Any
FieldPath: TypeAlias = tuple[str, ...]


def look_up(value: Json, path: FieldPath) -> Json:
    """Returns the value at a path, or None if it is missing or leads through something that is no object."""
    for segment in path:
        if type(value) is not dict:
            return None
        value = value.get(segment)
    return value

"""This module checks the keys of a mapping, for the settings, constraint policies and guarantees."""

from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from kernos_gitops.core.documents.nodes import Node
from kernos_gitops.core.text import nearest


class WrongKey(NamedTuple):
    name: str
    place: Node | None = None
    """It says where an unknown key is written, and is None for a missing key."""
    suggestion: str | None = None


def key_of(key: str, value: Node) -> Node:
    """Returns the key of a value in a mapping, at the place where the key is written."""
    return Node(key, value.key_line or 1, value.key_column or 1)


def wrong_keys(
    mapping: Mapping[str, Node],
    required: Collection[str] = (),
    optional: Collection[str] = (),
    synonyms: Mapping[str, str] | None = None,
) -> Iterator[WrongKey]:
    """Yields the unknown keys, then the missing ones. A misspelt key is not also reported as missing."""
    missing = [key for key in required if key not in mapping]
    for key, value in mapping.items():
        if key not in required and key not in optional:
            meant = (synonyms or {}).get(key.lower()) or nearest(key.lower(), [*required, *optional])
            suggestion = f"did you mean `{meant}`?" if meant in (*missing, *optional) else None
            missing = [each for each in missing if each != meant]
            yield WrongKey(key, key_of(key, value), suggestion)
    yield from map(WrongKey, missing)

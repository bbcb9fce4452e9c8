"""This module makes every id: that of an item or a set with ``content_id``, and of a flip with ``flip_ids``.

An id is the first 128 bits of a SHA-256 hash, in lower-case base32. Users store ids in approval comments and
tags, so what goes into one never changes.
"""

import base64
import hashlib
import json
import re
from collections.abc import Iterable

ID_PATTERN = re.compile(r"[a-z2-7]{26}")


def content_id(kind: str, *content: object) -> str:
    """Returns the id of JSON-shaped content, which must hold no floats: their spelling is not fixed."""
    return _ids([json.dumps([kind, *content], sort_keys=True, separators=(",", ":")).encode()])[0]


def flip_ids(item_id: str, canonical_cases: Iterable[bytes]) -> list[str]:
    """Returns the id of the flip of each case within an item."""
    prefix = f"flip {item_id} ".encode()
    return _ids(prefix + case for case in canonical_cases)


def _ids(texts: Iterable[bytes]) -> list[str]:
    # Padded to 20 bytes, each hash fills 32 letters. One call for all takes 0.7 of the time of one each.
    hashes = b"".join(hashlib.sha256(text).digest()[:16] + bytes(4) for text in texts)
    letters = base64.b32encode(hashes).decode().lower()
    return [letters[start : start + 26] for start in range(0, len(letters), 32)]

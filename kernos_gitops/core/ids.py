"""Content hashes. Users store them in approval comments and tags, so what goes into one never changes."""

import hashlib
import json
import re
from collections.abc import Iterable

ID_PATTERN = re.compile(r"[a-z2-7]{26}")

_ALPHABET = b"abcdefghijklmnopqrstuvwxyz234567" * 8


def content_id(kind: str, *content: object) -> str:
    """The id of JSON-shaped content, which must hold no floats: their spelling is not fixed."""
    return _hashes([json.dumps([kind, *content], sort_keys=True, separators=(",", ":")).encode()])[0]


def flip_ids(item_id: str, canonical_cases: Iterable[bytes]) -> list[str]:
    return _hashes(map(f"flip {item_id} ".encode().__add__, canonical_cases))


def _hashes(texts: Iterable[bytes]) -> list[str]:
    """128 bits of SHA-256 in base32.

    ``base64.b32encode`` gives the same, at several times the cost of the hash. This spells one letter of
    all digests at a time, from the two bytes that hold its five bits.
    """
    digests = [hashlib.sha256(text).digest()[:16] for text in texts]
    padded = b"\0".join([*digests, b""])
    pairs, letters = bytearray(2 * len(digests)), bytearray(b" " * 27 * len(digests))
    for place in range(26):
        byte, bit = divmod(5 * place, 8)
        pairs[0::2], pairs[1::2] = padded[byte::17], padded[byte + 1 :: 17]
        shifted = (int.from_bytes(pairs) >> 11 - bit).to_bytes(len(pairs))
        letters[place::27] = shifted[1::2].translate(_ALPHABET)
    return letters.decode().split()

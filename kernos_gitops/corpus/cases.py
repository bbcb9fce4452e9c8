"""Decoding rows, for every language."""

import re
from collections.abc import Callable, Sequence
from typing import TypeAlias, TypeVar

import msgspec

T = TypeVar("T")
Rows: TypeAlias = Sequence[bytes]
"""A batch of cases, each as UTF-8 JSON text. Whatever decodes one that is bad raises ``BadRow``."""

_BYTE = re.compile(r" \(byte (\d+)\)$")
_WHOLE_PAIRS = re.compile(rb"\\\\|\\ud[89ab]..\\ud[c-f]..", re.IGNORECASE)
_HALF_PAIR = re.compile(rb"\\ud[89a-f]", re.IGNORECASE)
_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"?')
_SLIPS = {
    r"#|//|/\*|```": "JSON has no comments or code fences; delete them",
    r"['\u201c\u201d]": "JSON takes straight double quotes",
    r"NaN|Infinity": "JSON has no NaN or Infinity; export such a value as null",
    r"True|False|None": "JSON spells true, false and null in lower case",
    r",\s*+[]}]|^\s*+[]}]": "JSON takes no comma before a closing bracket",
}


class BadRow(Exception):
    """The row at ``index`` of a batch cannot be read. Whoever made the batch knows its file and line."""

    def __init__(self, index: int, cause: str, column: int | None = None) -> None:
        super().__init__(index, cause, column)
        self.index, self.cause, self.column = index, cause, column


def decode_rows(decode: Callable[[bytes], T], rows: Rows) -> list[T]:
    """Every row through a msgspec decoder. Raises ``BadRow`` for the first that it refuses."""
    decoded: list[T] = []
    try:
        decoded.extend(map(decode, rows))  # keeps what came before a failure, which gives its index
    except msgspec.DecodeError as error:
        index = len(decoded)
        raise BadRow(index, *_explain(error, rows[index])) from None
    return decoded


def require_json(rows: Rows) -> None:
    """Raises ``BadRow`` for the first row that is not JSON. It is for corpora that no language reads."""
    decode_rows(msgspec.json.Decoder(msgspec.Raw).decode, rows)


def byte_offset(error: msgspec.DecodeError) -> int | None:
    found = _BYTE.search(str(error))
    return int(found[1]) if found else None


def _explain(error: msgspec.DecodeError, row: bytes) -> tuple[str, int | None]:
    message, offset = str(error), byte_offset(error)
    if message.startswith("Expected `object`"):
        return "a row must be a JSON object", None
    if _HALF_PAIR.search(_WHOLE_PAIRS.sub(b"", row)):
        return "the row holds half of a surrogate pair, as when text is cut in the middle of an emoji", None
    if "truncated" in message or (offset or 0) > len(row.rstrip()):
        return "the row is cut off: its JSON does not end on this line", None
    column = None if offset is None else len(row[:offset].decode(errors="ignore")) + 1
    cause = _BYTE.sub("", message).removeprefix("JSON is malformed: ")
    return f"the row is not valid JSON: {cause}", column


def json_hint(line: str) -> str | None:
    """The cure for a usual slip, if a line that is not valid JSON has one."""
    bare = _STRING.sub('""', line)
    return next((hint for slip, hint in _SLIPS.items() if re.search(slip, bare)), None)

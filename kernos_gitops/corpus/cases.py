"""This module turns rows into cases and cases into rows, and says what is wrong with a bad one."""

import json
import re
from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import TypeAlias, TypeVar

import msgspec

from kernos_gitops.core import limits

T = TypeVar("T")
Rows: TypeAlias = Sequence[bytes]
"""Rows are cases as UTF-8 JSON text. Whatever decodes one that is bad raises ``BadRow``."""

TOO_LONG = f"the row is longer than the limit of {limits.size_in_words(limits.ROW_BYTES)}"
TOO_DEEP = f"a row is nested deeper than the limit of {limits.ROW_NESTING}"

# This one refuses NaN and Decimal. msgspec would write null and a string, which could slip past a limit.
_STRICT_JSON = json.JSONEncoder(
    ensure_ascii=False, allow_nan=False, check_circular=False, separators=(",", ":")
)
_STRINGS_AND_SCALARS = re.compile(rb'"(?:[^"\\]++|\\.)*+"?|[^"\[\]{}]++', re.DOTALL)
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
    """Passes every row through a msgspec decoder. Raises ``BadRow`` for the first that it refuses."""
    decoded: list[T] = []
    try:
        decoded.extend(map(decode, rows))  # keeps what came before a failure, which gives its index
    except msgspec.DecodeError as error:
        index = len(decoded)
        raise BadRow(index, *explain_json_error(error, rows[index])) from None
    return decoded


def encode_case(case: object) -> bytes:
    """Returns a program's case as a row. Raises ``BadRow`` if a corpus could not hold it."""
    try:
        row = _STRICT_JSON.encode(case).encode(errors="backslashreplace")
    except RecursionError:
        raise BadRow(0, TOO_DEEP) from None
    except (TypeError, ValueError) as error:
        raise BadRow(0, f"the case is not plain JSON: {error}") from None
    if len(row) > 2 * limits.ROW_NESTING and (excess := row_excess(row)):
        raise BadRow(0, excess)
    return row


def row_excess(row: bytes) -> str | None:
    """Says which limit a row is past, if any. A row of up to twice ``ROW_NESTING`` bytes is past none."""
    if len(row) > limits.ROW_BYTES and is_too_long(row):
        return TOO_LONG
    if row.count(b"{") + row.count(b"[") <= limits.ROW_NESTING:
        return None
    steps = (1 if bracket in b"[{" else -1 for bracket in _STRINGS_AND_SCALARS.sub(b"", row))
    return TOO_DEEP if max(accumulate(steps), default=0) > limits.ROW_NESTING else None


def is_too_long(row: bytes) -> bool:
    """Whether a row is past the limit. Its line end does not count."""
    return len(row.removesuffix(b"\n").removesuffix(b"\r")) > limits.ROW_BYTES


def require_json(rows: Rows) -> None:
    """Raises ``BadRow`` for the first row that is not JSON. It is for corpora that no language reads."""
    decode_rows(msgspec.json.Decoder(msgspec.Raw).decode, rows)


def byte_offset(error: msgspec.DecodeError) -> int | None:
    found = _BYTE.search(str(error))
    return int(found[1]) if found else None


def explain_json_error(
    error: msgspec.DecodeError, row: bytes, name: str = "the row"
) -> tuple[str, int | None]:
    """Returns why some text cannot be decoded, and the column of the fault if that is known."""
    message, offset = str(error), byte_offset(error)
    if message.startswith("Expected `object`"):
        return "a row must be a JSON object", None
    if _HALF_PAIR.search(_WHOLE_PAIRS.sub(b"", row)):
        return f"{name} holds half of a surrogate pair, as when text is cut in the middle of an emoji", None
    if "truncated" in message or (offset or 0) > len(row.rstrip()):
        return f"{name} is cut off: its JSON does not end on this line", None
    column = None if offset is None else len(row[:offset].decode(errors="ignore")) + 1
    cause = _BYTE.sub("", message).removeprefix("JSON is malformed: ")
    return f"{name} is not valid JSON: {cause}", column


def json_hint(line: str) -> str | None:
    """Returns the cure for a usual mistake, if this line of invalid JSON has one."""
    bare = _STRING.sub('""', line)
    return next((hint for slip, hint in _SLIPS.items() if re.search(slip, bare)), None)

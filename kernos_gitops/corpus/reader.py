"""This module reads a corpus as batches of rows. What a row means is left to the language that decodes it."""

from __future__ import annotations

import codecs
import io
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

import msgspec

from kernos_gitops.core import limits
from kernos_gitops.core.errors import InputError, Problem
from kernos_gitops.core.files import File, not_utf8, too_large
from kernos_gitops.core.packing import STANDARD_INPUT
from kernos_gitops.core.trace import timed
from kernos_gitops.corpus.cases import (
    TOO_DEEP,
    TOO_LONG,
    BadRow,
    Rows,
    byte_offset,
    is_too_long,
    json_hint,
    row_excess,
)
from kernos_gitops.corpus.piped import CUT_SHORT
from kernos_gitops.corpus.unpacking import check_packing_ratio, unpacked

T = TypeVar("T")

SUFFIXES = (".jsonl", ".jsonl.gz", ".json", ".json.gz")

_CHUNK_BYTES = 1 << 20
_LINE_BYTES = limits.ROW_BYTES + len(b"\r\n")
_ARRAY_BATCH = 2000
_ONE_ARRAY = "a .json corpus is one array of cases; name a file with one case a line .jsonl"


@dataclass(frozen=True)
class Batch:
    """A batch holds some rows of one corpus, with their places."""

    file: str
    rows: list[bytes]
    lines: Sequence[int]
    """These are the rows' line numbers, from 1. In a JSON array they count rows instead."""

    def through(self, function: Callable[[Rows], T]) -> T:
        """Returns what the function makes of the rows. A bad row becomes an error that gives its place."""
        try:
            return function(self.rows)
        except BadRow as error:
            hint = _hint(self.rows[error.index], self.file)
            column = None if is_array(self.file) else error.column
            raise InputError(Problem(error.cause, self.file, self.lines[error.index], column, hint)) from None

    def only(self, indexes: Sequence[int]) -> Batch:
        return Batch(self.file, [self.rows[i] for i in indexes], [self.lines[i] for i in indexes])


def is_array(path: str) -> bool:
    return path.lower().removesuffix(".gz").endswith(".json")


def size_limit(path: str) -> int:
    """Returns how many bytes a corpus of this name may hold, unpacked."""
    return limits.ARRAY_BYTES if is_array(path) else limits.CORPUS_BYTES


def batches(file: File) -> Iterator[Batch]:
    """Yields every row but blank lines. A name that ends in none of ``SUFFIXES`` is read as JSON Lines."""
    split = _array_batches if is_array(file.path) else _line_batches
    is_empty = True
    for batch in split(file.path, _chunks(file)):
        if batch.rows:
            is_empty = False
            _check_sizes(batch)
            yield batch
    if is_empty and file.path == STANDARD_INPUT:  # A pipeline hides that its first command failed.
        raise InputError.at(file.path, "it holds no case", hint="see whether the command before it failed")


def scan(
    corpus: File | Iterable[Batch], read: Callable[[Rows], T], count: Callable[[int], None] | None = None
) -> Iterator[tuple[Batch, T]]:
    """Yields each batch with what ``read`` makes of its rows. Every command goes through a corpus this way.

    ``count`` is told how many rows each batch had. A bad row raises ``InputError`` with its place.
    """
    with timed(f"reading {corpus.path if isinstance(corpus, File) else 'the rows'}"):
        for batch in batches(corpus) if isinstance(corpus, File) else corpus:
            result = batch.through(read)
            if count:
                count(len(batch.rows))
            yield batch, result


def _chunks(file: File) -> Iterator[bytes]:
    """Yields the unpacked bytes, cut at line ends unless a line is longer than any row may be."""
    limit, total = size_limit(file.path), 0
    if file.size() > limit:
        raise too_large(file.path, limit)
    with unpacked(file) as stream:
        while chunk := stream.read(_CHUNK_BYTES) + stream.readline(_LINE_BYTES):
            yield chunk if total else chunk.removeprefix(codecs.BOM_UTF8)
            total += len(chunk)
            if total > limit:
                raise too_large(file.path, limit)
            check_packing_ratio(file, total)


def _line_batches(path: str, chunks: Iterator[bytes]) -> Iterator[Batch]:
    line = 1
    for chunk in chunks:
        blank = chunk.isspace() and chunk.endswith(b"\n")
        rows = [] if blank else io.BytesIO(chunk).readlines()
        lines = chunk.count(b"\n") if blank else len(rows)
        if line - 1 + lines > limits.CORPUS_PARTS:
            raise _too_many(path, "lines")
        batch = Batch(path, rows, range(line, line + len(rows)))
        if rows and is_too_long(rows[-1]):  # cut in mid-line, perhaps in mid-character
            _check_sizes(batch)
        _check_utf8(chunk, path, line)
        line += lines
        if any(map(bytes.isspace, rows)):
            batch = batch.only([index for index, row in enumerate(rows) if not row.isspace()])
        yield batch


def _array_batches(path: str, chunks: Iterator[bytes]) -> Iterator[Batch]:
    data, commas = bytearray(), 0
    for chunk in chunks:
        data += chunk
        if (commas := commas + chunk.count(b",")) > limits.CORPUS_PARTS:
            raise _too_many(path, "commas")
    _check_utf8(data, path, 1)
    if not data or data.isspace():
        return
    try:
        rows = msgspec.json.decode(data, type=list[msgspec.Raw])
    except RecursionError:
        raise InputError.at(path, TOO_DEEP) from None
    except msgspec.DecodeError as error:
        offset = byte_offset(error)
        line = None if offset is None else data.count(b"\n", 0, offset) + 1
        hint = json_hint(data[data.rfind(b"\n", 0, offset) + 1 :].partition(b"\n")[0].decode()) or _ONE_ARRAY
        raise InputError.at(path, f"the file is not a JSON array: {error}", line=line, hint=hint) from None
    for start in range(0, len(rows), _ARRAY_BATCH):
        part = list(map(bytes, rows[start : start + _ARRAY_BATCH]))
        yield Batch(path, part, range(start + 1, start + 1 + len(part)))


def _check_utf8(data: bytes | bytearray, path: str, line: int) -> None:
    """Refuses other encodings, which a JSON decoder would miss inside the strings that it skips."""
    try:
        if not data.isascii():
            data.decode()
    except UnicodeDecodeError as error:
        raise not_utf8(path, line + data.count(b"\n", 0, error.start)) from None


def _check_sizes(batch: Batch) -> None:
    if max(map(len, batch.rows)) <= limits.ROW_NESTING * 2:  # too short to nest that deep and close again
        return
    for row, line in zip(batch.rows, batch.lines, strict=True):
        if len(row) > 2 * limits.ROW_NESTING and (excess := row_excess(row)):
            hint = "a row is one case, on one line" if excess == TOO_LONG else None
            raise InputError.at(batch.file, excess, line=line, hint=hint)


def _too_many(path: str, parts: str) -> InputError:
    cause = f"the file has more than the limit of {limits.CORPUS_PARTS:,} {parts}"
    return InputError.at(path, cause, hint="split it")


def _hint(row: bytes, path: str) -> str:
    if is_array(path):
        return "the number is the row's place in the array"
    if row == CUT_SHORT:
        return "the import that wrote these rows failed, so they are not whole; see its own error"
    if b"\0" in row:
        return "save the file as UTF-8"
    if row.lstrip().startswith(b"["):
        piped = "standard input takes one case a line; `jq -c '.[]'` makes that of an array"
        return piped if path == STANDARD_INPUT else "name a file that holds one JSON array .json"
    if b"\r" in row.strip():
        return "save the file with LF or CRLF line ends"
    return json_hint(row.decode()) or "each line holds one whole case, as JSON; mend or delete this one"

"""This module reads the JSON values of a log: one a line, the entries of an array, or indented ones."""

import re
from collections.abc import Callable, Iterator
from itertools import chain, islice

import msgspec

from kernos_gitops.core import limits
from kernos_gitops.core.errors import InputError, Problem
from kernos_gitops.core.values import Json
from kernos_gitops.corpus.cases import byte_offset, explain_json_error, json_hint
from kernos_gitops.corpus.importing.logs import LogFile
from kernos_gitops.corpus.importing.records import LogPlace

_ALL_BUT_BRACKETS = re.compile(r'"(?:[^"\\]++|\\.)*+"?|[^"\[\]{}]++')
_ARRAY = re.compile(r"\s*\[")
_ENTRIES = msgspec.json.Decoder(list[msgspec.Raw]).decode
_VALUE = msgspec.json.Decoder().decode
_SPLIT = "write one value a line, which is read as a stream"


def json_values(
    log: LogFile, keeps_array_whole: Callable[[Json], bool] = lambda first: False
) -> Iterator[tuple[LogPlace, Json]]:
    """Yields each value with its place. An array stands for its entries, unless its first one says no."""
    for line, text in _texts(log):
        if len(text) > limits.CORPUS_PARTS:
            _check_commas(text.count(","), log.path, line)
        if not _ARRAY.match(text):
            yield LogPlace(log.path, line), _decoded(_VALUE, text, log.path, line)
            continue
        data, end, entry_line = text.encode(), 0, line
        for number, entry in enumerate(map(bytes, _decoded(_ENTRIES, data, log.path, line)), start=1):
            start = data.index(entry, end)
            entry_line += data.count(b"\n", end, start)
            value = _decoded(_VALUE, entry, log.path, entry_line)
            if number == 1 and keeps_array_whole(value):
                yield LogPlace(log.path, line), _decoded(_VALUE, data, log.path, line)
                break
            yield LogPlace(log.path, entry_line, number), value
            end, entry_line = start + len(entry), entry_line + entry.count(b"\n")


def _texts(log: LogFile) -> Iterator[tuple[int, str]]:
    """Yields the text of each value with its first line. The file's first lines tell its layout."""
    lines = enumerate(log.lines(limits.ARRAY_BYTES), start=1)
    filled = ((number, text) for number, text in lines if text and not text.isspace())
    head = list(islice(filled, 3))
    if len(head) > 1 and _depth_change(head[0][1]) > 0 and not _is_first_cut_off(*(t for _, t in head)):
        return _indented_texts(chain(head, filled), log.path)
    return chain(head, filled)


def _is_first_cut_off(first: str, second: str, third: str = "") -> bool:
    """Whether these look like JSON Lines: the second is a value like the first, and nothing continues it."""
    is_whole = second.rstrip().endswith(("}", "]")) and _depth_change(second) == 0
    return first[0] == second[0] != " " and is_whole and not third.lstrip().startswith((",", "]", "}"))


def _indented_texts(lines: Iterator[tuple[int, str]], path: str) -> Iterator[tuple[int, str]]:
    """Joins lines into values. No JSON string spans lines, so a value ends where its brackets close."""
    for first, text in lines:
        data, depth, commas, last = bytearray(text.encode()), _depth_change(text), text.count(","), first
        while depth > 0 and (following := next(lines, None)):
            number, text = following
            data += b"\n" * (number - last) + text.encode()
            depth, commas, last = depth + _depth_change(text), commas + text.count(","), number
            _check_commas(commas, path, first)
            if len(data) > limits.ARRAY_BYTES:
                cause = (
                    f"the JSON value is larger than the limit of {limits.size_in_words(limits.ARRAY_BYTES)}"
                )
                raise InputError.at(path, cause, line=first, hint=_SPLIT)
        yield first, data.decode()


def _depth_change(line: str) -> int:
    brackets = _ALL_BUT_BRACKETS.sub("", line)
    return 2 * (brackets.count("{") + brackets.count("[")) - len(brackets)


def _check_commas(commas: int, path: str, line: int) -> None:
    if commas > limits.CORPUS_PARTS:
        cause = f"the JSON value has more than the limit of {limits.CORPUS_PARTS:,} commas"
        raise InputError.at(path, cause, line=line, hint=_SPLIT)


def _decoded(decode: Callable[[str | bytes], Json], text: str | bytes, path: str, line: int) -> Json:
    try:
        return decode(text)
    except RecursionError:
        raise InputError.at(path, "the JSON is nested too deep to be read", line=line) from None
    except msgspec.DecodeError as error:
        data = text.encode() if isinstance(text, str) else text
        offset = byte_offset(error)
        if offset is None:
            offset = len(data) if "truncated" in str(error) else 0
        start = data.rfind(b"\n", 0, offset) + 1
        cause, column = explain_json_error(error, data, "the line")
        hint = json_hint(data[start:].partition(b"\n")[0].decode())
        column = column and len(data[start:offset].decode(errors="ignore")) + 1
        raise InputError(Problem(cause, path, line + data.count(b"\n", 0, offset), column, hint)) from None

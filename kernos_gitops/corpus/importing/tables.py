"""This module reads the rows of CSV files, as spreadsheets save them."""

import csv
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

from kernos_gitops.core import limits
from kernos_gitops.core.documents import quoted
from kernos_gitops.core.errors import InputError
from kernos_gitops.core.text import counted, nearest, some_listed
from kernos_gitops.corpus.importing.logs import LogFile
from kernos_gitops.corpus.importing.plan import ImportPlan
from kernos_gitops.corpus.importing.records import LogPlace, LogRecord

HEADER_LINES = 100
"""The header must be among this many lines at the top of a file."""
_DELIMITERS = ",;\t|"
_TOTALS = {"total", "totals", "grand total", "subtotal", "sum", "summe", "gesamt", "gesamtergebnis", "totale"}


class _TableHeader(NamedTuple):
    found: int
    """This many of the map's columns are in it. The best of the rows that might be the header is taken."""
    names: list[str]
    delimiter: str
    last_line: int


def records(logs: Sequence[LogFile], plan: ImportPlan) -> Iterator[LogRecord]:
    assert plan.field_map
    columns = list(dict.fromkeys(keys[0] for keys in plan.field_map.reads() if keys))
    csv.field_size_limit(limits.ROW_BYTES)
    for log in logs:
        lines = (line + "\n" for line in log.lines(limits.ROW_BYTES))
        top = list(islice(lines, HEADER_LINES))
        if header := _header(top, columns):
            yield from _rows(chain(top[header.last_line :], lines), header, columns, log.path)


def _header(top: list[str], columns: list[str]) -> _TableHeader | None:
    """Returns the first row with most of the map's columns and then most cells, which a title has not."""
    wanted, candidates = set(map(_folded, columns)), []
    for delimiter in _DELIMITERS:
        reader = csv.reader(top, delimiter=delimiter, skipinitialspace=True)
        try:
            for cells in reader:
                if any(names := [cell.strip() for cell in cells]):
                    found = len(wanted.intersection(map(_folded, names)))
                    candidates.append(_TableHeader(found, names, delimiter, reader.line_num))
        except csv.Error:
            continue  # With the right delimiter, reading the rows reports it.
    return max(candidates, key=lambda each: (each.found, sum(map(bool, each.names))), default=None)


def _rows(lines: Iterable[str], header: _TableHeader, columns: list[str], path: str) -> Iterator[LogRecord]:
    positions = {name: _position(name, header, path) for name in columns}
    width = max(at for at, name in enumerate(header.names, start=1) if name)
    folded_header = list(map(_folded, header.names[:width]))
    total_line = None
    for line, cells in _cells(lines, header, path):
        if not any(cells) or (_folded(cells[0]) == folded_header[0] and _is_header(cells, folded_header)):
            continue  # Joined exports repeat their header.
        place = LogPlace(path, line)
        if len(cells) < width or any(cells[len(header.names) :]):
            cause = f"the row has {counted(len(cells), 'cell')}, and the header has {width}"
            cure = f"put a cell that holds {quoted(header.delimiter)} in double quotes"
            raise place.error(cause, cure if len(cells) > width else "complete the row, or delete it")
        is_total = next(filter(None, cells)).lower().rstrip(": ") in _TOTALS and not all(cells[:width])
        total_line = line if is_total else None
        yield LogRecord(place, {name: cells[at] or None for name, at in positions.items()})
    if total_line:
        hint = "delete it, or it would be imported as an action"
        raise InputError.at(path, "the last row looks like a total", line=total_line, hint=hint)


def _cells(lines: Iterable[str], header: _TableHeader, path: str) -> Iterator[tuple[int, list[str]]]:
    """Yields the cells of each row, without spaces around them, and the line on which the row starts."""
    reader = csv.reader(lines, delimiter=header.delimiter, skipinitialspace=True, strict=True)
    line = header.last_line + 1
    try:
        for cells in reader:
            yield line, [cell.strip() for cell in cells]
            line = header.last_line + reader.line_num + 1
    except csv.Error as error:
        cause = "a quoted cell goes on after its closing quote"
        if "end of data" in str(error):
            cause = "a quoted cell is never closed"
        elif "limit" in str(error):
            cause = f"a cell is longer than the limit of {limits.size_in_words(limits.ROW_BYTES)}"
        hint = "close every double quote, and write one inside a quoted cell twice"
        raise InputError.at(path, cause, line=line, hint=hint) from None


def _is_header(cells: list[str], folded_header: list[str]) -> bool:
    return list(map(_folded, cells[: len(folded_header)])) == folded_header


def _position(column: str, header: _TableHeader, path: str) -> int:
    """Returns where a column is. Its exact name goes before one that differs in letter case or spaces."""
    exact = [at for at, name in enumerate(header.names) if name == column]
    found = exact or [at for at, name in enumerate(header.names) if _folded(name) == _folded(column)]
    if len(found) == 1:
        return found[0]
    if found:
        cause = f"the header has {len(found)} columns named {quoted(column)}"
        raise InputError.at(path, cause, line=header.last_line, hint="rename all but one")
    names = {_folded(name): name for name in header.names if name}
    meant = nearest(_folded(column), names)
    hint = f"it has {some_listed([*map(quoted, names.values())], 12)}"
    cause = f"the header has no column {quoted(column)}"
    raise InputError.at(
        path, cause, line=header.last_line, hint=f"did you mean {quoted(names[meant])}?" if meant else hint
    )


def _folded(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())

"""This module reads the rows of CSV files, as spreadsheets save them."""

import csv
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, starmap
from typing import NamedTuple

from kernos_gitops.core import limits
from kernos_gitops.core.documents import quoted
from kernos_gitops.core.errors import InputError
from kernos_gitops.core.text import counted, nearest, some_listed
from kernos_gitops.corpus.importing.logs import LogFile
from kernos_gitops.corpus.importing.numbers import is_number
from kernos_gitops.corpus.importing.plan import ImportPlan
from kernos_gitops.corpus.importing.records import LogPlace, LogRecord

HEADER_LINES = 100
"""The header must be among this many lines at the top of a file."""
_TITLE_ROWS = 5
_DELIMITERS = ",;\t|"
_TOTALS = {"total", "totals", "grand total", "subtotal", "sum", "summe", "gesamt", "gesamtergebnis", "totale"}


class _TableHeader(NamedTuple):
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
    """Returns the first row that has all the map's columns, or else the likeliest one, for the error."""
    wanted, candidates = set(map(_folded, columns)), []
    for delimiter in _DELIMITERS:
        reader = csv.reader(top, delimiter=delimiter, skipinitialspace=True)
        try:
            for cells in reader:
                if any(names := [cell.strip() for cell in cells]):
                    found = len(wanted.intersection(map(_folded, names)))
                    earliness = -reader.line_num if found == len(wanted) > 0 else 0
                    rank = found, earliness, sum(map(bool, names))
                    candidates.append((rank, _TableHeader(names, delimiter, reader.line_num)))
        except csv.Error:
            continue  # With the right delimiter, reading the rows reports it.
    return max(candidates, key=lambda each: each[0])[1] if candidates else None


class _Table:
    """Makes records of the rows below one header."""

    def __init__(self, header: _TableHeader, columns: list[str], path: str) -> None:
        self._positions = {name: _position(name, header, path) for name in columns}
        self._width = max(at for at, name in enumerate(header.names, start=1) if name)
        self._names = {_folded(name) for name in header.names if name}
        self._quick_names = self._names | {name.casefold() for name in header.names if name}
        self._wanted = set(map(_folded, columns))
        self._delimiter, self._path = header.delimiter, path

    def header_names_in(self, cells: list[str]) -> set[str]:
        if self._quick_names.isdisjoint(map(str.casefold, cells)):
            return set()
        return self._names.intersection(map(_folded, cells))

    def is_header(self, cells: list[str]) -> bool:
        """Whether a row is a further header, as joined exports have, perhaps with a column more or less."""
        shared = len(self.header_names_in(cells))
        if shared < min(2, len(self._names)):
            return False
        sizes = len(self._names), _filled(cells)
        return shared in sizes or 4 * shared >= 3 * max(sizes)

    def may_be_title(self, cells: list[str]) -> bool:
        return len(self._names) > 1 and _filled(cells) == 1 and not is_number(_first_words(cells))

    def record(self, line: int, cells: list[str]) -> LogRecord:
        place, width = LogPlace(self._path, line), self._width
        if len(cells) < width or any(cells[width:]):
            cause = f"the row has {counted(len(cells), 'cell')}, and the header has {width}"
            cure = f"put a cell that holds {quoted(self._delimiter)} in double quotes, or name every column"
            raise place.error(cause, cure if len(cells) > width else "complete the row, or delete it")
        record = LogRecord(place, {name: cells[at] or None for name, at in self._positions.items()})
        words, filled = _first_words(cells), _filled(cells)
        has_gap = filled < len(self._names)
        if words in _TOTALS:  # A supplier may be named Total too, but its row is filled.
            record.looks_like = "total" if has_gap else "no action"
        elif (
            (has_gap and words.rpartition(" ")[2] in _TOTALS)
            or (filled == 1 and len(self._names) > 2)
            or (len(self._wanted) > 1 and self.header_names_in(cells) >= self._wanted)
        ):
            record.looks_like = "no action"
        return record


def _rows(lines: Iterable[str], header: _TableHeader, columns: list[str], path: str) -> Iterator[LogRecord]:
    table = _Table(header, columns, path)
    titles: list[tuple[int, list[str]]] = []  # These are rows after all, unless a header follows them.
    for line, cells in _cells(lines, header, path):
        if not any(cells):
            continue
        if table.is_header(cells):
            yield from (LogRecord(LogPlace(path, at), {}, looks_like="title") for at, _ in titles)
            table, titles = _Table(_TableHeader(cells, header.delimiter, line), columns, path), []
        elif table.may_be_title(cells) and len(titles) < _TITLE_ROWS:
            titles.append((line, cells))
        else:
            yield from starmap(table.record, [*titles, (line, cells)])
            titles = []
    yield from starmap(table.record, titles)


def _filled(cells: list[str]) -> int:
    return len(cells) - cells.count("")


def _first_words(cells: list[str]) -> str:
    return next(filter(None, cells)).lower().rstrip(": ")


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
    hint = f"it has {some_listed([*map(quoted, names.values())], 12)}; text in a path goes in single quotes"
    cause = f"the header has no column {quoted(column)}"
    raise InputError.at(
        path, cause, line=header.last_line, hint=f"did you mean {quoted(names[meant])}?" if meant else hint
    )


def _folded(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())

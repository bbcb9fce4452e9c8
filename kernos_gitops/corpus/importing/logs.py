"""This module reads the lines of a log or an export, a piece at a time."""

import codecs
import io
from collections.abc import Callable, Iterator

from kernos_gitops.core import limits
from kernos_gitops.core.errors import InputError
from kernos_gitops.core.files import File, stem_of
from kernos_gitops.corpus.unpacking import check_packing_ratio, unpacked

_CHUNK_CHARACTERS = 1 << 18
_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods", ".numbers")
_UNDECODED = "\udfff"
"""This stands for bytes that are not text, so that their line can be named. No valid text holds it."""
codecs.register_error("kernos-gitops", lambda error: (_UNDECODED, error.end))


class LogFile:
    """Reads one input of an import, once."""

    def __init__(self, file: File, encoding: str = "UTF-8") -> None:
        self._file, self._encoding, self.path = file, encoding, file.path
        self.start = ""
        """This is the first piece of text, once that has been read."""
        self.on_lines: Callable[[int], None] = lambda count: None
        """It is told how many lines each piece had."""

    def lines(self, longest: int) -> Iterator[str]:
        """Yields each line without its end. Raises ``InputError`` at one of over ``longest`` characters."""
        if stem_of(self.path, _WORKBOOKS) is not None:
            raise InputError.at(self.path, "a workbook cannot be read", hint="save its sheet as CSV")
        line, total = 1, 0
        for chunk in self._chunks(longest):
            if (at := chunk.find(_UNDECODED)) >= 0 or (at := chunk.find("\0")) >= 0:
                raise self._not_text(line + chunk.count("\n", 0, at))
            if not total:
                self.start = chunk[:_CHUNK_CHARACTERS].removeprefix("\ufeff")
            total += len(chunk)
            check_packing_ratio(self._file, total)
            # Files that were joined with `cat` have a byte-order mark each.
            lines = [each.removeprefix("\ufeff") for each in chunk.removesuffix("\n").split("\n")]
            if len(lines[-1]) > longest:
                cause = f"the line is longer than the limit of {limits.size_in_words(longest)}"
                raise InputError.at(self.path, cause, line=line + len(lines) - 1)
            line += len(lines)
            self.on_lines(len(lines))
            yield from lines

    def _chunks(self, longest: int) -> Iterator[str]:
        """Yields the text, cut at line ends unless a line is too long."""
        with unpacked(self._file) as stream:
            text = io.TextIOWrapper(stream, self._encoding, errors="kernos-gitops")
            try:
                while chunk := text.read(_CHUNK_CHARACTERS) + text.readline(longest + 2):
                    yield chunk
            except UnicodeError:  # UTF-16 without a byte-order mark
                raise self._not_text(1) from None

    def _not_text(self, line: int) -> InputError:
        hint = "name its encoding with --encoding, such as --encoding cp1252 or --encoding utf-16"
        return InputError.at(self.path, f"the file is not {self._encoding} text", line=line, hint=hint)

"""This module holds the tree that both readers build, and the rules that they share."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable
from functools import cached_property

import msgspec

from kernos_gitops.core import limits
from kernos_gitops.core.errors import InputError, Problem
from kernos_gitops.core.integers import from_digits
from kernos_gitops.core.text import printable

LINE_END = re.compile(r"\r\n|\r|\n")
ODD_SPACE = re.compile("(^ *|[:,-])[\xa0\u2007\u202f]")
"""This finds a no-break space where YAML needs a plain one."""
FENCE_HINT = "remove the lines of backticks, which belong to Markdown"
_INTEGER = re.compile(r"0|-?[1-9][0-9]*")
_LEADING_ZERO = re.compile(r"[-+]?0[0-9_]+")
_FLOAT = re.compile(r"[-+]?(\.(inf|nan)|[0-9_]*\.[0-9_]*(e[-+]?[0-9]+)?|[0-9_]+e[-+]?[0-9]+)", re.IGNORECASE)
_MOST_PROBLEMS = 100
_QUOTED_WIDTH = 60


class Node(msgspec.Struct, frozen=True):
    """A node is a value and where it starts. Lines and columns count from 1."""

    value: bool | int | float | str | list[Node] | dict[str, Node] | None
    """It is a float only if the file was read with ``decimals_under``."""
    line: int
    column: int
    key_line: int | None = None
    key_column: int | None = None
    """For a value in a mapping, these two say where its key is."""


class Source:
    """Holds a file's text, to make problems that show their line."""

    def __init__(self, text: str, file: str, refusals: Iterable[Problem] = ()) -> None:
        self.text, self.file = text.removeprefix("\ufeff"), file
        self.refused = {(problem.line, problem.column) for problem in refusals}
        """The file's reader has complained of the values at these places."""

    @cached_property
    def _lines(self) -> list[str]:
        return LINE_END.split(self.text)

    def problem(self, line: int | None, column: int | None, cause: str, hint: str | None = None) -> Problem:
        excerpt = self._lines[line - 1] if line and line <= len(self._lines) else None
        return Problem(cause, self.file, line, column, hint, excerpt or None)

    def written_at(self, node: Node, width: int = _QUOTED_WIDTH) -> str:
        """Returns ``width`` characters of the line from where a node starts, or all that it has."""
        return "".join(self._lines[node.line - 1 : node.line])[node.column - 1 : node.column - 1 + width]

    def underlined(self, node: Node, cause: str, hint: str) -> Problem:
        """Returns a problem at a node. It underlines the whole value only if that is spelt as it reads."""
        problem = self.problem(node.line, node.column, cause, hint)
        rest, value = (problem.excerpt or "")[node.column - 1 :], node.value
        text = value if isinstance(value, str) else str(value).lower() if isinstance(value, int) else ""
        spellings = (text, f'"{text}"', f"'{text}'") if text else ()
        width = next((len(each) for each in spellings if rest.startswith(each)), 1)
        return msgspec.structs.replace(problem, width=width)


def quoted(text: str) -> str:
    """Quotes a user's word for a message, on one line and not too long."""
    return f"`{printable(text[:_QUOTED_WIDTH])}{'...' if len(text) > _QUOTED_WIDTH else ''}`"


class Reader(Source, ABC):
    def __init__(self, text: str, file: str) -> None:
        super().__init__(text, file)
        self._problems: list[Problem] = []

    @abstractmethod
    def document(self) -> Node: ...

    def read(self, problems: list[Problem] | None) -> Node:
        root = self.document()
        if problems is not None:
            problems += self._problems
        elif self._problems:
            raise InputError(*self._problems)
        return root

    def note(self, line: int, column: int, cause: str, hint: str | None = None) -> None:
        """Records a problem that reading can go past."""
        if len(self._problems) == _MOST_PROBLEMS:
            raise self.fatal(line, column, f"reading stopped here, after {_MOST_PROBLEMS} errors")
        self._problems.append(self.problem(line, column, cause, hint))

    def fatal(self, line: int, column: int, cause: str, hint: str | None = None) -> InputError:
        return InputError(*self._problems, self.problem(line, column, cause, hint))

    def check_depth(self, depth: int, line: int, column: int) -> None:
        if depth > limits.NESTING:
            raise self.fatal(line, column, f"nested deeper than the limit of {limits.NESTING} levels")

    def number(self, text: str, line: int, column: int) -> Node:
        """Reads what looks like a number. Only plain decimal integers mean the same to every reader."""
        if _INTEGER.fullmatch(text):
            return Node(from_digits(text), line, column)
        if _LEADING_ZERO.fullmatch(text):
            cause, cure = "is a number with a leading zero", "drop the zero"
        elif _FLOAT.fullmatch(text):
            cause, cure = "is a float", "write an integer (money is in minor units)"
        else:
            cause, cure = "is not a plain decimal integer", "write digits only"
        self.note(line, column, f"{quoted(text)} {cause}", f"{cure}, or put it in quotes if it is text")
        return Node(text, line, column)

    def put(self, mapping: dict[str, Node], key: Node, value: Node) -> None:
        assert isinstance(key.value, str)
        if first := mapping.get(key.value):
            cause = f"the key {quoted(key.value)} is repeated; it is first on line {first.key_line}"
            self.note(
                key.line, key.column, cause, "keep one, or start a new entry if this belongs to another"
            )
        else:
            mapping[key.value] = Node(value.value, value.line, value.column, key.line, key.column)

"""This module finds where each character of a YAML string is written in its file.

YAML drops, folds and adds white space, and keeps all other characters in their order. So the n-th such
character of a string is the n-th that its source spells.
"""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import islice

from kernos_gitops.core.documents import Node, Source
from kernos_gitops.core.documents.nodes import LINE_END
from kernos_gitops.core.errors import Problem
from kernos_gitops.languages.rules.syntax import Span

_SPACE = " \t\r\n"
_OPENING = re.compile(r"""(?:&[\w-]++(?:[ \t\r\n]|#[^\r\n]*+)*+)?(?:(["'*])|([|>])[^\r\n]*+)?""")
"""This matches an anchor, and then a quote, the star of an alias, or the header of a block."""
_SPELLINGS = {
    '"': re.compile(r"\\(?:x(..)|u(....)|U(........))|\\[^ \t\r\nnrt]|(\\.)|[^ \t\r\n]", re.DOTALL),
    "'": re.compile(r"''|[^ \t\r\n]"),
    None: re.compile(r"[^ \t\r\n]"),
}
"""These match one character, by the string's quote. A group holds an escape that may stand for a space."""


class WrittenText:
    """Holds a string of a YAML file, and places problems that count from the start of that string."""

    def __init__(self, text: str, node: Node, source: Source) -> None:
        self.text, self.file = text, source.file
        self._node, self._source = node, source

    def problem(self, span: Span, cause: str, hint: str | None) -> Problem:
        """Returns a problem in the file. One in an alias is placed at the alias."""
        spelt = self._spelt(span)
        start = spelt[0][0] if spelt else self._spellings[-1][1] if self._spellings else self._start
        lines = LINE_END.split(self._source.text[:start])
        found = self._source.problem(len(lines), len(lines[-1]) + 1, cause, hint)
        width = len(LINE_END.split(self._source.text[start : spelt[-1][1]])[0]) if spelt else 1
        return Problem(cause, found.file, found.line, found.column, hint, found.excerpt, width)

    def joins_lines(self, span: Span) -> bool:
        """Whether this part of the string is written on more than one line."""
        spelt = self._spelt(span)
        return bool(spelt and LINE_END.search(self._source.text, spelt[0][0], spelt[-1][1]))

    @property
    def ends_at_a_comment(self) -> bool:
        """Whether it has no quotes, so that YAML ended it at a ``#``."""
        plain = self._opening.lastindex is None and self._spellings
        return bool(plain and self._source.text[self._spellings[-1][1] :].lstrip(" \t").startswith("#"))

    def _spelt(self, span: Span) -> list[Span]:
        first, end = (_visible(self.text[:offset]) for offset in span)
        return self._spellings[first:end]

    @cached_property
    def _start(self) -> int:
        ends = islice(LINE_END.finditer(self._source.text), self._node.line - 1)
        return max((end.end() for end in ends), default=0) + self._node.column - 1

    @property
    def _opening(self) -> re.Match[str]:
        opening = _OPENING.match(self._source.text, self._start)
        assert opening is not None
        return opening

    @cached_property
    def _spellings(self) -> list[Span]:
        """Returns the span in the file of each character of the string that is not white space."""
        quote = self._opening[1]
        if quote == "*":
            return []
        found = _SPELLINGS[quote].finditer(self._source.text, self._opening.end())
        return list(islice(_without_spaces(found), _visible(self.text)))


def _without_spaces(spellings: Iterator[re.Match[str]]) -> Iterator[Span]:
    for found in spellings:
        escape = found[found.lastindex] if found.lastindex else None
        if escape is None or (escape[0] != "\\" and chr(int(escape, 16)) not in _SPACE):
            yield found.span()


def _visible(text: str) -> int:
    return len(text) - sum(map(text.count, _SPACE))

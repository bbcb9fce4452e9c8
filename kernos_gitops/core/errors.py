"""This module defines how a run can fail: bad input (exit 2), or git, the network or the forge (exit 3)."""

from __future__ import annotations

import msgspec

_EXCERPT_WIDTH = 120


class Problem(msgspec.Struct, frozen=True):
    """A problem is one thing wrong with the input, with its place. Lines and columns count from 1."""

    cause: str
    file: str | None = None
    line: int | None = None
    column: int | None = None
    hint: str | None = None
    excerpt: str | None = None
    """It holds the text of the line, to underline."""
    width: int = 1

    @property
    def place(self) -> str:
        return ":".join(str(part) for part in (self.file, self.line, self.column) if part is not None)

    @property
    def headline(self) -> str:
        return f"{self.place}: {self.cause}" if self.place else self.cause

    def __str__(self) -> str:
        lines = [self.headline]
        if self.excerpt is not None and self.column is not None:
            start = max(0, self.column - 1 - _EXCERPT_WIDTH * 2 // 3)
            part = self.excerpt[start : start + _EXCERPT_WIDTH]
            shown = "".join(c if c.isprintable() else " " for c in part)
            indent = self.column - 1 - start
            carets = "^" * max(1, min(self.width, len(shown) - indent))
            lines += [f"  {shown}".rstrip(), "  " + " " * indent + carets]
        if self.hint:
            lines.append(f"  hint: {self.hint}")
        return "\n".join(lines)


class InputError(Exception):
    """The user's files or arguments are at fault. The error holds every problem that was found."""

    def __init__(self, *problems: Problem) -> None:
        super().__init__(*problems)
        self.problems = problems

    @classmethod
    def at(
        cls, file: str | None, cause: str, *, line: int | None = None, hint: str | None = None
    ) -> InputError:
        return cls(Problem(cause, file, line, hint=hint))

    def __str__(self) -> str:
        return "\n".join(map(str, self.problems))


class OutsideError(Exception):
    """Git, the network or the forge failed. The message names the cause and, if there is one, the cure."""

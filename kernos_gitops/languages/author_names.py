"""This module finds what an author calls a rule or a constraint, in the comment right above it."""

import re
import textwrap

_LONGEST_NAME = 60
_DECORATION = "#-=*~_ \t\r"
_NO_NAME = re.compile(
    r"kernos:|yaml-language-server:|(?:deny|allow|require approval) when\b|(?:and|or) .*\w\.\w|> ?approver:"
    r"|\{? ?path:"
)
"""These start a comment that speaks to a program, or that holds a rule which was turned off."""


def name_above(lines: list[str], number: int) -> str | None:
    """Returns the start of the comment that ends on the line before this one, which counts from 1."""
    first = number - 1
    while first > 0 and lines[first - 1].lstrip().startswith("#"):
        first -= 1
    texts = (line.strip(_DECORATION) for line in lines[first : number - 1])
    words = " ".join(text for text in texts if text and not _NO_NAME.match(text)).removesuffix(".")
    start = textwrap.wrap(words[: 2 * _LONGEST_NAME], _LONGEST_NAME)
    return (start[0] + "\u2026" * (len(start) > 1)) if start else None


def quoted(name: str) -> str:
    return f"\u201c{name}\u201d"

"""This module finds what an author calls a rule or a constraint, in the comment right above it."""

import re
import textwrap

_LONGEST_NAME = 60
_DECORATION = "#-=*~_ \t\r"
_DIRECTIVE = re.compile(r"kernos:|yaml-language-server:")
_CODE = re.compile(r"(?:deny|allow|require approval) when\b|(?:and|or) .*\w\.\w|> ?approver:|\{? ?path:")
"""This starts a line of a rule that was turned off. A comment above that is about that rule."""


def name_above(lines: list[str], number: int) -> str | None:
    """Returns the start of the comment that ends on the line before this one, which counts from 1."""
    texts: list[str] = []
    for index in reversed(range(number - 1)):
        text = lines[index].strip(_DECORATION)
        if not lines[index].lstrip().startswith("#") or _CODE.match(text):
            break
        if text and not _DIRECTIVE.match(text):
            texts.append(text)
    words = " ".join(reversed(texts)).removesuffix(".")
    start = textwrap.wrap(words[: 2 * _LONGEST_NAME], _LONGEST_NAME)
    return (start[0] + "\u2026" * (len(start) > 1)) if start else None


def quoted(name: str) -> str:
    return f"\u201c{name}\u201d"

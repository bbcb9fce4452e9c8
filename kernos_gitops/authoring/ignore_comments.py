"""This module reads ``# kernos: ignore CODE``, the comment that says that a finding is meant."""

import re
from collections import defaultdict

_COMMENT = re.compile(r"#\s*kernos:\s*ignore\s+([a-z-]+(?:\s*,\s*[a-z-]+)*)")


def ignored_codes(source: str) -> dict[int, set[str]]:
    """Returns the codes to ignore, by line. A comment on a line of its own is for the next line of code."""
    found: dict[int, set[str]] = defaultdict(set)
    pending: set[str] = set()
    for number, line in enumerate(source.split("\n"), start=1):
        if comment := _COMMENT.search(line):
            pending |= set(re.findall(r"[a-z-]+", comment[1]))
        if pending and line.strip() and not line.lstrip().startswith("#"):
            found[number], pending = pending, set()
    return found

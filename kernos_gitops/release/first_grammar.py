"""Reads the approvals in a comment as the first released version did, which its tags need for ever.

That version took any reason of three characters, and an approval anywhere among a comment's own lines.
"""

import re
from collections.abc import Iterator
from itertools import takewhile

from kernos_gitops.review.grammar import LONGEST_REASON, bare, ids_of
from kernos_gitops.review.prose import lines_of

_START = re.compile(r"/ ?kernos[:,]?(?: (?P<rest>.*))?$", re.IGNORECASE)
_SIGNATURE = re.compile(r"-- ?$|sent from |get outlook for ", re.IGNORECASE)


def approvals_in(body: str) -> Iterator[tuple[list[str], str]]:
    """Yields the ids and the reason of each approval."""
    lines = list(takewhile(lambda line: not line.under_header, lines_of(body)))
    for index, line in enumerate(lines):
        if line.doubt or not (start := _START.match(line.text)):
            continue
        following = takewhile(_runs_on, (lines[n].text for n in range(index + 1, len(lines))))
        verb, *words = " ".join([start["rest"] or "", *following]).split() or [""]
        named = list(takewhile(bool, map(ids_of, words)))
        reason = " ".join(words[len(named) :])
        if bare(verb) == "approve" and named and len(reason) >= 3 and bare(reason):
            cut = reason if len(reason) <= LONGEST_REASON else reason[: LONGEST_REASON - 1] + "\u2026"
            yield [one for several in named for one in several], cut


def _runs_on(text: str) -> bool:
    return bool(text) and not _START.match(text) and not _SIGNATURE.match(text)

"""Decides what counts as a reason, and where a reason ends."""

import re
from collections.abc import Sequence

from kernos_gitops.review.visible import spelt, visible

SHORTEST_REASON = 3

_ID = re.compile(r"(?<![a-z0-9])[a-z2-7]{20,32}(?![a-z0-9])", re.IGNORECASE | re.ASCII)
_PLACEHOLDER = re.compile(r"[\W_]*+(?:REASON|(?<=<)reason>)[\W_]*+")
_SENDER = re.compile(r"\w@[\w.-]++[>\]]")
_HEADER = re.compile(r"\w@[\w-]++\.\w|[:\uff1a]$|^[-_=*]{3}")
_LABEL = re.compile(r"[^\s:\uff1a]{1,20} ?(?::\s|\uff1a)")


def is_reason(text: str) -> bool:
    """Whether a reader of the page sees words there."""
    seen = visible(text)
    return len(seen) >= SHORTEST_REASON and any(map(str.isalnum, seen)) and not _PLACEHOLDER.fullmatch(seen)


def is_too_short(text: str) -> bool:
    """Whether a reader of the page sees a word there, but one that is shorter than a reason."""
    seen = visible(text)
    return len(seen) < SHORTEST_REASON and any(map(str.isalnum, seen))


def ids_in(text: str) -> list[str]:
    """Returns the words that are ids, or ids that lost or gained a few characters."""
    written = spelt(text)
    words = max(
        (_ID.findall(form) for form in (written, re.sub(r"[*`~\\]", "", written), visible(text))), key=len
    )
    # An id may have no digit, but it is not written with one capital, as a long German noun is.
    return [word.lower() for word in words if not word.isalpha() or (len(word) == 26 and not word.istitle())]


def header_in(lines: Sequence[str], *, by_mail: bool) -> int | None:
    """Returns the index of the first line that looks like the header above a mail's history.

    Only its shape tells, so that the language does not matter. Where the comment may have been typed,
    it takes an address in brackets, with a label before it or a colon at the end.
    """
    for index, line in enumerate(lines):
        labels = sum(bool(_LABEL.match(one)) for one in lines[index : index + 2])
        names_a_sender = _SENDER.search(line) and (labels or line.endswith((":", "\uff1a")))
        if names_a_sender or (by_mail and (labels == 2 or _HEADER.search(line))):
            return index
    return None

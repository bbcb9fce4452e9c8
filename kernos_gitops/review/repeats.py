"""Finds out whether a command repeats a line that someone else wrote earlier.

Only letters and digits are compared, since a mail program changes wrapping, spacing and markup.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import accumulate, islice
from typing import NamedTuple

from kernos_gitops.review.inputs import Comment
from kernos_gitops.review.visible import spelt

_UNSEEN = re.compile(
    r"""<!--.*?(?:-->|\Z) | </?(?![a-z2-7]{26})[a-z][^<>]*+>
    | \]\([^()\s]*+\) | [<(\[](?:https?|mailto):[^\s<>()\[\]]*+[>)\]]  # A link's address.
    | (?<!\w):[a-z0-9_+-]{1,25}:(?!\w)                                # An emoji's name.
    """,
    re.DOTALL | re.VERBOSE,
)
_EMPHASIS = re.compile(r"[*_~`\\\[\]]")
_GAP = re.compile(r"[^\w\n]+")
_COMMAND = re.compile(
    r"(?P<verb>approve|reject|dismiss)\s*+(?P<ids>(?:[a-z2-7]{26} *+(?:\s++(?=[a-z2-7]{26}))?)++)"
)
_COMPARED = 40
"""Two reasons that agree in this many letters are the same."""


class _Mention(NamedTuple):
    """A mention is a verb and its ids, wherever in a text they stand, with the words that follow."""

    command: str
    bare: bool
    """Whether the line ends with the ids."""
    line: str
    """These are the letters of the reason's first line."""
    beginnings: list[str]
    """These are the letters of its first word, of its first two words, and so on past the line's end."""


class EarlierComments:
    """Holds the comments so far. They are read only once a question is asked, which is rare."""

    def __init__(self) -> None:
        self._unread: list[Comment] = []
        self._texts: list[tuple[str, str]] = []
        self._lines: defaultdict[tuple[str, str], set[str]] = defaultdict(set)
        self._beginnings: defaultdict[tuple[str, str], set[str]] = defaultdict(set)

    def add(self, comment: Comment) -> None:
        self._unread.append(comment)

    def is_repeated(self, command: str, login: str) -> bool:
        """Whether someone else wrote this command and what follows it. Wrapping may cut either reason."""
        self._read()
        writers: set[str] = set()
        for mine in (first for text in _foldings(command) for first in islice(_mentions(text), 1)):
            for line in [*mine.beginnings, ""] if mine.bare else mine.beginnings:
                writers.update(self._lines.get((mine.command, line), ()))
            writers.update(self._beginnings.get((mine.command, mine.line), ()))
        return bool(writers - {login.lower()})

    def opening(self, body: str, login: str) -> str:
        """Returns the letters of the longest comment by someone else with which this body starts."""
        self._read()
        mine = letters(body)
        found = (text for name, text in self._texts if name != login.lower() and mine.startswith(text))
        return max(found, key=len, default="")

    def _read(self) -> None:
        for comment in self._unread:
            login, foldings = comment.login.lower(), _foldings(comment.body)
            self._texts.append((login, "".join(foldings[0].split())))
            for mention in (mention for text in foldings for mention in _mentions(text)):
                for beginning in mention.beginnings:
                    self._beginnings[mention.command, beginning].add(login)
                if not mention.bare:
                    self._lines[mention.command, mention.line].add(login)
                elif not comment.bot:  # The report's ready line is there to be copied.
                    self._lines[mention.command, ""].add(login)
        self._unread.clear()


def letters(text: str) -> str:
    """Returns the letters and digits that a text is compared by."""
    return "".join(_foldings(text)[0].split())


def _foldings(text: str) -> list[str]:
    """Returns each line's words in lower case, as the page shows them and, if that differs, as typed.

    A mail may hold either.
    """
    typed = "\n".join(map(spelt, text.splitlines())).casefold()
    return [_GAP.sub(" ", _EMPHASIS.sub("", one)) for one in dict.fromkeys([_UNSEEN.sub("", typed), typed])]


def _mentions(folded: str) -> Iterator[_Mention]:
    for found in _COMMAND.finditer(folded):
        after = folded[found.end() : found.end() + 4 * _COMPARED]
        line = after.lstrip().partition("\n")[0].replace(" ", "")[:_COMPARED]
        beginnings = list(dict.fromkeys(text[:_COMPARED] for text in accumulate(after.split())))
        command = found["verb"] + "".join(found["ids"].split())
        yield _Mention(command, not after.partition("\n")[0], line, beginnings)

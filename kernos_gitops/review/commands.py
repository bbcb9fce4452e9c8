"""Finds the ``/kernos`` commands in a comment, as people type them on keyboards, phones and in mail.

An approval or a dismissal counts only in its plain form. A rejection counts wherever it cannot be mistaken.
Whatever else looks meant as a command is a ``FailedCommand``, which gets an answer.
"""

import re
from collections.abc import Callable, Iterator
from itertools import pairwise, takewhile
from typing import NamedTuple

from kernos_gitops.core.text import nearest
from kernos_gitops.review.attempts import VERBS, Attempt, attempt_in, is_usage, may_hold_one
from kernos_gitops.review.grammar import (
    NO_REASON,
    UNBLOCKING,
    USAGE,
    Command,
    FailedCommand,
    bare,
    id_in_reason,
    ids_of,
    meaning,
)
from kernos_gitops.review.prose import Line, lines_of
from kernos_gitops.review.reasons import header_in

__all__ = ["Command", "CommandInComment", "FailedCommand", "parse", "read"]

_START = re.compile(r"/ ?(?P<name>[a-z]{4,8})[:,]?(?: (?P<rest>.*))?$", re.IGNORECASE)
_SIGNATURE = re.compile(r"-- ?$|sent from |get outlook for ", re.IGNORECASE)
_UNFINISHED = re.compile(
    r"\b(?:do not|don.t|never|(?:you|please|to) (?:post|type|write|run|use|comment))$", re.IGNORECASE
)
_ABOVE_READY_LINES = (
    "line with your reason after it",
    "line with a reason after it",
    "this line, followed by a reason",
)
"""The report says the first of these, and older reports the others, so a comment that does is a copy."""
_FAILURES = ("\u274c This change cannot be read", "\u274c The review could not finish")
"""A report with one of these headings shows lines of users' files in its code blocks."""
_CODE_BLOCKS = ("```", "~~~", "<pre>")
_LINES_COMPARED = 8
_NARROWEST_MAIL = 70
"""Mail programs wrap their lines at this many characters, or more."""


class CommandInComment(NamedTuple):
    """Holds a command or a mistake, and where in its comment it stands."""

    found: Command | FailedCommand
    text: str
    """The text is its lines and the next few, to compare with other comments."""
    opens: bool
    """Whether it is first in the comment or, unless that came by mail, follows only one-line commands."""
    under_header: bool


_NOT_PLAIN = FailedCommand(
    "It looks like a command, but it does not start its line with /kernos in plain text, outside code, bold, "
    "lists and sentences. If you mean it, write a new comment that starts with /kernos approve or "
    "/kernos reject, the ids from the report, then your reason."
)
_UNDER_HEADER = FailedCommand(
    "The command was not read: it may be part of a mail's history. Put it first in a new comment."
)


def parse(body: str) -> list[Command | FailedCommand]:
    """Returns what a comment says by itself. ``conversation`` decides which approvals are its own."""
    return [reading.found for reading in read(body)]


def read(body: str, *, by_mail: bool = False) -> list[CommandInComment]:
    """Returns what ``parse`` does, each with its place. In a mail, anything like a header ends a reason."""
    return list(_CommentReader(body, by_mail).readings()) if may_hold_one(body) else []


class _CommentReader:
    """Reads one comment. A command runs on to the end of its paragraph, since mail programs wrap lines."""

    def __init__(self, body: str, by_mail: bool) -> None:
        self._lines, self._by_mail = list(lines_of(body)), by_mail
        self._starts = [_start(line.text) for line in self._lines]
        self._attempts = [self._attempt(index) for index in range(len(self._lines))]
        self._first_words = self._first(
            lambda line: line.written and not line.written.startswith(_CODE_BLOCKS)
        )
        self._report, self._failure = self._first_to_say(_ABOVE_READY_LINES), self._first_to_say(_FAILURES)

    def readings(self) -> Iterator[CommandInComment]:
        opens, taken = True, 0
        for index, line in enumerate(self._lines):
            found: list[Command | FailedCommand] = []
            start, attempt = self._starts[index], self._attempts[index]
            if start:
                more = self._run_on(index)
                taken = index + 1 + (0 if _is_recheck(start) else len(more))
                found += self._plain_command(index, start, more)
            if attempt and (attempt.named or index >= taken):
                found += self._other_command(index, attempt)
            if found:
                near = self._lines[index : max(taken if start else 0, index + 1) + _LINES_COMPARED]
                text = "\n".join(one.written for one in near)
                yield from (CommandInComment(one, text, opens, line.under_header) for one in found)
            if line.written and (self._by_mail or not start):
                opens = False

    def _first(self, test: Callable[[Line], object]) -> int:
        return next((index for index, line in enumerate(self._lines) if test(line)), len(self._lines))

    def _first_to_say(self, phrases: tuple[str, ...]) -> int:
        return self._first(lambda line: line.kind != "quoted" and any(one in line.written for one in phrases))

    def _attempt(self, index: int) -> Attempt | None:
        line, start = self._lines[index], self._starts[index]
        text = line.written
        if start:  # A recheck takes no reason, so another command may follow on its line.
            if not _is_recheck(start):
                return None
            text = start["rest"].partition(" ")[2]
        if not text or line.kind == "quoted":
            return None
        return attempt_in(text, "".join(one.written for one in self._lines[index + 1 : index + 2]))

    def _below(self, index: int) -> Iterator[int]:
        """Yields the indexes of the lines between this one and the next plain command."""
        return takewhile(lambda n: not self._starts[n], range(index + 1, len(self._lines)))

    def _run_on(self, index: int) -> list[str]:
        return list(takewhile(_runs_on, (self._lines[n].text for n in self._below(index))))

    def _plain_command(
        self, index: int, start: re.Match[str], more: list[str]
    ) -> list[Command | FailedCommand]:
        line, first = self._lines[index], start["rest"] or ""
        words = " ".join([first, *more]).split()
        verb = bare(words[0]) if words else ""
        if len(words) > 2 and is_usage(" ".join(words[1:])):
            return []
        if index > self._report and _is_ready_line(first.split()):
            return [NO_REASON] if more else []
        if line.under_header and verb not in UNBLOCKING:
            return [] if verb == "recheck" else [_UNDER_HEADER]
        if line.doubt:
            return [_not_read(line.doubt)]
        if start["name"].lower() != "kernos":
            return [FailedCommand(f"Did you mean /kernos, not /{start['name']}? {USAGE}")]
        if verb not in UNBLOCKING:
            return meaning(words)
        if index and _UNFINISHED.search(self._lines[index - 1].text[-40:]):
            return [_not_read("it seems to go on with the sentence above it")]
        if not self._by_mail and (remarked := _id_that_starts_a_remark(first, more)):
            return [id_in_reason(remarked)]
        return meaning(self._without_history(first, more), self._rest_of_paragraph(index))

    def _without_history(self, first: str, more: list[str]) -> list[str]:
        """Returns the command's words. A mail header may wrap, so above one only the ids' lines stay."""
        header = header_in(more, by_mail=self._by_mail)
        words = first.split()
        for text in more[:header]:
            parts = text.split()
            if header is not None and len(words) > 1 and not (ids_of(words[-1]) and ids_of(parts[0])):
                break
            words += parts
        return words

    def _rest_of_paragraph(self, index: int) -> list[str]:
        """Returns the lines that a reader takes for the command, with code and what a colon announces."""
        texts = [self._lines[index].written]
        for line in (self._lines[n] for n in self._below(index)):
            is_history = line.under_header and not self._lines[index].under_header
            announced = len(texts) == 1 and texts[0].endswith(":")
            if (line.kind == "quoted" and not announced) or is_history or _SIGNATURE.match(line.written):
                break
            if line.written:
                texts.append(line.written)
            elif not texts[-1].endswith(":"):
                break
        header = header_in(texts[1:], by_mail=self._by_mail)
        return texts if header is None else texts[: header + 2]

    def _other_command(self, index: int, attempt: Attempt) -> list[Command | FailedCommand]:
        line = self._lines[index]
        if index > self._report and _is_ready_line(attempt.words):
            return []
        if index > self._failure and line.kind == "code":
            return []
        if line.under_header:
            return [] if bare(attempt.words[0]) == "recheck" else [_UNDER_HEADER]
        # A block of code below other words is often something that the writer asks another to post.
        is_shown = line.kind == "code" and index > self._first_words
        if not attempt.unmistakable or line.doubt or is_shown:
            return [_NOT_PLAIN]
        below = takewhile(lambda n: not self._attempts[n], self._below(index))
        more = takewhile(_runs_on, (self._lines[n].text for n in below))
        return meaning([*attempt.words, *" ".join(more).split()])


def _start(text: str) -> re.Match[str] | None:
    start = _START.match(text)
    if not start or start["name"].lower() == "kernos":
        return start
    verb = (start["rest"] or "").partition(" ")[0].lower()
    return start if verb in VERBS and nearest(start["name"].lower(), ["kernos"]) else None


def _is_recheck(start: re.Match[str]) -> bool:
    return bare((start["rest"] or "").partition(" ")[0]) == "recheck"


def _id_that_starts_a_remark(first: str, more: list[str]) -> str | None:
    """Returns an id that opens a line of words, though the line above had room for it and was not wrapped."""
    for above, line in pairwise([f"/kernos {first}", *more]):
        word, *rest = line.split()
        has_room = len(above) + 1 + len(word) <= _NARROWEST_MAIL
        if has_room and ids_of(above.split()[-1]) and ids_of(word) and not all(map(ids_of, rest)):
            return bare(word)
    return None


def _runs_on(text: str) -> bool:
    return bool(text) and not _SIGNATURE.match(text)


def _is_ready_line(words: list[str]) -> bool:
    return len(words) > 1 and words[0] == "approve" and all(map(ids_of, words[1:]))


def _not_read(why: str) -> FailedCommand:
    return FailedCommand(f"The command was not read: {why}. Put it first in a new comment.")

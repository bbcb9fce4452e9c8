"""The ``/kernos`` commands in a comment, as people type them on keyboards, phones and in mail."""

from __future__ import annotations

import re
from dataclasses import dataclass
from itertools import takewhile
from typing import Literal

from kernos_gitops.review.prose import Line, own_lines
from kernos_gitops.text import nearest

SHORTEST_REASON = 3
LONGEST_REASON = 1000
"""A longer one is cut; the comment keeps all of it."""

_VERBS = ("approve", "reject", "recheck")
_START = re.compile(r"/ ?(?P<name>[a-z]{4,8})[:,]?(?: (?P<rest>.*))?$", re.IGNORECASE)
_ID = re.compile(r"[a-z2-7]{26}")
_DAMAGED_ID = re.compile(r"(?=.*[0-9])(?=.*[a-z])[a-z0-9]{20,32}|[a-z]{24,28}")
_SIGNATURE = re.compile(r"-- ?$|sent from |get outlook for ", re.IGNORECASE)
_PUNCTUATION = "`'\"*_,.;:!()[]<>\u2018\u2019\u201a\u201c\u201d\u201e\u00ab\u00bb\u2026 "
_USAGE = "Write a new comment: /kernos approve or /kernos reject, the ids from the report, then your reason."


@dataclass(frozen=True)
class Command:
    verb: Literal["approve", "reject", "recheck"]
    ids: tuple[str, ...] = ()
    reason: str = ""


@dataclass(frozen=True)
class Mistake:
    """A line that was meant as a command and is none."""

    explanation: str


def parse(body: str) -> list[Command | Mistake]:
    """A command runs on to the end of its paragraph, since mail programs wrap long lines."""
    if "/" not in body:
        return []
    lines = list(own_lines(body))
    starts = [_start(line.text) for line in lines]
    found: list[Command | Mistake] = []
    for index, (line, start) in enumerate(zip(lines, starts, strict=True)):
        if start is None:
            continue
        following = takewhile(lambda n: not starts[n] and _runs_on(lines[n]), range(index + 1, len(lines)))
        words = " ".join([start["rest"] or "", *(lines[n].text for n in following)]).split()
        if line.doubt:
            found.append(Mistake(f"The command was not read: {line.doubt}. Put it first in a new comment."))
        elif start["name"].lower() != "kernos":
            found.append(Mistake(f"Did you mean /kernos, not /{start['name']}? {_USAGE}"))
        else:
            found.append(_command(words))
    return found


def _start(text: str) -> re.Match[str] | None:
    start = _START.match(text)
    if not start or start["name"].lower() == "kernos":
        return start
    verb = (start["rest"] or "").partition(" ")[0].lower()
    return start if verb in _VERBS and nearest(start["name"].lower(), ["kernos"]) else None


def _runs_on(line: Line) -> bool:
    return bool(line.text) and not _SIGNATURE.match(line.text)


def _command(words: list[str]) -> Command | Mistake:
    verb = _bare(words[0]) if words else ""
    if verb == "recheck":
        return Command("recheck")
    if verb not in _VERBS:
        guess = nearest(verb, _VERBS)
        advice = f"Did you mean {guess}?" if guess else "The commands are approve, reject and recheck."
        return Mistake(f"{f'/kernos {verb[:40]}'.strip()} is not a command. {advice} {_USAGE}")
    named = list(takewhile(bool, map(_ids, words[1:])))
    rest = words[1 + len(named) :]
    first = _bare(rest[0]) if rest else ""
    if not named and first == "all":
        return Mistake(f"There is no {verb} all: it would cover flips pushed after you looked. {_USAGE}")
    if not named and not first:
        return Mistake(f"The command names no id. {_USAGE}")
    if not named or _DAMAGED_ID.fullmatch(first):
        return Mistake(
            f"{first[:40]} is not an id: an id has 26 characters, and is never shortened. {_USAGE}"
        )
    reason = " ".join(rest)
    if len(reason) < SHORTEST_REASON or not _bare(reason) or reason in ("REASON", "<reason>"):
        return Mistake(
            f"The command gives no reason. Write it again in a new comment, with a reason of "
            f"{SHORTEST_REASON} characters or more after the ids."
        )
    if len(reason) > LONGEST_REASON:
        reason = reason[: LONGEST_REASON - 1] + "\u2026"
    ids = tuple(dict.fromkeys(one for several in named for one in several))
    return Command("approve" if verb == "approve" else "reject", ids, reason)


def _bare(word: str) -> str:
    return word.strip(_PUNCTUATION).lower()


def _ids(word: str) -> list[str]:
    parts = [_bare(part) for part in _bare(word).split(",")]
    return parts if all(_ID.fullmatch(part) for part in parts) else []

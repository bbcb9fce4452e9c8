"""Parses the words after ``/kernos`` into a verb, ids and a reason."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Literal

from kernos_gitops.core.ids import ID_PATTERN
from kernos_gitops.core.text import nearest
from kernos_gitops.review.attempts import LIKE_AN_ID, VERBS
from kernos_gitops.review.reasons import SHORTEST_REASON, ids_in, is_reason, is_too_short

LONGEST_REASON = 1000
"""A longer reason is cut; the comment keeps all of it."""

UNBLOCKING = ("approve", "dismiss")
"""These verbs can turn the gate green."""

_SENTENCE_END = re.compile(r"[.;:!]\W*$")
_PUNCTUATION = "`'\"*_,.;:!()[]<>\u2018\u2019\u201a\u201c\u201d\u201e\u00ab\u00bb\u2026 "
USAGE = "Write a new comment: /kernos approve or /kernos reject, the ids from the report, then your reason."


@dataclass(frozen=True)
class Command:
    verb: Literal["approve", "reject", "dismiss", "recheck"]
    ids: tuple[str, ...] = ()
    reason: str = ""

    @property
    def can_unblock(self) -> bool:
        """Whether it can turn the gate green, and so counts only where it is beyond doubt."""
        return self.verb in UNBLOCKING


@dataclass(frozen=True)
class FailedCommand:
    """A failed command is a line that was meant as a command and is none."""

    explanation: str


NO_REASON = FailedCommand(
    "The command gives no reason. Write it again in a new comment, with a reason on the same line after "
    f"the ids: words that show on the page, of {SHORTEST_REASON} characters or more."
)
_SHORT_REASON = FailedCommand(
    f"The reason is too short: it takes {SHORTEST_REASON} characters or more that show on the page, in any "
    "script. Write the command again in a new comment, and say in a few words why."
)


def id_in_reason(word: str) -> FailedCommand:
    return FailedCommand(
        f"The reason holds the id {word[:40]}, and a reason can neither add an id nor except one. Write "
        "a new comment that names only the ids that you approve, before a reason with no id in it. To "
        "block an item, use /kernos reject on a line of its own."
    )


def meaning(words: list[str], paragraph: Sequence[str] = ()) -> list[Command | FailedCommand]:
    """Returns what the words say. ``paragraph`` is all that a reader takes for the command, maybe more."""
    verb = bare(words[0]) if words else ""
    if verb == "recheck":
        return [Command("recheck")]
    if verb not in VERBS:
        guess = nearest(verb, VERBS)
        advice = (
            f"Did you mean {guess}?" if guess else "The commands are approve, reject, dismiss and recheck."
        )
        return [FailedCommand(f"{f'/kernos {verb[:40]}'.strip()} is not a command. {advice} {USAGE}")]
    named = list(takewhile(bool, map(ids_of, words[1:])))
    if verb in UNBLOCKING:  # In "approve A. B is too high", the second id starts a sentence about it.
        ends = (count for count in range(1, len(named)) if _SENTENCE_END.search(words[count]))
        named = named[: next(ends, len(named))]
    rest = words[1 + len(named) :]
    first = bare(rest[0]) if rest else ""
    if not named and first == "all":
        return [
            FailedCommand(f"There is no {verb} all: it would cover flips pushed after you looked. {USAGE}")
        ]
    if not named and not first:
        return [FailedCommand(f"The command names no id. {USAGE}")]
    damaged = None
    if not named or LIKE_AN_ID.fullmatch(first):
        damaged = FailedCommand(
            f"{first[:40]} is not an id: an id has 26 characters, and is never shortened. {USAGE}"
        )
        if not named or verb in UNBLOCKING:
            return [damaged]
    ids = [one for several in named for one in several]
    if verb in UNBLOCKING:
        return [_strict("approve" if verb == "approve" else "dismiss", ids, " ".join(rest), paragraph)]
    return _rejection(ids, " ".join(rest), damaged)


def _strict(
    verb: Literal["approve", "dismiss"], ids: list[str], reason: str, paragraph: Sequence[str]
) -> Command | FailedCommand:
    # The paragraph holds the command's own ids too, so any further mention is inside the reason.
    further = Counter(ids_in(" ".join(paragraph))) - Counter(ids)
    if inside := [*ids_in(reason), *further]:
        return id_in_reason(inside[0])
    if not is_reason(reason):
        return _SHORT_REASON if is_too_short(reason) else NO_REASON
    return Command(verb, tuple(dict.fromkeys(ids)), _cut(reason))


def _rejection(ids: list[str], reason: str, damaged: FailedCommand | None) -> list[Command | FailedCommand]:
    """Returns the rejection whatever its reason is, since refusing it could turn the gate green."""
    named = dict.fromkeys(ids)
    left_out = [one for one in ids_in(reason) if one not in named]
    if len(reason) < SHORTEST_REASON:
        reason = f'"{reason}"' if reason else "no reason given"
    command = Command("reject", tuple(named), _cut(reason))
    if damaged:
        return [command, damaged]
    if left_out:
        advice = "If you reject it too, write a new comment with every id before the reason."
        explanation = f"The id {left_out[0]} is inside the reason, so it is not rejected. {advice}"
        return [command, FailedCommand(explanation)]
    return [command]


def _cut(reason: str) -> str:
    return reason if len(reason) <= LONGEST_REASON else reason[: LONGEST_REASON - 1] + "\u2026"


def bare(word: str) -> str:
    """Returns the word in lower case, without the punctuation around it."""
    return word.strip(_PUNCTUATION).lower()


def ids_of(word: str) -> list[str]:
    """Returns the ids that a word consists of, or none if it holds anything else."""
    parts = [bare(part) for part in bare(word).split(",")]
    return parts if all(ID_PATTERN.fullmatch(part) for part in parts) else []

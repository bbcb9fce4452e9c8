"""Reads the commands of a whole conversation, each beside what was written before it.

A reply by mail may carry the comment that it answers, unquoted and under a header in any language. So an
approval that does not open its comment counts only if it was typed and repeats nobody else's line. The same
holds for a dismissal.
"""

import re
from collections.abc import Iterable, Iterator

from kernos_gitops.core.text import nearest
from kernos_gitops.review.commands import Command, CommandInComment, FailedCommand, read
from kernos_gitops.review.inputs import Comment
from kernos_gitops.review.order import oldest_first
from kernos_gitops.review.repeats import EarlierComments, letters

REPEATED = (
    "The approval repeats a line of someone else's earlier comment, so it may be history that a mail program "
    "appended. If you mean it, write a new comment that starts with the command, with a reason of your own."
)
"""A refusal is recognised by these words in later runs, so they never change."""

_BY_MAIL = (
    "In a reply by mail, an approval counts only as the very first line, since what follows may be history "
    "that the mail program appended. If you mean it, write a new comment that starts with the command."
)
BESIDE_A_FAILED_REJECTION = (
    "The approval is held back, since it may cover what the same comment tries to reject. Write both again "
    "in a new comment."
)
_PLAIN_TRY = re.compile(r"kernos\W{1,4}(?:approve|dismiss|recheck)\b")
_DESCRIPTION = "description"
_OUR_MARKER = "<!-- kernos-gitops"


def commands_in(comments: Iterable[Comment]) -> Iterator[tuple[Comment, Command | FailedCommand]]:
    """Yields each command with the comment that holds it, oldest first.

    The pull request's description and the gate's own comments give none, but they can be repeated.
    """
    earlier = EarlierComments()
    for comment in sorted(oldest_first(comments), key=lambda comment: comment.key != _DESCRIPTION):
        if comment.key != _DESCRIPTION and not (comment.bot and comment.body.startswith(_OUR_MARKER)):
            # Only the first few refusals of a comment are answered, and this one must be among them.
            for found in sorted(_own(comment, earlier), key=lambda found: found != FailedCommand(REPEATED)):
                yield comment, found
        earlier.add(comment)


def _own(comment: Comment, earlier: EarlierComments) -> Iterator[Command | FailedCommand]:
    readings = read(comment.body, by_mail=bool(comment.by_mail))
    is_copy = _opens_with_history(comment, readings, earlier) or _was_refused_as_a_copy(comment, readings)
    fails_to_reject = any(
        isinstance(one.found, FailedCommand) and _may_reject(one) and not _is_history(comment, one)
        for one in readings
    )
    # Below other approvals, one may be pasted as a colleague did. Below anything else it may be history.
    may_open = not is_copy
    for reading in readings:
        found = reading.found
        if isinstance(found, FailedCommand):
            if not (_is_history(comment, reading) and earlier.is_repeated(reading.text, comment.login)):
                yield found
        elif not found.can_unblock:
            yield found
        elif comment.by_mail and not reading.opens:
            yield FailedCommand(_BY_MAIL)
        elif not (reading.opens and may_open) and (
            comment.refused_as_repeat or earlier.is_repeated(reading.text, comment.login)
        ):
            yield FailedCommand(REPEATED)
        elif comment.by_mail is None and reading.under_header:
            yield FailedCommand(_BY_MAIL)  # The forge does not say what came by mail, but this plainly did.
        else:
            yield FailedCommand(BESIDE_A_FAILED_REJECTION) if fails_to_reject else found
        may_open &= comment.by_mail is not None and isinstance(found, Command) and found.can_unblock


def _is_history(comment: Comment, reading: CommandInComment) -> bool:
    return reading.under_header and comment.by_mail is not False


def _may_reject(reading: CommandInComment) -> bool:
    """Whether a command that failed may have been a rejection. A plain try at another verb was not."""
    line = reading.text.partition("\n")[0][:400].lower()
    return not _PLAIN_TRY.search(line) or any(
        nearest(word, ["reject"]) for word in re.findall(r"[a-z]+", line)
    )


def _was_refused_as_a_copy(comment: Comment, readings: list[CommandInComment]) -> bool:
    """Whether an earlier run's refusal was of the opening lines, since no lower approval explains it."""
    lower = (one.found for one in readings if not one.opens and not comment.by_mail)
    return comment.refused_as_repeat and not any(
        isinstance(found, Command) and found.can_unblock for found in lower
    )


def _opens_with_history(comment: Comment, readings: list[CommandInComment], earlier: EarlierComments) -> bool:
    """Whether the comment starts with the whole of someone else's, and not just with their command.

    That is how a reply looks whose writer typed below the history, in a mail program that adds no header.
    """
    row = [one for one in readings if one.opens and isinstance(one.found, Command)]
    if not row:
        return False
    commands, body = letters(" ".join(one.text.partition("\n")[0] for one in row)), letters(comment.body)
    if len(body) <= len(commands):
        return False
    copied = earlier.opening(comment.body, comment.login)
    if len(copied) < len(commands) or copied in body[len(copied) :]:
        return False
    return bool(comment.by_mail) or len(commands) < len(copied) < len(body)

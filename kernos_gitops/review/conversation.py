"""The commands of a whole conversation, each read beside what was written before it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from kernos_gitops.review.commands import Command, Mistake, parse
from kernos_gitops.review.inputs import Comment


def commands_in(comments: Iterable[Comment]) -> Iterator[tuple[Comment, Command | Mistake]]:
    """Gives each command with the comment that holds it, oldest first."""
    for comment in sorted(comments, key=lambda comment: comment.at):
        for command in parse(comment.body):
            yield comment, command

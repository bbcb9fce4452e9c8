"""Puts comments in the order in which they were written, as far as the forge shows it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from kernos_gitops.review.commands import Command, parse
from kernos_gitops.review.inputs import Comment


def oldest_first(comments: Iterable[Comment]) -> Iterator[Comment]:
    """Yields the comments by their time, which the forge gives in whole seconds.

    Within a second, one list of the forge is in order: a page's comments, or its reviews. Nothing orders two
    lists, so one that rejects is taken to be the later, and no approval lifts a rejection that followed it.
    """
    for _, tied in groupby(sorted(comments, key=lambda each: each.at), key=lambda each: each.at):
        by_list: dict[tuple[str, str], list[Comment]] = defaultdict(list)
        for comment in tied:
            page, kind = (comment.url or "").partition("#")[0], comment.key.partition("/")[0]
            by_list[page, kind].append(comment)
        lists = list(by_list.values())
        for each in sorted(lists, key=_strictness) if len(lists) > 1 else lists:
            yield from each


def _strictness(comments: Sequence[Comment]) -> int:
    """Returns 0 if they reject nothing, 1 if they also approve or dismiss, and 2 if they only reject."""
    commands = [found for each in comments for found in parse(each.body) if isinstance(found, Command)]
    if not any(each.verb == "reject" for each in commands):
        return 0
    return 1 if any(each.can_unblock for each in commands) else 2

"""This module answers people: it announces refusals, escalations, and rejections whose id is gone."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from kernos_gitops.core.ids import content_id
from kernos_gitops.core.text import clip, counted
from kernos_gitops.forges.shapes import Post
from kernos_gitops.gate.thread import NOTICE_MARKER, Thread, notice_keys, refusal_key
from kernos_gitops.report.escape import prose
from kernos_gitops.report.links import web_address
from kernos_gitops.review.commands import parse
from kernos_gitops.review.inputs import Comment
from kernos_gitops.review.state import Refusal, ReviewState

_PARAGRAPHS_A_NOTICE = 20
_EXPLANATIONS_A_COMMENT = 3
_MENTIONS = 30
_LOGIN = re.compile(r"[A-Za-z0-9][\w.-]{0,49}", re.ASCII)
_OVERDUE = "is overdue and has escalated to you. The report above has the command to approve."
_HOLDS = (
    "names an id that this change does not have: it is mistyped, or the rules changed again. It holds the "
    "whole change until you approve that id, or every item of the report, in a new comment."
)
_ON_A_LINE = (
    "A command on a line of the diff neither approves nor rejects. Write it in a new comment in the pull "
    "request's conversation."
)


def notify(
    thread: Thread, comments: Sequence[Comment], state: ReviewState, *, look_again: bool = True
) -> None:
    """Says what earlier runs have not said. The notices themselves say what they cover.

    With ``look_again``, a request is spent on removing the double that a racing run may have posted.
    """
    announced = thread.announced
    news = [
        *_escalations(state, announced),
        *islice(_holding(state, announced), _PARAGRAPHS_A_NOTICE),
        *islice(_refusals(comments, state, announced), _PARAGRAPHS_A_NOTICE),
    ]
    if news:
        keys = [key for each, _ in news for key in each]
        _post(thread, keys, [paragraph for _, paragraph in news], look_again)


def answer_line_comments(thread: Thread) -> None:
    """Tells whoever wrote a command on a line of the diff that it does not count there."""
    misplaced = [comment for comment in thread.line_comments() if parse(comment.body)]
    refusals = tuple(Refusal(each.login, _ON_A_LINE, each.key, each.url) for each in misplaced)
    notify(thread, misplaced, ReviewState({}, refusals))


def _refusals(
    comments: Sequence[Comment], state: ReviewState, announced: set[str]
) -> Iterator[tuple[list[str], str]]:
    """Yields the keys and text of each new refusal. Bots get no answer, since they might answer back."""
    for comment in comments:
        refusals = [refusal for refusal in state.refusals if refusal.comment == comment.key]
        fresh = [r for r in refusals[:_EXPLANATIONS_A_COMMENT] if _key(r) not in announced]
        if fresh and not comment.bot:
            subject = _linked("your comment", comment.url)
            extent = "counts only in part" if comment.key in state.accepted else "does not count"
            reasons = " ".join(prose(clip(refusal.explanation, 500)) for refusal in fresh)
            keys = list(dict.fromkeys(map(_key, fresh)))
            yield keys, f"{_mention(comment.login)}, {subject} {extent}. {reasons}"


def _holding(state: ReviewState, announced: set[str]) -> Iterator[tuple[list[str], str]]:
    for rejection in {each.comment: each for each in state.holding}.values():
        if (key := content_id("holds", rejection.comment)) not in announced:
            yield [key], f"{_mention(rejection.login)}, {_linked('your rejection', rejection.url)} {_HOLDS}"


def _linked(words: str, url: str | None) -> str:
    return f"[{words}]({address})" if (address := web_address(url)) else words


def _key(refusal: Refusal) -> str:
    return refusal_key(refusal.comment, refusal.topic or refusal.explanation)


def _escalations(state: ReviewState, announced: set[str]) -> Iterator[tuple[list[str], str]]:
    overdue = {
        item: awaited
        for item, review in state.items.items()
        if review.state == "open" and item not in announced
        if (awaited := set(review.escalation_logins).difference(review.approved_by))
    }
    if items := list(overdue)[:500]:
        logins = sorted({login for item in items for login in overdue[item]})
        mentions = " ".join(map(_mention, logins[:_MENTIONS]))
        yield items, f"{mentions}: the review of {counted(len(items), 'item')} {_OVERDUE}"


def _mention(login: str) -> str:
    return f"@{login}" if _LOGIN.fullmatch(login) else prose(clip(login, 50))


def _post(thread: Thread, keys: list[str], paragraphs: list[str], look_again: bool) -> None:
    def alike() -> list[Post]:
        return [notice for notice in thread.again().ours(NOTICE_MARKER) if notice_keys(notice) == keys]

    body = "\n\n".join([f"{NOTICE_MARKER}{' '.join(keys)} -->", *paragraphs])
    thread.forge.add_comment(thread.number, body, lambda: next(iter(alike()), None))
    for double in alike()[1:] if look_again else ():
        thread.forge.delete_comment(double)

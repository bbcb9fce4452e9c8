"""Answers to people: a reaction to a command that counts, and one notice for each refusal and escalation."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from kernos_gitops.forge.shapes import Post
from kernos_gitops.forge.thread import Thread
from kernos_gitops.ids import content_id
from kernos_gitops.report.escape import clip, prose
from kernos_gitops.report.links import web_address
from kernos_gitops.review.inputs import Comment
from kernos_gitops.review.state import Refusal, ReviewState
from kernos_gitops.text import counted

_MARKER = "<!-- kernos-gitops:notice "
_PARAGRAPHS_A_NOTICE = 20
_EXPLANATIONS_A_COMMENT = 3
_MENTIONS = 30
_LOGIN = re.compile(r"[A-Za-z0-9][\w.-]{0,49}", re.ASCII)


def answer(thread: Thread, comments: Sequence[Comment], state: ReviewState) -> None:
    """Does what earlier runs have not done. The notices themselves say what they cover."""
    told = {key for notice in thread.ours(_MARKER) for key in _keys(notice)}
    news = [*_escalations(state, told), *islice(_refusals(comments, state, told), _PARAGRAPHS_A_NOTICE)]
    if news:
        _notify(thread, [key for keys, _ in news for key in keys], [paragraph for _, paragraph in news])
    thread.forge.react(thread.unacknowledged(state.accepted))


def _refusals(
    comments: Sequence[Comment], state: ReviewState, told: set[str]
) -> Iterator[tuple[list[str], str]]:
    """Bots get no answer: they might answer back."""
    for comment in comments:
        refusals = [refusal for refusal in state.refusals if refusal.comment == comment.key]
        fresh = [r for r in refusals[:_EXPLANATIONS_A_COMMENT] if _key(r) not in told]
        if fresh and not comment.bot:
            url = web_address(comment.url)
            subject = f"[your comment]({url})" if url else "your comment"
            extent = "counts only in part" if comment.key in state.accepted else "does not count"
            reasons = " ".join(prose(clip(refusal.explanation, 500)) for refusal in fresh)
            yield list(map(_key, fresh)), f"{_mention(comment.login)}, {subject} {extent}. {reasons}"


def _key(refusal: Refusal) -> str:
    return content_id("refusal", refusal.comment, refusal.explanation)


def _escalations(state: ReviewState, told: set[str]) -> Iterator[tuple[list[str], str]]:
    overdue = {
        item: review.escalation_logins
        for item, review in state.items.items()
        if review.state == "open" and review.escalation_logins and item not in told
    }
    if items := list(overdue)[:500]:
        logins = sorted({login for item in items for login in overdue[item]})
        yield (
            items,
            f"{' '.join(map(_mention, logins[:_MENTIONS]))}: the review of {counted(len(items), 'item')} is "
            "overdue and has escalated to you. The report above has the command to approve.",
        )


def _mention(login: str) -> str:
    return f"@{login}" if _LOGIN.fullmatch(login) else prose(clip(login, 50))


def _keys(notice: Post) -> list[str]:
    return (notice.body or "").removeprefix(_MARKER).partition("-->")[0].split()


def _notify(thread: Thread, keys: list[str], paragraphs: list[str]) -> None:
    def alike() -> list[Post]:
        return [notice for notice in thread.again().ours(_MARKER) if _keys(notice) == keys]

    body = "\n\n".join([f"{_MARKER}{' '.join(keys)} -->", *paragraphs])
    thread.forge.add_comment(thread.number, body, lambda: next(iter(alike()), None))
    for double in alike()[1:]:
        thread.forge.delete_comment(double)

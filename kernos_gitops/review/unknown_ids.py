"""Answers an approval of ids that the change does not have: as a typo, as a lapse, or as neither."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from kernos_gitops.core.text import counted, some_listed
from kernos_gitops.review.inputs import Comment
from kernos_gitops.review.state import Refusal

APPROVE_AGAIN = "Read the report as it is now, and use its ids in a new comment."

_IDS_SHOWN = 3
_TOPIC = (
    "This change has no id {}: it is mistyped, or it lapsed when the rules changed again. Read the report as "
    "it is now, and use its ids in a new comment."
)
"""Nobody is shown these words. Replies that are already posted are keyed by them, so they never change."""


def refusals_of_unknown(
    comment: Comment, near: Mapping[str, str | None], *, lapsed: bool
) -> Iterator[Refusal]:
    """Yields the answers to one command. ``near`` has its unknown ids, each with a present one like it.

    ``lapsed`` says that the gate once accepted the command. The answers share one topic, so the command is
    answered once, whatever is later learnt or forgotten about those ids.
    """
    blank = Refusal(comment.login, "", comment.key, comment.url, topic=_TOPIC.format(some_ids(list(near))))
    if typos := [f"{named} is mistyped: did you mean {meant}?" for named, meant in near.items() if meant]:
        words = " ".join(f"The id {typo}" for typo in typos[:_IDS_SHOWN])
        if rest := len(typos[_IDS_SHOWN:]):
            words += f" The command has {counted(rest, 'more typo')}."
        yield replace(blank, explanation=f"{words} Copy the line from the report into a new comment.")
    if missing := [named for named, meant in near.items() if not meant]:
        yield about_missing(blank, missing, lapsed=lapsed)


def about_missing(refusal: Refusal, ids: Sequence[str], *, lapsed: bool) -> Refusal:
    """Returns the refusal as one of these ids, of which it is not known what they stood for."""
    if lapsed:
        words = f"The approval has lapsed: this change no longer has the id {some_ids(ids)}."
    else:
        words = f"This change has no id {some_ids(ids)}."
    return replace(refusal, explanation=f"{words} {APPROVE_AGAIN}", lapsed=lapsed, missing_ids=tuple(ids))


def some_ids(ids: Sequence[str]) -> str:
    """Returns the first few ids and a count of the rest, joined by "or"."""
    return some_listed(ids, _IDS_SHOWN, "or")

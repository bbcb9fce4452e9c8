"""Says which items are new and which approvals have lapsed, from what the earlier reports showed.

It takes a finished review and changes no item's state, so no verdict rests on the memory.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from kernos_gitops.core.text import some_listed
from kernos_gitops.impact.model import Impact
from kernos_gitops.review.memory import Memory, Remembered, clipped, updated
from kernos_gitops.review.questions import digest, items_by_trait, questions_of
from kernos_gitops.review.state import ItemReview, Lapse, Refusal, ReviewState
from kernos_gitops.review.unknown_ids import APPROVE_AGAIN, about_missing

_TITLES_SHOWN = 2
_ROOM_FOR_TITLES = 320
"""With more characters of titles than this, a reply would be cut before it says what to do."""


def with_history(impact: Impact, state: ReviewState, memory: Memory) -> tuple[ReviewState, Memory]:
    """Returns the review with its new items and lapses, and the memory for the next report to carry."""
    if not impact.items:
        return state, memory
    questions = questions_of(impact)
    approved = [named for refusal in reversed(state.refusals) for named in refusal.missing_ids]
    approved += [each.id for each in impact.sets if any(state.items[key].rulings for key in each.item_ids)]
    approved += [key for key, item in state.items.items() if item.rulings]
    # Only what is kept is used, so that the next run, which knows no more, says the same.
    memory = updated(memory, questions, approved)
    history, new = _EarlierReports(impact, state, memory, items_by_trait(impact, questions)), set(memory.new)
    state = replace(
        state,
        items={key: replace(item, is_new=digest(key) in new) for key, item in state.items.items()},
        refusals=tuple(each for refusal in state.refusals for each in history.explained(refusal)),
        lapses=history.lapses(state),
    )
    return state, memory


def _waits_for(login: str, item: ItemReview) -> bool:
    return item.state != "approved" and login.lower() not in item.approved_by


class _EarlierReports:
    """Looks up what an id stood for, and what has become of that."""

    def __init__(
        self, impact: Impact, state: ReviewState, memory: Memory, by_trait: dict[int, tuple[str, ...]]
    ) -> None:
        self._titles = {item.id: item.title for item in impact.items}
        self._by_id = {named: each for each in memory.questions for named in each.ids}
        self._by_trait, self._reviews = by_trait, state.items
        self._for_any_writer = {item.id for item in impact.items if not item.terms.approvers}

    def explained(self, refusal: Refusal) -> Iterator[Refusal]:
        """Yields the refusal, in which the ids that a report showed get an answer of their own."""
        if not (approved := self._approved_in(refusal)):
            yield refusal
            return
        yield replace(refusal, explanation=self._in_words(approved), lapsed=True)
        if rest := [named for named in refusal.missing_ids if digest(named) not in self._by_id]:
            yield about_missing(refusal, rest, lapsed=False)

    def lapses(self, state: ReviewState) -> tuple[Lapse, ...]:
        """Returns each person's latest lapse of each rule, while something that it points to still waits."""
        found: dict[object, Lapse] = {}
        for refusal in state.refusals:
            for approved in self._approved_in(refusal):
                successors = self._successors(approved)
                waiting = (state.items[key] for key in successors or state.items)
                if any(_waits_for(refusal.login, item) for item in waiting):
                    key = refusal.login.lower(), successors or approved.traits[:1] or approved.title
                    found.pop(key, None)
                    found[key] = Lapse(refusal.login, approved.title, successors, refusal.url)
        return tuple(found.values())

    def _approved_in(self, refusal: Refusal) -> list[Remembered]:
        found = (self._by_id.get(digest(named)) for named in refusal.missing_ids)
        return [each for each in dict.fromkeys(filter(None, found)) if self._counted(refusal, each)]

    def _counted(self, refusal: Refusal, approved: Remembered) -> bool:
        """Whether the approval is likely to have counted: the gate accepted it, or its writer may decide."""
        return refusal.lapsed or any(
            key in self._for_any_writer
            or self._reviews[key].admin_may_decide
            or refusal.login.lower() in self._reviews[key].deciders
            for key in self._successors(approved) or self._reviews
        )

    def _successors(self, approved: Remembered) -> tuple[str, ...]:
        return next(filter(None, map(self._by_trait.get, approved.traits)), ())

    def _in_words(self, approved: Sequence[Remembered]) -> str:
        titles = list(dict.fromkeys(each.title for each in approved))
        most = _TITLES_SHOWN if len("".join(titles[:_TITLES_SHOWN])) <= _ROOM_FOR_TITLES else 1
        named = some_listed([f"\u201c{title}\u201d" for title in titles], most)
        words = f"The approval of {named} has lapsed"
        successors = [key for each in approved for key in self._successors(each)]
        now = list(dict.fromkeys(clipped(self._titles[key]) for key in successors))
        if not now and all(each.traits for each in approved):
            return f"{words}, and the change no longer holds such an edit."
        if now and set(now) <= set(titles):
            words += ", since that edit or something beside it has changed."
        elif len(now) == len(titles) == 1 and len(now[0] + titles[0]) <= _ROOM_FOR_TITLES:
            words += f". It is now \u201c{now[0]}\u201d."
        else:
            words += ", since the change is no longer the same."
        return f"{words} {APPROVE_AGAIN}"

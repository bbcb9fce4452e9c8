"""This module gathers what every format shows of one edit: its line in the overview, and all its items."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple

from kernos_gitops.core.text import counted, listed
from kernos_gitops.impact.model import Item
from kernos_gitops.languages.interface import Edit
from kernos_gitops.report.item_block import Citation, ItemBlock, versions_of
from kernos_gitops.report.review_lines import ReviewLine, lapses_in_words, some_logins, tally, who_can_act
from kernos_gitops.review.state import Lapse

_WITHOUT_CASES = {"unproven": "Not proved harmless", "governance": "Changes how policies are reviewed"}
_PARTS = {
    "loosens": "what it loosens",
    "reroutes": "what it reroutes",
    "tightens": "what it tightens",
    "unproven": "what is unproven",
}


class EditLine(NamedTuple):
    """This is one thing that an edit does, under the direction or kind of its item."""

    category: str
    words: str


class ChangedRule(NamedTuple):
    title: str | None
    """It is None for the edit that the block is headed by."""
    versions: tuple[Citation, ...]


@dataclass(frozen=True)
class EditBlock:
    """This holds the items of one edit. An item that belongs to no single edit has a block to itself."""

    number: int
    blocks: tuple[ItemBlock, ...]
    recorded: int
    """Its set replays this many cases."""
    is_alone: bool
    """Whether the change has no other edit, so that this block follows its line of the overview at once."""
    companions: tuple[Edit, ...] = ()
    """These edits have no block of their own, so approving this one approves them too."""
    lapses: tuple[Lapse, ...] = ()
    predates_a_push: bool = False
    """Whether it was there before the latest push that brought something new."""

    @property
    def title(self) -> str:
        return self.blocks[0].item.title

    @property
    def set(self) -> str | None:
        return self.blocks[0].item.set

    @property
    def category(self) -> str:
        """Returns the category of its first item, which is a loosening if it has one."""
        return self.blocks[0].category

    @property
    def state(self) -> Literal["open", "approved", "rejected"]:
        states = {block.state for block in self.blocks}
        return "rejected" if "rejected" in states else "open" if "open" in states else "approved"

    @property
    def flips(self) -> int:
        return sum(len(block.item.flips) for block in self.blocks)

    @property
    def mark(self) -> str | None:
        """Returns what a reviewer who comes back after a push must know of an open edit."""
        if self.state == "approved":
            return None
        if self.lapses:
            return "Approval lapsed"
        return "New" if any(block.review and block.review.is_new for block in self.blocks) else None

    @property
    def figures(self) -> list[EditLine]:
        """Returns, for the overview, each direction with its cases and their money."""
        return [
            EditLine(b.category, _figure(b.item, self.recorded) + ("" if self.is_alone else _unasked(b.item)))
            for b in self.blocks
        ]

    @property
    def standing(self) -> str:
        """Returns, for the overview, who has decided the edit or who can."""
        if self.state != "open":
            reviews = (block.review for block in self.blocks if block.review)
            logins = (r.login for review in reviews for r in review.rulings if r.decision == self.state)
            is_kept = self.state == "approved" and self.predates_a_push
            return f"{'Still approved' if is_kept else self.state.capitalize()} by {some_logins(logins)}"
        if self.count_so_far:
            return self.count_so_far
        waiting, who = self._waiting, self._who_can_act
        begun = len(waiting) < len(self.blocks) or any(b.review and b.review.approved_flips for b in waiting)
        return f"Approved in part, waits for {who}" if begun else f"Waits for {who}"

    @property
    def count_so_far(self) -> str | None:
        """Returns how many approvals it has and who may still act, while an item waits for several."""
        count = next(filter(None, (tally(block.item, block.review) for block in self._waiting)), None)
        return count and f"{count}, waits for {self._who_can_act}"

    @property
    def _waiting(self) -> list[ItemBlock]:
        return [block for block in self.blocks if block.state == "open"]

    @property
    def _who_can_act(self) -> str:
        return listed(list(dict.fromkeys(who_can_act(block.item, block.review) for block in self._waiting)))

    @property
    def findings(self) -> list[EditLine]:
        """Returns all that the edit does, a line each, the furthest first in each direction."""
        return [
            EditLine(block.category, words)
            for block in self.blocks
            for words in (*block.item.effects, *block.item.details)
        ]

    @property
    def also_approved(self) -> list[str]:
        return [f"Approving it also approves this edit: {edit.title}" for edit in self.companions]

    @property
    def review_lines(self) -> list[ReviewLine]:
        """Returns its lapses, then its items' lines. One that is not true of all says which it is about."""
        about: dict[ReviewLine, list[str]] = defaultdict(list)
        for block in self.blocks:
            for line in block.review_lines:
                about[line].append(_PARTS.get(block.category, block.category))
        lapses = (ReviewLine("lapsed", words) for words in lapses_in_words(self.lapses, self.title))
        return [
            *(lapses if self.state != "approved" else ()),
            *(
                line
                if len(parts) == len(self.blocks)
                else replace(line, text=f"For {listed(parts)}: {line.text}")
                for line, parts in about.items()
            ),
        ]

    @cached_property
    def changed_rules(self) -> tuple[ChangedRule, ...]:
        """Returns the text of its rule on each side, then those of other edits with a part in its flips."""
        edits = dict.fromkeys(edit for block in self.blocks for edit in block.item.edits)
        own = self.blocks[0].item.edits[0] if self.blocks[0].item.effects else None
        return tuple(ChangedRule(None if edit == own else edit.title, versions_of(edit)) for edit in edits)

    def decisions_of(self, block: ItemBlock) -> Iterator[Citation]:
        """Yields an item's two decisions, without the text of a rule that is already quoted as changed."""
        quoted = {(each.side, each.clause) for rule in self.changed_rules for each in rule.versions}
        for each in block.decisions:
            yield replace(each, text=None) if (each.side, each.clause) in quoted else each


def _figure(item: Item, recorded: int) -> str:
    if item.guards and item.kind == "governance":
        return "May weaken what is guaranteed"
    if item.cause is None or item.direction is None:
        return _WITHOUT_CASES[item.kind]
    verb, unseen = item.direction.capitalize(), "cases of unknown number and value"
    if item.direction == "reroutes" and item.cause[0].approver:
        verb = "Reroutes the approval of"
    elif item.direction == "reroutes":
        verb, unseen = "Changes the reason for stopping", "some cases"
    if not item.flips:
        return f"{verb} {unseen} (none recorded)"
    money = item.totals.in_words() or "no amounts recorded"
    cases = f"{len(item.flips):,} of {counted(recorded, 'recorded case')}"
    return f"{verb} {cases}, {'worth ' * bool(item.totals.currencies)}{money}"


def _unasked(item: Item) -> str:
    """Returns how many of the cases that are loosened would go through with nobody asked."""
    if item.direction != "loosens":
        return ""
    allowed = [each for each in item.transitions if each.causes[0].after.strictness == 0]
    count = sum(len(each.flips) for each in allowed)
    if not allowed:  # The prover may be off, so this speaks of the rows alone.
        return "; a person would still check them" if item.flips else ""
    if len(allowed) == len(item.transitions):
        return "; all would go through unchecked"
    if count:
        return f"; {count:,} would go through unchecked"
    return (
        "; unrecorded ones would go through unchecked" if item.flips else "; some would go through unchecked"
    )

"""This module holds what every format renders. All its text is plain, and may hold users' text."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import Literal, get_args

from kernos_gitops.core.approvers import Approver
from kernos_gitops.core.text import counted
from kernos_gitops.impact.model import Impact
from kernos_gitops.languages.interface import Direction
from kernos_gitops.report.edit_block import EditBlock
from kernos_gitops.report.guarantee_block import BrokenGuarantee, kinds_counted, way_out
from kernos_gitops.report.item_block import ItemBlock, decision_word
from kernos_gitops.report.review_lines import approvers_in_words, rejection_in_words
from kernos_gitops.report.summary import MOST_NAMED, counts_in_words, first_few, notes_by_set, why_no_items
from kernos_gitops.review.state import Lapse, Refusal, Rejection, ReviewState

_HOLDS = (
    "A rejection whose id this change does not have holds all of it. Its writer ends it by approving that "
    "id, or every edit, in a new comment. If they are away, a repository admin who did not make the change "
    "can comment /kernos dismiss ID REASON."
)
_HOW = "comment this line with your reason after it."
_TO_REJECT = "To refuse, change approve to reject."


@dataclass(frozen=True)
class Move:
    """This counts the recorded cases that go from one decision to another."""

    before: str
    after: str
    direction: Direction
    count: int


@dataclass(frozen=True)
class ReadyLine:
    """This is a command for a reviewer to copy. It ends where their reason starts."""

    lead: str
    """This says what the line approves, and whom it is for if there are lines for several approvers."""
    line: str


@dataclass(frozen=True)
class Report:
    impact: Impact
    review: ReviewState | None = None

    @cached_property
    def blocks(self) -> tuple[ItemBlock, ...]:
        reviews = self.review.items if self.review else None
        return tuple(
            ItemBlock(item, None if reviews is None else reviews[item.id]) for item in self.impact.items
        )

    @cached_property
    def edits(self) -> tuple[EditBlock, ...]:
        """Returns a block for each edit, in the order of their first items, which puts loosenings first."""
        groups: dict[object, list[ItemBlock]] = defaultdict(list)
        for block in self.blocks:
            groups[block.item.edit_key].append(block)
        told = {(i.set, edit) for i in self.impact.items for edit in (i.edits[:1] if i.effects else i.edits)}
        is_new = {block.item.id for block in self.blocks if block.review and block.review.is_new}
        cases = {changed.name: changed.cases for changed in self.impact.sets}
        edits = []
        for number, blocks in enumerate(groups.values(), start=1):
            ids = {block.item.id for block in blocks}
            companions = dict.fromkeys(e for b in blocks for e in b.item.edits if (b.item.set, e) not in told)
            own_lapses = tuple(each for each in self.lapses if not ids.isdisjoint(each.successors))
            is_older = bool(is_new) and ids.isdisjoint(is_new)
            recorded = cases.get(blocks[0].item.set or "", 0)
            edits.append(
                EditBlock(
                    number, tuple(blocks), recorded, len(groups) == 1, tuple(companions), own_lapses, is_older
                )
            )
        return tuple(edits)

    @cached_property
    def broken(self) -> tuple[BrokenGuarantee, ...]:
        numbers = {e.blocks[0].item.edit_key: e.number for e in self.edits if not e.is_alone}
        results = self.impact.broken_guarantees
        return tuple(BrokenGuarantee(each, numbers.get((each.set, each.blamed))) for each in results)

    @property
    def way_out(self) -> str:
        """Returns what can be done about the broken guarantees."""
        return way_out(self.impact.broken_guarantees)

    @cached_property
    def states(self) -> Counter[str]:
        return Counter(block.state for block in self.blocks)

    @property
    def gate(self) -> Literal["success", "pending", "failure"]:
        if self.impact.broken_guarantees:
            return "failure"
        return self.review.gate if self.review else "pending" if self.blocks else "success"

    @property
    def cases(self) -> int:
        return sum(changed.cases for changed in self.impact.sets)

    @cached_property
    def moves(self) -> tuple[Move, ...]:
        counts: Counter[tuple[str, str, Direction]] = Counter()
        for item in self.impact.items:
            for each in item.transitions:
                if each.flips and item.direction:
                    before, after = decision_word(each.causes[0].before), decision_word(each.causes[0].after)
                    counts[before, after, item.direction] += len(each.flips)
        return tuple(Move(*move, count) for move, count in counts.items())

    @property
    def flips(self) -> dict[Direction, int]:
        return {way: sum(m.count for m in self.moves if m.direction == way) for way in get_args(Direction)}

    @property
    def headline(self) -> str:
        states = Counter(edit.state for edit in self.edits)
        total, waiting, rejected = len(self.edits), states["open"], states["rejected"]
        if broken := self.impact.broken_guarantees:
            return f"Blocked by {kinds_counted(broken, 'broken ')}"
        if not total:
            return "Nothing needs review"
        if rejected:
            return f"{_share(rejected, total)} rejected" + (f", {waiting:,} waiting" if waiting else "")
        if self.holding:
            return f"Held by {counted(len(self.holding), 'rejection')}" + (
                f", {waiting:,} waiting" if waiting else ""
            )
        if waiting:
            return f"{_share(waiting, total)} {'needs' if waiting == 1 else 'need'} review"
        return f"{counted(total, 'edit')} approved"

    @property
    def count_so_far(self) -> str | None:
        """Returns how far the first edit is that waits for several approvals, if approvals can help."""
        for edit in () if self.broken else self.edits:
            if edit.state == "open" and edit.count_so_far:
                return edit.count_so_far if edit.is_alone else f"Edit {edit.number} has {edit.count_so_far}"
        return None

    @property
    def summary(self) -> str:
        """Returns the counts in words or, without items, the reason why there are none."""
        if not (self.broken or self.blocks):
            return why_no_items(self.impact)
        first_broken = [f"{each.title}." for each in self.broken[:1]]
        return " ".join([*first_broken, *counts_in_words(self.impact, self.flips, self.cases)])

    @property
    def set_notes(self) -> list[tuple[str, str]]:
        """Returns each set's name, with a note on how far it was checked."""
        return notes_by_set(self.impact)

    @property
    def refusals(self) -> list[Refusal]:
        """Returns the refused commands, the newest first, since their authors are looking for an answer."""
        return list(reversed(self.review.refusals)) if self.review else []

    @property
    def rejections(self) -> Sequence[Rejection]:
        return self.review.rejections if self.review else ()

    @property
    def lapses(self) -> Sequence[Lapse]:
        return self.review.lapses if self.review else ()

    @property
    def holding(self) -> list[Rejection]:
        return self.review.holding if self.review else []

    @property
    def ended_rejections(self) -> list[tuple[str, str | None]]:
        """Returns the words and the address of each rejection that has ended, the newest first."""
        return [(rejection_in_words(each), each.url) for each in reversed(self.rejections) if each.ending]

    @property
    def alerts(self) -> list[str]:
        """Returns what a reader must see without unfolding anything: what blocks, and what does not count."""
        alerts = [rejection_in_words(each) for each in self.holding[:MOST_NAMED]]
        if rest := self.holding[MOST_NAMED:]:
            writers = first_few(dict.fromkeys(each.login for each in rest))
            alerts.append(
                f"The JSON report has {counted(len(rest), 'more rejection')} like these, by {writers}."
            )
        if alerts:
            alerts.append(_HOLDS)
        if self.gate != "success":
            alerts += self._lapse_alerts()
        if dropped := dict.fromkeys(each.login for each in self.refusals if each.dropped_rejection):
            alerts.append(
                f"Rejections by {first_few(dropped)} do not count: the forge says that they cannot write, "
                "or the base does not name them as approvers. Either may have changed since they wrote."
            )
        return alerts

    def ready_line(self, edit: EditBlock) -> str | None:
        """Returns the line that approves what is outstanding of one edit, and nothing else."""
        ids = self._outstanding(edit)
        return _approval_of(ids) if ids else None

    @property
    def what_to_do(self) -> str | None:
        """Returns the words that end an overview of several edits, while some are outstanding."""
        if len(self.edits) > 1 and any(map(self._outstanding, self.edits)):
            return "Approve or reject each edit with a comment. The lines to copy are below."
        return None

    @property
    def to_approve(self) -> str:
        """Returns the words before an edit's ready line."""
        return f"To approve it, {_HOW}" + (f" {_TO_REJECT}" if len(self.edits) == 1 else "")

    def commands(self, shown: Sequence[EditBlock]) -> list[ReadyLine]:
        """Returns lines for all that is outstanding of the edits shown in full, if that is more than one."""
        edits = [edit for edit in shown if self._outstanding(edit)]
        waiting = [(edit, b.item) for edit in edits for b in edit.blocks if self.is_outstanding(b)]
        several = len({item.terms.approvers for _, item in waiting} - {()}) > 1
        groups: dict[tuple[Approver, ...], dict[str, EditBlock]] = defaultdict(dict)
        for edit, item in waiting if len(edits) > 1 else ():
            groups[item.terms.approvers if several else ()][item.id] = edit
        lines = []
        for who, ids in groups.items():
            own = list({edit.number: edit for edit in ids.values()}.values())
            what = f"edit {own[0].number}" if len(own) == 1 else f"edits {_numbers(own)}"
            lead = f"To approve {what}" + (f" as {approvers_in_words(who)}" if several else " at once")
            lines.append(ReadyLine(f"{lead}, {_HOW} {_TO_REJECT}", _approval_of(ids)))
        return lines

    def _outstanding(self, edit: EditBlock) -> list[str]:
        return [block.item.id for block in edit.blocks if self.is_outstanding(block)]

    def is_outstanding(self, block: ItemBlock) -> bool:
        """Whether the item is open, or approved but not yet by someone whose rejection holds the change."""
        return block.state == "open" or (block.state == "approved" and block.item.id in self._awaited)

    @cached_property
    def _awaited(self) -> set[str]:
        return {item for each in self.holding for item in each.awaited}

    def _lapse_alerts(self) -> Iterator[str]:
        # Someone who has approved again since needs no banner, unless a lapse of theirs is still known.
        rulings = [ruling for block in self.blocks if block.review for ruling in block.review.rulings]
        unanswered = (
            each
            for each in self.refusals
            if each.lapsed and not any(r.login == each.login and r.comment != each.comment for r in rulings)
        )
        logins = [*(each.login for each in self.lapses), *(each.login for each in unanswered)]
        if logins:
            yield f"Approvals by {first_few(dict.fromkeys(logins))} have lapsed."
        for each in [each for each in self.lapses if not each.successors][:MOST_NAMED]:
            yield f"{each.login} had approved an edit that is no longer here. It was: {each.approved}"


def _approval_of(ids: Iterable[str]) -> str:
    return f"/kernos approve {' '.join(ids)} "


def _numbers(edits: Sequence[EditBlock]) -> str:
    """Returns the edits' numbers, with each longer run as a range: ``1 to 4, 6 and 7``."""
    runs = groupby(enumerate(sorted(edit.number for edit in edits)), lambda pair: pair[1] - pair[0])
    parts: list[str] = []
    for _, pairs in runs:
        run = [str(number) for _, number in pairs]
        parts += [f"{run[0]} to {run[-1]}"] if len(run) > 2 else run
    return first_few(parts)


def _share(part: int, total: int) -> str:
    return counted(total, "edit") if part == total else f"{part:,} of {total:,} edits"

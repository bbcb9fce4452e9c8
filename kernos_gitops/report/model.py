"""The report that every format renders. All its text is plain, and may hold users' text."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, get_args

from kernos_gitops.core.approvers import Approver
from kernos_gitops.core.text import counted, listed
from kernos_gitops.impact.model import Impact, SetImpact
from kernos_gitops.languages.interface import Direction, Edit
from kernos_gitops.report.entry import ItemBlock, decision_word
from kernos_gitops.report.standing import approver_in_words
from kernos_gitops.review.state import Refusal, ReviewState

_NAMED = 5
"""How many things a sentence lists before it counts the rest."""
_ASSURANCES = {
    "equivalent": "The change is proved equivalent: no case can flip.",
    "unchanged": "Its rules are unchanged.",
}
_CAVEATS = {
    "unknown": "The prover could not decide, so cases that were not recorded may flip.",
    "off": "The prover was off, so cases that were not recorded may flip.",
}


@dataclass(frozen=True)
class Move:
    """How many recorded cases go from one decision to another."""

    before: str
    after: str
    direction: Direction
    count: int


@dataclass(frozen=True)
class ReadyLine:
    """A line for a reviewer to copy. It ends where their reason starts."""

    approver: str | None
    """Whom it is for, if there are lines for several."""
    line: str


@dataclass(frozen=True)
class Report:
    impact: Impact
    review: ReviewState | None = None

    @cached_property
    def entries(self) -> tuple[ItemBlock, ...]:
        entries = []
        told: set[Edit] = set()
        for item in self.impact.items:
            review = self.review.items[item.id] if self.review else None
            follows = item.kind == "unseen" and bool(item.edits) and told.issuperset(item.edits)
            entries.append(ItemBlock(item, review, follows))
            told.update(item.edits)
        return tuple(entries)

    @cached_property
    def states(self) -> Counter[str]:
        return Counter(entry.state for entry in self.entries)

    @property
    def gate(self) -> Literal["success", "pending", "failure"]:
        return self.review.gate if self.review else "pending" if self.entries else "success"

    @property
    def cases(self) -> int:
        return sum(changed.cases for changed in self.impact.sets)

    @cached_property
    def moves(self) -> tuple[Move, ...]:
        counts: Counter[tuple[str, str, Direction]] = Counter()
        for item in self.impact.items:
            if item.cause and item.direction and item.flips:
                before, after = map(decision_word, item.cause)
                counts[before, after, item.direction] += len(item.flips)
        return tuple(Move(*move, count) for move, count in counts.items())

    @property
    def flips(self) -> dict[Direction, int]:
        return {way: sum(m.count for m in self.moves if m.direction == way) for way in get_args(Direction)}

    @property
    def headline(self) -> str:
        total, waiting, rejected = len(self.entries), self.states["open"], self.states["rejected"]
        if not total:
            return "Nothing needs review"
        if rejected:
            return f"{_share(rejected, total)} rejected" + (f", {waiting:,} waiting" if waiting else "")
        if waiting:
            return f"{_share(waiting, total)} {'needs' if waiting == 1 else 'need'} review"
        return f"{counted(total, 'item')} approved"

    @property
    def summary(self) -> str:
        """The counts or, without items, why there are none."""
        return " ".join(self._counts()) if self.entries else self._why_no_items()

    @property
    def set_notes(self) -> list[tuple[str, str]]:
        """Each set's name, with how far it was checked."""
        doubted = {item.set for item in self.impact.items if item.kind == "unproven"}
        return [(each.name, " ".join(_notes_on(each, each.name in doubted))) for each in self.impact.sets]

    @property
    def refusals(self) -> list[Refusal]:
        """The newest first: their authors are the ones looking for an answer."""
        return list(reversed(self.review.refusals)) if self.review else []

    @property
    def lapse(self) -> str | None:
        logins = list(dict.fromkeys(refusal.login for refusal in self.refusals if refusal.lapsed))
        if not logins or self.gate == "success":
            return None
        return (
            f"Approvals by {_some(logins)} have lapsed: they name ids that this change does not have. "
            "An approval covers exactly the rules that were shown, so read the report again."
        )

    @property
    def dropped_rejections(self) -> str | None:
        logins = list(dict.fromkeys(refusal.login for refusal in self.refusals if refusal.dropped_rejection))
        if not logins:
            return None
        return (
            f"Rejections by {_some(logins)} do not count: the forge says that they cannot write, or the base "
            "does not name them as approvers. Either may have changed since they wrote."
        )

    @property
    def alerts(self) -> list[str]:
        """What a reader must know about commands that do not count, without unfolding anything."""
        return [alert for alert in (self.lapse, self.dropped_rejections) if alert]

    def commands(self, shown: Sequence[ItemBlock]) -> list[ReadyLine]:
        """Lines that approve what is outstanding among the entries shown in full, and nothing else."""
        several = len({e.item.review.approver for e in shown if e.state != "approved"} - {None}) > 1
        groups: dict[Approver | None, list[ItemBlock]] = {}
        for entry in shown:
            groups.setdefault(entry.item.review.approver if several else None, []).append(entry)
        return [
            ReadyLine(approver_in_words(who) if several else None, f"/kernos approve {' '.join(ids)} ")
            for who, entries in groups.items()
            if (ids := self._outstanding(entries))
        ]

    def _outstanding(self, entries: Sequence[ItemBlock]) -> list[str]:
        """A set's id stands for its items if all of them are among the entries."""
        here = {entry.item.id for entry in entries}
        sets = {i: s.id for s in self.impact.sets if here.issuperset(s.item_ids) for i in s.item_ids}
        return list(dict.fromkeys(sets.get(e.item.id, e.item.id) for e in entries if e.state != "approved"))

    def _counts(self) -> Iterator[str]:
        kinds = Counter(item.kind for item in self.impact.items)
        flips, cases = sum(self.flips.values()), counted(self.cases, "recorded case")
        if flips:
            ways = [f"{n:,} {way if n == 1 else way[:-1]}" for way, n in self.flips.items() if n]
            yield f"{flips:,} of {cases} {'flips' if flips == 1 else 'flip'}: {listed(ways)}."
        if kinds["unseen"]:
            found = counted(kinds["unseen"], "more kind" if flips else "kind")
            yield f"The prover found {found} of flip, which no recorded case shows."
        if kinds["unproven"]:
            yield f"{counted(kinds['unproven'], 'change is', 'changes are')} not proved harmless."
        if kinds["governance"]:
            yield f"{counted(kinds['governance'], 'item changes', 'items change')} how policies are reviewed."

    def _why_no_items(self) -> str:
        if not self.impact.changed_files:
            return "No policy, corpus, directory or settings file has changed."
        proved = any(changed.proof == "equivalent" for changed in self.impact.sets)
        why = "the new rules are proved equivalent to the old" if proved else "every rule says what it did"
        return f"{_some(self.impact.changed_files)} changed, but no decision does: {why}."


def _notes_on(changed: SetImpact, doubted: bool) -> Iterator[str]:
    if changed.cases:
        yield f"{counted(changed.cases, 'recorded case')}."
    else:
        yield "No recorded cases to replay."
    if changed.removed_cases:
        yield f"The change removes {changed.removed_cases:,} of them, which still count here."
    if changed.proof in _CAVEATS:
        yield _CAVEATS[changed.proof]
    elif changed.proof in _ASSURANCES and not doubted:  # a policy that side a cannot read has no edits either
        yield _ASSURANCES[changed.proof]
    clauses = [clause.label for edit in changed.unreached if (clause := edit.after or edit.before)]
    if clauses and changed.cases:
        yield f"No case reaches the changed {'rule' if len(clauses) == 1 else 'rules'} {_some(clauses)}."


def _share(part: int, total: int) -> str:
    return counted(total, "item") if part == total else f"{part:,} of {total:,} items"


def _some(names: Iterable[str]) -> str:
    names = list(names)
    rest = len(names) - _NAMED
    return listed([*names[:_NAMED], f"{rest:,} more"] if rest > 0 else names)

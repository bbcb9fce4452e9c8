"""One item, as a reader meets it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from kernos_gitops.impact.model import Item
from kernos_gitops.languages.interface import Clause, Edit, Ground
from kernos_gitops.report.samples import Field, Samples, fields_of, samples_of
from kernos_gitops.report.standing import Remark, remarks_on
from kernos_gitops.review.state import ItemReview


@dataclass(frozen=True)
class Citation:
    """A clause on one side, with the words that introduce it."""

    lead: str
    side: Literal["a", "b"]
    clause: Clause
    decision: str | None = None


@dataclass(frozen=True)
class Change:
    words: str
    clauses: tuple[Citation, ...]
    """Without those that the entry has already cited as deciding."""


@dataclass(frozen=True)
class Entry:
    item: Item
    review: ItemReview | None
    follows: bool
    """It is a further effect, seen in no recorded case, of edits that an earlier entry has shown."""

    @property
    def state(self) -> Literal["open", "approved", "rejected"]:
        return self.review.state if self.review else "open"

    @property
    def category(self) -> str:
        """Its direction or, if it has none, its kind."""
        return self.item.direction or self.item.kind

    @property
    def label(self) -> str:
        return self.category.capitalize() + (", unseen" if self.item.kind == "unseen" else "")

    @property
    def region(self) -> str | None:
        """Every case with this cause, recorded or not, unless the item's sentence says so already."""
        witness = self.item.witness
        if witness is None or not witness.region or witness.region in self.item.sentence:
            return None
        a, b = decision_word(witness.a.ground), decision_word(witness.b.ground)
        if a != b:
            return f"{witness.region}: {a} becomes {b}"
        return f"{witness.region}: the {a} changes" if self.item.cause else witness.region

    @property
    def decisions(self) -> tuple[Citation, ...]:
        """Before and after: of the cause or, without one, of the witness."""
        witness = self.item.witness
        grounds = self.item.cause or (witness and (witness.a.ground, witness.b.ground))
        if not grounds:
            return ()
        a, b = grounds
        return Citation("Before", "a", a.clause, _in_words(a)), Citation("After", "b", b.clause, _in_words(b))

    @property
    def changes(self) -> tuple[Change, ...]:
        cited = {(citation.side, citation.clause) for citation in self.decisions}
        changes = (
            Change(edit.words, tuple(c for c in _versions(edit) if (c.side, c.clause) not in cited))
            for edit in self.item.edits
        )
        return tuple(change for change in changes if change.clauses or change.words not in self.item.sentence)

    @property
    def witness(self) -> tuple[Field, ...]:
        """A made-up case, where there is no recorded one to show."""
        return tuple(fields_of(self.item.witness.case)) if self.item.witness and not self.item.flips else ()

    @property
    def remarks(self) -> tuple[Remark, ...]:
        return remarks_on(self.item, self.review)

    def samples(self, count: int) -> Samples:
        return samples_of(self.item, count)


def decision_word(ground: Ground) -> str:
    return ground.decision.removesuffix("_required")


def _in_words(ground: Ground) -> str:
    parts = ((" by ", ground.approver), (" within ", ground.sla), (", escalating to ", ground.escalation))
    return decision_word(ground) + "".join(joint + part for joint, part in parts if part)


def _versions(edit: Edit) -> list[Citation]:
    versions = [Citation("Was", "a", edit.a)] if edit.a else []
    if edit.b:
        if edit.a and edit.a.text == edit.b.text:  # it only moved
            versions.clear()
        versions.append(Citation("Now", "b", edit.b))
    return versions

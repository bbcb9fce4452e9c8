"""This module gathers what every format shows of one item."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, TypeAlias

from kernos_gitops.core.text import counted
from kernos_gitops.core.values import FieldPath, Json
from kernos_gitops.impact.model import Flip, Item, Transition
from kernos_gitops.languages.interface import Clause, Decision, Edit
from kernos_gitops.report.review_lines import ReviewLine, review_lines_of
from kernos_gitops.report.shown_fields import FieldsByCause
from kernos_gitops.review.state import ItemReview

Field: TypeAlias = tuple[str, str]
"""This is a dotted path and its value, as JSON text."""


@dataclass(frozen=True)
class Sample:
    id: str
    flip: Flip
    fields: tuple[Field, ...]


@dataclass(frozen=True)
class Samples:
    shared: tuple[Field, ...]
    """These are the fields in which all samples agree. The samples leave them out."""
    cases: tuple[Sample, ...]


@dataclass(frozen=True)
class Citation:
    """This is a clause on one side, with the words that introduce it."""

    lead: str
    side: Literal["a", "b"]
    clause: Clause
    decision: str | None = None


@dataclass(frozen=True)
class EditLine:
    words: str
    clauses: tuple[Citation, ...]
    """These are the edit's two versions, without any that the block already cites as deciding."""


@dataclass(frozen=True)
class Covered:
    """This describes the cases, recorded or not, that go between one pair of decisions."""

    words: str | None
    """They are None if the item's sentence says all that is known."""
    witness: tuple[Field, ...]
    """These are the fields of a made-up case, where no recorded one shows the same."""


@dataclass(frozen=True)
class ItemBlock:
    item: Item
    review: ItemReview | None
    follows: bool
    """Whether it is a further effect, seen in no recorded case, of edits that an earlier block has shown."""

    @property
    def state(self) -> Literal["open", "approved", "rejected"]:
        return self.review.state if self.review else "open"

    @property
    def category(self) -> str:
        """Returns the item's direction or, if it has none, its kind."""
        return self.item.direction or self.item.kind

    @property
    def label(self) -> str:
        return self.category.capitalize() + (", unseen" if self.item.kind == "unseen" else "")

    @property
    def covers(self) -> tuple[Covered, ...]:
        """Returns a line for each pair of decisions, the furthest first, with a witness if it has no row."""
        item = self.item
        if not item.transitions:
            return (
                (Covered(item.witness.region, tuple(_fields_of(item.witness.case))),) if item.witness else ()
            )
        return tuple(self._covered(each) for each in item.transitions)

    def _covered(self, transition: Transition) -> Covered:
        witness, main = transition.witness, transition.causes[0]
        before, after = decision_word(main.before), decision_word(main.after)
        words = f"{before} becomes {after}" if before != after else f"the {before} changes"
        region = witness.region if witness else None
        region = None if region and region in self.item.sentence else region
        if region:
            words = f"{region}: {words}"
        if several := len(self.item.transitions) > 1:
            count = len(transition.flips)
            words += f" ({counted(count, 'recorded case') if count else 'no recorded case'})"
        example = tuple(_fields_of(transition.unseen[0].case)) if transition.unseen else ()
        return Covered(words if region or several else None, example)

    @property
    def other_causes(self) -> str | None:
        """Says that the cited rules do not decide every case, where that is so."""
        several = sum(len(each.causes) for each in self.item.transitions) > 1
        return "Other rules decide some of its cases. The JSON report lists them." if several else None

    @property
    def decisions(self) -> tuple[Citation, ...]:
        """Returns the decisions before and after: those of the cause or, without one, of the witness."""
        witness = self.item.witness
        decisions = self.item.cause or (witness and (witness.before.decision, witness.after.decision))
        if not decisions:
            return ()
        before, after = decisions
        old = Citation("Before", "a", before.clause, _in_words(before))
        return old, Citation("After", "b", after.clause, _in_words(after))

    @property
    def changes(self) -> tuple[EditLine, ...]:
        cited = {(citation.side, citation.clause) for citation in self.decisions}
        changes = (
            EditLine(edit.words, tuple(c for c in _versions(edit) if (c.side, c.clause) not in cited))
            for edit in self.item.edits
        )
        return tuple(change for change in changes if change.clauses or change.words not in self.item.sentence)

    @property
    def review_lines(self) -> tuple[ReviewLine, ...]:
        return review_lines_of(self.item, self.review)

    def samples(self, count: int) -> Samples:
        """Returns at most ``count`` flips, spread evenly from first to last, with only permitted fields."""
        item = self.item
        count = min(count, len(item.flips))
        flips = [item.flips[n * (len(item.flips) - 1) // max(1, count - 1)] for n in range(count)]
        rows = [list(fields.items()) for fields in map(FieldsByCause(item).texts, flips)]
        shared = set(rows[0]).intersection(*rows) if count > 1 else set()
        return Samples(
            tuple(field for row in rows[:1] for field in row if field in shared),
            tuple(
                Sample(name, flip, tuple(field for field in row if field not in shared))
                for name, flip, row in zip(item.ids_of(flips), flips, rows, strict=True)
            ),
        )


def decision_word(decision: Decision) -> str:
    return decision.effect.removesuffix("_required")


def _in_words(decision: Decision) -> str:
    parts = {" by ": decision.approver, " within ": decision.sla, ", escalating to ": decision.escalation}
    return decision_word(decision) + "".join(joint + part for joint, part in parts.items() if part)


def _fields_of(case: Json, path: FieldPath = ()) -> Iterator[Field]:
    """Yields every field of a witness."""
    if isinstance(case, dict) and case:
        for key, value in case.items():
            yield from _fields_of(value, (*path, key))
    else:
        yield ".".join(path) or "case", json.dumps(case, ensure_ascii=False)


def _versions(edit: Edit) -> list[Citation]:
    versions = [Citation("Was", "a", edit.before)] if edit.before else []
    if edit.after:
        if edit.before and edit.before.text == edit.after.text:  # it only moved
            versions.clear()
        versions.append(Citation("Now", "b", edit.after))
    return versions

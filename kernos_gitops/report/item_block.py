"""This module gathers what every format shows of one item."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, TypeAlias

import msgspec

from kernos_gitops.core.money import Money
from kernos_gitops.core.text import counted
from kernos_gitops.core.values import FieldPath, Json
from kernos_gitops.impact.amounts import shown_amounts
from kernos_gitops.impact.model import Flip, Item, Transition
from kernos_gitops.languages.author_names import quoted
from kernos_gitops.languages.interface import Clause, Decision, Edit, Language
from kernos_gitops.report.review_lines import ReviewLine, review_lines_of
from kernos_gitops.report.shown_fields import FieldsByCause
from kernos_gitops.report.word_diff import Piece, abridged, compared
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
    text: str | None
    """This is the clause's text, with long lists counted. It is None if the block has quoted it already."""
    decision: str | None = None

    @property
    def name(self) -> str | None:
        return self.clause.name and quoted(self.clause.name)


@dataclass(frozen=True)
class Covered:
    """This describes the cases, recorded or not, that go between one pair of decisions."""

    words: str | None
    """They are None if the edit's lines say all that is known."""
    witness: tuple[Field, ...]
    """These are the fields of a made-up case, where no recorded one shows the same."""


@dataclass(frozen=True)
class ItemBlock:
    item: Item
    review: ItemReview | None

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
                (Covered(item.witness.region, made_up_fields(item.witness.case, item.language)),)
                if item.witness
                else ()
            )
        return tuple(self._covered(each) for each in item.transitions)

    def _covered(self, transition: Transition) -> Covered:
        witness, main = transition.witness, transition.causes[0]
        before, after = decision_word(main.before), decision_word(main.after)
        words = f"{before} becomes {after}" if before != after else f"the {before} changes"
        region = witness.region if witness else None
        if region:
            words = f"{region}: {words}"
        if several := len(self.item.transitions) > 1:
            count = len(transition.flips)
            words += f" ({counted(count, 'recorded case') if count else 'no recorded case'})"
        example = made_up_fields(transition.unseen[0].case, self.item.language) if transition.unseen else ()
        return Covered(words if region or several else None, example)

    @property
    def remarks(self) -> list[str]:
        """Returns what the item's lines leave out, and where to find that."""
        item, remarks = self.item, []
        if sum(len(each.causes) for each in item.transitions) > 1:
            remarks.append("Other rules decide some of its cases. The JSON report lists them.")
        if item.totals.withheld and item.language:
            field = ".".join(item.language.amount_field)
            remarks.append(
                f"An amount is shown only if a rule for its case reads it. To show all, list {field} in the "
                f"setting show, or run diff with --show {field}."
            )
        return remarks

    @property
    def decisions(self) -> tuple[Citation, ...]:
        """Returns the decisions before and after: those of the cause or, without one, of the witness."""
        witness = self.item.witness
        decisions = self.item.cause or (witness and (witness.before.decision, witness.after.decision))
        if not decisions:
            return ()
        before, after = decisions
        return deciding("Before", "a", before), deciding("After", "b", after)

    @property
    def review_lines(self) -> tuple[ReviewLine, ...]:
        return review_lines_of(self.item, self.review)

    def samples(self, count: int) -> Samples:
        """Returns at most ``count`` flips, spread evenly from first to last, with only permitted fields."""
        item = self.item
        count = min(count, len(item.flips))
        flips = [item.flips[n * (len(item.flips) - 1) // max(1, count - 1)] for n in range(count)]
        rows = [list(fields.items()) for fields in _with_money(item, flips)]
        shared = set(rows[0]).intersection(*rows) if count > 1 else set()
        return Samples(
            tuple(field for row in rows[:1] for field in row if field in shared),
            tuple(
                Sample(name, flip, tuple(field for field in row if field not in shared))
                for name, flip, row in zip(item.ids_of(flips), flips, rows, strict=True)
            ),
        )


def deciding(lead: str, side: Literal["a", "b"], decision: Decision) -> Citation:
    """Returns the citation of the clause behind a decision."""
    clause = decision.clause
    return Citation(lead, side, clause, abridged([Piece(clause.text)]), decision_in_words(decision))


def made_up_fields(case: Json, language: Language | None) -> tuple[Field, ...]:
    """Returns every field of a made-up case, with minor units written as money."""
    fields = dict(_fields_of(case))
    if language and language.counts_minor_units:
        name = ".".join(language.amount_field)
        if fields.get(name, "").isdigit():
            (amount,) = language.amounts([msgspec.json.encode(case)])
            fields[name] = str(amount or f"{fields[name]} minor units")
    return tuple(fields.items())


def _with_money(item: Item, flips: list[Flip]) -> list[dict[str, str]]:
    """Returns each flip's fields, in which an amount that counts minor units is written as money."""
    rows = list(map(FieldsByCause(item).texts, flips))
    if item.language and item.language.counts_minor_units and flips:
        name = ".".join(item.language.amount_field)
        for fields, amount in zip(rows, shown_amounts(flips, item.language, item.shown), strict=True):
            if name in fields and isinstance(amount, Money):
                fields[name] = str(amount)
    return rows


def decision_word(decision: Decision) -> str:
    return decision.effect.removesuffix("_required")


def decision_in_words(decision: Decision) -> str:
    parts = {" by ": decision.approver, " within ": decision.sla, ", escalating to ": decision.escalation}
    return decision_word(decision) + "".join(joint + part for joint, part in parts.items() if part)


def _fields_of(case: Json, path: FieldPath = ()) -> Iterator[Field]:
    """Yields every field of a witness."""
    if isinstance(case, dict) and case:
        for key, value in case.items():
            yield from _fields_of(value, (*path, key))
    else:
        yield ".".join(path) or "case", json.dumps(case, ensure_ascii=False)


def versions_of(edit: Edit) -> tuple[Citation, ...]:
    """Returns the edit's clause on each side. Of a long list, every value that changes is spelt out."""
    old, new = edit.before, edit.after
    if old and new and old.text == new.text:  # It only moved.
        return (Citation("Now", "b", new, abridged([Piece(new.text)])),)
    was, now = map(abridged, compared(old.text if old else "", new.text if new else ""))
    versions = [Citation("Was", "a", old, was)] if old else []
    return (*versions, Citation("Now", "b", new, now)) if new else tuple(versions)

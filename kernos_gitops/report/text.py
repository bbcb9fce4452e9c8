"""This module renders the report for a terminal."""

from collections.abc import Iterable, Iterator
from typing import TypeAlias

from kernos_gitops.core.text import printable
from kernos_gitops.impact.model import Impact
from kernos_gitops.report.escape import clip
from kernos_gitops.report.item_block import Citation, Field, ItemBlock
from kernos_gitops.report.model import Report
from kernos_gitops.report.styling import styled
from kernos_gitops.review.state import ReviewState

_SAMPLES = 5
_VALUE_WIDTH = 80
_COLOURS = {
    **dict.fromkeys(["failure", "rejected", "loosens"], "red"),
    **dict.fromkeys(["success", "approved"], "green"),
    **dict.fromkeys(["reroutes", "tightens"], "cyan"),
    **dict.fromkeys(["pending", "open", "unproven", "governance"], "yellow"),
}

_StyledLine: TypeAlias = tuple[str, str]
"""This is plain text, and the style in which to print it."""
_BLANK: _StyledLine = ("", "")


def render(impact: Impact, review: ReviewState | None = None, *, colour: bool = False) -> str:
    """Returns every item, with a few samples of each. The text ends with a line break."""
    return "".join(_paint(text, style if colour else "") for text, style in _lines(Report(impact, review)))


def _paint(text: str, style: str) -> str:
    # A runner obeys "##[command]" anywhere in a log line, and "::command" at its start.
    text = printable(text).replace("##[", r"##\[")
    if text.lstrip().startswith("::"):
        text = text.replace("::", r"\::", 1)
    return styled(text, style) + "\n"


def _lines(report: Report) -> Iterator[_StyledLine]:
    yield report.headline, f"bold {_COLOURS[report.gate]}"
    yield report.summary, ""
    for alert in report.alerts:
        yield alert, "yellow"
    for refusal in report.refusals:
        yield f"Not counted, from {refusal.login}: {refusal.explanation}", "yellow"
    for words, _ in report.ended_rejections:
        yield words, "dim"
    for block in report.blocks:
        yield _BLANK
        yield from _item(block)
    notes = [(f"Set {name}: {note}", "") for name, note in report.set_notes]
    for warning in report.impact.warnings:
        hint = f" ({warning.hint})" if warning.hint else ""
        notes.append((f"Warning: {warning.headline}{hint}", "yellow"))
    if notes:
        yield _BLANK
        yield from notes
    for advice in report.impact.advice:
        yield _BLANK
        yield advice.words, ""
        yield from ((line, "bold") for line in advice.settings.split("\n"))
    for command in report.commands(report.blocks):
        yield _BLANK
        yield f"To approve, {command.approver or 'a reviewer'} comments this line, followed by a reason:", ""
        yield f"  {command.line.rstrip()}", "bold"  # four spaces, pasted along, would make it a code block


def _item(block: ItemBlock) -> Iterator[_StyledLine]:
    item = block.item
    yield f"{block.label}: {item.sentence}", f"bold {_COLOURS[block.category]}"
    yield _row("Item", item.id + (f" in the set {item.set}" if item.set else ""), "dim")
    for covered in block.covers:
        if covered.words:
            yield _row("Covers", covered.words)
        if covered.witness:
            yield _row("Witness", f"{_fields(covered.witness, None)} (made up, and checked on both sides)")
    for detail in item.details:
        yield f"  - {detail}", ""
    for citation in block.decisions:
        yield _row(citation.lead, citation.decision or "")
        yield _row("", _clause(citation), "dim")
    if block.other_causes:
        yield _row("", block.other_causes, "dim")
    for change in block.changes:
        yield _row("Changed", change.words)
        for citation in change.clauses:
            yield _row("", f"{citation.lead.lower()} {_clause(citation)}", "dim")
    yield from _samples(block)
    for line in block.review_lines:
        yield _row("Review", line.text + (f": {line.reason}" if line.reason else ""), _COLOURS[line.kind])


def _samples(block: ItemBlock) -> Iterator[_StyledLine]:
    samples = block.samples(_SAMPLES)
    if samples.shared:
        yield _row("Samples", f"each with {_fields(samples.shared)}")
    for index, sample in enumerate(samples.cases):
        place = f"{sample.flip.corpus}:{sample.flip.line}" + (" (removed)" if sample.flip.side == "a" else "")
        lead = "" if index or samples.shared else "Samples"
        yield _row(lead, "  ".join(filter(None, [sample.id, place, _fields(sample.fields)])))
    if rest := len(block.item.flips) - len(samples.cases):
        yield _row("", f"and {rest:,} more, which --format json and --format html list", "dim")


def _row(lead: str, text: str, style: str = "") -> _StyledLine:
    return f"  {lead:<9}{text}", style


def _clause(citation: Citation) -> str:
    return f"{citation.clause.label}: {citation.clause.text}"


def _fields(fields: Iterable[Field], width: int | None = _VALUE_WIDTH) -> str:
    return ", ".join(f"{name}: {clip(value, width) if width else value}" for name, value in fields)

"""This module renders the report for a terminal."""

from collections.abc import Iterable, Iterator
from typing import TypeAlias

from kernos_gitops.core.text import clip, printable
from kernos_gitops.impact.model import Impact
from kernos_gitops.report.edit_block import EditBlock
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
    **dict.fromkeys(["pending", "open", "lapsed", "unproven", "governance"], "yellow"),
}

_StyledLine: TypeAlias = tuple[str, str]
"""This is plain text, and the style in which to print it."""
_BLANK: _StyledLine = ("", "")


def render(impact: Impact, review: ReviewState | None = None, *, colour: bool = False) -> str:
    """Returns every edit, with a few samples of each item. The text ends with a line break."""
    return "".join(_paint(text, style if colour else "") for text, style in _lines(Report(impact, review)))


def render_broken(impact: Impact, *, colour: bool = False) -> str:
    """Returns only what ``render`` says of the broken guarantees."""
    return "".join(_paint(text, style if colour else "") for text, style in _broken(Report(impact))).lstrip(
        "\n"
    )


def _paint(text: str, style: str) -> str:
    # A runner obeys "##[command]" anywhere in a log line, and "::command" at its start.
    text = printable(text).replace("##[", r"##\[")
    if text.lstrip().startswith("::"):
        text = text.replace("::", r"\::", 1)
    return styled(text, style) + "\n"


def _lines(report: Report) -> Iterator[_StyledLine]:
    yield report.headline, f"bold {_COLOURS[report.gate]}"
    if not report.edits and not report.broken:
        yield report.summary, ""
    for alert in report.alerts:
        yield alert, "yellow"
    yield from _broken(report)
    if report.broken and len(report.edits) == 1:
        yield _BLANK
    for edit in report.edits:
        yield from _overview(edit)
    if report.what_to_do:
        yield from (_BLANK, (report.what_to_do, ""))
    if report.refusals or report.ended_rejections:
        yield _BLANK
    for refusal in report.refusals:
        yield f"Not counted, from {refusal.login}: {refusal.explanation}", "yellow"
    for words, _ in report.ended_rejections:
        yield words, "dim"
    for edit in report.edits:
        yield _BLANK
        yield from _edit(report, edit)
    for command in report.commands(report.edits):
        yield _BLANK
        yield command.lead, ""
        yield _ready(command.line)
    yield from _notes(report)


def _broken(report: Report) -> Iterator[_StyledLine]:
    for each in report.broken:
        guarantee = each.result.guarantee
        yield _BLANK
        yield f"{each.title} ({guarantee.file}:{guarantee.line})", "bold red"
        yield f"  - It says: {each.says}", ""
        yield f"  - {each.blame}", ""
        yield f"  - {each.lead}: {_fields(each.fields, None)}", ""
        yield f"  - {each.decision.lead} {each.decision.decision} from {_clause(each.decision)}", ""
        if each.recorded:
            yield f"  - {each.recorded}", ""
    if report.broken:
        yield from (_BLANK, (report.way_out, ""))


def _notes(report: Report) -> Iterator[_StyledLine]:
    for advice in report.impact.advice:
        yield _BLANK
        yield advice.words, ""
        yield from ((line, "bold") for line in advice.settings.split("\n"))
    notes = [(report.summary, "")] if report.edits else []
    notes += [(f"Set {name}: {note}", "") for name, note in report.set_notes]
    for warning in report.impact.warnings:
        hint = f" ({warning.hint})" if warning.hint else ""
        notes.append((f"Warning: {warning.headline}{hint}", "yellow"))
    if notes:
        yield _BLANK
        yield from notes


def _overview(edit: EditBlock) -> Iterator[_StyledLine]:
    if not edit.is_alone:
        yield _BLANK
        yield f"{edit.number}. {edit.title}", ""
    indent = "" if edit.is_alone else "   "
    for figure in edit.figures:
        yield indent + figure.words, f"bold {_COLOURS[figure.category]}"
    yield indent + (f"{edit.mark}. " if edit.mark else "") + edit.standing, _COLOURS[edit.state]


def _edit(report: Report, edit: EditBlock) -> Iterator[_StyledLine]:
    yield edit.title if edit.is_alone else f"{edit.number}. {edit.title}", "bold"
    for finding in edit.findings:
        yield f"  - {finding.words}", _COLOURS[finding.category]
    yield from ((f"  - {words}", "") for words in edit.also_approved)
    for line in edit.review_lines:
        yield f"  {line.text}" + (f": {line.reason}" if line.reason else ""), _COLOURS[line.kind]
    if ready_line := report.ready_line(edit):
        yield f"  {report.to_approve}", ""
        yield _ready(ready_line)
    yield _BLANK
    for rule in edit.changed_rules:
        if rule.title:
            yield _row("Changed", rule.title, "dim")
        yield from (_row(each.lead, _clause(each), "dim") for each in rule.versions)
    for block in edit.blocks:
        yield from _item(edit, block)


def _item(edit: EditBlock, block: ItemBlock) -> Iterator[_StyledLine]:
    item = block.item
    place = f" in the set {item.set}" if item.set else ""
    yield f"  {block.label}. Item {item.id}{place}", _COLOURS[block.category]
    for covered in block.covers:
        if covered.words:
            yield _row("Covers", covered.words)
        if covered.witness:
            yield _row("Made-up example", _fields(covered.witness, None))
    for citation in edit.decisions_of(block):
        yield _row(citation.lead, citation.decision or "")
        yield _row("", _clause(citation), "dim")
    yield from (_row("", remark, "dim") for remark in block.remarks)
    yield from _samples(block)


def _ready(line: str) -> _StyledLine:
    return f"  {line.rstrip()}", "bold"  # Four spaces, pasted along, would make it a code block.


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
    return f"  {lead:<7}  {text}", style


def _clause(citation: Citation) -> str:
    called = " ".join(filter(None, [citation.name, citation.clause.label]))
    return called if citation.text is None else f"{called}: {citation.text}"


def _fields(fields: Iterable[Field], width: int | None = _VALUE_WIDTH) -> str:
    return ", ".join(f"{name}: {clip(value, width) if width else value}" for name, value in fields)

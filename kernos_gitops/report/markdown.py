"""This module renders the report as a pull request's comment, or as a job summary.

Finished Markdown is never cut. A part that is too long is rendered again with less in it, and an item for
which there is no room is left out whole and counted.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from kernos_gitops.core.errors import InputError, OutsideError, Problem
from kernos_gitops.impact.model import Impact
from kernos_gitops.report.item_block import ItemBlock
from kernos_gitops.report.links import Links
from kernos_gitops.report.model import Report
from kernos_gitops.report.parts import SHORTENED, Room, render_part, size_of
from kernos_gitops.review.state import ReviewState

MARKER = "<!-- kernos-gitops -->"
COMMENT_LIMIT = 60_000
SUMMARY_LIMIT = 1_000_000
"""Both count UTF-8 bytes, which no way of counting characters exceeds."""

_BYTES_A_SAMPLE = 6_000
"""The limit, divided by this, is the most samples that an item gets."""
_BYTES_AN_ID = 27


@dataclass(frozen=True)
class _Section:
    block: ItemBlock
    text: str
    whole: bool


def render(
    impact: Impact,
    review: ReviewState | None = None,
    links: Links | None = None,
    *,
    limit: int = COMMENT_LIMIT,
) -> str:
    """Returns Markdown of fewer than ``limit`` bytes, which depends on nothing but the arguments."""
    report = Report(impact, review)
    head, refusals, notes = (
        render_part(name, limit // 10, links, report=report)[0] for name in ("head", "refusals", "notes")
    )

    def assemble(sections: Sequence[_Section]) -> str:
        shown = {section.block.item.id: section for section in sections}
        closing, _ = render_part(
            "closing",
            limit,
            links,
            [Room(width=200)],
            commands=report.commands([section.block for section in sections if section.whole]),
            left_out=[block for block in report.blocks if block.item.id not in shown],
            shortened=sum(not section.whole for section in sections),
            is_comment=limit <= COMMENT_LIMIT,
        )
        items = [shown[item.id].text for item in impact.items if item.id in shown]
        return _joined(head, refusals, *items, closing, notes)

    sections = _sections(report, links, limit, space=limit - size_of(assemble([])))
    while size_of(text := assemble(sections)) >= limit and sections:
        sections.pop()
    return text


def render_failure(error: InputError | OutsideError | str, links: Links | None = None) -> str:
    """Returns the comment for a run that has no report."""
    invalid = isinstance(error, InputError)
    problems = error.problems if isinstance(error, InputError) else (Problem(str(error)),)
    text, _ = render_part("failure", COMMENT_LIMIT // 2, links, problems=problems, invalid=invalid)
    return _joined(text)


def _sections(report: Report, links: Links | None, limit: int, space: int) -> list[_Section]:
    """Returns the items that fit. Samples give way first, then approved items, so that the rest are seen."""
    blocks = sorted(report.blocks, key=lambda block: block.state == "approved")
    most = max(1, limit // _BYTES_A_SAMPLE)
    for samples in [most, *(fewer for fewer in (30, 10, 3, 1) if fewer < most)]:
        rooms = [Room(samples), Room(min(samples, 3)), Room(1), *SHORTENED]
        sections, used = [], 0
        for block in blocks:
            text, room = render_part("item", space * 3 // 4, links, rooms, block=block)
            used += size_of(text) + len("\n\n") + _BYTES_AN_ID
            if used > space:
                break
            sections.append(_Section(block, text, room.whole))
        else:
            break
    return sections


def _joined(*parts: str) -> str:
    return MARKER + "\n" + "\n\n".join(filter(None, parts)) + "\n"

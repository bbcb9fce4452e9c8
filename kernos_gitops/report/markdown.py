"""This module renders the report as a pull request's comment, or as a job summary.

Finished Markdown is never cut. A part that is too long is rendered again with less in it, and an edit for
which there is no room is left out whole and counted.
"""

import re
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache

import jinja2
from jinja2.runtime import Context

from kernos_gitops.core.errors import InputError, OutsideError, Problem
from kernos_gitops.core.text import clip, counted
from kernos_gitops.impact.model import Impact
from kernos_gitops.report import escape
from kernos_gitops.report.edit_block import EditBlock
from kernos_gitops.report.links import Links, has_lines, web_address
from kernos_gitops.report.model import Report
from kernos_gitops.review.state import ReviewState

MARKER = "<!-- kernos-gitops -->"
COMMENT_LIMIT = 60_000
SUMMARY_LIMIT = 1_000_000
"""Both count UTF-8 bytes, which no way of counting characters exceeds."""

_BYTES_A_SAMPLE = 6_000
"""The limit, divided by this, is the most samples that an item gets."""
_BYTES_AN_ID = 27
_URL_LENGTH = 600
_MOST_FINDINGS = 6
"""Past this many lines on what an edit does, the rest are folded."""
_LONE_EDIT_LENGTH = 900
"""If a comment on one edit has this many characters unfolded, more lines on what it does are folded."""
_FOLD = re.compile(r"^<details>.*?^</details>$", re.DOTALL | re.MULTILINE)


@dataclass(frozen=True)
class Room:
    """This says how much a part may show. None means that there is no limit."""

    samples: int = 0
    lines: int | None = None
    """This limits the lines of each list."""
    width: int | None = None
    """This limits the characters of each text."""

    @property
    def whole(self) -> bool:
        return self.lines is None and self.width is None


_SHORTENED = (Room(1, 200, 2000), Room(1, 40, 1000), Room(1, 10, 400), Room(1, 3, 300), Room(0, 2, 100))


class _OverBudget(Exception):
    pass


@dataclass
class _TextBudget:
    """This ends a rendering as soon as it cannot fit, so that megabytes are never escaped."""

    room: Room
    left: int

    def take(self, text: str) -> str:
        text = clip(text, self.room.width or max(0, self.left) + 1)
        self.left -= len(text)
        if self.left < 0:
            raise _OverBudget
        return text


@dataclass(frozen=True)
class _Section:
    edit: EditBlock
    overview: str
    text: str
    whole: bool


def render(
    impact: Impact,
    review: ReviewState | None = None,
    links: Links | None = None,
    *,
    limit: int = COMMENT_LIMIT,
    hidden: str = "",
) -> str:
    """Returns Markdown of fewer than ``limit`` bytes, which depends on nothing but the arguments.

    ``hidden`` is an HTML comment of ours on one line, which goes into the text as it is.
    """
    report = Report(impact, review)
    head, refusals, notes = (
        _render_part(name, limit // 10, links, report=report)[0] for name in ("head", "refusals", "notes")
    )

    broken = _render_part("guarantees", limit // 5, links, report=report)[0] if report.broken else ""
    notes = "\n\n".join(filter(None, [notes, hidden, "</details>" if report.edits else ""]))

    def assemble(sections: Sequence[_Section]) -> str:
        shown = sorted(sections, key=lambda section: section.edit.number)
        numbers = {section.edit.number for section in shown}
        left_out = [edit for edit in report.edits if edit.number not in numbers]
        closing, _ = _render_part(
            "closing",
            limit,
            links,
            [Room(width=400)],
            commands=report.commands([section.edit for section in shown if section.whole]),
            left_out=left_out,
            shortened=sum(not section.whole for section in shown),
            is_comment=limit <= COMMENT_LIMIT,
        )
        overview = [section.overview for section in shown]
        if left_out:
            overview.append(
                f"\u2026 and {counted(len(left_out), 'more edit')}, for which there is no room here."
            )
        rule = "---" if len(report.edits) > 1 else ""
        return _joined(
            head,
            broken,
            *overview,
            report.what_to_do or "",
            refusals,
            rule,
            *(section.text for section in shown),
            closing,
            notes,
        )

    space = limit - _size_of(assemble([]))
    sections = _sections(report, links, limit, space)
    unfolded = min(len(report.edits[0].findings), _MOST_FINDINGS) if len(report.edits) == 1 else 0
    while unfolded > 1 and len(_FOLD.sub("", assemble(sections))) - len(broken) >= _LONE_EDIT_LENGTH:
        unfolded -= 1
        sections = _sections(report, links, limit, space, unfolded)
    while _size_of(text := assemble(sections)) >= limit and sections:
        sections.pop()
    return text


def render_failure(
    error: InputError | OutsideError | str, links: Links | None = None, *, hidden: str = ""
) -> str:
    """Returns the comment for a run that has no report. ``hidden`` is as for ``render``."""
    invalid = isinstance(error, InputError)
    problems = error.problems if isinstance(error, InputError) else (Problem(str(error)),)
    text, _ = _render_part("failure", COMMENT_LIMIT // 2, links, problems=problems, invalid=invalid)
    return _joined(text, hidden)


def _sections(
    report: Report, links: Links | None, limit: int, space: int, findings: int = _MOST_FINDINGS
) -> list[_Section]:
    """Returns the edits that fit. Samples give way first, then approved edits, so that the rest are seen."""
    edits = sorted(report.edits, key=lambda edit: edit.state == "approved" and not report.ready_line(edit))
    common = {"unfolded": findings, "to_approve": report.to_approve}
    most = max(1, limit // _BYTES_A_SAMPLE)
    for samples in [most, *(fewer for fewer in (30, 10, 3, 1) if fewer < most)]:
        rooms = [Room(samples), Room(min(samples, 3)), Room(1), *_SHORTENED]
        sections, used = [], 0
        for edit in edits:
            values = common | {"edit": edit, "ready_line": report.ready_line(edit)}
            overview, _ = _render_part("overview", space // 8, links, (Room(), _SHORTENED[-1]), **values)
            text, room = _render_part("edit", space * 3 // 4, links, rooms, **values)
            used += _size_of(f"{overview}\n\n{text}\n\n") + _BYTES_AN_ID * len(edit.blocks)
            if used > space:
                break
            sections.append(_Section(edit, overview, text, room.whole))
        else:
            break
    return sections


def _joined(*parts: str) -> str:
    return MARKER + "\n" + "\n\n".join(filter(None, parts)) + "\n"


def _render_part(
    name: str,
    budget: int,
    links: Links | None,
    rooms: Sequence[Room] = (Room(), *_SHORTENED),
    **values: object,
) -> tuple[str, Room]:
    """Renders the part with the first room that keeps it within ``budget`` bytes, or else with the last."""
    template = _environment().get_template(f"{name}.md.jinja")
    for room in rooms[:-1]:
        with suppress(_OverBudget):
            text = template.render(values, room=room, links=links, budget=_TextBudget(room, budget)).strip()
            if _size_of(text) <= budget:
                return text, room
    room = rooms[-1]
    text = template.render(values, room=room, links=links, budget=_TextBudget(room, sys.maxsize))
    return text.strip(), room


def _size_of(text: str) -> int:
    return len(text.encode())


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "templates/markdown"),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(prose=_prose, code=_code, block=_block, link=_link, clip=clip, counted=counted)
    environment.tests["lined"] = has_lines
    return environment


@jinja2.pass_context
def _prose(context: Context, text: str) -> str:
    return escape.prose(context["budget"].take(text))


@jinja2.pass_context
def _code(context: Context, text: str) -> str:
    return escape.code(context["budget"].take(text))


@jinja2.pass_context
def _block(context: Context, text: str) -> str:
    lines = text.split("\n")[: context["room"].lines]
    return escape.block("\n".join(map(context["budget"].take, lines)))


def _link(markdown: str, url: str | None) -> str:
    """Returns a link. With users' text it must not start a paragraph, where ``[`x]: y`](z)`` defines one."""
    address = web_address(url)
    return f"[{markdown}]({address})" if address and len(address) <= _URL_LENGTH else markdown

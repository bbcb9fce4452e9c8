"""This module renders each template of the Markdown report within a budget."""

import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache

import jinja2
from jinja2.runtime import Context

from kernos_gitops.core.text import counted
from kernos_gitops.report import escape
from kernos_gitops.report.links import Links, has_lines, web_address

_URL_LENGTH = 600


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


SHORTENED = (Room(1, 200, 2000), Room(1, 40, 1000), Room(1, 10, 400), Room(1, 3, 300), Room(0, 2, 100))


class _OverBudget(Exception):
    pass


@dataclass
class _TextBudget:
    """This ends a rendering as soon as it cannot fit, so that megabytes are never escaped."""

    room: Room
    left: int

    def take(self, text: str) -> str:
        text = escape.clip(text, self.room.width or max(0, self.left) + 1)
        self.left -= len(text)
        if self.left < 0:
            raise _OverBudget
        return text


def render_part(
    name: str,
    budget: int,
    links: Links | None,
    rooms: Sequence[Room] = (Room(), *SHORTENED),
    **values: object,
) -> tuple[str, Room]:
    """Renders the part with the first room that keeps it within ``budget`` bytes, or else with the last."""
    template = _environment().get_template(f"{name}.md.jinja")
    for room in rooms[:-1]:
        with suppress(_OverBudget):
            text = template.render(values, room=room, links=links, budget=_TextBudget(room, budget)).strip()
            if size_of(text) <= budget:
                return text, room
    room = rooms[-1]
    return template.render(
        values, room=room, links=links, budget=_TextBudget(room, sys.maxsize)
    ).strip(), room


def size_of(text: str) -> int:
    return len(text.encode())


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "templates/markdown"),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        prose=_prose, code=_code, block=_block, link=_link, clip=escape.clip, counted=counted
    )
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

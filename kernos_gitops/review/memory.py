"""Remembers what a pull request's reports have shown, in a hidden line at the end of the report comment.

Any writer can edit that line, so it only ever changes wording, and one that cannot be read is as none. It is
written in hexadecimal, which can spell no command, mention or markup.
"""

import re
from collections.abc import Collection, Iterable
from contextlib import suppress

import msgspec

from kernos_gitops.core.text import clip
from kernos_gitops.review.questions import Question, digest

LONGEST_LINE = 8000
_MOST_ITEMS = 200
_TITLE_WIDTH = 320
_START, _END = "<!-- kernos-gitops:memory/1 ", " -->"
_LINE = re.compile(rf"{_START}([0-9a-f]+){_END}")
_ROOM = (LONGEST_LINE - len(_START + _END)) // 2 - 2
"""This many bytes fit. Two are spared for the list's header, which grows with the list."""


class Remembered(msgspec.Struct, frozen=True, array_like=True):
    """This is a question as a report showed it."""

    title: str
    ids: tuple[int, ...]
    """These are the digests of its ids."""
    traits: tuple[int, ...]


class Memory(msgspec.Struct, frozen=True, array_like=True):
    items: tuple[int, ...] = ()
    """These are the digests of the items in the last report that had any, unless it had too many."""
    new: tuple[int, ...] = ()
    """These came with the latest change to the items."""
    questions: tuple[Remembered, ...] = ()

    @property
    def line(self) -> str:
        """Returns the HTML comment that holds it, or the empty text if it is empty."""
        return f"{_START}{msgspec.msgpack.encode(self).hex()}{_END}" if self != Memory() else ""


def memory_in(report: str) -> Memory:
    """Returns a report's memory. Only its end is read, since other lines may hold users' text."""
    line = report.rstrip().removesuffix("</details>").rstrip().rpartition("\n")[2]
    if len(line) <= LONGEST_LINE and (found := _LINE.fullmatch(line)):
        with suppress(ValueError, RecursionError, msgspec.DecodeError):
            return msgspec.msgpack.decode(bytes.fromhex(found[1]), type=Memory)
    return Memory()


def updated(memory: Memory, questions: Collection[Question], approved: Iterable[str]) -> Memory:
    """Returns the memory after a report with these questions. Doing this twice changes nothing.

    Where there is no room for all, it keeps ``approved`` in that order, then the present, then the latest.
    """
    present = {digest(named) for question in questions for named in question.ids}
    shown = [Remembered(clipped(q.title), tuple(map(digest, q.ids)), q.own_traits) for q in questions]
    for old in memory.questions:
        if gone := tuple(named for named in old.ids if named not in present):
            shown.append(Remembered(clipped(old.title), gone, old.traits))
    ranks = {named: rank for rank, named in enumerate(dict.fromkeys(map(digest, approved)))}
    shown.sort(key=lambda each: min(ranks.get(named, len(ranks)) for named in each.ids))
    items, new = _items_and_new(memory, {digest(item) for question in questions for item in question.items})
    room, kept = _ROOM - len(msgspec.msgpack.encode(Memory(items, new))), []
    for each in shown:
        if (size := len(msgspec.msgpack.encode(each))) <= room:
            room -= size
            kept.append(each)
    return Memory(items, new, tuple(kept))


def clipped(title: str) -> str:
    """Returns a title as it is remembered: one printable line, of a limited width."""
    return clip(title, _TITLE_WIDTH)


def _items_and_new(memory: Memory, items: set[int]) -> tuple[tuple[int, ...], tuple[int, ...]]:
    if len(items) > _MOST_ITEMS:
        return (), ()
    before = set(memory.items) or items
    new = items.intersection(memory.new) if items == before else items - before
    return tuple(sorted(items)), tuple(sorted(new))

"""Says what a change asks its reviewers, in a form that can be recognised after the next push."""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from typing import NamedTuple

from kernos_gitops.core.text import counted
from kernos_gitops.impact.model import Impact, Item


class Question(NamedTuple):
    """A question is an edit, an item that belongs to no edit, or a whole set."""

    title: str
    ids: tuple[str, ...]
    """An approval may name it by these."""
    items: tuple[str, ...]
    traits: tuple[int, ...]
    """A later form of it is likely to share one of these digests. The surest is first."""
    own_traits: tuple[int, ...] = ()
    """These are the traits that no other question of the change has."""


def digest(*content: object) -> int:
    """Returns 32 bits that stand for texts or tuples of them. A collision can spoil only wording."""
    return int.from_bytes(hashlib.sha256(ascii(content).encode()).digest()[:4])


def questions_of(impact: Impact) -> list[Question]:
    """Returns the questions in the order of the items, and then the sets."""
    groups: dict[Hashable, list[Item]] = defaultdict(list)
    for item in impact.items:
        groups[item.edit_key].append(item)
    found = {}
    for group in groups.values():
        ids = tuple(item.id for item in group)
        found[frozenset(ids)] = Question(group[0].title, ids, ids, tuple(_traits(group[0])))
    for each in impact.sets:
        items, trait = frozenset(each.item_ids), digest("set", each.name)
        if only := found.get(items):
            found[items] = only._replace(ids=(*only.ids, each.id))
        elif items:
            title = f"all {counted(len(items), 'item')} of set {each.name}"
            found[items] = Question(title, (each.id,), each.item_ids, (trait,))
    counts = Counter(trait for question in found.values() for trait in question.traits)
    return [q._replace(own_traits=tuple(one for one in q.traits if counts[one] == 1)) for q in found.values()]


def items_by_trait(impact: Impact, questions: list[Question]) -> dict[int, tuple[str, ...]]:
    """Returns the items that each trait leads to."""
    found: dict[int, tuple[str, ...]] = defaultdict(tuple)
    for question in questions:
        for trait in question.traits:
            found[trait] += question.items
    return found | {digest("set", each.name): each.item_ids for each in impact.sets}


def _traits(item: Item) -> Iterator[int]:
    """Yields the base's text, which outlives a push; then the new text, which outlives the base."""
    if not item.effects:
        yield digest(item.kind, item.set, re.sub(r"\d[\d,]* \w+", "", item.sentence))
        return
    edit = item.edits[0]
    place = item.set, edit.policies[:1]
    if edit.before:
        yield digest("before", place, edit.before.text)
    if edit.after:
        yield digest("after", place, edit.after.text)
    if edit.after and not edit.before:
        if edit.after.name:
            yield digest("name", place, edit.after.name)
        yield digest("added", place, edit.subject, edit.after.reads)
        yield digest("added", place, edit.subject)

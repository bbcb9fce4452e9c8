"""This module works out which new rule is an edit of which old one, and which approval rules were moved.

Any answer would be safe, since the flips are the same. A good one keeps a one-line edit in one piece, and
does not change when other rules do. Ids depend on it.
"""

import math
from bisect import bisect, insort
from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from typing import NamedTuple, TypeAlias

from kernos_gitops.languages.rules import bounds, normal
from kernos_gitops.languages.rules.entries import Entry

EntryPair: TypeAlias = tuple[Entry, Entry]

_NEAREST = 50
"""An old rule is compared with this many new ones on either side of its place."""
_MOST_SWAPS = 200_000


class _Unmatched(NamedTuple):
    """This is a rule that the other side lacks, with the unchanged rules above and below it in its file."""

    entry: Entry
    above: object
    below: object
    traits: frozenset[str]


def changed_pairs(before: Sequence[Entry], after: Sequence[Entry], same: Container[Entry]) -> list[EntryPair]:
    """Pairs the rules that are not the ``same`` on both sides. Those left over are removed or added."""
    elsewhere = defaultdict(list)
    for entry in (each for each in reversed(after) if each not in same):
        elsewhere[entry.form.text, entry.answer].append(entry)
    gone = (each for each in before if each not in same)
    pairs = [(old, like.pop()) for old in gone if (like := elsewhere.get((old.form.text, old.answer)))]
    taken = {entry for pair in pairs for entry in pair}
    old_ones, new_ones = _unmatched(before, same, taken), _unmatched(after, same, taken)
    for policy in sorted(old_ones.keys() & new_ones.keys()):
        for likeness, old, new in _likeliest_first(old_ones[policy], new_ones[policy]):
            if old.entry not in taken and new.entry not in taken and _is_an_edit(old, new, likeness):
                pairs.append((old.entry, new.entry))
                taken.update(pairs[-1])
    return pairs


def _unmatched(
    side: Sequence[Entry], same: Container[Entry], taken: Container[Entry]
) -> dict[str, list[_Unmatched]]:
    files: dict[str, list[Entry]] = defaultdict(list)
    for entry in sorted(side, key=lambda entry: entry.decider.index):
        files[entry.policy].append(entry)
    found: dict[str, list[_Unmatched]] = defaultdict(list)
    for policy, written in files.items():
        above, run = None, list[Entry]()
        for each in (*written, None):
            if each is None or each in same:
                below = each and each.key
                found[policy] += [_Unmatched(one, above, below, _traits(one)) for one in run]
                above, run = below, []
            elif each not in taken:
                run.append(each)
    return found


def _traits(entry: Entry) -> frozenset[str]:
    subjects = (each.subject.text for each in normal.checks_in(entry.form))
    return frozenset([entry.answer, *subjects, *(part.text for part in normal.parts_of(entry.form))])


def _likeliest_first(
    old_ones: Sequence[_Unmatched], new_ones: Sequence[_Unmatched]
) -> Iterator[tuple[float, _Unmatched, _Unmatched]]:
    """Yields pairs by the share of traits that they have in common, and then by how near they stand."""
    ranked = []
    for i, old in enumerate(old_ones):
        place = i * len(new_ones) // len(old_ones)
        for j in range(max(0, place - _NEAREST), min(len(new_ones), place + _NEAREST + 1)):
            new = new_ones[j]
            common = len(old.traits & new.traits)
            likeness = common / (len(old.traits) + len(new.traits) - common)
            ranked.append((-likeness, not _in_one_place(old, new), abs(j - place), i, j))
    return ((-unlike, old_ones[i], new_ones[j]) for unlike, _, _, i, j in sorted(ranked))


def _in_one_place(old: _Unmatched, new: _Unmatched) -> bool:
    return old.above == new.above or old.below == new.below


def _is_an_edit(old: _Unmatched, new: _Unmatched, likeness: float) -> bool:
    """Rules with no case in common are one only if a single test differs, and they stand in one place."""
    first, second = old.entry, new.entry
    if bounds.meet(first.bounds, second.bounds):
        return likeness >= 0.5 or _in_one_place(old, new)
    if not _in_one_place(old, new) or first.effect != second.effect:
        return False
    was, now = ({part.text for part in normal.parts_of(each.form)} for each in (first, second))
    return len(was - now) == 1 == len(now - was)


def moved(pairs: Sequence[EntryPair], after: Sequence[Entry]) -> set[Entry]:
    """Returns old rules without which all that can match one case keep their order.

    ``pairs`` are the approval rules of both sides, in the old order.
    """
    places = {entry: place for place, entry in enumerate(after)}
    by_place = {places[new]: (old, new) for old, new in pairs}
    order = [places[new] for _, new in pairs]
    if order == sorted(order):
        return set()
    spans = {place: bounds.around([old.bounds, new.bounds]) for place, (old, new) in by_place.items()}
    rivals: dict[int, list[int]] = defaultdict(list)
    earlier: list[int] = []
    found: set[int] = set()
    swaps = 0
    for place in order:
        overtaken = earlier[bisect(earlier, place) :]
        swaps += len(overtaken)
        if overtaken and swaps > _MOST_SWAPS:
            found.add(place)
        else:
            for other in (each for each in overtaken if bounds.meet(spans[each], spans[place])):
                rivals[place].append(other)
                rivals[other].append(place)
        insort(earlier, place)

    def suspicion(place: int) -> tuple[bool, int, float, int, object]:
        """Of two rules that change places, the narrower has moved, which leaves more ids as they are."""
        old, new = by_place[place]
        kinds = math.inf if old.kinds is None else len(old.kinds)
        return old.key != new.key, len(rivals[place]), -kinds, len(spans[place] or ()), old.key

    for place in sorted(rivals, key=suspicion, reverse=True):
        if not found.issuperset(rivals[place]):
            found.add(place)
    return {by_place[place][0] for place in found}

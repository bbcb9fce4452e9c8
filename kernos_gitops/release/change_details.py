"""Spells out from git what a commit did to the settings, the directory or a file of guarantees."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from kernos_gitops.config.side import GuaranteesFile, Side
from kernos_gitops.impact.governance import canonical_settings, canonical_terms, changed_values
from kernos_gitops.release.directory_change import directory_change
from kernos_gitops.release.evidence import DirectoryChange
from kernos_gitops.release.outline import ChangedThing

_DEFAULT = "the default"
_THINGS = {
    "policy": "the policy {}",
    "members": "the policies in set {}",
    "cases": "the cases of set {}",
    "guarantees": "the guarantees in {}",
}


class ChangeDetails(NamedTuple):
    lines: tuple[str, ...] = ()
    directory: DirectoryChange | None = None


def in_words(thing: ChangedThing) -> str:
    kind, name = thing
    return _THINGS.get(kind, f"the {kind}").format(name)


def details_of(thing: ChangedThing, earlier: Iterable[Side], after: Side) -> ChangeDetails:
    """Compares with the first of ``earlier`` that can be read, since a broken file looks empty."""
    kind, name = thing
    if not _can_be_read(thing, after):
        return ChangeDetails((f"{in_words(thing)} cannot be read",))
    lines: tuple[str, ...] = ()
    for before in earlier:
        if not _can_be_read(thing, before):
            lines = (f"{in_words(thing)} can be read again",)
        elif kind == "directory":
            return ChangeDetails(lines, directory_change(before.directory, after.directory))
        elif kind == "settings":
            old, new = canonical_settings(before.settings), canonical_settings(after.settings)
            return ChangeDetails((*lines, *changed_values(old, new, _DEFAULT)))
        elif kind == "guarantees":
            return ChangeDetails((*lines, *_guarantees(file_at(before, name), file_at(after, name))))
        else:
            break
    return ChangeDetails(lines)


def file_at(side: Side, path: str) -> GuaranteesFile | None:
    return next((each for each in side.guarantees if each.file.path == path), None)


def _can_be_read(thing: ChangedThing, side: Side) -> bool:
    kind, name = thing
    if kind == "guarantees":
        file = file_at(side, name)
        return not file.problems if file else name not in side.files
    # Without the settings, it is not known which folder holds the directory.
    is_lost = kind in ("settings", "directory") and side.settings_broken
    path = side.settings.directory_file.lower() if kind == "directory" else None
    return not is_lost and all((each.file or "").lower() != path for each in side.faults)


def _guarantees(before: GuaranteesFile | None, after: GuaranteesFile | None) -> Iterator[str]:
    old, new = ({each.says.canonical: each for each in f.entries} if f else {} for f in (before, after))
    for words, own, other in ("No longer says", old, new), ("Now says", new, old):
        yield from (
            f"{words} “{each.name}”: {each.says.words}" for key, each in own.items() if key not in other
        )
    if after and (after.states_review or (before and before.states_review)):
        yield from changed_values(_review(before), _review(after), _DEFAULT)
        if before and before.states_review != after.states_review:
            yield f"The file {'now has its' if after.states_review else 'no longer has its'} own `review`"


def _review(file: GuaranteesFile | None) -> dict[str, str]:
    terms = list(map(canonical_terms, file.review)) if file else []
    keys = {key for each in terms for key in each}
    return {key: " and ".join(sorted({each[key] for each in terms if key in each})) for key in keys}

"""This module finds the case that an id or CORPUS:LINE names, and the sets to decide it with."""

from collections.abc import Iterator
from dataclasses import dataclass

import msgspec

from kernos_gitops.api import Analysis
from kernos_gitops.authoring.checked_files import from_top
from kernos_gitops.core.errors import InputError
from kernos_gitops.core.files import File
from kernos_gitops.core.ids import ID_PATTERN
from kernos_gitops.core.text import nearest
from kernos_gitops.corpus.reader import Batch, batches
from kernos_gitops.git.change import Change
from kernos_gitops.impact.comparison import comparisons
from kernos_gitops.impact.model import Impact, Item
from kernos_gitops.languages.interface import Language, PolicyPair


@dataclass(frozen=True)
class CaseToExplain:
    set: str
    language: Language
    pair: PolicyPair
    case: Batch
    """This is one row. Its file is empty if the prover made it up."""
    removed: bool = False
    """Whether the row is at that line only before the change."""


def cases_to_explain(change: Change, name: str) -> list[CaseToExplain]:
    if ID_PATTERN.fullmatch(name.lower()):
        return [_by_id(change, name.lower())]
    path, _, line = name.rpartition(":")
    if not path or not (line.isascii() and line.isdigit()):
        hint = "give all 26 characters of an id, or a place such as corpora/finance.jsonl:5"
        raise InputError.at(None, f"`{name}` is neither an id nor CORPUS:LINE", hint=hint)
    return _by_place(change, path, int(line))


def _by_id(change: Change, wanted: str) -> CaseToExplain:
    for impact, proved in _impacts(change):
        for item in impact.items:
            if item.flips and (item.id == wanted or wanted in item.flip_ids):
                flip = item.flips[0 if item.id == wanted else item.flip_ids.index(wanted)]
                return _of_item(impact, item, Batch(flip.corpus, [flip.row], [flip.line]), flip.side == "a")
            if proved and item.id == wanted:
                if item.kind != "unseen" or item.witness is None:
                    cause = f"no case flips for this {item.kind} item"
                    raise InputError.at(None, cause, hint="`kernos-gitops diff` says what it is about")
                return _of_item(impact, item, Batch("", [msgspec.json.encode(item.witness.case)], [1]), False)
        if proved and any(each.id == wanted for each in impact.sets):
            raise InputError.at(None, "this id is a set's", hint="give that of one of its items or flips")
    hint = "an id lapses when the rules change; check --base and --head, and see `kernos-gitops diff`"
    raise InputError.at(None, f"this change has no flip or item with the id {wanted}", hint=hint)


def _impacts(change: Change) -> Iterator[tuple[Impact, bool]]:
    """Yields where an id may be, the quickest first, and whether that was proved. A flip's needs no proof."""
    yield Analysis(change).assess(prove=False), False
    impact = Analysis(change).assess()
    yield impact, True
    yield impact.former().impact, True


def _of_item(impact: Impact, item: Item, case: Batch, removed: bool) -> CaseToExplain:
    found = next(each for each in impact.sets if (each.name, each.language) == (item.set, item.language))
    return CaseToExplain(found.name, found.language, found.pair, case, removed)


def _by_place(change: Change, typed: str, line: int) -> list[CaseToExplain]:
    before, after = Analysis(change).sides
    if after.faults:
        raise InputError(*after.faults)
    known = {file.path for file in (*before.corpora, *after.corpora)}
    path = next((each for each in (from_top(change.repository, typed), typed) if each in known), None)
    if path is None:
        meant = nearest(typed, known)
        hint = f"did you mean `{meant}`?" if meant else "for any other file, see `kernos-gitops eval`"
        raise InputError.at(typed, "this is none of the repository's corpora", hint=hint)
    for side in after, before:
        if path in side.files and (case := _row(side.files[path], line)):
            break
    else:
        raise InputError.at(path, "there is no case at this line", line=line)
    # A set that changes its language is compared once in each, so its name alone is no key.
    found = {
        (each.name, each.language): CaseToExplain(each.name, each.language, each.pair, case, side is before)
        for each in comparisons(before, after)
        if any(file.path == path for file in (*each.corpora, *each.former_corpora))
    }
    for name, same in after.sets.items():
        if (name, same.language) not in found and any(file.path == path for file in same.corpora):
            if problems := [problem for member in same.members for problem in member.problems]:
                raise InputError(*problems)
            policies = tuple(member.policy for member in same.members if member.policy)
            pair = PolicyPair(policies, policies)
            found[name, same.language] = CaseToExplain(name, same.language, pair, case)
    if not found:
        raise InputError.at(path, "no set replays this corpus", hint="see `kernos-gitops check`")
    return list(found.values())


def _row(file: File, line: int) -> Batch | None:
    for batch in batches(file):
        if batch.lines[-1] >= line:
            return batch.only([batch.lines.index(line)]) if line in batch.lines else None
    return None

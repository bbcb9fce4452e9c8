"""This module finds the sets that each file of guarantees belongs to, and reads it in their language."""

import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from kernos_gitops.config.guarantees import SUFFIXES, parse_guarantees
from kernos_gitops.config.setting_types import SettingError
from kernos_gitops.config.settings import ReviewTerms, read_review
from kernos_gitops.config.side import GuaranteesFile, PolicySet, Side
from kernos_gitops.core import limits
from kernos_gitops.core.documents import Node, read_yaml
from kernos_gitops.core.errors import InputError, Problem
from kernos_gitops.core.files import File, stem_of
from kernos_gitops.core.text import nearest

_REVIEW_LINES = re.compile(r"^review:.*(?:\n(?:[ \t#}].*|\r?$))*", re.MULTILINE)


def owner_of(path: str) -> str | None:
    """Returns the name of the set or policy whose guarantees a file holds, or None for any other file."""
    return stem_of(path, SUFFIXES)


def read_guarantees(side: Side, files: Sequence[File]) -> list[GuaranteesFile]:
    """Reads the files for a side whose sets are formed. Problems are collected, not raised.

    A file belongs to the set of its name, and to every set that holds a policy of its name. So no way of
    grouping a policy takes it out from under its own guarantees.
    """
    sets: dict[str | None, list[PolicySet]] = defaultdict(list)
    for each in side.sets.values() if files else ():
        for name in {each.name, *(member.name for member in each.members)}:
            sets[name].append(each)
    first: dict[str, File] = {}
    found = []
    for file in files:
        read = read_guarantees_of(sets[owner_of(file.path)], file, side)
        if (other := first.setdefault(read.name, file)) is not file:
            cause = f"two files hold the guarantees of `{read.name}`: this and {other.path}"
            read = replace(read, misplaced=Problem(cause, file.path, hint="put them all in one"))
        found.append(read)
    return found


def read_guarantees_of(sets: Sequence[PolicySet], file: File, side: Side) -> GuaranteesFile:
    """Reads a file that belongs to these sets. It may belong to none, and is then misplaced."""
    name, names = owner_of(file.path) or "", tuple(each.name for each in sets)
    inherited = [each.review for each in sets] or [side.settings.review]
    misplaced, problems = _misplaced(name, sets, file, side), tuple[Problem, ...]()
    if not misplaced:
        try:
            read = parse_guarantees(file.text(limits.DOCUMENT_BYTES), file.path, sets[0].language)
        except InputError as error:
            problems = error.problems
        else:
            terms = _terms(read.review, inherited)
            return GuaranteesFile(name, file, names, terms, read.review is not None, read.entries)
    review = _review_in_broken(file)
    return GuaranteesFile(name, file, names, _terms(review, inherited), bool(review), (), problems, misplaced)


def _terms(review: Node | None, inherited: Sequence[ReviewTerms]) -> tuple[ReviewTerms, ...]:
    """Returns the file's terms over each set's for a loosening, which give whatever the file leaves out."""
    terms = [each.for_direction(None) for each in inherited]
    if review:
        terms = [read_review(review, each).for_direction(None) for each in terms]
    return tuple(dict.fromkeys(terms))


def _review_in_broken(file: File) -> Node | None:
    """Returns a broken file's ``review`` if that can still be read, so that a typo sheds no approver."""
    with suppress(InputError, SettingError):
        text = file.text(limits.DOCUMENT_BYTES)
        own_lines = _REVIEW_LINES.search(text)
        root = read_yaml(own_lines[0] if own_lines else text, file.path, problems=[])
        if isinstance(root.value, dict) and (review := root.value.get("review")):
            read_review(review, ReviewTerms())
            return review
    return None


def _misplaced(name: str, sets: Sequence[PolicySet], file: File, side: Side) -> Problem | None:
    if len({each.language for each in sets}) > 1:
        cause = f"`{name}` names both a set and a policy of another language"
        return Problem(cause, file.path, hint="rename one of them")
    if sets:
        return None
    by_file = (m for m in side.policies.values() if stem_of(m.file.path, m.language.suffixes) == name)
    if member := next(by_file, None):
        hint = f"{member.file.path} is named `{member.name}`, so call this file {member.name}{SUFFIXES[0]}"
    elif meant := nearest(name, {*side.sets, *side.policies}):
        hint = f"did you mean {meant}{SUFFIXES[0]}?"
    else:
        hint = "name the file after its set or policy, or delete it, which takes a review"
    return Problem(
        f"no set or policy is named `{name}`, so these guarantees guard nothing", file.path, hint=hint
    )

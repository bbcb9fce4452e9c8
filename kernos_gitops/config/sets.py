"""This module sorts a side's policies and corpora into sets, by the settings or else by their names."""

import re
from collections.abc import Sequence

from kernos_gitops.config import guarantees
from kernos_gitops.config.patterns import FileIndex, folded
from kernos_gitops.config.settings import SETTINGS_FILE, SetSettings
from kernos_gitops.config.side import PolicyFile, PolicySet, Side
from kernos_gitops.core.errors import Problem
from kernos_gitops.core.files import File, stem_of
from kernos_gitops.core.text import listed, nearest
from kernos_gitops.corpus import reader
from kernos_gitops.languages.registry import LANGUAGES

_MOST_GUESSES = 20
"""Guesses are limited because each looks at every file, and one moved folder can break all the sets."""


def form_sets(side: Side) -> None:
    """Fills ``side.sets``, and adds to ``side.faults``."""
    _index_corpora(side)
    by_file = {member.file: member for member in side.policies.values()}
    policies = FileIndex(by_file)
    for name, settings in side.settings.sets.items():
        members = [by_file[file] for file in _matching(side, name, settings.policies, policies, "policy")]
        _add_named_set(side, name, members, settings)
    _add_own_sets(side)


def corpora_on(side: Side, absent: PolicySet) -> tuple[File, ...]:
    """Returns the corpora that a set of the other side would replay on this one."""
    if absent.patterns is None:
        return tuple(_named_after(side, absent.members))
    found = {file for each in absent.patterns for file in side.corpora_by_pattern.matching(each)}
    return tuple(sorted(found, key=lambda file: file.path))


def what_is_read(side: Side) -> str:
    """Returns the hint that says which files are read, and where."""
    policies = listed([suffix for language in LANGUAGES for suffix in language.suffixes], "or")
    return (
        f"a policy is {policies} and guarantees are {guarantees.SUFFIXES[0]} in {side.settings.policies}/, "
        f"a corpus is {listed(reader.SUFFIXES, 'or')} "
        f"in {side.settings.corpora}/, and the settings are {SETTINGS_FILE}"
    )


def _add_named_set(side: Side, name: str, members: list[PolicyFile], settings: SetSettings) -> None:
    if not members:
        return
    language = members[0].language
    if any(member.language is not language for member in members):
        cause = f"set `{name}` mixes rule policies and constraint policies"
        _add_fault(side, cause, "a set holds one language: split it")
    elif len(members) > 1 and not language.combines:
        cause = f"set `{name}` holds {len(members)} constraint policies"
        _add_fault(side, cause, "a constraint policy stands alone: give each a set")
    else:
        if settings.corpora is None:
            corpora = _named_after(side, members)
        else:
            corpora = _matching(side, name, settings.corpora, side.corpora_by_pattern, "corpus")
        _add_set(side, name, members, corpora, settings)
        return
    # Each policy keeps the set's approver, so that repairing the settings is no way round it.
    side.split_sets.add(name)
    for member in members:
        if member.name not in side.sets:
            _add_set(side, member.name, [member], _named_after(side, [member]), settings)


def _add_own_sets(side: Side) -> None:
    grouped = {member.name for each in side.sets.values() for member in each.members}
    for name, member in side.policies.items():
        if name not in grouped and name in side.sets:
            cause = f"set `{name}` has the name of a policy that is a set of its own: {member.file.path}"
            _add_fault(side, cause, "add the policy to the set, or rename one")
        elif name not in grouped:
            _add_set(side, name, [member], _named_after(side, [member]), SetSettings(()))


def _add_set(side: Side, name: str, members: list[PolicyFile], corpora: list[File], own: SetSettings) -> None:
    general = side.settings
    side.sets[name] = PolicySet(
        name,
        members[0].language,
        tuple(members),
        tuple(corpora),
        review=own.review or general.review,
        prove=general.prove if own.prove is None else own.prove,
        show=general.show if own.show is None else own.show,
        patterns=own.corpora,
    )


def _add_fault(side: Side, cause: str, hint: str) -> None:
    side.faults.append(Problem(cause, SETTINGS_FILE, hint=hint))


def _index_corpora(side: Side) -> None:
    side.corpora_by_pattern = FileIndex(side.corpora)
    stems = _stems(list(side.policies.values()))
    for file in side.corpora:
        first, nested, _ = folded(file.path[len(side.settings.corpora) + 1 :]).partition("/")
        names = {first} if nested else {first[: dot.start()] for dot in re.finditer(r"\.", first)}
        for name in names if names & stems else [*names, None]:
            side.corpora_by_name.setdefault(name, []).append(file)


def _named_after(side: Side, members: Sequence[PolicyFile]) -> list[File]:
    names = [*_stems(members), *([None] if members[0].language.combines else [])]
    found = {file for name in names for file in side.corpora_by_name.get(name, ())}
    return sorted(found, key=lambda file: file.path)


def _stems(members: Sequence[PolicyFile]) -> set[str]:
    return {folded(stem_of(member.file.path, member.language.suffixes) or "") for member in members}


def _matching(side: Side, name: str, patterns: Sequence[str], index: FileIndex, noun: str) -> list[File]:
    """Returns the files that match, in the order of the patterns. A pattern that matches none is a fault."""
    found: dict[File, None] = {}
    for pattern in patterns:
        hits = index.matching(pattern)
        if not hits:
            side.faulty_sets.add(name)
            meant = len(side.faults) < _MOST_GUESSES and nearest(pattern, [file.path for file in index.files])
            hint = f"did you mean `{meant}`?" if meant else what_is_read(side)
            _add_fault(side, f"in set `{name}`, `{pattern}` matches no {noun}", hint)
        found |= dict.fromkeys(hits)
    return list(found)

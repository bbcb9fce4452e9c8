"""This module reads a snapshot's policies and directory. Problems are collected, not raised."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import TypeAlias
from weakref import WeakValueDictionary

from kernos_gitops.config.directory import parse_directory
from kernos_gitops.config.governed import Snapshot, not_a_file
from kernos_gitops.config.guarded_sets import read_guarantees
from kernos_gitops.config.sets import form_sets, what_is_read
from kernos_gitops.config.settings import SETTINGS_FILE
from kernos_gitops.config.side import PolicyFile, Side
from kernos_gitops.core import limits
from kernos_gitops.core.errors import InputError, Problem
from kernos_gitops.core.files import File
from kernos_gitops.core.text import printable
from kernos_gitops.languages.interface import DRAFT, Policy
from kernos_gitops.languages.registry import language_of

VersionOf: TypeAlias = Callable[[str, File], str]

_LONGEST_NAME_BYTES = 200
_NOT_IN_A_REF = re.compile(r"[ ~^:?*\[\\]|\.\.|@\{|//|/\.|\.lock/")
"""Git's rules for a ref's name forbid these, and control characters."""

_in_use: WeakValueDictionary[tuple[str, str, str], Policy] = WeakValueDictionary()
"""This holds the live policies by source, path and version, so that both sides of a change share them."""


def read_side(snapshot: Snapshot, version_of: VersionOf = lambda name, file: DRAFT) -> Side:
    """Parses a snapshot's policies and directory, and sorts the policies and corpora into sets."""
    side = Side(snapshot.files, snapshot.settings, settings_broken=bool(snapshot.settings_problems))
    side.faults += snapshot.settings_problems
    for path, file in snapshot.files.items():
        try:
            _take(side, file, snapshot.roles[path], version_of)
        except InputError as error:
            side.faults += error.problems
    if not side.settings_broken:
        _check_folders(side)
    form_sets(side)
    faulty = {problem.file for problem in side.faults}
    readable = [f for f in snapshot.with_role("guarantees") if printable(f.path) not in faulty]
    side.guarantees = read_guarantees(side, readable)
    replayed = {file for each in side.sets.values() for file in each.corpora}
    hint = "name it after a policy's file, or list it under a set's `corpora`"
    side.warnings += [
        Problem("no set replays this corpus", f.path, hint=hint) for f in side.corpora if f not in replayed
    ]
    return side


def read_member(file: File, version_of: VersionOf) -> PolicyFile:
    language = language_of(file.path)
    assert language is not None
    name = language.name_of("", file.path)
    try:
        source = file.text(limits.TEXT_BYTES)
        name = language.name_of(source, file.path)
        policy = _parsed(language.parse, source, file.path, version_of(name, file))
        return PolicyFile(name, language, file, policy)
    except InputError as error:
        return PolicyFile(name, language, file, None, error.problems)


@lru_cache(maxsize=256)
def _parsed(parse: Callable[[str, str, str], Policy], source: str, path: str, version: str) -> Policy:
    """Parses a policy once, because a release reads many commits in which most policies are the same."""
    key = source, path, version
    policy = _in_use[key] = _in_use.get(key) or parse(*key)
    return policy


def _take(side: Side, file: File, role: str, version_of: VersionOf) -> None:
    if re.search("[\ud800-\udfff]", file.path):
        raise InputError.at(printable(file.path), "the file's name is not UTF-8", hint="rename it")
    if role == "stray":
        side.warnings.append(Problem("this file is not read", file.path, hint=what_is_read(side)))
    elif role != "settings" and file.kind != "file":
        raise InputError(not_a_file(file))
    elif role == "directory":
        expected = side.settings.directory_file
        if expected not in side.files:
            expected = next(path for path in side.files if path.lower() == expected.lower())
        if file.path != expected:
            raise InputError.at(file.path, f"{expected} is the directory", hint="keep one")
        side.directory = parse_directory(file.text(limits.DIRECTORY_BYTES), file.path)
    elif role == "corpus":
        side.corpora.append(file)
    elif role == "policy":
        _add_policy(side, read_member(file, version_of))


def _add_policy(side: Side, member: PolicyFile) -> None:
    name, path = member.name, member.file.path
    if name in side.policies:
        cause = f"two policies are named `{name}`: this and {side.policies[name].file.path}"
        raise InputError.at(path, cause, hint="rename one, or change its `policy` header")
    side.policies[name] = member
    if not fits_a_tag(name):
        hint = "use letters, digits, `-` and `_` in the file's name or its `policy` header"
        raise InputError.at(path, f"the policy's name `{name}` cannot be part of a git tag", hint=hint)


def fits_a_tag(name: str) -> bool:
    """Whether ``policy/NAME/v1`` can be a tag. The name `a/v1` needs a folder where `a` has a tag."""
    is_plain = name.isprintable() and len(name.encode()) <= _LONGEST_NAME_BYTES
    return is_plain and not re.search(r"/v\d+(/|$)", name) and not _NOT_IN_A_REF.search(f"/{name}/")


def _check_folders(side: Side) -> None:
    for key, folder in ("policies", side.settings.policies), ("corpora", side.settings.corpora):
        if folder != key and not any(path.startswith(f"{folder}/") for path in side.files):
            cause = f"`{key}: {folder}` names a folder that holds no {key}"
            side.faults.append(Problem(cause, SETTINGS_FILE))

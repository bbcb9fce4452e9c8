"""Policies, corpora and directories that are named on the command line."""

import os
import re
from collections.abc import Sequence

from kernos_gitops.cli import terminal
from kernos_gitops.config.directory import Directory, parse_directory
from kernos_gitops.core import limits
from kernos_gitops.core.errors import InputError
from kernos_gitops.core.files import File
from kernos_gitops.core.text import listed
from kernos_gitops.git.listing import on_disk
from kernos_gitops.git.repository import Repository
from kernos_gitops.git.versions import Versions, tag_name
from kernos_gitops.languages.interface import DRAFT, Language, Policy, PolicyPair
from kernos_gitops.languages.registry import LANGUAGES, language_of
from kernos_gitops.languages.rules.objections import kernel_objections

POLICY_HELP = "A policy file, or a released NAME@VERSION. Repeatable: the policies decide together."
OTHER_POLICY_HELP = "The policy to compare it with. Repeatable."
CORPUS_HELP = "The cases. Repeatable."
DIRECTORY_HELP = "The directory of users. [default: $KERNOS_DATA/directory.json]"

_RELEASED = re.compile(r"(.+)@v?([0-9]{1,18})")


def read_policies(arguments: Sequence[str]) -> tuple[Language, list[Policy | None]]:
    """Policies of one language. None stands for the empty last version of a deleted policy."""
    found = list(map(_read_policy, arguments))
    languages = {each[0] for each in found if each}
    if len(languages) > 1:
        raise InputError.at(None, f"{listed(arguments)} are not all in one language")
    return languages.pop() if languages else LANGUAGES[0], [each and each[1] for each in found]


def read_pair(before: Sequence[str], after: Sequence[str]) -> tuple[Language, PolicyPair]:
    """The policies of a side decide together, in the order given. One that is named twice counts once."""
    before, after = list(dict.fromkeys(before)), list(dict.fromkeys(after))
    language, policies = read_policies([*before, *after])
    sides = policies[: len(before)], policies[len(before) :]
    return language, PolicyPair(*(tuple(filter(None, side)) for side in sides))


def read_corpora(paths: Sequence[str]) -> list[File]:
    """One that is named twice counts once."""
    return [on_disk(path) for path in dict.fromkeys(paths)]


def read_directory(path: str | None) -> Directory:
    if path is None:
        folder = os.environ.get("KERNOS_DATA", "")
        path = os.path.join(folder, "directory.json")
        if not folder or not os.path.exists(path):
            return Directory()
    return parse_directory(on_disk(path).text(limits.DIRECTORY_BYTES), path)


def _read_policy(argument: str) -> tuple[Language, Policy] | None:
    released = None if os.path.exists(argument) else _RELEASED.fullmatch(argument)
    if released:
        name, number, versions = released[1], int(released[2]), Versions(Repository())
        if number not in versions.numbers.get(name, []):
            raise InputError.at(
                argument, f"there is no tag {tag_name(name, number)}", hint="try `git fetch --tags`"
            )
        file, version = versions.file(name, number), str(number)
    else:
        file, version = on_disk(argument), DRAFT
    if file is None:
        return None
    source = file.text(limits.TEXT_BYTES)
    language = language_of(file.path)
    if language is None:
        suffixes = listed([suffix for each in LANGUAGES for suffix in each.suffixes], "or")
        raise InputError.at(
            argument, "the name does not say which language this is", hint=f"end it in {suffixes}"
        )
    policy = language.parse(source, file.path, version)
    terminal.warn(kernel_objections(policy))
    return language, policy

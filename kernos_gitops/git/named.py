"""This module finds the policies, corpora and directory that a user names, in files or in version tags."""

import os
import re
from collections.abc import Container, Sequence
from contextlib import suppress

from kernos_gitops.config.directory import Directory, parse_directory
from kernos_gitops.config.settings import DIRECTORY_FILE
from kernos_gitops.core import limits
from kernos_gitops.core.errors import InputError, OutsideError
from kernos_gitops.core.files import File
from kernos_gitops.core.text import listed
from kernos_gitops.core.trace import timed
from kernos_gitops.git.lfs_store import pointer_in
from kernos_gitops.git.listing import on_disk
from kernos_gitops.git.repository import Repository
from kernos_gitops.git.versions import Versions, tag_name
from kernos_gitops.languages.interface import DRAFT, Language, Policy
from kernos_gitops.languages.registry import LANGUAGES, language_of

_VERSION = re.compile(r"(?:refs/tags/)?policy/(.+)/v([0-9]{1,18})|(.+)@v?([0-9]{1,18})")


def named_corpus(path: str) -> File:
    """Returns a corpus that a user names. A Git LFS pointer is read from the store of the clone it is in."""
    file = on_disk(path)
    if os.path.isfile(path) and pointer_in(file):  # A pipe could be read only once.
        with suppress(InputError):  # Outside a clone, reading the file says that it is a pointer.
            return Repository(os.path.dirname(os.path.realpath(path))).lfs.corpus(file, "HEAD")
    return file


def version_named(argument: str, released: Container[str]) -> tuple[str, int | None]:
    """Splits ``NAME@VERSION`` or a tag's name into the policy and its version. A bare name has no version."""
    found = _VERSION.fullmatch(argument)
    if found and argument in released and found[3] in released:
        cause = f"`{argument}` is ambiguous: it is a policy's name, and a version of `{found[3]}`"
        raise InputError.at(None, cause, hint="give the tag's name, as in policy/NAME/v1")
    if not found or argument in released:
        return argument, None
    return found[1] or found[3], int(found[2] or found[4])


@timed("reading the policies")
def read_policies(names: Sequence[str], folder: str = ".") -> tuple[Language, list[Policy | None]]:
    """Reads policies of one language. None stands for the empty last version of a deleted policy."""
    found = [_read_policy(name, folder) for name in names]
    languages = {each[0] for each in found if each}
    if len(languages) > 1:
        raise InputError.at(None, f"{listed(names)} are not all in one language")
    return languages.pop() if languages else LANGUAGES[0], [each and each[1] for each in found]


def read_directory(path: str | None, folder: str = ".") -> Directory:
    """Reads the named directory of users. The default is that in ``$KERNOS_DATA``, or else an empty one."""
    if path is None:
        data = os.environ.get("KERNOS_DATA", "")
        path = os.path.join(data, DIRECTORY_FILE)
        if not data or not os.path.exists(os.path.join(folder, path)):
            return Directory()
    return parse_directory(_text(on_disk(os.path.join(folder, path), path), limits.DIRECTORY_BYTES), path)


def _read_policy(argument: str, folder: str) -> tuple[Language, Policy] | None:
    file, version = _find(argument, folder)
    if file is None:
        return None
    source = _text(file, limits.TEXT_BYTES)
    language = language_of(file.path)
    if language is None:
        hint = f"end it in {listed([suffix for each in LANGUAGES for suffix in each.suffixes], 'or')}"
        raise InputError.at(argument, "the name does not say which language this is", hint=hint)
    return language, language.parse(source, file.path, version)


def _find(argument: str, folder: str) -> tuple[File | None, str]:
    """Returns the file that a name stands for, and its version. A file on disk goes before a version."""
    path = os.path.join(folder, argument)
    if os.path.exists(path) and not os.path.isdir(path):
        return on_disk(path, argument), DRAFT
    try:
        versions = Versions(Repository(folder))
    except (InputError, OutsideError):
        if _VERSION.fullmatch(argument):
            raise
        return on_disk(path, argument), DRAFT  # Reading it says that there is no such file.
    name, number = version_named(argument, versions.numbers)
    numbers = versions.numbers.get(name, [])
    if number is None and not numbers:
        return on_disk(path, argument), DRAFT
    number = numbers[-1] if number is None else number
    if number not in numbers:
        cause = f"there is no tag {tag_name(name, number)}"
        raise InputError.at(argument, cause, hint="try `git fetch --tags`")
    return versions.file(name, number), str(number)


def _text(file: File, limit: int) -> str:
    try:
        return file.text(limit)
    except OSError as error:
        raise InputError.at(file.path, str(error.strerror)) from None

"""Picks the governed files out of a listing, without reading any policy or corpus."""

import re
from dataclasses import dataclass
from typing import Literal, TypeAlias

from kernos_gitops import corpus, limits
from kernos_gitops.errors import InputError, Problem
from kernos_gitops.files import File
from kernos_gitops.language import stem_of
from kernos_gitops.languages import language_of
from kernos_gitops.repository.git import Listing
from kernos_gitops.repository.leftovers import is_leftover, is_named_like_a_lock
from kernos_gitops.settings import SETTINGS_FILE, Settings
from kernos_gitops.settings_reader import parse_settings

Role: TypeAlias = Literal["settings", "directory", "policy", "corpus", "stray", "link"]
"""A ``stray`` is not read but looks meant for us. A ``link`` may hide any number of files."""

_MISNAMED = (
    "Policies",
    "Corpora",
    ".github/kernos.yaml",
    ".github/kernos.json",
    ".github/Kernos.yml",
    ".github/kernos.YML",
)
_FOR_PEOPLE = re.compile(
    r"(^|/)(\.(git\w*|keep|ds_store|editorconfig)|(readme|licen[sc]e|notice)(\.\w+)?|codeowners)$|\.(md|rst|png|svg|jpe?g|pdf)$",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Snapshot:
    settings: Settings
    settings_problems: tuple[Problem, ...]
    files: dict[str, File]
    roles: dict[str, Role]
    """By path, for each of ``files``."""

    def with_role(self, role: Role) -> list[File]:
        return [file for path, file in self.files.items() if self.roles[path] == role]


def snapshot(listing: Listing, fallback: Settings | None = None) -> Snapshot:
    """If the settings cannot be read, the folders are those of ``fallback``."""
    found = listing.under(SETTINGS_FILE)
    settings, problems = Settings(), tuple[Problem, ...]()
    try:
        if file := next(iter(found.values()), None):
            if file.kind != "file" or file.path != SETTINGS_FILE:
                raise InputError(not_a_file(file))
            settings = parse_settings(file.text(limits.DOCUMENT_BYTES), file.path)
    except InputError as error:
        problems = error.problems
        if fallback:
            settings = Settings(policies=fallback.policies, corpora=fallback.corpora)
    roles: dict[str, Role] = dict.fromkeys(found, "settings")
    for path in (settings.policies, settings.corpora, *_MISNAMED):
        for name, file in listing.under(path).items():
            if name not in roles and (role := _role(file, settings)):
                found[name], roles[name] = file, role
    return Snapshot(settings, problems, dict(sorted(found.items())), roles)


def not_a_file(file: File) -> Problem:
    if file.kind == "conflict":
        hint = "merge the base into the branch, or rebase it, and resolve the conflict"
        return Problem("the file has a merge conflict", file.path, hint=hint)
    if file.kind == "ambiguous":
        cause = "what a merge would make of this file depends on the program that merges"
        return Problem(cause, file.path, hint="merge the base into the branch, or rebase it")
    if file.kind == "symbolic link" and is_named_like_a_lock(file.path):
        hint = "delete it, also from git, and add `.#*` to .gitignore"
        return Problem("this is an editor's lock, or a link named like one", file.path, hint=hint)
    what = "folder" if file.kind == "file" else file.kind
    return Problem(f"a {what} is not followed here", file.path, hint="commit the file or folder itself")


def _role(file: File, settings: Settings) -> Role | None:
    path = file.path
    if file.kind == "file" and is_leftover(file):
        return None
    if file.kind not in ("symbolic link", "submodule"):
        in_policies, in_corpora = (
            path.startswith(f"{each}/") for each in (settings.policies, settings.corpora)
        )
        if in_policies and path.lower() == settings.directory_file.lower():
            return "directory"
        if language_of(path):
            return "policy" if in_policies else "stray"
        if in_corpora and stem_of(path, corpus.SUFFIXES) is not None:
            return "corpus"
        return None if _FOR_PEOPLE.search(path) else "stray"
    return "link"

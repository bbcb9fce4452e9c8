"""This module picks the governed files out of a listing, without reading any policy or corpus."""

import re

from kernos_gitops.config.governed import Role, Snapshot, not_a_file
from kernos_gitops.config.guarded_sets import owner_of
from kernos_gitops.config.settings import SETTINGS_FILE, Settings, parse_settings
from kernos_gitops.core import limits
from kernos_gitops.core.errors import InputError, Problem
from kernos_gitops.core.files import File, stem_of
from kernos_gitops.corpus import reader
from kernos_gitops.git.leftovers import is_leftover
from kernos_gitops.git.repository import Listing
from kernos_gitops.languages.registry import language_of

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


def snapshot(listing: Listing, fallback: Settings | None = None) -> Snapshot:
    """Returns a listing's governed files. If its settings are broken, ``fallback`` gives the folders."""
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
                found[name], roles[name] = listing.corpus(file) if role == "corpus" else file, role
    return Snapshot(settings, problems, dict(sorted(found.items())), roles)


def _role(file: File, settings: Settings) -> Role | None:
    path = file.path
    if file.kind == "file" and is_leftover(file):
        return None
    if file.kind in ("symbolic link", "submodule", "malformed folder"):
        return "link"
    in_policies = path.startswith(f"{settings.policies}/")
    if in_policies and path.lower() == settings.directory_file.lower():
        return "directory"
    if language_of(path):
        return "policy" if in_policies else "stray"
    if owner_of(path) is not None:
        return "guarantees" if in_policies else "stray"
    if path.startswith(f"{settings.corpora}/") and stem_of(path, reader.SUFFIXES) is not None:
        return "corpus"
    return None if _FOR_PEOPLE.search(path) else "stray"

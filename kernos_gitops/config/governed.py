"""This module describes the governed files of one commit, before any policy or corpus is read."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from kernos_gitops.config.settings import Settings
from kernos_gitops.core.errors import Problem
from kernos_gitops.core.files import File

Role: TypeAlias = Literal["settings", "directory", "policy", "guarantees", "corpus", "stray", "link"]
"""A ``stray`` file is not read but looks meant for us. A ``link`` may hide any number of files."""


@dataclass(frozen=True)
class Snapshot:
    settings: Settings
    settings_problems: tuple[Problem, ...]
    files: dict[str, File]
    roles: dict[str, Role]
    """It gives the role of each of ``files``, by path."""

    def with_role(self, role: Role) -> list[File]:
        return [file for path, file in self.files.items() if self.roles[path] == role]


def not_a_file(file: File) -> Problem:
    """Returns the problem for a link, submodule, folder or conflict where a plain file is needed."""
    if file.kind == "conflict":
        hint = "merge the base into the branch, or rebase it, and resolve the conflict"
        return Problem("the file has a merge conflict", file.path, hint=hint)
    if file.kind == "ambiguous":
        cause = "what a merge would make of this file depends on the program that merges"
        return Problem(cause, file.path, hint="merge the base into the branch, or rebase it")
    if file.kind == "malformed folder":
        hint = "run `git rm -r --cached` and then `git add` on the folder, check the result, and commit it"
        return Problem("git's record of this folder is malformed, and can hide files", file.path, hint=hint)
    if file.kind == "symbolic link" and is_named_like_a_lock(file.path):
        hint = "delete it, also from git, and add `.#*` to .gitignore"
        return Problem("this is an editor's lock, or a link named like one", file.path, hint=hint)
    what = "folder" if file.kind == "file" else file.kind
    return Problem(f"a {what} is not followed here", file.path, hint="commit the file or folder itself")


def is_named_like_a_lock(path: str) -> bool:
    return path.rpartition("/")[2].startswith(".#")

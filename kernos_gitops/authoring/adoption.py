"""This module decides what ``init`` does about policies that sit outside the governed folder."""

import re

from msgspec.structs import replace

from kernos_gitops.config.governed import Snapshot
from kernos_gitops.config.layout import read_member
from kernos_gitops.config.settings import SETTINGS_FILE
from kernos_gitops.core.errors import InputError
from kernos_gitops.git.listing import WorkingTree
from kernos_gitops.git.no_policy import no_policy, outermost_folders, policy_paths
from kernos_gitops.git.repository import Repository
from kernos_gitops.languages.interface import DRAFT
from kernos_gitops.languages.registry import language_of

_SAMPLES = re.compile(
    r"tests?|test_?data|fixtures?|examples?|samples?|docs?|vendor|node_modules", re.IGNORECASE
)


def folder_to_govern(repository: Repository, tree: WorkingTree, files: Snapshot) -> str | None:
    """Returns the folder that new settings must name, or None if no policy is misplaced.

    Raises ``InputError`` if that would be a guess. A starter policy must not be written then, because it
    would make the repository look governed while the real policies are not.
    """
    if files.with_role("policy"):
        return None
    paths = [p for p in policy_paths(repository, tree) if not p.startswith(f"{files.settings.policies}/")]
    if not paths:
        return None
    folder, *others = outermost_folders(paths)
    if not others and SETTINGS_FILE not in files.files and _suits(folder, files) and _is_ours(folder, tree):
        return folder
    problem = no_policy(files, paths)
    hint = (
        f"{problem.hint}. If none of them needs review, add a first policy to {files.settings.policies}/. "
        "Then run this again; nothing was written"
    )
    raise InputError(replace(problem, hint=hint))


def _suits(folder: str, files: Snapshot) -> bool:
    """Whether the settings can name the folder, and it does not look meant for something else."""
    if not folder.isprintable() or folder != folder.strip() or "\\" in folder:
        return False
    is_taken = folder in ("", ".github") or f"{folder}/".startswith(f"{files.settings.corpora}/")
    return not is_taken and not any(map(_SAMPLES.fullmatch, folder.split("/")))


def _is_ours(folder: str, tree: WorkingTree) -> bool:
    """Whether any of its policies parses. Other programs, such as Java, have ``.policy`` files too."""
    files = (file for path, file in tree.under(folder).items() if file.kind == "file" and language_of(path))
    return any(read_member(file, lambda *_: DRAFT).policy for file in files)

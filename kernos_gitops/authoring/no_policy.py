"""Finds settings that give the gate no policy to guard, and words the error."""

import posixpath
from collections import Counter
from collections.abc import Iterable

from kernos_gitops.errors import Problem
from kernos_gitops.languages import language_of
from kernos_gitops.repository.snapshot import Snapshot
from kernos_gitops.settings import SETTINGS_FILE


def lacks_policy(files: Snapshot) -> bool:
    """Says whether there are settings and no policy. Broken settings and links have errors of their own."""
    unclear = files.settings_problems or files.with_role("link")
    return SETTINGS_FILE in files.files and not unclear and not files.with_role("policy")


def no_policy(files: Snapshot, paths: Iterable[str]) -> Problem:
    """Returns the problem with its cure. ``paths`` are the repository's files, to look for policies in."""
    folder = files.settings.policies
    elsewhere = Counter(posixpath.dirname(path) for path in sorted(paths) if language_of(path))
    if likely := next((name for name, _ in elsewhere.most_common() if name not in ("", folder)), None):
        hint = f"{likely}/ holds policies: move them to {folder}/, or set `policies: {likely}` here"
    else:
        hint = (
            f"put your policies in {folder}/, name their folder under `policies:` here, "
            "or run `kernos-gitops init` for a starter"
        )
    return Problem(f"there is no policy in {folder}/, so the gate guards nothing", SETTINGS_FILE, hint=hint)

"""Finds settings that give the gate no policy to guard, and words the error."""

import posixpath
from collections import Counter
from collections.abc import Iterable

from kernos_gitops.errors import Problem
from kernos_gitops.languages import language_of
from kernos_gitops.repository.snapshot import Snapshot
from kernos_gitops.settings import SETTINGS_FILE


def lacks_policy(files: Snapshot) -> bool:
    """Broken settings and links do not count, since they have errors of their own."""
    return not (files.with_role("policy") or files.with_role("link") or files.settings_problems)


def no_policy(files: Snapshot, paths: Iterable[str]) -> Problem:
    """The problem with its cure. ``paths`` are the repository's files, to look for policies in."""
    folder = files.settings.policies
    elsewhere = Counter(posixpath.dirname(path) for path in sorted(paths) if language_of(path))
    if likely := next((name for name, _ in elsewhere.most_common() if name not in ("", folder)), None):
        hint = f"{likely}/ holds policies: move them to {folder}/, or set `policies: {likely}`"
    else:
        hint = f"run `kernos-gitops init`, put your policies in {folder}/, or set `policies:` to their folder"
    place = SETTINGS_FILE if SETTINGS_FILE in files.files else None
    cause = f"there is no policy in {folder}/, so the gate guards nothing"
    return Problem(cause, place, hint=f"{hint} in {SETTINGS_FILE}")

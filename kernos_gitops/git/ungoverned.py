"""This module warns of the policy files that a change touches outside the governed folder."""

import posixpath
from collections.abc import Iterator

from kernos_gitops.config.settings import SETTINGS_FILE
from kernos_gitops.core.errors import Problem
from kernos_gitops.git.change import Change
from kernos_gitops.git.leftovers import is_leftover
from kernos_gitops.git.listing import WorkingTree
from kernos_gitops.git.merge_inputs import changes
from kernos_gitops.git.repository import Listing
from kernos_gitops.languages.registry import language_of


def ungoverned_edits(change: Change) -> Iterator[Problem]:
    """Yields a warning for each file. It is no error, because such a file may be an example or test data."""
    repository, folder = change.repository, change.after.settings.policies
    tip = change.head or repository.resolve("HEAD")
    fork = repository.merge_base(change.base, tip)
    paths = set(changes(repository, fork, tip))
    before = repository.tree(fork)
    after: Listing = repository.tree(tip)
    if change.head is None:
        after = working = WorkingTree(repository)
        paths.update(working.dirty)
    policies = {file.path for file in change.after.with_role("policy")}
    arrived = {posixpath.basename(path) for path in policies - change.before.files.keys()}
    for path in sorted(filter(language_of, paths - change.before.files.keys() - change.after.files.keys())):
        old, new = before.under(path).get(path), after.under(path).get(path)
        file = new or old
        if file is None or old == new or (file.kind == "file" and is_leftover(file)):
            continue
        was_moved_in = new is None and posixpath.basename(path) in arrived
        if not was_moved_in and not path.startswith(f"{folder}/"):
            cause = f"this policy file is outside {folder}/, so its change is not compared or reviewed"
            hint = (
                f"unless it is an example or test data, move it to {folder}/, "
                f"or set `policies:` in {SETTINGS_FILE} to a folder that holds all your policies"
            )
            yield Problem(cause, path, hint=hint)

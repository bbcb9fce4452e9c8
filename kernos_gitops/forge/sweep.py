"""Refreshing many pull requests: after a push to their base, or on a schedule."""

from __future__ import annotations

from contextlib import suppress

from kernos_gitops.errors import InputError, OutsideError
from kernos_gitops.forge.gate import Gate, explained, shut
from kernos_gitops.forge.run import Run
from kernos_gitops.forge.shapes import Pull
from kernos_gitops.forge.status import UNTOUCHED, CommitStatus
from kernos_gitops.repository.change import between, merged


def sweep(run: Run, base: str | None = None) -> None:
    """Settles the open pull requests, into ``base`` or any branch, that touch governed files.

    The others cost no request. One that fails does not keep the rest from their turn.
    """
    everyone = run.forge.open_pulls()
    pulls = [pull for pull in everyone if base in (None, pull.base.ref)]
    if not pulls:
        return
    try:
        run.scratch.fetch({pull.base.ref for pull in pulls}, pulls)
    except OutsideError as error:
        _shut_green(run, pulls, error)
        raise
    failures: list[Exception] = []
    for pull in pulls:
        if pull.head.sha not in run.signals and _is_governed(run, pull):
            try:
                Gate(run, pull.number, pull.head.sha).settle(everyone)
            except Exception as error:
                run.runner.log(f"#{pull.number}: {explained(error)}")
                failures.append(error)
    if failures:
        raise failures[0]


def _is_governed(run: Run, pull: Pull) -> bool:
    """Also true if the base has since made the same change, and in doubt."""
    head, scratch = pull.head.sha, run.scratch
    try:
        base, repository = scratch.tip(pull.base.ref), scratch.repository()
        fork = scratch.git("merge-base", base, head)
        return bool(
            merged(repository, base, head).changed_files or between(repository, fork, head).changed_files
        )
    except (InputError, OutsideError):
        return True


def _shut_green(run: Run, pulls: list[Pull], error: OutsideError) -> None:
    """Without git, only its status tells whether a pull request rests on a review."""
    for pull in pulls:
        with suppress(OutsideError):
            status = CommitStatus(run.forge, pull.head.sha)
            if status.is_green and not status.shows(UNTOUCHED):
                shut(run, pull.head.sha, error)

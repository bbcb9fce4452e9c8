"""This module blocks merges when a run cannot finish, by posting ``error`` in place of a green."""

from collections.abc import Iterable
from contextlib import suppress

from kernos_gitops.core.errors import InputError, OutsideError
from kernos_gitops.forges.errors import RateLimitError
from kernos_gitops.gate.run import Run
from kernos_gitops.gate.status import UNTOUCHED, CommitStatus, StatusUpdate, latest_statuses


def explained(error: BaseException) -> InputError | OutsideError:
    """Returns the failure in words for the user."""
    if isinstance(error, InputError | OutsideError):
        return error
    if isinstance(error, KeyboardInterrupt):
        return OutsideError("the run was cancelled")
    if isinstance(error, OSError) and error.strerror:
        return OutsideError(f"the runner could not read or write a file: {error.strerror}")
    return OutsideError(f"the run was stopped by {type(error).__name__}; its log has the details")


def block_merge(run: Run, sha: str, error: BaseException) -> None:
    """Posts ``error`` on a commit, as far as the forge lets us."""
    update, status = failure_status(error), CommitStatus(run.forge, sha)
    with suppress(OutsideError):
        try:
            posted = status.shows(update)
        except OutsideError:
            posted = False
        if not posted:
            status.force(update, run.forge.env.run_url)
        run.statuses[sha] = update


def block_green_merges(
    run: Run, commits: Iterable[str], error: BaseException, *, untouched_too: bool
) -> bool:
    """Posts ``error`` on those commits that are green, or may be. Returns whether none is left.

    The green of a pull request that touches no governed file stays, unless ``untouched_too``.
    """
    update, complete = failure_status(error), True
    for sha, status in latest_statuses(run.forge, list(commits)).items():
        try:
            if _may_be_stale(status, untouched_too):
                status.force(update, run.forge.env.run_url)
                run.statuses[sha] = update
        except RateLimitError:
            return False
        except OutsideError:
            complete = False
    return complete


def _may_be_stale(status: CommitStatus, untouched_too: bool) -> bool:
    try:
        return status.is_green and (untouched_too or not status.shows(UNTOUCHED))
    except OutsideError:
        return True


def failure_status(error: BaseException) -> StatusUpdate:
    return StatusUpdate("error", f"The check could not finish: {explained(error)}")

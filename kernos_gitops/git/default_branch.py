"""This module finds which branch is the default, as far as a clone can know."""

import os
from dataclasses import dataclass

import pygit2

from kernos_gitops.core.errors import InputError

FETCH_THE_REST = (
    "if the clone lacks it, first run `git remote set-branches origin '*'` and `git fetch`, "
    "with --unshallow after a clone with --depth"
)
USUAL_NAMES = ("main", "master", "trunk")


@dataclass(frozen=True)
class DefaultBranch:
    name: str
    """It names a local branch, or one of origin's with its prefix."""
    why: str
    is_certain: bool = True
    """It is false where this may merely be the branch that was cloned."""
    rivals: tuple[str, ...] = ()
    """These other branches have as good a claim."""
    passed_over: str | None = None
    """It names a branch with a usual name, if ``origin/HEAD`` names an unusual one on another commit."""


def find_default(git: pygit2.Repository) -> DefaultBranch | None:
    usual = [name for each in USUAL_NAMES for name in (each, f"origin/{each}") if name in git.branches]
    stated = git.references.get("refs/remotes/origin/HEAD")
    if stated and (name := str(stated.target).removeprefix("refs/remotes/")) in git.branches.remote:
        why = "origin/HEAD marks it as the remote's default branch"
        if name in usual:
            return DefaultBranch(name, why)
        # To clone a working repository is to take whichever branch it has checked out for the default.
        apart = [each for each in usual if _tip(git, each) != _tip(git, name)]
        other = min(apart, key=lambda each: not each.startswith("origin/"), default=None)
        return DefaultBranch(name, why, is_certain=not _is_narrow(git), passed_over=other)
    if usual:
        name = min(usual, key=lambda each: (each.endswith("trunk"), each.startswith("origin/")))
        others = {each.removeprefix("origin/") for each in usual if _tip(git, each) != _tip(git, name)}
        rivals = tuple(sorted(others - {name.removeprefix("origin/")}))
        return DefaultBranch(name, "it has the usual name of a default branch", rivals=rivals)
    local = list(git.branches.local)
    if len(local) == 1 and _began_here(git, local[0]):
        return DefaultBranch(local[0], "it is this repository's only branch")
    return None


def no_default(git: pygit2.Repository, option: str | None = None) -> InputError:
    """Returns the error for an unknown default branch. ``option`` is the flag that can name it instead."""
    cures = [f"name it with {option}"] if option else []
    if not list(git.references) and git.head_is_unborn:
        hint = "commit something first"
    elif "origin" in git.remotes.names():
        hint = ", or ".join([*cures, "run `git remote set-head origin --auto`"]) + f"; {FETCH_THE_REST}"
    else:
        hint = ", or ".join([*cures, "give it the name main"])
    return InputError.at(None, "cannot tell which branch is the default", hint=hint)


def _tip(git: pygit2.Repository, branch: str) -> object:
    return git.branches[branch].resolve().target


def _is_narrow(git: pygit2.Repository) -> bool:
    """Whether the clone was made to follow only some of the remote's branches."""
    specs = git.config.get_multivar("remote.origin.fetch")
    return not any("refs/heads/*:" in (spec or "") for spec in specs)


def _began_here(git: pygit2.Repository, branch: str) -> bool:
    """Whether the branch began in this repository. One that came from elsewhere may be one of many there."""
    has_fetched = git.is_shallow or os.path.exists(os.path.join(git.path, "FETCH_HEAD"))
    if not has_fetched and not list(git.remotes.names()):
        return True
    entries = git.references[f"refs/heads/{branch}"].log()
    return any((entry.message or "").startswith("commit (initial)") for entry in entries)

"""This module chooses the base that a local command compares with, and says why."""

from dataclasses import dataclass

from kernos_gitops.core.errors import InputError, Problem
from kernos_gitops.core.text import listed
from kernos_gitops.git.change import Change, merged
from kernos_gitops.git.default_branch import FETCH_THE_REST, DefaultBranch, find_default, no_default
from kernos_gitops.git.names import branch_of
from kernos_gitops.git.repository import Repository

_CURE = (
    f"name the branch that this one is to be merged into with --base; {FETCH_THE_REST}. "
    "To compare only uncommitted edits, pass `--base HEAD`"
)


@dataclass(frozen=True)
class Proposal:
    """Holds the change that a local command compares, and what to tell the user about its base."""

    change: Change
    base_name: str
    head_name: str | None
    """These are branches, or revisions as the user gave them. A detached working tree has no name."""
    about_the_base: str
    """It says which base was taken, and why."""
    blind_spot: Problem | None = None
    """It is set if the base hides the branch's commits. "Nothing needs review" would then be a guess."""


def proposed(repository: Repository, base: str | None, head: str | None) -> Proposal:
    """Returns the change from ``--base`` to ``--head``, and raises ``InputError`` if the base is a guess."""
    if "" in (base, head):
        flag = "--base" if base == "" else "--head"
        raise InputError.at(None, f"{flag} is empty", hint="name a revision, or leave the option out")
    default = find_default(repository.git)
    name, why = (base, "--base names it") if base else _chosen(repository, default, head)
    change = merged(repository, name, head)
    tip = change.head or repository.resolve("HEAD")
    repository.require_well_formed(change.base, tip)
    head_name = head if head not in (None, "HEAD", "@") else branch_of(repository.git, "HEAD")
    words = f"The base is {name} ({change.base[:12]}), because {why}."
    if not _contains(repository, change.base, tip):
        return Proposal(change, name, head_name, words)
    is_own = _are_one_branch(repository, name, head or "HEAD")
    if is_own:
        is_default = default and default.is_certain and _are_one_branch(repository, name, default.name)
        is_blind = head is not None or not (is_default or name in ("HEAD", "@"))
    else:
        is_blind = _may_be_own(change, name, head, tip) and not _has_landed(repository, default, tip)
    cause = f"the base, {name}, is the branch itself, so none of its commits could show"
    blind_spot = Problem(cause, hint=_CURE) if is_blind else None
    if blind_spot and (head is not None or not _edits_a_governed_file(change)):
        raise InputError(blind_spot)
    if is_own or is_blind:
        words += " That is the branch you are on, so only uncommitted edits are compared."
    else:
        words += " It already contains every commit of the head."
    return Proposal(change, name, head_name, words, blind_spot)


def _chosen(repository: Repository, default: DefaultBranch | None, head: str | None) -> tuple[str, str]:
    if default is None:
        raise no_default(repository.git, "--base")
    name = _remote_first(repository, default.name)
    if not default.is_certain:
        cause = f"cannot tell whether {name} is the default branch, or only the branch that was cloned"
        raise InputError.at(None, cause, hint=_CURE)
    if default.rivals:
        names = listed([default.name.removeprefix("origin/"), *default.rivals], "or")
        hint = "name it with --base, or run `git remote set-head origin --auto` if there is a remote"
        raise InputError.at(None, f"the default branch could be {names}", hint=hint)
    if default.passed_over and _contains(repository, *map(repository.resolve, (name, head or "HEAD"))):
        cause = (
            f"origin/HEAD names {name}, which may only be what the cloned repository had checked out, "
            "and against it none of the head's commits could show"
        )
        hint = f"pass `--base {default.passed_over}`, or `--base {name}` if that is the default branch"
        raise InputError.at(None, cause, hint=hint)
    return name, default.why


def _remote_first(repository: Repository, branch: str) -> str:
    """Returns origin's branch if there is one, since the local one may hold commits that nobody reviewed."""
    remote = f"origin/{branch}"
    return remote if remote in repository.git.branches.remote else branch


def _are_one_branch(repository: Repository, one: str, other: str) -> bool:
    branch = branch_of(repository.git, one)
    return one == other or (branch is not None and branch == branch_of(repository.git, other))


def _may_be_own(change: Change, base: str, head: str | None, tip: str) -> bool:
    """Whether a base that contains the head may be its branch. Only two branches' names rule that out."""
    git = change.repository.git
    if head is None and git.head_is_detached:
        return base not in ("HEAD", "@")
    return change.base == tip and None in (branch_of(git, base), branch_of(git, head or "HEAD"))


def _has_landed(repository: Repository, default: DefaultBranch | None, commit: str) -> bool:
    """Whether the default branch is known and has the commit, so that no base can hide a change."""
    if default is None or not default.is_certain or default.passed_over:
        return False
    branch = repository.git.branches[_remote_first(repository, default.name)]
    return _contains(repository, str(branch.resolve().target), commit)


def _contains(repository: Repository, tip: str, commit: str) -> bool:
    return repository.find_merge_base(tip, commit) == commit


def _edits_a_governed_file(change: Change) -> bool:
    sides = change.before, change.after
    return any(side.roles.get(path, "stray") != "stray" for path in change.changed_files for side in sides)

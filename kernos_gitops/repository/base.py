"""The base that a local command compares with: which, why, and whether that shows anything."""

from kernos_gitops.errors import InputError
from kernos_gitops.repository.change import Change, merged
from kernos_gitops.repository.default_branch import FETCH_THE_REST, Default, find_default, no_default
from kernos_gitops.repository.git import Repository
from kernos_gitops.repository.names import branch_of
from kernos_gitops.text import listed


def proposed(repository: Repository, base: str | None, head: str | None) -> tuple[Change, str]:
    """The change from ``--base`` to ``--head``, and the words that say which base that is and why."""
    default = find_default(repository.git)
    name, why = (base, "--base names it") if base else _chosen(repository, default)
    change = merged(repository, name, head)
    tip = change.head or repository.resolve("HEAD")
    words = f"The base is {name} ({change.base[:12]}), because {why}."
    if change.base == tip and _are_one_branch(repository, name, head or "HEAD"):
        is_default = default and default.is_certain and _are_one_branch(repository, name, default.name)
        if head is not None or not (is_default or name in ("HEAD", "@") or change.changed_files):
            cause = f"the base, {name}, is the branch itself, so no change could show"
            hint = f"name the branch that this one is to be merged into with --base; {FETCH_THE_REST}"
            raise InputError.at(None, cause, hint=hint)
        words += " That is the branch you are on, so only uncommitted edits are compared."
    elif repository.merge_base(change.base, tip) == tip:
        words += " It already contains every commit of the head."
    return change, words


def _chosen(repository: Repository, default: Default | None) -> tuple[str, str]:
    """The remote's branch goes before the local one, which may hold commits that nobody has reviewed."""
    if default is None:
        raise no_default(repository.git, "--base")
    if default.rivals:
        names = listed([default.name.removeprefix("origin/"), *default.rivals], "or")
        hint = "name it with --base, or run `git remote set-head origin --auto` if there is a remote"
        raise InputError.at(None, f"the default branch could be {names}", hint=hint)
    remote = f"origin/{default.name}"
    return remote if remote in repository.git.branches.remote else default.name, default.why


def _are_one_branch(repository: Repository, one: str, other: str) -> bool:
    branch = branch_of(repository.git, one)
    return one == other or (branch is not None and branch == branch_of(repository.git, other))

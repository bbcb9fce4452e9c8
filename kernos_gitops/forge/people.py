"""Who made a change. Git says which commits it has, and the forge whose addresses they carry."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

import pygit2

from kernos_gitops.errors import InputError, OutsideError
from kernos_gitops.forge.api import Forge
from kernos_gitops.forge.scratch import Scratch
from kernos_gitops.forge.shapes import Commit, Pull
from kernos_gitops.review.inputs import People

MOST_LOOK_UPS = 100


def people_of(forge: Forge, scratch: Scratch, pull: Pull, base: str) -> People:
    """``base`` is the commit that the pull request is, or was, merged into. Both must have been fetched."""
    made = contributors(forge, scratch, base, pull.head.sha, forge.commits(pull.number))
    return People(pull.user.login if pull.user else None, made, forge.permission)


def contributors(
    forge: Forge, scratch: Scratch, base: str, head: str, listed: Iterable[Commit] = ()
) -> frozenset[str]:
    """The authors and committers of ``base..head``. Each address that ``listed`` misses costs a request."""
    try:
        commits = list(_own_commits(pygit2.Repository(str(scratch.path)), base, head))
    except (pygit2.GitError, KeyError) as error:
        raise OutsideError(f"the commits of the change cannot be read: {error}") from None
    known = {commit.sha: commit for commit in listed}
    logins: set[str] = set()
    seen: set[bytes] = set()
    look_ups = 0
    for commit in sorted(commits, key=lambda commit: str(commit.id) not in known):
        sha, addresses = str(commit.id), {commit.author.raw_email, commit.committer.raw_email}
        if sha not in known and addresses <= seen:
            continue
        look_ups += sha not in known
        if look_ups > MOST_LOOK_UPS:
            cause = f"the commits past the first 250 have more than {MOST_LOOK_UPS} other authors"
            raise InputError.at(None, cause, hint="split the change, or squash its commits")
        accounts = known.get(sha) or forge.commit(sha)
        logins |= {user.login for user in (accounts.author, accounts.committer) if user and user.login}
        seen |= addresses
    return frozenset(logins)


def _own_commits(repo: pygit2.Repository, base: str, head: str) -> Iterator[pygit2.Commit]:
    walker = repo.walk(head)
    walker.hide(base)
    commits = {commit.id: commit for commit in walker}
    for commit in commits.values():
        from_base = len(commit.parent_ids) == 2 and any(parent not in commits for parent in commit.parent_ids)
        if not (from_base and _is_clean(repo, commit)):
            yield commit


def _is_clean(repo: pygit2.Repository, merge: pygit2.Commit) -> bool:
    """Whether the merge holds just what git would have made of its parents, and so nothing by its author."""
    index = repo.merge_commits(merge.parent_ids[0], merge.parent_ids[1])
    return index.conflicts is None and index.write_tree(repo) == merge.tree_id

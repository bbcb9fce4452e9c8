"""This module finds what a revision's name means. Where git would take the first of several, it refuses."""

import re
from contextlib import suppress

import pygit2

from kernos_gitops.core.errors import InputError
from kernos_gitops.core.text import listed

_FORMS = ("refs/{}", "refs/tags/{}", "refs/heads/{}", "refs/remotes/{}", "refs/remotes/{}/HEAD")
"""Git looks for a name in these places, in this order."""
_NAME = re.compile(r"(?:(?!@\{)[^~^:])*")
"""This matches a revision without its operators, such as ``~2``."""


def refuse_ambiguity(git: pygit2.Repository, revision: str) -> None:
    """Raises ``InputError`` if the name in a revision can stand for several commits."""
    name = found[0] if (found := _NAME.match(revision)) else ""
    if name in ("HEAD", "@") or name.startswith("refs/") or re.fullmatch("[0-9a-fA-F]{40}", name):
        return
    refs = refs_named(git, name)
    if f"refs/tags/{name}" in refs and f"refs/heads/{name}" not in refs:
        # A runner's clone has the branch only as the remote's, and there git takes the tag without a word.
        refs += (ref for remote in git.remotes.names() for ref in refs_named(git, f"remotes/{remote}/{name}"))
    meanings = {ref: _commit_of(git, ref) for ref in refs}
    if refs and re.fullmatch("[0-9a-fA-F]{4,39}", name):
        with suppress(KeyError, ValueError, pygit2.GitError):
            commit = git[name].peel(pygit2.Commit).id
            meanings[f"the commit {commit}"] = commit
    if len(set(meanings.values())) > 1:
        hint = f"give the full name, such as `{refs[-1]}`"
        if f"refs/tags/{name}" in refs:
            hint += f", or delete the tag with `git tag -d {name}`"
        cause = f"`{name}` is ambiguous: it can mean {listed(list(meanings), 'or')}"
        raise InputError.at(None, cause, hint=hint)


def refs_named(git: pygit2.Repository, name: str) -> list[str]:
    """Returns the full names that a name can stand for."""
    refs = ["HEAD"] if name in ("HEAD", "@") else [name] if name.startswith("refs/") else []
    refs = refs or [form.format(name) for form in _FORMS]
    return [ref for ref in refs if _commit_of(git, ref)]


def branch_of(git: pygit2.Repository, revision: str) -> str | None:
    """Returns the name of the branch that a revision is, here or on a remote, without the remote's name."""
    for ref in refs_named(git, revision):
        full = git.references[ref].resolve().name
        if found := re.fullmatch("refs/(?:heads|remotes/[^/]+)/(.+)", full):
            return found[1]
    return None


def _commit_of(git: pygit2.Repository, ref: str) -> pygit2.Oid | None:
    with suppress(KeyError, ValueError, pygit2.GitError):
        return git.references[ref].peel(pygit2.Commit).id
    return None

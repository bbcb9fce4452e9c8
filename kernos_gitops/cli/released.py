"""This module finds versions and connects to the forge, for `release`, `verify`, `log` and `apply`."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from kernos_gitops.cli import terminal
from kernos_gitops.core.errors import InputError
from kernos_gitops.core.text import nearest
from kernos_gitops.gate.release.confirmer import TagConfirmer
from kernos_gitops.gate.release.publish import Publisher, connected
from kernos_gitops.git.named import version_named
from kernos_gitops.release.sources import History, Tag

FORGE_VARIABLES = "GITHUB_TOKEN, GITHUB_REPOSITORY, GITHUB_API_URL and GITHUB_SERVER_URL"


def tags_named(history: History, argument: str) -> list[Tag]:
    """Returns the version that a tag or ``NAME@VERSION`` names, or all of a policy's, ascending."""
    name, number = version_named(argument, history.tags)
    if tags := [tag for tag in history.tags.get(name, []) if number in (None, tag.version)]:
        return tags
    meant = None if name in history.tags else nearest(name, history.tags)
    hint = f"did you mean `{meant}`?" if meant else "try `git fetch --tags`; `log` lists the versions"
    raise InputError.at(None, f"`{argument}` is not released: no tag here stands for it", hint=hint)


def tag_groups(history: History, names: Sequence[str]) -> list[list[Tag]]:
    """Returns the versions that each name stands for or, without names, those of each policy."""
    if not names and not history.tags:
        hint = "try `git fetch --tags`, or adopt releases with `kernos-gitops release --baseline`"
        raise InputError.at(None, "this clone has no version tags", hint=hint)
    return [tags_named(history, name) for name in names] or list(history.tags.values())


@contextmanager
def forge(*, offline: bool = False) -> Iterator[Publisher | None]:
    """Connects to the forge. Yields None unless the environment names a repository there, and a token."""
    if offline or not all(os.environ.get(name, "").strip() for name in ("GITHUB_TOKEN", "GITHUB_REPOSITORY")):
        yield None
        return
    if not all(os.environ.get(name, "").strip() for name in ("GITHUB_API_URL", "GITHUB_SERVER_URL")):
        raise InputError.at(
            None, f"asking the forge takes all of {FORGE_VARIABLES}; there is no default host"
        )
    with connected(os.environ, lambda text: terminal.say(f"warning: {text}", err=True)) as publisher:
        yield publisher


@contextmanager
def confirmer(*, offline: bool) -> Iterator[TagConfirmer | None]:
    """Yields what confirms tags with the forge, or says that the forge is not asked and yields None."""
    with forge(offline=offline) as publisher:
        if publisher is None:
            note = "note: the forge was not asked, so this shows consistency, not who made a tag"
            terminal.say(note if offline else f"{note}; to ask it, set {FORGE_VARIABLES}", err=True)
            yield None
        else:
            yield TagConfirmer(publisher)

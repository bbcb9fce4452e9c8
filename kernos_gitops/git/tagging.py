"""This module makes a release's tags, all or none. Only the ``git`` program can lock several refs at once."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress

import pygit2

from kernos_gitops.core.errors import OutsideError
from kernos_gitops.git import runner
from kernos_gitops.git.common_folder import common_folder
from kernos_gitops.git.repository import Repository, git_errors

NO_TAG = "no tag was made"
_TAGS = "refs/tags/"


def require_room(repository: Repository, names: Collection[str]) -> None:
    """Raises ``OutsideError`` with all that can be seen to stand in the way of these tags."""
    with git_errors("read the tags"):
        refuse_obstacles([*clashes(names, repository.git.references), *_locks(repository, names)])


def clashes(wanted: Collection[str], refs: Iterable[str]) -> Iterator[str]:
    """Names each tag among the full ``refs`` that lies above or below a wanted one, with the cure."""
    for other in sorted({*wanted, *(ref.removeprefix(_TAGS) for ref in refs if ref.startswith(_TAGS))}):
        blocked = [name for name in wanted if name.startswith(f"{other}/") or other.startswith(f"{name}/")]
        if blocked:
            more = f" and {len(blocked) - 1:,} more" if blocked[1:] else ""
            yield (
                f"the tag {other} is in the way of {blocked[0]}{more}, since git cannot use one name for a "
                "tag and a folder of tags; rename or delete it, on the forge and in every clone that has it"
            )


def refuse_obstacles(obstacles: Iterable[str]) -> None:
    """Raises ``OutsideError`` with all of them, if there are any."""
    if found := list(obstacles):
        raise OutsideError(f"{NO_TAG}: " + "\n  and ".join(found))


def create_tags(repository: Repository, tags: Mapping[str, str]) -> None:
    """Points each name at its tag object. It never replaces a tag, and runs no hook."""
    if not tags:
        return
    require_room(repository, tags)
    # Git drops a transaction whose last line it never got.
    lines = ["start", *(f"create refs/tags/{name} {oid}" for name, oid in tags.items()), "commit"]
    stdin, folder = "".join(f"{line}\n" for line in lines), repository.git.path
    options = (*runner.NO_HOOKS, f"--git-dir={folder}")
    variables = runner.environment_without("GIT_", "GITHUB_")
    try:
        runner.run_git(options, ("update-ref", "--no-deref", "--stdin"), folder, variables, stdin)
    except FileNotFoundError:
        raise OutsideError(f"{NO_TAG}: {runner.NOT_FOUND}; install it") from None
    except KeyboardInterrupt:
        _take_back(repository, tags)
        raise
    except runner.GitFailed as error:
        _take_back(repository, tags)
        said = " ".join(str(error).split())
        raise OutsideError(f"{NO_TAG}: git says: {said}; remove what it names, and run this again") from None


def _take_back(repository: Repository, tags: Mapping[str, str]) -> None:
    """Deletes the tags of an unfinished release, as git can be stopped between two of them.

    If all are there, the release is whole, perhaps by a second run in the same second.
    """
    references, made = repository.git.references, []
    for name, oid in tags.items():
        with suppress(KeyError, ValueError, OSError, pygit2.GitError):
            if str(references[f"refs/tags/{name}"].target) == oid:
                made.append(name)
    for name in made if len(made) < len(tags) else ():
        with git_errors(f"take back the tag {name} of an unfinished release; delete it yourself"):
            references.delete(f"refs/tags/{name}")


def _locks(repository: Repository, names: Collection[str]) -> Iterator[str]:
    folder = common_folder(repository.git)
    for name in names:
        if (lock := folder / "refs" / "tags" / f"{name}.lock").exists():
            yield f"the lock file {lock} is in the way of {name}; if no git command is running, delete it"

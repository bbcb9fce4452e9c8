"""This module reads a git repository as objects. Nothing is checked out or run."""

from __future__ import annotations

import io
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property, partial
from typing import Any, Protocol
from weakref import WeakValueDictionary

import pygit2
from pygit2.enums import FileMode, MergeFlag, Option, SortMode

from kernos_gitops.core.errors import InputError, OutsideError
from kernos_gitops.core.files import File
from kernos_gitops.core.trace import timed
from kernos_gitops.git.default_branch import find_default, no_default
from kernos_gitops.git.lfs_store import LfsStore
from kernos_gitops.git.malformed import is_malformed, refuse_malformed_folders
from kernos_gitops.git.names import refuse_ambiguity

# Git hashes an object when it receives it, not on every read; doing so here would cost more than the replay.
pygit2.option(Option.ENABLE_STRICT_HASH_VERIFICATION, False)

_FETCH_ALL = "fetch in full: `git fetch --unshallow`, or clone again without --depth and --filter"


@contextmanager
def git_errors(doing: str) -> Iterator[None]:
    """Turns libgit2's errors into ``OutsideError``, so that a missing object is never read as "deleted"."""
    try:
        yield
    except KeyError as error:
        raise OutsideError(f"cannot {doing}: a git object is missing ({error}); {_FETCH_ALL}") from None
    except (pygit2.GitError, OSError) as error:
        raise OutsideError(f"cannot {doing}: {error}") from None


class Listing(Protocol):
    def under(self, path: str) -> dict[str, File]:
        """Returns the file at a path, or all below a folder, or else what is in the way, such as a link."""

    def corpus(self, file: File) -> File:
        """Returns one of its files as a corpus, which is the only kind that is read from Git LFS."""


class Repository:
    """Reads a clone that has all its objects. The ``prepare`` methods are for one that fetches as it goes."""

    def __init__(self, path: str | os.PathLike[str] = ".") -> None:
        self._in_use: WeakValueDictionary[pygit2.Oid, memoryview] = WeakValueDictionary()
        try:
            found = pygit2.discover_repository(os.fspath(path))
            if found is None:
                cause = f"{os.path.abspath(path)} is not in a git repository"
                raise InputError.at(None, cause, hint="run this in one, name one with -C, or run `git init`")
            self.git = pygit2.Repository(found)
        except pygit2.GitError as error:
            if "extensions.refstorage" in str(error).lower():
                raise OutsideError(
                    "cannot open the git repository: it keeps its refs in the reftable format, which libgit2 "
                    "cannot read; convert it with `git refs migrate --ref-format=files`, or clone it again "
                    "with `git clone --ref-format=files`"
                ) from None
            raise OutsideError(
                f"cannot open the git repository: {error}; it must be a full SHA-1 clone that you own, "
                "or that `safe.directory` in ~/.gitconfig names"
            ) from None

    @cached_property
    def lfs(self) -> LfsStore:
        return LfsStore(self.git)

    def resolve(self, revision: str) -> str:
        """Returns the id of the commit that a revision names. A name with several meanings is an error."""
        refuse_ambiguity(self.git, revision)
        try:
            return str(self.git.revparse_single(revision).peel(pygit2.Commit).id)
        except (KeyError, ValueError, pygit2.GitError) as error:
            if "ambiguous OID" in str(error):
                cause = f"`{revision}` is ambiguous: several ids begin like this"
                raise InputError.at(None, cause, hint="give more of the id") from None
            has_refs = bool(list(self.git.references))
            hint = "check its spelling, or fetch it" if has_refs else "commit something first"
            raise InputError.at(None, f"unknown revision `{revision}`", hint=hint) from None

    def default_branch(self) -> str:
        """Returns the remote's default branch, as far as the clone knows it."""
        if default := find_default(self.git):
            return default.name
        raise no_default(self.git)

    def find_merge_base(self, base: str, head: str) -> str | None:
        with git_errors("find where the branch left the base"):
            found = self.git.merge_base(base, head)
        return None if found is None else str(found)

    def merge_base(self, base: str, head: str) -> str:
        """Returns the commit at which the head left the base, and raises an error if there is none."""
        if found := self.find_merge_base(base, head):
            return found
        if self.git.is_shallow:
            cause = "the clone is too shallow to show where the branch left the base"
            raise OutsideError(f"{cause}; {_FETCH_ALL}")
        cause = "the base and the head have no history in common"
        raise InputError.at(None, cause, hint="check --base and --head")

    def commits(self, base: str, head: str) -> list[pygit2.Commit]:
        """Returns the commits of ``base..head``, newest first."""
        walker = self.git.walk(head, SortMode.TOPOLOGICAL)
        walker.hide(base)
        return list(walker)

    def require_well_formed(self, base: str, head: str) -> None:
        """Raises ``InputError`` if a commit of ``base..head`` brings in a malformed folder."""
        with git_errors("read the commits of the change"):
            refuse_malformed_folders(self.commits(base, head))

    def merge(self, base: str, head: str) -> pygit2.Index:
        """Merges two commits in memory, with libgit2."""
        flags = MergeFlag.FIND_RENAMES if self.prepare_merge(base, head) else MergeFlag(0)
        with timed("libgit2 merge"):
            return self.git.merge_commits(base, head, flags=flags)

    def temporary_commit(self, tree: pygit2.Oid, *parents: str) -> str:
        """Writes a commit that no ref names, so that git will collect it."""
        nobody = pygit2.Signature("kernos-gitops", "kernos-gitops@localhost", 0, 0)
        return str(self.git.create_commit(None, nobody, nobody, "Temporary", tree, list(parents)))

    def tree(self, commit: str) -> Tree:
        with git_errors(f"read commit {commit[:12]}"):
            return Tree(self, self.git[commit].peel(pygit2.Tree), commit)

    def file(self, path: str, oid: pygit2.Oid, mode: int, origin: Listing | None = None) -> File:
        size, opened = partial(self._size, path, oid, origin), partial(self._open, path, oid, origin)
        if mode == FileMode.TREE:  # Any other folder is listed by its files.
            return File(path, str(oid), size, opened, "malformed folder")
        if mode == FileMode.COMMIT:
            return File(path, str(oid), size, opened, "submodule")
        return File(path, str(oid), size, opened, "symbolic link" if mode == FileMode.LINK else "file")

    def prepare_file(self, path: str, oid: str, origin: Listing | None) -> None:
        """Fetches a file of the listing ``origin`` that is about to be read. A full clone has it already."""

    def prepare_corpora(self, files: Iterable[File]) -> None:
        """Fetches corpora that are all about to be read."""

    def prepare_merge(self, base: str, head: str) -> bool:
        """Fetches what a merge of two commits reads, and returns whether it is to look for renames."""
        return True

    def _size(self, path: str, oid: pygit2.Oid, origin: Listing | None) -> int:
        self.prepare_file(path, str(oid), origin)
        with git_errors(f"read {path}"):
            return self.git.odb.read_header(oid)[1]

    def _open(self, path: str, oid: pygit2.Oid, origin: Listing | None) -> io.BufferedReader:
        self.prepare_file(path, str(oid), origin)
        with git_errors(f"read {path}"):
            if (data := self._in_use.get(oid)) is None:
                blob: Any = self.git[oid]
                data = self._in_use[oid] = memoryview(blob)
            return io.BufferedReader(_BlobStream(data))


class Tree:
    """Lists the files of a commit."""

    def __init__(self, repository: Repository, root: pygit2.Tree, commit: str) -> None:
        self._repository, self._root, self.commit = repository, root, commit

    def under(self, path: str) -> dict[str, File]:
        with git_errors(f"list {path}"):
            entry: Any = self._root
            walked: list[str] = []
            for segment in path.split("/"):
                if not isinstance(entry, pygit2.Tree):
                    return {f.path: f for f in self._files("/".join(walked), entry) if f.kind != "file"}
                if is_malformed(entry):
                    folder = "/".join(walked) or "."
                    return {folder: self._repository.file(folder, entry.id, FileMode.TREE, self)}
                if segment not in entry:
                    return {}
                entry = entry[segment]
                walked.append(segment)
            return {file.path: file for file in self._files(path, entry)}

    def corpus(self, file: File) -> File:
        return self._repository.lfs.corpus(file, self.commit)

    def paths(self) -> Iterator[str]:
        """Yields the path of every file in the commit."""
        with git_errors("list the files"):
            for entry in self._root:
                yield from (file.path for file in self._files(entry.name or "", entry))

    def _files(self, path: str, entry: Any) -> Iterator[File]:
        pending = [(path, entry)]
        while pending:
            path, entry = pending.pop()
            folder = self._repository.git[entry.id] if entry.filemode == FileMode.TREE else None
            if isinstance(folder, pygit2.Tree) and not is_malformed(folder):
                pending += [(f"{path}/{child.name}", child) for child in folder]
            else:
                yield self._repository.file(path, entry.id, entry.filemode, self)


class _BlobStream(io.RawIOBase):
    """Reads a blob where libgit2 holds it, which spares a copy of the whole corpus."""

    def __init__(self, data: memoryview) -> None:
        self._data, self._position = data, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        part = self._data[self._position : self._position + len(buffer)]
        buffer[: len(part)] = part
        self._position += len(part)
        return len(part)

    def close(self) -> None:
        self._data = memoryview(b"")
        super().close()

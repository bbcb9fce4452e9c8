"""This module lists the files of the working tree, and has the helpers that a merge's listing shares."""

import os
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pygit2
from pygit2.enums import FileMode, FileStatus

from kernos_gitops.core.errors import InputError
from kernos_gitops.core.files import File, in_memory
from kernos_gitops.core.lfs import POINTER_BYTES
from kernos_gitops.core.trace import timed
from kernos_gitops.git import runner
from kernos_gitops.git.index import load_index
from kernos_gitops.git.leftovers import is_leftover, is_lock_link
from kernos_gitops.git.lfs_store import pointer_in
from kernos_gitops.git.repository import Repository, git_errors


def on_disk(path: str | os.PathLike[str], name: str | None = None, digest: str = "") -> File:
    file = Path(path)
    return File(name or os.fspath(path), digest, lambda: file.stat().st_size, lambda: file.open("rb"))


def overlaps(candidate: str, path: str) -> bool:
    """Whether the two paths are the same, or one lies below the other."""
    return f"{candidate}/".startswith(f"{path}/") or path.startswith(f"{candidate}/")


def reachable(files: Mapping[str, File], path: str) -> dict[str, File]:
    """Drops a plain file that stands where the path needs a folder. A link there is kept."""
    return {p: f for p, f in files.items() if f.kind != "file" or not path.startswith(f"{p}/")}


def with_conflicts(files: dict[str, File], conflicts: Collection[str]) -> dict[str, File]:
    return files | {path: replace(files[path], kind="conflict") for path in conflicts if path in files}


class WorkingTree:
    """Lists what ``git add -A`` would commit, but for the locks of an editor."""

    def __init__(self, repository: Repository) -> None:
        load_index(repository)
        git = repository.git
        if git.workdir is None:
            hint = "name a revision with --head"
            raise InputError.at(None, "this repository has no working tree", hint=hint)
        self._repository, self.top = repository, Path(git.workdir)
        self._head = None if git.head_is_unborn else repository.tree(repository.resolve("HEAD"))
        with git_errors("read the working tree (commit, and name the commit with --head)"):
            with timed("libgit2 status"):
                status = git.status()
            sparse = "core.sparseCheckout" in git.config and git.config.get_bool("core.sparseCheckout")
        status = {p: s for p, s in status.items() if s != FileStatus.WT_NEW or not is_lock_link(self.top / p)}
        left_out = runner.sparse_omissions(repository) if sparse else set()
        self.dirty = [p for p, state in status.items() if state != FileStatus.WT_DELETED or p not in left_out]
        # Such a file is still on disk after `git rm --cached`, but ignored, so the next commit lacks it.
        self._untracked = {path for path, state in status.items() if state == FileStatus.INDEX_DELETED}
        self._conflicts = [path for path, state in status.items() if state & FileStatus.CONFLICTED]

    def under(self, path: str) -> dict[str, File]:
        files = self._head.under(path) if self._head else {}
        for name in (each.rstrip("/") for each in self.dirty if overlaps(each.rstrip("/"), path)):
            files.pop(name, None)
            if file := self._on_disk(name):
                files[name] = file
        return reachable(with_conflicts(files, self._conflicts), path)

    def corpus(self, file: File) -> File:
        return self._repository.lfs.corpus(file, "HEAD")

    def _on_disk(self, name: str) -> File | None:
        place = self.top / name
        if name in self._untracked:
            return None
        if place.is_symlink():
            return self._repository.file(name, pygit2.hash(os.fsencode(place.readlink())), FileMode.LINK)
        if (place / ".git").exists():
            return self._repository.file(name, pygit2.hash(b""), FileMode.COMMIT)
        if not place.is_file():
            return None
        return self._as_pointer(name) or on_disk(place, name, str(pygit2.hashfile(str(place))))

    def _as_pointer(self, name: str) -> File | None:
        """Returns the pointer that git would commit for a file in Git LFS. libgit2 runs no such filter."""
        git, place = self._repository.git, self.top / name
        if name != name.encode(errors="replace").decode():
            return None  # The name is not UTF-8, which is reported elsewhere.
        with git_errors(f"read {name}"):
            entry = git.index[name] if name in git.index and name not in self._conflicts else None
            staged = (
                self._repository.file(name, entry.id, FileMode.BLOB)
                if entry and git.odb.exists(entry.id)
                else None
            )
            staged_pointer, is_tracked = staged and pointer_in(staged), False
            with suppress(UnicodeDecodeError):  # Without the filter's set-up, git commits the content.
                has_filter = staged_pointer or "filter.lfs.clean" in git.config
                is_tracked = bool(has_filter) and git.get_attr(name, "filter") == "lfs"
        if not (is_tracked or staged_pointer) or not place.stat().st_size or is_leftover(on_disk(place)):
            return None
        pointer = pointer_in(on_disk(place)) or self._repository.lfs.pointer_for(place)
        if pointer == staged_pointer:
            return staged
        return in_memory(name, pointer.text, str(pygit2.hash(pointer.text))) if is_tracked else None

    def write_tree(self, paths: list[str]) -> pygit2.Oid:
        """Returns HEAD's tree with what is uncommitted under these paths. It writes only objects."""
        git, index = self._repository.git, pygit2.Index()
        with git_errors("read the working tree"):
            head = git.head.peel(pygit2.Commit)
            index.read_tree(head.tree)
            for name in (each for each in self.dirty if any(overlaps(each, path) for path in paths)):
                file = self._on_disk(name)
                if name in index:
                    index.remove(name)
                if file and file.kind == "submodule":
                    index.add(pygit2.IndexEntry(name.rstrip("/"), head.id, FileMode.COMMIT))
                elif file:
                    mode = FileMode.BLOB if file.kind == "file" else FileMode.LINK
                    pointer = self._as_pointer(name) if file.kind == "file" else None
                    blob = git.create_blob(pointer.read(POINTER_BYTES)) if pointer else None
                    index.add(pygit2.IndexEntry(name, blob or git.create_blob_fromworkdir(name), mode))
            return index.write_tree(git)

"""This module reads a repository that has commits and trees, and fetches blobs as they are needed.

A round trip costs more than a small file. So a blob that is missing is fetched with those that are likely
to be read next. A wrong guess costs bytes or another trip, and never changes a result.
"""

import os
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice

import pygit2
from pygit2.enums import FileMode

from kernos_gitops.config.guarded_sets import owner_of
from kernos_gitops.config.settings import DIRECTORY_FILE, SETTINGS_FILE
from kernos_gitops.core.errors import InputError, OutsideError
from kernos_gitops.core.files import File, stem_of
from kernos_gitops.corpus import reader
from kernos_gitops.git.leftovers import is_told_by_content
from kernos_gitops.git.lfs_downloads import DownloadingStore, LfsSource
from kernos_gitops.git.merge_inputs import changes, merge_inputs
from kernos_gitops.git.repository import Listing, Repository, Tree, git_errors
from kernos_gitops.git.snapshot import snapshot
from kernos_gitops.languages.registry import language_of

_EXACT_TRIPS = 2
"""One pull request needs this many fetches of corpora, or of merges. More mean a run over many."""
_OLDER_COMMITS = 200


@dataclass
class BlobSource:
    """Holds where blobs come from, and what a run has learnt about which it will need."""

    fetch: Callable[[Collection[str]], None]
    """It brings the blobs of these ids in one round trip, or raises ``OutsideError``."""
    pull_requests: dict[str, str] = field(default_factory=dict)
    """It maps the head commit of each pull request to the ref that it is to be merged into."""
    trips: Counter[str] = field(default_factory=Counter)
    """It counts the round trips made so far for corpora, and for merges."""


class PartialRepository(Repository):
    def __init__(
        self, path: str | os.PathLike[str], source: BlobSource, lfs: LfsSource | None, pull: int | None
    ) -> None:
        """Git LFS objects come from ``lfs``, which may also look in the fork of the pull request ``pull``."""
        super().__init__(path)
        self._source = source
        if lfs:
            self.lfs = DownloadingStore(self.git, lfs, pull)

    def prepare_file(self, path: str, oid: str, origin: Listing | None) -> None:
        if not self._missing([oid]):
            return
        if path == SETTINGS_FILE or _is_text(path):
            self._fetch(path, [oid], self._texts_like(path, oid))
        else:
            self._fetch(path, [oid, *self._corpora_beside(origin)], self._later_corpora())

    def prepare_corpora(self, files: Iterable[File]) -> None:
        if wanted := self._missing(file.digest for file in files if file.kind == "file"):
            self._fetch("the corpora", wanted, self._later_corpora())

    def prepare_merge(self, base: str, head: str) -> bool:
        inputs = merge_inputs(self, base, head)
        if wanted := self._missing(inputs.blobs):
            pairs = self._pull_requests() if self._is_one_of_many("merges") else ()
            later = (oid for pair in pairs for oid in merge_inputs(self, *pair).blobs)
            self._fetch("the files to merge", wanted, later)
        return inputs.renames_matter

    def _fetch(self, what: str, needed: Iterable[str], likely: Iterable[str]) -> None:
        """Fetches the needed blobs with the likely ones. Only a failure to get a needed one is an error."""
        needed = self._missing(needed)
        with suppress(OutsideError):
            if more := self._missing(likely) - needed:
                self._source.fetch(needed | more)
        if needed := self._missing(needed):
            try:
                self._source.fetch(needed)
            except OutsideError as error:
                raise OutsideError(f"cannot fetch {what}: {error}") from None
        if self._missing(needed):
            raise OutsideError(f"cannot fetch {what}: the server's answer was incomplete; run this again")

    def _missing(self, oids: Iterable[str]) -> set[str]:
        with git_errors("look for a file"):
            return {oid for oid in set(oids) if not self.git.odb.exists(oid)}

    def _is_one_of_many(self, kind: str) -> bool:
        self._source.trips[kind] += 1
        return self._source.trips[kind] > _EXACT_TRIPS

    def _tips(self) -> set[str]:
        """Returns the commits of all branches, pull requests and tags."""
        tips = set()
        for name in self.git.references:
            with suppress(InputError):
                tips.add(self.resolve(name))
        return tips

    def _pull_requests(self) -> Iterator[tuple[str, str]]:
        """Yields the base and the head of each pull request that has been fetched."""
        for head, ref in self._source.pull_requests.items():
            with suppress(InputError):
                yield self.resolve(ref), self.resolve(head)

    def _history(self, commits: Iterable[str], since: str | None = None) -> Iterator[str]:
        """Yields these commits and their ancestors, newest first, and none from before ``since``."""
        walker = self.git.walk(None)
        for commit in commits:
            walker.push(commit)
        for parent in self.git[since].peel(pygit2.Commit).parent_ids if since else ():
            walker.hide(parent)
        return (str(commit.id) for commit in walker)

    def _texts_like(self, path: str, oid: str) -> set[str]:
        """Returns the blob ids of the settings, or of the policies and directories, of every tip.

        If the file is in none of them, the history is being read. Then the commits back to it count too,
        and as many again, so that a walk in either direction takes few trips.
        """
        top, seen, found = path.partition("/")[0], set[pygit2.Oid](), set[str]()

        def take(commit: str) -> None:
            if path == SETTINGS_FILE:
                found.update(f.digest for f in self.tree(commit).under(path).values() if f.kind == "file")
            elif top in (root := self.git[commit].peel(pygit2.Tree)):
                found.update(self._texts_in(root[top], seen))

        with git_errors("read the history"):
            for commit in (tips := self._tips()):
                take(commit)
            if oid not in found:
                history, walked = self._history(tips), 0
                while oid not in found and (commit := next(history, "")):
                    take(commit)
                    walked += 1
                for commit in islice(history, max(walked, _OLDER_COMMITS)):
                    take(commit)
        return found

    def _texts_in(self, top: pygit2.Object, seen: set[pygit2.Oid]) -> Iterator[str]:
        """Yields the ids of the small files in a tree. A folder that commits share is listed once."""
        pending = [top]
        while pending:
            entry = pending.pop()
            if entry.filemode == FileMode.TREE and entry.id not in seen:
                seen.add(entry.id)
                pending += self.git[entry.id].peel(pygit2.Tree)
            elif entry.filemode not in (FileMode.TREE, FileMode.COMMIT) and _is_text(entry.name or ""):
                yield str(entry.id)

    def _corpora_beside(self, origin: Listing | None) -> Iterator[str]:
        """Yields the ids of a listing's corpora. Without the prover, a release reads later commits' too."""
        if origin is None:
            return
        found = snapshot(origin)
        snapshots = [found]
        if not found.settings.proves_every_set and isinstance(origin, Tree):
            branches = [self.resolve(name) for name in self.git.references if name.startswith("refs/heads/")]
            with git_errors("read the history"):
                later = set(self._history(branches, origin.commit))
            snapshots += (snapshot(self.tree(each)) for each in later if origin.commit in later)
        yield from (file.digest for each in snapshots for file in each.with_role("corpus"))

    def _later_corpora(self) -> Iterator[str]:
        """Yields the ids of the corpora that the pull requests change or have in their bases."""
        pairs = list(self._pull_requests()) if self._is_one_of_many("corpora") else []
        bases = {base: snapshot(self.tree(base)) for base in {base for base, _ in pairs}}
        yield from (file.digest for each in bases.values() for file in each.with_role("corpus"))
        for base, head in pairs:
            folder = f"{bases[base].settings.corpora}/"
            with suppress(InputError):
                for path, delta in changes(self, self.merge_base(base, head), head).items():
                    is_file = delta.new_file.mode in (FileMode.BLOB, FileMode.BLOB_EXECUTABLE)
                    if is_file and path.startswith(folder) and stem_of(path, reader.SUFFIXES) is not None:
                        yield str(delta.new_file.id)


def _is_text(path: str) -> bool:
    """Whether its name is that of a small file: a policy, guarantees, the directory or a leftover."""
    is_directory_file = path.rpartition("/")[2].lower() == DIRECTORY_FILE
    return bool(language_of(path) or owner_of(path)) or is_told_by_content(path) or is_directory_file

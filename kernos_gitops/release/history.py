"""This module answers a release's questions about commits and version tags from a real repository."""

import copy
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from datetime import UTC, datetime
from functools import cache, cached_property, lru_cache

import pygit2

from kernos_gitops.api import Analysis, guarantees_of_set
from kernos_gitops.config.settings import SETTINGS_FILE
from kernos_gitops.config.side_reader import read_side
from kernos_gitops.core.errors import InputError, OutsideError
from kernos_gitops.git.change import between, merged
from kernos_gitops.git.repository import Repository, git_errors
from kernos_gitops.git.snapshot import snapshot
from kernos_gitops.git.tagging import create_tags
from kernos_gitops.git.versions import Versions, tag_name
from kernos_gitops.impact.model import Impact
from kernos_gitops.release import message
from kernos_gitops.release.evidence import Evidence
from kernos_gitops.release.outline import Outline
from kernos_gitops.release.sources import CommitFacts, Tag

_KEPT = 32
"""Sides and impacts are large, so only the last few stay in memory."""
_LAST_SECOND = 253_402_300_799
"""This is the end of the year 9999. Git takes later dates, and Python does not."""


class GitHistory:
    """This is the ``History`` of a clone. Its tags stay as they were when first asked for."""

    def __init__(self, repository: Repository) -> None:
        self.repository, self._versions = repository, Versions(repository)
        self._outlines: dict[object, Outline] = {}
        self._folders: dict[object, tuple[str, str]] = {}
        self._version_of = cache(self._versions.version_of)
        self._snapshot = lru_cache(_KEPT)(lambda commit: snapshot(repository.tree(commit)))
        self.side = lru_cache(_KEPT)(lambda commit: read_side(self._snapshot(commit), self._version_of))
        self._assessed = lru_cache(_KEPT)(self._assess)
        self.guarantees = lru_cache(_KEPT)(
            lambda commit, name: guarantees_of_set(repository, self.side(commit), name)
        )
        self._assessed_merge = lru_cache(_KEPT)(self._assess_merge)
        self._lost: tuple[str, ...] = ()
        self.outline = cache(self._outline)
        self.contains = cache(self._contains)
        self.chain, self.bypassed = cache(self._chain), cache(self._bypassed)
        self._first_parents = cache(self._walk_first_parents)

    @cached_property
    def tags(self) -> dict[str, list[Tag]]:
        numbers = self._versions.numbers
        return {name: [self._tag(name, number) for number in numbers[name]] for name in numbers}

    def ancestors(self, commit: str) -> Iterator[str]:
        with git_errors("read the history"):
            for each in self.repository.git.walk(commit, pygit2.enums.SortMode.TOPOLOGICAL):
                yield str(each.id)

    def commit_facts(self, commit: str) -> CommitFacts | None:
        with git_errors("read the history"):
            found = self.repository.git.get(commit)
        return _facts_of(found) if isinstance(found, pygit2.Commit) else None

    def brought(self, base: str, head: str) -> list[CommitFacts]:
        with git_errors("read the history"):
            return list(map(_facts_of, self.repository.commits(base, head)))

    def fingerprint(self, commit: str) -> object:
        with git_errors("read the history"):
            tree = self.repository.git[commit].peel(pygit2.Tree)
            settings = _id_at(tree, SETTINGS_FILE)
            if settings not in self._folders:
                found = self._snapshot(commit).settings
                self._folders[settings] = found.policies, found.corpora
            return settings, *(_id_at(tree, folder) for folder in self._folders[settings])

    def digest(self, commit: str, name: str) -> str | None:
        file = self._versions.file_at(commit, name)
        return file.digest if file else None

    def guarantee_digests(self, commit: str) -> dict[str, str]:
        return {file.path: file.digest for file in self._snapshot(commit).with_role("guarantees")}

    def touches(self, base: str, head: str) -> bool:
        return self._snapshot(base).files != self._snapshot(head).files

    def assess(self, base: str, head: str, *, guarantees: bool = True) -> Impact | InputError:
        return self._assessed(base, head, guarantees, self._lost)

    def assess_merge(self, base: str, head: str) -> Impact | InputError:
        return self._assessed_merge(base, head, self._lost)

    def as_of(self, commit: str) -> "GitHistory":
        lost = self._snapshot(commit).settings.lost_objects
        if lost == self._lost:
            return self
        view = copy.copy(self)  # It shares every cache.
        view.tags, view._lost = self.tags, lost
        return view

    def has_lost_object(self, commit: str) -> bool:
        corpora = self._snapshot(commit).with_role("corpus") if self._lost else ()
        return any((pointer := file.pointer()) and pointer.oid in self._lost for file in corpora)

    def without_downloads(self) -> AbstractContextManager[None]:
        return self.repository.lfs.without_downloads()

    def write_tag(self, evidence: Evidence, now: datetime) -> str:
        """Writes the tag's object, without a ref, and gives its id."""
        tagger = f"kernos-gitops <kernos-gitops@localhost> {int(now.timestamp())} +0000"
        head = f"object {evidence.commit}\ntype commit\ntag {evidence.tag}\ntagger {tagger}\n"
        with git_errors(f"write the tag {evidence.tag}"):
            content = f"{head}\n{message.write(evidence)}".encode()
            return str(self.repository.git.write(pygit2.enums.ObjectType.TAG, content))

    def add_tags(self, versions: Sequence[Evidence], now: datetime) -> None:
        """Makes all or none, and never replaces one."""
        create_tags(self.repository, {each.tag: self.write_tag(each, now) for each in versions})

    def _tag(self, policy: str, version: int) -> Tag:
        name, git = tag_name(policy, version), self.repository.git
        try:
            commit = self._versions.commit(policy, version)
        except InputError:
            cause = f"the tag {name} is on no commit"
            raise InputError.at(None, cause, hint="have an admin delete it") from None
        with git_errors(f"read the tag {name}"):
            target, seconds, text = git.revparse_single(f"refs/tags/{name}"), 0, b""
            if isinstance(target, pygit2.Tag):
                seconds, text = target.tagger.time if target.tagger else 0, target.raw_message or b""
            seconds = seconds or git[commit].peel(pygit2.Commit).commit_time
        return Tag(name, policy, version, commit, str(target.id), text, _date(seconds))

    def _outline(self, commit: str) -> Outline:
        """Returns the commit's outline. Most commits share one: corpora count only with the prover off."""
        found = self._snapshot(commit)
        proves = found.settings.proves_every_set
        files = found.files.items()
        key = tuple((p, f.digest, f.kind) for p, f in files if not (proves and found.roles[p] == "corpus"))
        if key not in self._outlines:
            self._outlines[key] = Outline.of(self.side(commit))
        return self._outlines[key]

    def _assess(self, base: str, head: str, guarantees: bool, lost: tuple[str, ...]) -> Impact | InputError:
        """Assesses a step. Steps share their sides, since naming a side's versions goes through every tag."""
        change = between(self.repository, base, head)
        before, after = (
            self.side(commit) if not found.settings_problems else read_side(found, self._version_of)
            for commit, found in ((base, change.before), (head, change.after))
        )
        try:
            return Analysis(change, (before, after)).assess(guarantees=guarantees, lost_objects=lost)
        except InputError as error:
            return error

    def _assess_merge(self, base: str, head: str, lost: tuple[str, ...]) -> Impact | InputError:
        try:
            return Analysis(merged(self.repository, base, head)).assess(lost_objects=lost)
        except InputError as error:
            return error

    def _contains(self, commit: str, other: str) -> bool:
        git = self.repository.git
        if git.is_shallow:
            raise OutsideError(
                "the clone is too shallow to show what was released; run `git fetch --unshallow`"
            )
        with git_errors("read the history"):
            known = all(isinstance(git.get(each), pygit2.Commit) for each in (commit, other))
            return known and (commit == other or git.descendant_of(commit, other))

    def _chain(self, start: str, end: str) -> list[str]:
        """Follows first parents. They miss ``start`` if someone pushed their own merge of the branch."""
        line, fork = self._first_parents(start, end)
        return [start, *(each for each in line if fork == start or self.contains(each, start))]

    def _bypassed(self, start: str, end: str) -> list[str]:
        line, fork = self._first_parents(start, end)
        left_out = [each for each in line if fork != start and not self.contains(each, start)]
        return [fork, *left_out] if fork and left_out else left_out

    def _walk_first_parents(self, start: str, end: str) -> tuple[list[str], str]:
        """Returns those of ``end`` that ``start`` lacks, oldest first, and the one before them, if any."""
        with git_errors("read the history"):
            walker = self.repository.git.walk(end)
            walker.hide(start)
            later = {str(commit.id): commit.parent_ids for commit in walker}
        chain, commit = [], end
        while commit in later:
            chain.append(commit)
            commit = str(later[commit][0]) if later[commit] else ""
        return chain[::-1], commit


def _date(seconds: int) -> datetime:
    return datetime.fromtimestamp(min(max(seconds, 0), _LAST_SECOND), UTC)


def _facts_of(commit: pygit2.Commit) -> CommitFacts:
    author = b"%s <%s>" % (commit.author.raw_name, commit.author.raw_email)
    who, said = (text.decode(errors="replace") for text in (author, commit.raw_message))
    return CommitFacts(who, _date(commit.commit_time), said, len(commit.parent_ids) > 1)


def _id_at(tree: pygit2.Tree, path: str) -> object:
    return (tree[path].id, tree[path].filemode) if path in tree else None

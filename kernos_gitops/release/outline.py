"""Reduces a commit's governed files to values that can be compared without replaying anything."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import TypeAlias

from kernos_gitops.config.side import GuaranteesFile, PolicyFile, Side
from kernos_gitops.core.errors import InputError
from kernos_gitops.core.files import File
from kernos_gitops.core.ids import content_id
from kernos_gitops.core.lfs import LfsObjectError
from kernos_gitops.impact.comparison import corpus_content
from kernos_gitops.impact.governance import canonical_directory, canonical_settings, canonical_terms

ChangedThing: TypeAlias = tuple[str, str]
"""It names, by a kind and a name, something that a step can change and a later step restore."""
OutlineView: TypeAlias = dict[ChangedThing, object]


@dataclass(frozen=True)
class Outline:
    """An outline tells cheaply whether two commits differ in anything that could need a review."""

    meanings: dict[str, str]
    digests: dict[str, str]
    """Both go by policy name. A meaning ignores comments and layout; a digest does not."""
    sets: dict[str, tuple[str, ...]]
    governance: OutlineView
    """It holds all that can yield a ``governance`` item."""
    corpora: dict[str, tuple[File, ...]]
    """These are the corpora of each set whose prover is off."""

    @classmethod
    def of(cls, side: Side) -> Outline:
        sets = {name: tuple(member.name for member in each.members) for name, each in side.sets.items()}
        governance: OutlineView = {
            ("settings", ""): content_id("settings", canonical_settings(side.settings), side.settings_broken),
            ("directory", ""): content_id("directory", canonical_directory(side.directory)),
        }
        for name, each in side.sets.items():
            if name in side.settings.sets:
                governance["members", name] = sets[name]
            if not each.prove:
                governance["cases", name] = content_id("cases", sorted(map(corpus_content, each.corpora)))
        for file in side.guarantees:
            governance["guarantees", file.file.path] = _guaranteed(file)
        return cls(
            {name: _meaning(member) for name, member in side.policies.items()},
            {name: member.file.digest for name, member in side.policies.items()},
            sets,
            governance,
            {name: each.corpora for name, each in side.sets.items() if not each.prove},
        )

    def view(self, names: Iterable[str]) -> OutlineView:
        """Returns the meanings of these policies, and the governance."""
        return self.governance | {("policy", name): self.meanings.get(name) for name in names}

    def peers(self, name: str) -> set[str]:
        """Returns the policies that share a set with this one."""
        return {peer for members in self.sets.values() if name in members for peer in members}

    def keeps_cases_of(self, earlier: Outline, subject: ChangedThing) -> bool:
        """Whether the subject is a set's cases, and its files were only added to."""
        kind, name = subject
        if kind != "cases" or name not in earlier.corpora or name not in self.corpora:
            return False
        files = {file.path: file for file in self.corpora[name]}
        return all(old.path in files and _extends(files[old.path], old) for old in earlier.corpora[name])


def differing(before: OutlineView, after: OutlineView) -> set[ChangedThing]:
    return {subject for subject in before.keys() | after.keys() if before.get(subject) != after.get(subject)}


def parts(side: Side, subject: ChangedThing) -> set[object]:
    """Returns the rules, settings, people or guarantees of a subject. Other subjects have no parts."""
    kind, name = subject
    if kind == "settings":
        return set(canonical_settings(side.settings).items())
    if kind == "directory":
        return {(user, *facts) for user, facts in canonical_directory(side.directory).items()}
    if kind == "guarantees":
        return {said for each in side.guarantees if each.file.path == name for said in each.said}
    return set(rules_of(side, name)) if kind == "policy" else set()


def keys(side: Side, subject: ChangedThing) -> set[str]:
    """Returns the names of the settings that are stated, or the ids of the people. Nothing else has keys."""
    kind, _ = subject
    if kind == "settings":
        return set(canonical_settings(side.settings))
    return set(side.directory.users) if kind == "directory" else set()


def rules_of(side: Side, name: str) -> list[str]:
    """Returns a policy's rules in their canonical form. One that is missing or cannot be read has none."""
    member = side.policies.get(name)
    return member.policy.canonical.split("\n") if member and member.policy else []


def _extends(new: File, old: File) -> bool:
    if new.digest == old.digest:
        return True
    if not old.path.endswith(".jsonl"):
        return False
    # If one cannot be read, the step is assessed in full, and that says why.
    with suppress(InputError, LfsObjectError), old.open() as before, new.open() as after:
        last = b"\n"
        while chunk := before.read(1 << 20):
            if after.read(len(chunk)) != chunk:
                return False
            last = chunk
        return last.endswith(b"\n")
    return False


def _guaranteed(file: GuaranteesFile) -> str:
    if file.faults:
        return file.file.digest
    return content_id("guarantees", file.said, file.states_review and list(map(canonical_terms, file.review)))


def _meaning(member: PolicyFile) -> str:
    if member.policy is None:
        return member.file.digest
    return content_id("policy", member.language.name, member.policy.canonical)

"""Defines the JSON in a version's tag. It is stored data that never changes; see docs/releases.md."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable
from datetime import datetime
from typing import Annotated, Literal, TypeAlias

import msgspec

from kernos_gitops.config.side import Side
from kernos_gitops.core.files import File
from kernos_gitops.core.values import Json

SCHEMA = "kernos-gitops.evidence/2"
FIRST_SCHEMA = "kernos-gitops.evidence/1"
"""Tags of this format are read, and no longer written. They have the ids of scheme 1, and lack some keys."""

CommitId: TypeAlias = Annotated[str, msgspec.Meta(pattern=r"^[0-9a-f]{40}\Z")]
Moment: TypeAlias = Annotated[datetime, msgspec.Meta(tz=True)]


class _Stored(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    pass


class Digest(_Stored, frozen=True):
    """A digest covers the paths and contents of any number of files."""

    files: int
    sha256: str

    @classmethod
    def of(cls, files: Iterable[File]) -> Digest:
        lines = sorted({f"{file.digest} {file.path}\n".encode(errors="surrogateescape") for file in files})
        return cls(len(lines), hashlib.sha256(b"".join(lines)).hexdigest())


class Content(_Stored, frozen=True):
    """Describes a policy at a commit. Without a file, the policy was deleted."""

    file: str | None
    language: str | None
    sha256: str | None
    policies: Digest
    corpora: Digest
    """This and ``policies`` cover the sets that hold the policy."""

    @classmethod
    def of(cls, side: Side, name: str) -> Content:
        sets = [each for each in side.sets.values() if any(member.name == name for member in each.members)]
        policies = Digest.of(member.file for each in sets for member in each.members)
        corpora = Digest.of(file for each in sets for file in each.corpora)
        if (member := side.policies.get(name)) is None:
            return cls(None, None, None, policies, corpora)
        with member.file.open() as stream:
            sha256 = hashlib.file_digest(stream, "sha256").hexdigest()
        return cls(member.file.path, member.language.name, sha256, policies, corpora)


class Provenance(_Stored, frozen=True):
    """Says who wrote a merged step, who merged or pushed it, and when."""

    commit_authors: tuple[str, ...]
    committed_at: Moment
    """This and ``commit_authors`` are what the commits say of themselves."""
    author: str | None = None
    merged_by: str | None = None
    merged_at: Moment | None = None
    """This and the two logins come from the forge. Each is None if it did not say, or was not asked."""


class MergedStep(_Stored, frozen=True):
    """A merged step is a merged pull request or, without one, a commit that was pushed directly."""

    base: CommitId
    head: CommitId
    pull_request: int | None = None
    issue: int | None = None
    provenance: Provenance | msgspec.UnsetType = msgspec.UNSET
    """It is added when the step goes into a tag. The first format lacks it."""

    @property
    def label(self) -> str:
        return f"pull request #{self.pull_request}" if self.pull_request else f"direct push {self.head[:12]}"


class SetEntry(_Stored, frozen=True):
    name: str
    id: str
    items: tuple[str, ...]
    cases: int
    proof: str


class ItemEntry(_Stored, frozen=True):
    id: str
    kind: str
    set: str | None
    direction: str | None
    count: int
    sentence: str
    details: tuple[str, ...] | msgspec.UnsetType = msgspec.UNSET
    """A ``governance`` item says here what changed, unless its step's ``directory`` does."""


class PersonEntry(_Stored, frozen=True):
    role: str | None
    manager: str | None
    login: str | None


class UserChange(_Stored, frozen=True):
    """Holds a user's entry in the directory before and after a step. None means that there is no entry."""

    user: str
    before: PersonEntry | None
    after: PersonEntry | None


class DirectoryChange(_Stored, frozen=True):
    users: tuple[UserChange, ...]
    omitted: int
    """This many more users changed than a tag has room for."""


class RecordedActor(msgspec.Struct, frozen=True):
    id: str
    role: str | None


class Decided(msgspec.Struct, frozen=True):
    """Holds the payload of a record of the kind ``approval.decided``."""

    approval_id: str
    decision: str
    actor: RecordedActor
    login: str
    reason: str
    basis: Literal["writer", "approver", "escalation", "admin", "self"]
    comment: str
    late: bool
    ts: Moment
    """The time comes from the record around the payload."""
    teams: tuple[str, ...] = ()
    """The forge listed the person in these teams, of those that the item's requirement names."""


class EndingEntry(_Stored, frozen=True):
    """Holds the approval or the dismissal that ended a rejection."""

    login: str
    reason: str
    ts: Moment
    comment: str


class RejectionEntry(_Stored, frozen=True):
    ids: Annotated[tuple[str, ...], msgspec.Meta(min_length=1)]
    login: str
    reason: str
    ts: Moment
    comment: str
    state: Literal["lifted", "dismissed", "lost_access"]
    ended_by: EndingEntry | None


class StepEntry(_Stored, frozen=True, rename={"merged_steps": "landings"}):
    base: CommitId
    head: CommitId
    merged_steps: Annotated[tuple[MergedStep, ...], msgspec.Meta(min_length=1)]
    sets: tuple[SetEntry, ...]
    items: tuple[ItemEntry, ...]
    records: tuple[dict[str, Json], ...]
    rejections: tuple[RejectionEntry, ...] | msgspec.UnsetType = msgspec.UNSET
    directory: DirectoryChange | msgspec.UnsetType | None = msgspec.UNSET
    """Only the first format lacks this key and ``rejections``."""

    @property
    def label(self) -> str:
        return ", ".join(merged.label for merged in self.merged_steps)

    def __post_init__(self) -> None:
        """Checks what we read from the records. They stay as they were written, for their hashes."""
        self.decisions()
        self.started()
        later: list[object] = [self.directory, *(merged.provenance for merged in self.merged_steps)]
        later += [item.details for item in self.items if self.is_first_format]
        if any((each is msgspec.UNSET) != self.is_first_format for each in later):
            raise ValueError("a step mixes the keys of two formats")

    @property
    def is_first_format(self) -> bool:
        return self.rejections is msgspec.UNSET

    def dismissals(self) -> list[EndingEntry]:
        return [
            each.ended_by for each in self.rejections or () if each.ended_by and each.state == "dismissed"
        ]

    def started(self) -> datetime | None:
        """Returns when the review was asked for."""
        return msgspec.convert(self.records[0].get("ts"), Moment) if self.records else None

    def decisions(self, item: str | None = None) -> list[Decided]:
        found = (
            msgspec.convert(
                msgspec.convert(record.get("payload"), dict[str, Json]) | {"ts": record.get("ts")}, Decided
            )
            for record in self.records
            if record.get("kind") == "approval.decided"
        )
        return [decided for decided in found if item in (None, decided.approval_id)]


class GuaranteeEntry(_Stored, frozen=True):
    """Records how a guarantee or an example fared in one set, at the version's commit."""

    name: str
    kind: Literal["guarantee", "example"]
    file: str
    set: str
    id: str
    """It covers what the guarantee says, in normal form."""
    says: str
    state: Literal["holds", "unknown"]


class Since(_Stored, frozen=True):
    """Names the release at which the steps start."""

    tag: str
    commit: CommitId


class Evidence(_Stored, frozen=True):
    """The evidence says what a version holds, and who approved each step since the release before."""

    schema: str
    policy: str
    version: int
    commit: CommitId
    content: Content
    previous: int | None
    since: Since | None
    """None marks a baseline, which nobody reviewed."""
    steps: tuple[StepEntry, ...]
    guarantees: tuple[GuaranteeEntry, ...] | msgspec.UnsetType = msgspec.UNSET
    """Only the first format lacks this key."""

    def __post_init__(self) -> None:
        if (self.guarantees is msgspec.UNSET) != self.is_first_format:
            raise ValueError("its guarantees are not of the format that it names")
        if any(step.is_first_format != self.is_first_format for step in self.steps):
            raise ValueError("its steps are not of the format that it names")

    @property
    def is_first_format(self) -> bool:
        return self.schema == FIRST_SCHEMA

    @property
    def tag(self) -> str:
        return f"policy/{self.policy}/v{self.version}"

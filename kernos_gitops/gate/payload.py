"""This module reads the little that the gate takes from an event: which pull request or commit is meant."""

from pathlib import Path

import msgspec

from kernos_gitops.core.errors import InputError
from kernos_gitops.core.values import Json
from kernos_gitops.forges.shapes import Sha


class _EventHead(msgspec.Struct):
    sha: Sha | None = None


class _EventPull(msgspec.Struct):
    number: int | None = None
    head: _EventHead | None = None


class _EventIssue(msgspec.Struct):
    number: int
    state: str | None = None
    pull_request: Json = None


class _EventComment(msgspec.Struct):
    body: str | None = None


class _WorkflowRun(msgspec.Struct):
    head_sha: Sha


class _MergeGroupEvent(msgspec.Struct):
    head_sha: Sha
    base_ref: str
    head_ref: str = ""


class Payload(msgspec.Struct):
    number: int | None = None
    changes: dict[str, Json] | None = None
    pull_request: _EventPull | None = None
    issue: _EventIssue | None = None
    comment: _EventComment | None = None
    workflow_run: _WorkflowRun | None = None
    merge_group: _MergeGroupEvent | None = None
    ref: str | None = None
    before: str | None = None
    after: str | None = None
    deleted: bool = False


def read_payload(path: Path) -> Payload:
    try:
        return msgspec.json.decode(path.read_bytes(), type=Payload)
    except OSError as error:
        raise InputError.at(str(path), f"the event cannot be read: {error.strerror}") from None
    except (msgspec.DecodeError, UnicodeError) as error:
        raise InputError.at(str(path), f"this is not a workflow's event: {error}") from None

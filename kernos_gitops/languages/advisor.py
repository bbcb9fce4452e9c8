"""What a language does for the people who write it: ``check``, ``explain`` and ``coverage``."""

from __future__ import annotations

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal, Protocol, TypeAlias

import msgspec

from kernos_gitops.core.approvers import Approver
from kernos_gitops.core.errors import Problem
from kernos_gitops.core.values import FieldPath, Json, look_up
from kernos_gitops.corpus.cases import Rows
from kernos_gitops.languages.interface import Clause, Policy

Severity: TypeAlias = Literal["error", "warning", "note"]
ApproverLookUp: TypeAlias = Callable[[Approver], tuple[str, str] | None]
"""It returns a cause and a hint if the directory has nobody for the approver."""
TraceState: TypeAlias = Literal["matches", "nearly", "misses"]


class Finding(msgspec.Struct, frozen=True):
    code: str
    """A key of ``authoring.codes.CODES``."""
    problem: Problem
    severity: Severity = "warning"


@dataclass
class CorpusSurvey:
    """What some corpora hold. A language records only what its own ``lint`` will ask."""

    types: dict[FieldPath, set[type]] = field(default_factory=lambda: defaultdict(set))
    """The fields that some row carries, with the types of their values."""
    words: dict[FieldPath, set[str]] = field(default_factory=lambda: defaultdict(set))
    """The strings in fields that hold names."""

    def absorb(self, other: CorpusSurvey) -> None:
        for path, types in other.types.items():
            self.types[path] |= types
        for path, words in other.words.items():
            self.words[path] |= words


class TraceStep(msgspec.Struct, frozen=True):
    """One test that a clause makes of a case."""

    text: str
    holds: bool | None
    """None if the case gives it nothing to go by."""
    values: dict[str, str | None]
    """By dotted path, the fields that it read, as JSON text; None for one that is missing."""


def shown_values(case: Json, paths: Iterable[FieldPath]) -> dict[str, str | None]:
    """These fields of a case, as ``Step.values`` holds them."""
    parents = ((path, look_up(case, path[:-1])) for path in paths)
    return {
        ".".join(path): json.dumps(parent[path[-1]], ensure_ascii=False)
        if type(parent) is dict and path[-1] in parent
        else None
        for path, parent in parents
    }


class Trace(msgspec.Struct, frozen=True):
    """How a clause fared on one case."""

    clause: Clause
    state: TraceState
    steps: tuple[TraceStep, ...]


@dataclass(frozen=True)
class ClauseCounter:
    """Counts the cases for each clause of a set."""

    written: Sequence[Clause]
    """The rules or constraints, in the order of the source."""
    implied: Sequence[Clause]
    """Whatever else can decide a case, such as the default."""
    count: Callable[[Rows], tuple[Counter[str], Counter[str]]]
    """By clause key: the rows that it matches, and those that it decides."""


class Advisor(Protocol):
    def surveyor(self, policies: Sequence[Policy], survey: CorpusSurvey) -> Callable[[Rows], Counter[str]]:
        """A function that validates rows, adds them to the survey, and counts oddities as ``Tally`` does."""

    def lint(
        self, policy: Policy, source: str, survey: CorpusSurvey, look_up: ApproverLookUp | None
    ) -> Iterable[Finding]:
        """The likely mistakes in one policy."""

    def idle_clauses(self, policies: Sequence[Policy]) -> Iterable[tuple[Finding, range]]:
        """The clauses of a set that are proved never to decide, each with its lines."""

    def traces(self, policies: Sequence[Policy], row: bytes) -> list[Trace]:
        """For a valid row, every clause, in the order of precedence."""

    def meter(self, policies: Sequence[Policy]) -> ClauseCounter: ...

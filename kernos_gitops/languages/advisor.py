"""This module is the interface through which ``check``, ``explain`` and ``coverage`` see a language."""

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
    """A finding is one thing that ``check`` reports."""

    code: str
    """It is a key of ``authoring.codes.CODES``."""
    problem: Problem
    severity: Severity = "warning"


@dataclass
class CorpusSurvey:
    """This records what some corpora hold. A language records only what its own ``lint`` will ask."""

    types: dict[FieldPath, set[type]] = field(default_factory=lambda: defaultdict(set))
    """This holds the fields that some row carries, with the types of their values."""
    words: dict[FieldPath, set[str]] = field(default_factory=lambda: defaultdict(set))
    """This holds the strings in fields that hold names."""

    def absorb(self, other: CorpusSurvey) -> None:
        for path, types in other.types.items():
            self.types[path] |= types
        for path, words in other.words.items():
            self.words[path] |= words


class TraceStep(msgspec.Struct, frozen=True):
    """A step is one test that a clause makes of a case."""

    text: str
    holds: bool | None
    """Whether the test holds. It is None if the case gives it nothing to go by."""
    values: dict[str, str | None]
    """This gives each field that it read, by dotted path, as JSON text, or None if it is missing."""


def shown_values(case: Json, paths: Iterable[FieldPath]) -> dict[str, str | None]:
    """Returns these fields of a case, as ``TraceStep.values`` holds them."""
    parents = ((path, look_up(case, path[:-1])) for path in paths)
    return {
        ".".join(path): json.dumps(parent[path[-1]], ensure_ascii=False)
        if type(parent) is dict and path[-1] in parent
        else None
        for path, parent in parents
    }


class Trace(msgspec.Struct, frozen=True):
    """A trace shows how a clause fared on one case."""

    clause: Clause
    state: TraceState
    steps: tuple[TraceStep, ...]


@dataclass(frozen=True)
class ClauseCounter:
    """Counts the cases for each clause of a set."""

    written: Sequence[Clause]
    """These are the rules or constraints, in the order of the source."""
    implied: Sequence[Clause]
    """These are whatever else can decide a case, such as the default."""
    count: Callable[[Rows], tuple[Counter[str], Counter[str]]]
    """It returns, by clause key, how many rows each clause matches and how many it decides."""


class Advisor(Protocol):
    """A language implements this for the people who write it. No decision or id depends on it."""

    def surveyor(self, policies: Sequence[Policy], survey: CorpusSurvey) -> Callable[[Rows], Counter[str]]:
        """Returns a function that checks rows, adds them to the survey, and returns their type warnings."""

    def lint(
        self, policy: Policy, source: str, survey: CorpusSurvey, look_up: ApproverLookUp | None
    ) -> Iterable[Finding]:
        """Returns the likely mistakes in one policy. ``look_up`` is None if the directory lists nobody."""

    def idle_clauses(self, policies: Sequence[Policy]) -> Iterable[tuple[Finding, range]]:
        """Returns the clauses of a set that are proved never to decide, with their lines."""

    def traces(self, policies: Sequence[Policy], row: bytes) -> list[Trace]:
        """Returns how every clause fares on a valid row, in the order of precedence."""

    def meter(self, policies: Sequence[Policy]) -> ClauseCounter:
        """Returns the clauses of a set, with a function that counts the rows of each for ``coverage``."""

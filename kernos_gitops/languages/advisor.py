"""This module is the interface through which ``check``, ``explain`` and ``coverage`` see a language."""

from __future__ import annotations

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Generic, Literal, NamedTuple, TypeAlias, TypeVar

import msgspec

from kernos_gitops.core.approvers import Approver
from kernos_gitops.core.errors import Problem
from kernos_gitops.core.values import FieldPath, Json, look_up
from kernos_gitops.corpus.cases import Rows
from kernos_gitops.languages.interface import Clause, Policy
from kernos_gitops.languages.vocabulary import Vocabulary

P = TypeVar("P", bound=Policy)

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
    vocabularies: dict[FieldPath, Vocabulary] = field(default_factory=lambda: defaultdict(Vocabulary))
    """This holds the strings in the custom fields that a policy compares with strings."""

    def absorb(self, other: CorpusSurvey) -> None:
        for path, types in other.types.items():
            self.types[path] |= types
        for path, words in other.words.items():
            self.words[path] |= words
        for path, vocabulary in other.vocabularies.items():
            self.vocabularies[path].add(vocabulary.counts)


class RowGroup(NamedTuple):
    """These are the rows of one kind of action that have one type of value in a field with a limit."""

    field: FieldPath
    kind: str | None
    type: type
    limit: int | None
    """They slip past the field's limit of this index. With None, the group has all such rows, slip or not."""


class SlipNote(NamedTuple):
    """This says that a missing or quoted value of a field slips past a rule, as so many recorded rows do."""

    field: FieldPath
    rows: int
    finding: Finding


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


@dataclass(frozen=True)
class Advisor(Generic[P]):
    """A language offers these functions to the people who write it. No decision or id depends on them."""

    surveyor: Callable[[Sequence[P], CorpusSurvey], Callable[[Rows], Counter[str]]]
    """It returns a function that checks rows, adds them to the survey, and returns their type warnings."""
    lint: Callable[[P, str, CorpusSurvey, ApproverLookUp | None], Iterable[Finding]]
    """It finds likely mistakes in a policy, given its source. The look-up is None for an empty directory."""
    idle_clauses: Callable[[Sequence[P]], Iterable[tuple[Finding, range]]]
    """It returns the clauses of a set that are proved never to decide, with their lines."""
    slip_counter: Callable[[Sequence[P]], Callable[[Rows], Counter[RowGroup]]]
    """It returns a function that counts rows for the ``slip_notes`` of a set."""
    slip_notes: Callable[[Sequence[P], CorpusSurvey, Counter[RowGroup], bool], Iterable[SlipNote]]
    """It returns a set's notes, at most one for a field. Without the prover, only recorded rows give one."""
    traces: Callable[[Sequence[P], bytes], list[Trace]]
    """It returns how every clause fares on a valid row, in the order of precedence."""
    clause_counter: Callable[[Sequence[P]], ClauseCounter]
    """It returns the clauses of a set, with a function that counts the rows of each for ``coverage``."""

"""The one interface through which the rest of the program sees a policy language."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Literal, Protocol, TypeAlias

import msgspec

from kernos_gitops.core.approvers import Approver
from kernos_gitops.core.values import FieldPath, Json
from kernos_gitops.corpus.cases import Rows

Direction: TypeAlias = Literal["loosens", "reroutes", "tightens"]
ProofVerdict: TypeAlias = Literal["equivalent", "differs", "unknown"]

DRAFT = "draft"


class Policy(Protocol):
    """A parsed policy file."""

    @property
    def name(self) -> str: ...

    @property
    def file(self) -> str: ...

    @property
    def version(self) -> str: ...

    @property
    def canonical(self) -> str:
        """What the policy says, without its name, comments or layout. Ids cover it, so it never changes."""

    @property
    def approvers(self) -> frozenset[Approver]:
        """The roles and users that it asks by name."""


class Clause(msgspec.Struct, frozen=True):
    """A part of a policy that can decide a case: a rule, a constraint, or a default."""

    key: str
    """Its place among the canonical policies of one side, such as ``finance#0``. Ids cover it."""
    label: str
    """Its name for people, such as ``finance@3#0``."""
    text: str
    file: str | None = None
    line: int | None = None
    reads: tuple[FieldPath, ...] = ()
    """The fields that a sample shows to explain it, starting with the one that names the action."""
    limits: tuple[float, ...] = ()
    """The amounts at which it changes its mind, in the units of ``Language.amounts``."""


class Decision(msgspec.Struct, frozen=True):
    """A decision as written, with the clause behind it. Many cases share one."""

    clause: Clause
    effect: str
    strictness: int
    """0 lets the agent act, 1 asks a person, 2 stops the agent."""
    approver: str | None = None
    """Of an approval: who is asked, in words."""
    sla: str | None = None
    escalation: str | None = None


class Outcome(msgspec.Struct, frozen=True):
    """What one case gets. Equal outcomes may be one object, so never change ``result``."""

    decision: Decision
    result: dict[str, Json]
    """The language's own JSON, as ``eval --json`` prints it."""


class Edit(msgspec.Struct, frozen=True):
    """A clause that was added, removed, changed or moved."""

    before: Clause | None
    after: Clause | None
    words: str
    """Such as ``cap raised from EUR 150.00 to EUR 200.00``."""


class Witness(msgspec.Struct, frozen=True):
    """A made-up case that flips, with what the real evaluator gives it on each side."""

    case: Json
    before: Outcome
    after: Outcome
    region: str | None = None
    """Where it is simple, the cases with this cause: ``payment.issue with 5,000 <= amount < 5,100``."""


class Proof(msgspec.Struct, frozen=True):
    """What the prover found out about two sides. Every proof states its verdict."""

    verdict: ProofVerdict
    witnesses: tuple[Witness, ...] = ()
    """There is one for each cause of a flip that was found."""
    unknown_reason: str | None = None
    """This says why other causes may exist. Without it, there are none."""

    def __post_init__(self) -> None:
        supported = "differs" if self.witnesses else "unknown" if self.unknown_reason else "equivalent"
        if self.verdict != supported:
            raise ValueError(f"a proof says `{self.verdict}`, but what it holds shows `{supported}`")


class PolicyPair(msgspec.Struct, frozen=True):
    """The policies of a set on both sides. A side is empty where its policies were added or deleted."""

    before: tuple[Policy, ...]
    after: tuple[Policy, ...]


class ReplayResult(msgspec.Struct):
    """What a batch of rows showed for one pair."""

    flips: list[tuple[int, Outcome, Outcome]] = []
    """The index of each row that flips, ascending, with its outcome on each side."""
    reached: set[int] = set()
    """Indexes into ``Language.edits(pair)``: the edits whose clause applies to some row, on either side.
    Rows of earlier batches may count too."""
    type_warnings: Counter[str] = msgspec.field(default_factory=Counter)
    """Rows to warn of, counted by a phrase such as ``action.amount is a string, not a number``."""


class Language(Protocol):
    name: str
    """For messages and JSON: ``rules`` or ``constraints``."""
    suffixes: tuple[str, ...]
    """The endings of its files, in lower case."""
    combines: bool
    """Whether a set may hold several policies; if so, a policy also replays corpora named after none."""
    runs_on_kernel: bool

    def name_of(self, source: str, file: str) -> str:
        """The policy's name. Quick, and never fails, so that a broken file has one too."""

    def parse(self, source: str, file: str, version: str = DRAFT) -> Policy:
        """Raises ``InputError``."""

    def canonical_case(self, row: bytes) -> bytes:
        """The row with sorted keys and each value as the language reads it. Ids cover it."""

    def decider(self, policies: Sequence[Policy]) -> Callable[[Rows], tuple[list[Outcome], Counter[str]]]:
        """A function that gives each row its outcome, and counts oddities as a ``ReplayResult`` does."""

    def case_decider(self, policies: Sequence[Policy]) -> Callable[[bytes], Outcome]:
        """Returns a thread-safe function that decides one row, exactly as ``decider`` would."""

    def edits(self, pair: PolicyPair) -> list[Edit]:
        """What changed. Empty only if no case can flip."""

    def replayer(self, pairs: Sequence[PolicyPair]) -> Callable[[Rows], list[ReplayResult]]:
        """A function that validates every row and gives one tally a pair. Pairs may have no edits."""

    def prove(self, pair: PolicyPair, *, alone: bool = False) -> Proof:
        """Every cause of a flip. With ``alone``, "no clause matched" is an outcome unlike any other."""

    def describe(self, before: Decision, after: Decision, rows: Rows) -> str:
        """One sentence on rows that flip for this cause; with no rows, on cases that would."""

    def amounts(self, rows: Rows) -> list[float | None]:
        """Each row's amount of money, in whole units of its currency."""


def cause_of(before: Decision, after: Decision) -> tuple[str, str, str, str]:
    """What flips have in common when they are one item."""
    return before.clause.key, before.effect, after.clause.key, after.effect


def direction_of(before: Decision, after: Decision) -> Direction:
    if before.strictness == after.strictness:
        return "reroutes"
    return "loosens" if after.strictness < before.strictness else "tightens"

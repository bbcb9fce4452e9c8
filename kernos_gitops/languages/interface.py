"""This module is the interface through which policies of any language are read, replayed and proved."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Literal, Protocol, TypeAlias

import msgspec

from kernos_gitops.core.approvers import Approver
from kernos_gitops.core.money import Money
from kernos_gitops.core.values import FieldPath, Json
from kernos_gitops.corpus.cases import Rows

Direction: TypeAlias = Literal["loosens", "reroutes", "tightens"]
ProofVerdict: TypeAlias = Literal["equivalent", "differs", "unknown"]

DRAFT = "draft"


class Policy(Protocol):
    """This is a parsed policy file. A language is only ever handed the policies that it parsed itself."""

    @property
    def name(self) -> str: ...

    @property
    def file(self) -> str: ...

    @property
    def version(self) -> str: ...

    @property
    def canonical(self) -> str:
        """Returns what it says, without its name, comments or layout. Ids cover this, so never change it."""

    @property
    def approvers(self) -> frozenset[Approver]:
        """Returns the roles and users that it asks by name."""


class Clause(msgspec.Struct, frozen=True):
    """A clause is a part of a policy that can decide a case: a rule, a constraint, or a default."""

    key: str
    """This is its place among the canonical policies of one side, such as ``finance#0``. Old ids cover it."""
    label: str
    """This is its name for people, such as ``finance@3#0``."""
    text: str
    file: str | None = None
    line: int | None = None
    reads: tuple[FieldPath, ...] = ()
    """A sample shows these fields to explain it, starting with the one that names the action."""
    limits: tuple[float, ...] = ()
    """Its answer changes at these amounts, which are in whole units of their currency."""
    name: str | None = None
    """This is what its author calls it, in the comment above it."""


class Decision(msgspec.Struct, frozen=True):
    """This is a decision as the policy writes it, with the clause behind it. Many cases share one."""

    clause: Clause
    effect: str
    strictness: int
    """It is 0 if the agent may act, 1 if a person is asked, and 2 if the agent is stopped."""
    approver: str | None = None
    """This and the next two are the terms of an approval, in words."""
    sla: str | None = None
    escalation: str | None = None

    @property
    def terms(self) -> tuple[str | None, str | None, str | None]:
        return self.approver, self.sla, self.escalation


class Outcome(msgspec.Struct, frozen=True):
    """An outcome is what one case gets. Equal outcomes may be one object, so never change ``result``."""

    decision: Decision
    result: dict[str, Json]
    """This is the language's own JSON, as ``eval --json`` prints it."""


class Edit(msgspec.Struct, frozen=True):
    """An edit is a clause that was added, removed, changed or moved."""

    before: Clause | None
    after: Clause | None
    words: str
    """They say what happened, such as ``cap raised from EUR 150.00 to EUR 200.00``."""
    policies: tuple[str, ...] = ()
    """This names its policy, or both policies if it takes a rule from one to another."""
    reorders: bool = False
    """Whether its clause changes places with another that can match the same case."""
    subject: str | None = None
    """This names the actions that it bears on, such as ``refund, where tier is "gold"``."""

    @property
    def title(self) -> str:
        return f"{self.subject}: {self.words}" if self.subject else self.words[:1].upper() + self.words[1:]

    @property
    def reads(self) -> tuple[FieldPath, ...]:
        """Returns the fields that its clause reads on either side."""
        return tuple(path for clause in (self.before, self.after) if clause for path in clause.reads)


class Witness(msgspec.Struct, frozen=True):
    """A witness is a made-up case that flips, with what the real evaluator gives it on each side."""

    case: Json
    before: Outcome
    after: Outcome
    region: str | None = None
    """It describes the cases with this cause, if simple: ``payment.issue with 5,000 <= amount < 5,100``."""
    complete: bool = True
    """Whether the witnesses for its pair of effects show every approver, SLA and escalation that occurs."""
    amounts: str | None = None
    """All cases with its pair of effects are proved to keep to these bounds: ``over 500 and up to 1,000``."""


class EditProof(msgspec.Struct, frozen=True):
    """This is what the prover found out about one edit."""

    witnesses: tuple[Witness, ...] = ()
    """There is at least one for each pair of effects between which a flip is blamed on the edit."""
    shown_by: int | None = None
    """For an edit without witnesses, this is the edit that is blamed for a flip in which it has a part."""
    alone: Witness | None = None
    """This is a case that it flips only in its policy taken alone. Beside witnesses, it is a loosening."""
    doubt: str | None = None
    """This says why there may be more. Without it, there is none."""


class Proof(msgspec.Struct, frozen=True):
    """This is what the prover found out about two sides. Every proof states its verdict."""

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
    """This holds a set's policies on both sides. A side is empty where they were added or deleted."""

    before: tuple[Policy, ...]
    after: tuple[Policy, ...]


class ReplayResult(msgspec.Struct):
    """This is what a batch of rows showed for one pair."""

    flips: list[tuple[int, Outcome, Outcome]] = []
    """This holds the index of each row that flips, ascending, with its outcome on each side."""
    blamed: list[int] = []
    """This holds, for each flip, the index of the edit that it is blamed on."""
    reached: set[int] = set()
    """These index the edits of ``Language.edits(pair)`` whose clause applies to some row, on either side.
    Rows of earlier batches may count too."""
    type_warnings: Counter[str] = msgspec.field(default_factory=Counter)
    """This counts the rows to warn of, by a phrase such as ``action.amount is a string, not a number``."""


class Language(Protocol):
    """A policy language implements this, and is listed in ``registry.py`` and ``advisors.py``.

    Whatever is handed rows raises ``BadRow`` for one that it cannot read.
    """

    name: str
    """Messages, JSON and ids call the language by this, such as ``rules``."""
    suffixes: tuple[str, ...]
    """Its files have these endings, written in lower case."""
    combines: bool
    """Whether a set may hold several policies. If so, each also replays corpora whose name fits no policy."""
    amount_field: FieldPath
    """A case holds its amount of money here."""
    counts_minor_units: bool
    """Whether that field counts a currency's minor units, such as cents."""

    def name_of(self, source: str, file: str) -> str:
        """Returns the policy's name without parsing it. It must never fail: a broken file has a name too."""

    def parse(self, source: str, file: str, version: str = DRAFT) -> Policy:
        """Returns the policy, named as by ``name_of``, or raises ``InputError`` with the fault's place."""

    def canonical_case(self, row: bytes) -> bytes:
        """Returns the row with sorted keys and each value as the language reads it. Ids cover this."""

    def decider(self, policies: Sequence[Policy]) -> Callable[[Rows], tuple[list[Outcome], Counter[str]]]:
        """Returns a function that gives each row's outcome, and type warnings as in ``ReplayResult``."""

    def case_decider(self, policies: Sequence[Policy]) -> Callable[[bytes], Outcome]:
        """Returns a thread-safe function that decides one row as ``decider`` would, in bounded memory."""

    def edits(self, pair: PolicyPair) -> list[Edit]:
        """Returns the clauses that differ between the sides. It may be empty only if no case can flip."""

    def edit_contents(self, pair: PolicyPair) -> Callable[[int, bool], Json]:
        """Returns a function that gives, for an edit's index, all that the flips blamed on it depend on.

        If its second argument is true, that also covers the edit's policy taken alone. Ids cover the result.
        """

    def prove_edits(self, pair: PolicyPair, *, looser_alone: bool = False) -> list[EditProof]:
        """Returns what each edit does to all possible cases. A doubt is always safe.

        With ``looser_alone``, it also asks of an edit that does not loosen its set whether it loosens its
        policy taken alone.
        """

    def replayer(self, pairs: Sequence[PolicyPair]) -> Callable[[Rows], list[ReplayResult]]:
        """Returns a function that gives one result for each pair. It validates every row, edits or not."""

    def prove(self, pair: PolicyPair, *, alone: bool = False) -> Proof:
        """Returns a witness for every cause of a flip, or says why it cannot; "unknown" is always safe.

        With ``alone``, "no clause matched" is an outcome unlike any other. It matters only if ``combines``.
        """

    def describe(self, before: Decision, after: Decision, rows: Rows) -> str:
        """Returns a sentence on the rows that flip between two decisions, or else on cases that would.

        It names no amount.
        """

    def amounts(self, rows: Rows) -> list[Money | None]:
        """Returns each row's amount of money, or None if it has none."""


def cause_of(before: Decision, after: Decision) -> tuple[str, str, str, str]:
    """Returns what flips have in common when the same two clauses decide them."""
    return before.clause.key, before.effect, after.clause.key, after.effect


def direction_of(before: Decision, after: Decision) -> Direction:
    """Returns whether a flip makes the policy stricter or looser, or only changes who is asked and how."""
    if before.strictness == after.strictness:
        return "reroutes"
    return "loosens" if after.strictness < before.strictness else "tightens"

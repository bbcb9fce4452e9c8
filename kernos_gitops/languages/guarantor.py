"""This module is the interface through which the guarantees of any language are read and proved."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Literal, Protocol, TypeAlias

import msgspec

from kernos_gitops.core.documents import Node, Source
from kernos_gitops.core.values import Json
from kernos_gitops.corpus.cases import Rows
from kernos_gitops.languages.advisor import CorpusSurvey, Finding
from kernos_gitops.languages.interface import Outcome, Policy

GuaranteeState: TypeAlias = Literal["holds", "broken", "unknown"]
BreachFinder: TypeAlias = Callable[[Rows], Mapping[int, Sequence[int]]]
"""It gives, by a claim's index, the indexes of the rows that break the claim."""


class Claim(Protocol):
    """A claim is what a guarantee says, without its name. A language is only handed claims that it read."""

    @property
    def canonical(self) -> str:
        """Returns what it says in normal form. Ids cover this, so never change it."""

    @property
    def words(self) -> str:
        """Returns what it says on one line, such as ``never allow when action.amount > 1000``."""


class Counterexample(msgspec.Struct, frozen=True):
    """A counterexample is a case that breaks a guarantee, with what the real evaluator gives it."""

    case: Json
    outcome: Outcome


class MissingField(msgspec.Struct, frozen=True):
    """This is a field that a guarantee sets a limit on, and without which a case would be allowed."""

    field: str
    case: Json
    """The guarantee is silent on this case only because it lacks the field. The evaluator allows it."""
    outcome: Outcome


class ClaimProof(msgspec.Struct, frozen=True):
    """This is what the prover found out about one claim. Every proof states its verdict."""

    state: GuaranteeState
    counterexample: Counterexample | None = None
    unknown_reason: str | None = None
    never_applies: bool = False
    """Whether its condition is proved to hold of no case, so that it guarantees nothing."""
    missing_fields: tuple[MissingField, ...] = ()

    def __post_init__(self) -> None:
        supported = "broken" if self.counterexample else "unknown" if self.unknown_reason else "holds"
        if self.state != supported:
            raise ValueError(f"a proof says `{self.state}`, but what it holds shows `{supported}`")


class Guarantor(Protocol):
    """A language implements this to have guarantees, and is listed in ``guarantors.py``."""

    keys: tuple[str, ...]
    """A guarantee of this language may have these keys, besides ``name``."""
    proved_for: str
    """These words name the cases that a proof covers, such as ``every case``."""

    def read(self, guarantee: Node, source: Source) -> Claim:
        """Returns the claim of a mapping with no unknown key, or raises ``InputError`` with each place."""

    def prove(self, policies: Sequence[Policy], claims: Sequence[Claim]) -> list[ClaimProof]:
        """Proves each claim of the policies, which decide together. "unknown" is always safe."""

    def implies(self, stronger: Sequence[Claim], weaker: Claim) -> bool:
        """Whether it is proved that any policies which meet all of ``stronger`` meet ``weaker`` too."""

    def breach_finder(
        self, policies: Sequence[Policy], claims: Sequence[Claim], proofs: Sequence[ClaimProof]
    ) -> BreachFinder:
        """Returns a function that finds the rows which break the claims.

        A row outside what a proof assumes may break a claim that was proved to hold.
        """

    def counterexample_in(self, policies: Sequence[Policy], claim: Claim, row: bytes) -> Counterexample:
        """Returns a row that breaks the claim, cut down to the fields that a report may show."""

    def as_policies(self, claims: Sequence[Claim]) -> Sequence[Policy]:
        """Returns policies that read what the claims read, so that a corpus can be surveyed for them."""

    def lint(self, claim: Claim, survey: CorpusSurvey) -> Iterable[Finding]:
        """Finds likely mistakes in a claim, such as a misspelt field, at their places in its file."""

"""This module describes how one guarantee or example fares in one set."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from kernos_gitops.config.guarantees import Guarantee
from kernos_gitops.config.settings import ReviewTerms
from kernos_gitops.languages.guarantor import ClaimProof, GuaranteeState
from kernos_gitops.languages.interface import Edit, Language

BreachCause: TypeAlias = Literal["edit", "regrouping", "new policies", "new guarantee", "base"]


@dataclass(frozen=True)
class RecordedBreaches:
    """This counts the recorded cases that break a guarantee."""

    count: int
    cases: int
    """Its set has this many recorded cases in all."""
    corpus: str
    line: int
    """The first that breaks it is here."""


@dataclass(frozen=True)
class GuaranteeResult:
    guarantee: Guarantee
    set: str
    language: Language
    proof: ClaimProof
    recorded: RecordedBreaches | None = None
    cause: BreachCause | None = None
    """This says why it is broken after a change."""
    blamed: Edit | None = None
    """If an edit breaks it, this is the one that flips its counterexample."""
    weakened_by: tuple[ReviewTerms, ...] = ()
    """To change it takes an approval on each of these terms. A change that adds it has none."""

    @property
    def state(self) -> GuaranteeState:
        return self.proof.state

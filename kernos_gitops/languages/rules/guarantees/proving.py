"""This module proves claims of a set's policies, over the domain that docs/proofs.md gives."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from kernos_gitops.core.values import Json
from kernos_gitops.languages.guarantor import ClaimProof, Counterexample, MissingField
from kernos_gitops.languages.rules import normal, reference
from kernos_gitops.languages.rules.guarantees import gaps
from kernos_gitops.languages.rules.guarantees.claims import Demand, RuleClaim
from kernos_gitops.languages.rules.guarantees.questions import BreachQuestion, ClaimSolver
from kernos_gitops.languages.rules.proof import witnesses
from kernos_gitops.languages.rules.proof.budget import Budget, Inexact, OutOfBudget
from kernos_gitops.languages.rules.proof.scopes import Rulebook
from kernos_gitops.languages.rules.proof.solver import Engine
from kernos_gitops.languages.rules.proof.stopping import stoppable
from kernos_gitops.languages.rules.syntax import RulePolicy

STEPS_FOR_A_CLAIM = 20_000_000
"""Every claim gets this much, whatever the others take."""
STEPS_FOR_HARD_CLAIMS = 400_000_000
"""The claims for which that was too little are tried again, and share this equally."""
STEPS_FOR_REMARKS = 20_000_000
"""A claim that holds gets this much to find what it leaves open. Running out changes no verdict."""
STEPS_TO_TIDY = 200_000_000

_OUT_OF_STEPS = ClaimProof("unknown", unknown_reason="the prover reached its limit of work on this guarantee")
_NOT_SETTLED = ClaimProof(
    "unknown", unknown_reason="the prover could neither find nor rule out a case that breaks it"
)
_NEVER_ALLOW = Demand(frozenset(["allow"]))


def prove_claims(policies: Sequence[RulePolicy], claims: Sequence[RuleClaim]) -> list[ClaimProof]:
    """Returns a proof for each claim. Every case in one has been through the reference evaluator."""
    engine = Engine(0)
    return stoppable(engine, lambda: _ClaimProver(policies, engine).run(claims))


class _ClaimProver:
    def __init__(self, policies: Sequence[RulePolicy], engine: Engine) -> None:
        self._book, self._engine = Rulebook(policies), engine
        self._tidying = Budget(STEPS_TO_TIDY)
        self._tidier = witnesses.Tidier(self._tidying)

    def run(self, claims: Sequence[RuleClaim]) -> list[ClaimProof]:
        proofs = [self._prove(claim, STEPS_FOR_A_CLAIM) for claim in claims]
        hard = [number for number, proof in enumerate(proofs) if proof is _OUT_OF_STEPS]
        for number in hard:
            if (share := STEPS_FOR_HARD_CLAIMS // len(hard)) > STEPS_FOR_A_CLAIM:
                proofs[number] = self._prove(claims[number], share)
        return proofs

    def _prove(self, claim: RuleClaim, steps: int) -> ClaimProof:
        if self._engine.stopped:
            return _OUT_OF_STEPS
        self._engine.budget = Budget(steps)
        try:
            solver = ClaimSolver(self._engine)
            breach = BreachQuestion(self._book, claim.form, claim.demand, self._engine.spend)
            case = solver.find(breach)
        except OutOfBudget:
            return _OUT_OF_STEPS
        except Inexact:
            return _NOT_SETTLED
        if case is None:
            return self._with_remarks(claim, solver)
        case = self._tidied(case, claim, breach)
        outcome = reference.decide(self._book.policies, case)
        if not claim.is_broken_by(case, outcome):
            return _NOT_SETTLED
        return ClaimProof("broken", Counterexample(case, outcome))

    def _with_remarks(self, claim: RuleClaim, solver: ClaimSolver) -> ClaimProof:
        """Returns the proof of a claim that holds, with what is found of the cases that it is silent on."""
        missing: list[MissingField] = []
        with self._engine.spending(Budget(STEPS_FOR_REMARKS)):
            with suppress(Inexact):
                if solver.never_holds(claim.form):
                    return ClaimProof("holds", never_applies=True)
            if "allow" in claim.demand.forbidden:
                missing += self._missing_fields(claim, solver)
        return ClaimProof("holds", missing_fields=tuple(missing))

    def _missing_fields(self, claim: RuleClaim, solver: ClaimSolver) -> Iterator[MissingField]:
        condition = claim.when.rule.condition
        for field in gaps.limited_fields(condition):
            form = normal.form_of(gaps.lacking(condition, field))
            breach = BreachQuestion(self._book, form, _NEVER_ALLOW, self._engine.spend)
            with suppress(Inexact):
                if (case := solver.find(breach)) is not None:
                    case = self._tidied(case, claim, breach)
                    case.pop(gaps.STAND_IN, None)
                    outcome = self._book.decide(case, self._engine.budget)
                    if _NEVER_ALLOW.is_broken_by(outcome):
                        yield MissingField(".".join(field), case, outcome)

    def _tidied(self, case: Json, claim: RuleClaim, breach: BreachQuestion) -> Json:
        rules = [claim.when.decider, *(decider for decider, _ in breach.rules)]
        with self._engine.spending(self._tidying):
            case = self._tidier.with_flags(case, breach.shows, rules)
            case = self._tidier.tidy(case, breach.shows, rules[:1], rules)
        return witnesses.as_written(case)

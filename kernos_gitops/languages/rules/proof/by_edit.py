"""This module proves what each edit of a change does. Each gets a solver of its own, and a few questions."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cache, partial
from itertools import product

from msgspec.structs import replace

from kernos_gitops.core.values import Json, look_up
from kernos_gitops.languages.interface import EditProof, Outcome, Witness, direction_of
from kernos_gitops.languages.rules import bounds, normal, outcomes, reference
from kernos_gitops.languages.rules.edits import APPROVAL, Alignment
from kernos_gitops.languages.rules.fields import KIND
from kernos_gitops.languages.rules.neighbours import Neighbour, Neighbourhood
from kernos_gitops.languages.rules.outcomes import Decider
from kernos_gitops.languages.rules.proof import regions, witnesses
from kernos_gitops.languages.rules.proof.blame import EditFormulas
from kernos_gitops.languages.rules.proof.budget import Budget, Inexact, OutOfBudget
from kernos_gitops.languages.rules.proof.circuit import FALSE, Formula
from kernos_gitops.languages.rules.proof.scopes import EVERYTHING, Rulebook, Scope, steps_per_character
from kernos_gitops.languages.rules.proof.search import Search
from kernos_gitops.languages.rules.proof.solver import Engine
from kernos_gitops.languages.rules.proof.stopping import stoppable
from kernos_gitops.languages.rules.syntax import PRECEDENCE

STEPS_FOR_A_SET = 800_000_000
STEPS_FOR_AN_EDIT = (20_000_000, 400_000_000)
"""Every edit is tried with the first budget before any gets the second, so a hard one holds up no other."""
STEPS_TO_TIDY = 100_000_000
STEPS_TO_DESCRIBE = 200_000_000
STEPS_TO_BOUND_AMOUNTS = 20_000_000
MOST_WITNESSES = 4
"""One pair of decisions gets a witness for each approver, SLA and escalation, up to this many."""
STEPS_PER_RULE = 10
STEPS_PER_NEIGHBOUR = 200

_OUT_OF_STEPS = "the prover reached its limit of work on this edit"
_NOT_REACHED = "the prover reached its limit of work for the set before it came to this edit"
_NOT_SETTLED = "the prover could neither find nor rule out"
_WORDS = {"deny": "deny", APPROVAL: "approval", "allow": "allow"}

_Shows = Callable[[Json], bool]


def prove_edits(alignment: Alignment, *, looser_alone: bool = False) -> list[EditProof]:
    """Returns what was proved of each edit. Every witness has been through the reference evaluator."""
    engine = Engine(0)
    return stoppable(engine, _SetProver(alignment, engine, looser_alone).run)


class _SetProver:
    """Shares out the budgets of one set. Running out of those for tidying and describing costs no flip."""

    def __init__(self, alignment: Alignment, engine: Engine, looser_alone: bool) -> None:
        self.alignment, self.engine, self.asks_looser_alone = alignment, engine, looser_alone
        self.books = [Rulebook(policies) for policies in alignment.policies]
        self.tidying, self.describing = Budget(STEPS_TO_TIDY), Budget(STEPS_TO_DESCRIBE)
        self.bounding = Budget(STEPS_TO_BOUND_AMOUNTS)
        self.tidier, self.limits = witnesses.Tidier(self.tidying), cache(witnesses.limits)

    def run(self) -> list[EditProof]:
        proofs = [EditProof(doubt=_NOT_REACHED)] * len(self.alignment.edits)
        left = STEPS_FOR_A_SET
        for most in STEPS_FOR_AN_EDIT:
            for number, proof in enumerate(proofs):
                if proof.doubt in (_NOT_REACHED, _OUT_OF_STEPS) and left > 0 and not self.engine.stopped:
                    given = min(most, left)
                    budget = self.engine.budget = Budget(given)
                    found = _EditProver(self, number).prove()
                    # A later try may have had less left than the first.
                    proofs[number] = found if len(found.witnesses) >= len(proof.witnesses) else proof
                    left -= given - budget.left
        return proofs


class _EditProver:
    def __init__(self, whole: _SetProver, number: int) -> None:
        self._whole, self._engine = whole, whole.engine
        self._near = Neighbourhood(whole.alignment, number)
        self._inside = bounds.as_form(self._near.bounds)
        self._search = Search(self._engine)
        self._doubts: list[str] = []

    def prove(self) -> EditProof:
        found: list[Witness] = []
        rules, neighbours = (sum(map(len, each.sides)) for each in (self._whole.alignment, self._near))
        try:
            self._engine.spend(STEPS_PER_RULE * rules + STEPS_PER_NEIGHBOUR * neighbours)
            formulas = EditFormulas(self._search.formulas, self._near)
            for before, after in self._possible_pairs():
                found += self._witnesses(formulas, before, after)
            proof = EditProof(tuple(found)) if found or self._doubts else self._without_flips(formulas)
            if self._whole.asks_looser_alone and not (proof.alone or self._doubts):
                proof = replace(proof, alone=self._looser_alone(formulas, found))
        except OutOfBudget:
            return EditProof(tuple(found), doubt=_OUT_OF_STEPS)
        return replace(proof, doubt=self._doubt())

    def _doubt(self) -> str | None:
        return f"{_NOT_SETTLED} {' or '.join(self._doubts)}" if self._doubts else None

    def _possible_pairs(self) -> Iterator[tuple[str, str]]:
        """Yields the pairs of effects of which the edit's own rule gives one."""
        old, new = (entry and entry.effect for entry in (self._near.edit.before, self._near.edit.after))
        for before, after in product(PRECEDENCE, repeat=2):
            if (before != after or before == APPROVAL) and (before == old or after == new):
                yield before, after

    def _witnesses(self, formulas: EditFormulas, before: str, after: str) -> list[Witness]:
        def fits(case: Json, decided: Sequence[Outcome]) -> bool:
            effects = tuple(each.decision.effect for each in decided)
            return effects == (before, after) and self._blamed(case, decided) == self._near.number

        def shows(case: Json) -> bool:
            return self._may_show(case) and fits(case, self._decided(case, self._near.sides))

        goal, what = formulas.blamed(before, after), f"a flip from {_WORDS[before]} to {_WORDS[after]}"
        if (case := self._find(goal, shows, what)) is None:
            return []

        def replayed(case: Json) -> Witness | None:
            written = witnesses.as_written(case)
            old, new = (book.decide(written, Budget(STEPS_FOR_A_SET)) for book in self._whole.books)
            return Witness(written, old, new) if fits(written, (old, new)) else None

        def shows_new_terms(case: Json) -> bool:
            return shows(case) and _terms(*self._decided(case, self._near.sides)) not in known

        case = self._tidied(case, shows)
        if (first := replayed(case)) is None:
            self._doubts.append(what)
            return []
        found, others, known = [first], list(goal), set[object]()
        complete = APPROVAL not in (before, after)
        with self._engine.spending(self._whole.describing), suppress(Inexact):
            while not complete and len(found) < MOST_WITNESSES:
                last = found[-1]
                known.add(_terms(last.before, last.after))
                others.append(-formulas.gives_terms_of(last.before.decision, last.after.decision))
                other = self._search.find(others, shows_new_terms)
                complete = other is None
                if other is None or (witness := replayed(self._tidied(other, shows_new_terms))) is None:
                    break
                found.append(witness)
        found[0] = replace(first, region=self._region(goal, case))
        amounts = self._amounts(goal, case)
        return [replace(witness, complete=complete, amounts=amounts) for witness in found]

    def _without_flips(self, formulas: EditFormulas) -> EditProof:
        """Accounts for an edit that no flip is blamed on."""
        near = self._near

        def flips_in_the_set(case: Json) -> bool:
            return self._may_show(case) and outcomes.flips(*self._decided(case, near.sides))

        def flips_alone(case: Json) -> bool:
            old, new = self._decided(case, near.own_sides)
            one_unmatched = (old.decision.clause.file is None) != (new.decision.clause.file is None)
            return self._may_show(case) and (one_unmatched or outcomes.flips(old, new))

        shown_by = None
        if (
            case := self._find(formulas.has_a_part(), flips_in_the_set, "a flip that it decides")
        ) is not None:
            shown_by = self._blamed(case, self._decided(case, near.sides))
        if near.edit.changes_policy:
            return EditProof(shown_by=shown_by)
        alone = self._alone(formulas.flips_alone(), flips_alone, "a flip in its policy alone")
        return EditProof(shown_by=shown_by, alone=alone)

    def _looser_alone(self, formulas: EditFormulas, found: Sequence[Witness]) -> Witness | None:
        """Returns a case that the edit loosens only in its own policy, unless it loosens the set anyway."""
        near = self._near

        def shows(case: Json) -> bool:
            alone, together = (self._decided(case, sides) for sides in (near.own_sides, near.sides))
            return self._may_show(case) and _loosens(*alone) and not _loosens(*together)

        if near.edit.changes_policy or any(_loosens(each.before, each.after) for each in found):
            return None
        return self._alone(formulas.loosens_alone(), shows, "a loosening of its policy alone")

    def _alone(self, goal: Sequence[Formula], shows: _Shows, what: str) -> Witness | None:
        """Returns a case that meets the goal, with what the edit's own policy decides on each side."""
        if (case := self._find(goal, shows, what)) is None:
            return None
        case, name = self._tidied(case, shows), self._near.edit.rules[0].policy
        own = ([each for each in side if each.name == name] for side in self._whole.alignment.policies)
        old, new = (reference.decide(policies, case) for policies in own)
        return Witness(witnesses.as_written(case), old, new, self._region(goal, case))

    def _find(self, goal: Sequence[Formula], shows: _Shows, what: str) -> Json | None:
        try:
            return None if FALSE in goal else self._search.find(goal, shows)
        except Inexact:
            self._doubts.append(what)
            return None

    def _may_show(self, case: Json) -> bool:
        return witnesses.in_domain(case) and normal.holds(self._inside, case, {})

    def _decided(self, case: Json, sides: Sequence[Sequence[Neighbour]]) -> list[Outcome]:
        """Decides a case within the edit's bounds by its neighbours, for the many cases that are tried."""
        known: dict[str, bool] = {}
        first = [next((n.entry for n in side if normal.holds(n.form, case, known)), None) for side in sides]
        self._engine.spend(steps_per_character(case) * sum(map(len, known)) // 4)
        field = partial(look_up, case)
        return [outcomes.outcome(e.decider, field) if e else outcomes.default_outcome(field) for e in first]

    def _blamed(self, case: Json, decided: Sequence[Outcome]) -> int | None:
        """Returns the number of the edit that is blamed for the case's flip, or None if it does not flip."""
        if not outcomes.flips(*decided):
            return None
        rules, otherwise = self._whole.alignment.suspects(*(each.decision for each in decided))
        return next((edit for entry, edit in rules if normal.holds(entry.form, case, {})), otherwise)

    def _bearing_on(self, case: Json) -> tuple[list[Decider], list[Decider]]:
        """Returns the edit's rules with those that decide the case, and the other neighbours of its kind."""
        kind, decided = look_up(case, KIND), self._decided(case, self._near.sides)
        deciding = (
            each.entry
            for side, outcome in zip(self._near.sides, decided, strict=True)
            for each in side
            if each.entry.decider.key == outcome.decision.clause.key
        )
        own = [entry.decider for entry in dict.fromkeys([*self._near.edit.rules, *deciding])]
        near = (each.entry for side in self._near.sides for each in side)
        around = {
            entry.form.text: entry.decider for entry in near if entry.kinds is None or kind in entry.kinds
        }
        return own, [*own, *around.values()]

    def _tidied(self, case: Json, shows: _Shows) -> Json:
        with self._engine.spending(self._whole.tidying):
            return self._whole.tidier.tidy(case, shows, *self._bearing_on(case))
        return case

    def _region(self, goal: Sequence[Formula], case: Json) -> str | None:
        kinds, rules = bounds.kinds(self._near.bounds), [each.decider.rule for each in self._near.edit.rules]
        with self._engine.spending(self._whole.describing):
            region = regions.Region(self._search, goal, case, self._whole.limits)
            edited = regions.edited_tests(*rules) if len(rules) == 2 else []
            return region.in_words(Scope(kinds) if kinds else EVERYTHING, *self._bearing_on(case), edited)
        return None

    def _amounts(self, goal: Sequence[Formula], case: Json) -> str | None:
        with self._engine.spending(self._whole.bounding):
            region = regions.Region(self._search, goal, case, self._whole.limits)
            return region.amounts_in_words(self._bearing_on(case)[1])
        return None


def _terms(before: Outcome, after: Outcome) -> object:
    return before.decision.terms, after.decision.terms


def _loosens(before: Outcome, after: Outcome) -> bool:
    return direction_of(before.decision, after.decision) == "loosens"

"""This module makes a set's items: one for each cause of a flip, and one if its edits are left unproved."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import TypeAlias

from kernos_gitops.core.ids import content_id
from kernos_gitops.core.text import counted
from kernos_gitops.impact.comparison import SetComparison, content_of
from kernos_gitops.impact.model import Flip, Item, ProofState
from kernos_gitops.languages.interface import Decision, Edit, PolicyPair, Witness, cause_of

_FlipCause: TypeAlias = tuple[str, str, str, str]


def prove_and_make_items(
    comparison: SetComparison, flips: Sequence[Flip], prove: bool
) -> tuple[list[Item], ProofState]:
    """Runs the prover on one set, and returns the set's items and what the proof came to."""
    proof = comparison.language.prove(comparison.pair) if prove else None
    recorded: dict[_FlipCause, list[Flip]] = defaultdict(list)
    for flip in flips:
        recorded[cause_of(flip.before.decision, flip.after.decision)].append(flip)
    found = proof.witnesses if proof else ()
    witnesses = {cause_of(witness.before.decision, witness.after.decision): witness for witness in found}

    maker = _ItemMaker(comparison)
    items = [
        maker.for_cause(recorded.get(cause, []), witnesses.get(cause)) for cause in {**recorded, **witnesses}
    ]
    explained = {edit for item in items for edit in item.edits}
    silent = [edit for edit in comparison.edits if edit not in explained]
    if proof is None:
        return items + ([maker.prover_off(silent)] if silent else []), "off"
    unproven = maker.undecided(proof.unknown_reason) if proof.unknown_reason else maker.differs_alone(silent)
    if unproven is None:
        return items, "differs" if items else "equivalent"
    return [*items, unproven], "differs" if items or unproven.witness else "unknown"


def unproven_id(name: str, pair: PolicyPair) -> str:
    """Returns the id of the item that a set gets when its change cannot be proved."""
    return content_id("unproven", _rules_id(name, pair))


def _rules_id(name: str, pair: PolicyPair) -> str:
    return content_id("rules", name, content_of(pair))


class _ItemMaker:
    """This makes the items of one set, each with its id."""

    def __init__(self, comparison: SetComparison) -> None:
        self._comparison = comparison
        self._rules_id = _rules_id(comparison.name, comparison.pair)
        self._by_old = {edit.before.key: edit for edit in comparison.edits if edit.before}
        self._by_new = {edit.after.key: edit for edit in comparison.edits if edit.after}

    def for_cause(self, flips: Sequence[Flip], witness: Witness | None) -> Item:
        comparison, example = self._comparison, flips[0] if flips else witness
        assert example is not None
        before, after = example.before.decision, example.after.decision
        return Item(
            id=content_id("cause", self._rules_id, cause_of(before, after)),
            kind="flips" if flips else "unseen",
            set=comparison.name,
            sentence=comparison.language.describe(before, after, [flip.row for flip in flips]),
            review=comparison.review,
            language=comparison.language,
            cause=(before, after),
            edits=self._edits_behind(before, after),
            flips=tuple(flips),
            witness=witness,
            shown=tuple(dict.fromkeys(before.clause.reads + after.clause.reads + comparison.show)),
        )

    def prover_off(self, silent: Sequence[Edit]) -> Item:
        verb = "flips" if len(silent) == 1 else "flip"
        sentence = (
            f"{counted(len(silent), 'change')} to the rules {verb} no recorded case, and the prover is off"
        )
        return self._unproven(sentence, ["Cases that the corpus lacks may flip."], silent)

    def undecided(self, unknown_reason: str) -> Item:
        sentence = "The prover could not tell whether other cases flip"
        return self._unproven(sentence, [unknown_reason], self._comparison.edits)

    def differs_alone(self, silent: Sequence[Edit]) -> Item | None:
        """Returns an item for edits that flip nothing in this set, but would beside other policies."""
        language, quiet = self._comparison.language, set(silent)
        details: list[str] = []
        found: list[Witness] = []
        for name, pair in self._policies_with(silent) if language.combines else ():
            proof = language.prove(pair, alone=True)
            own = [
                w
                for w in proof.witnesses
                if quiet.intersection(self._edits_behind(w.before.decision, w.after.decision))
            ]
            if own:
                before, after = own[0].before.decision, own[0].after.decision
                was, becomes = _outcome(before), _outcome(after)
                details.append(f"Taken alone, {name} gives some cases {becomes} where it gave {was}.")
            elif proof.unknown_reason:
                details.append(f"The prover could not compare {name} taken alone: {proof.unknown_reason}")
            found += own
        if not details:
            return None
        sentence = "A change that flips nothing in this set can flip decisions beside other policies"
        return self._unproven(sentence, details, silent, found[0] if found else None)

    def _policies_with(self, edits: Sequence[Edit]) -> Iterator[tuple[str, PolicyPair]]:
        pair = self._comparison.pair
        files = {clause.file for edit in edits for clause in (edit.before, edit.after) if clause}
        for name in sorted({policy.name for policy in pair.before + pair.after if policy.file in files}):
            before = tuple(policy for policy in pair.before if policy.name == name)
            after = tuple(policy for policy in pair.after if policy.name == name)
            yield name, PolicyPair(before, after)

    def _edits_behind(self, before: Decision, after: Decision) -> tuple[Edit, ...]:
        edits = self._by_old.get(before.clause.key), self._by_new.get(after.clause.key)
        return tuple(dict.fromkeys(filter(None, edits)))

    def _unproven(
        self, sentence: str, details: Sequence[str], edits: Sequence[Edit], witness: Witness | None = None
    ) -> Item:
        return Item(
            id=unproven_id(self._comparison.name, self._comparison.pair),
            kind="unproven",
            set=self._comparison.name,
            sentence=sentence,
            review=self._comparison.review,
            details=tuple(details),
            language=self._comparison.language,
            edits=tuple(edits),
            witness=witness,
        )


def _outcome(decision: Decision) -> str:
    return f"{decision.effect} by {decision.clause.label}" if decision.clause.file else "no matching rule"

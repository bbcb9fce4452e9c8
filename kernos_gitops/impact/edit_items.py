"""This module makes a set's items: one for each edit and direction, and one for each edit left unproved."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from kernos_gitops.core.text import counted
from kernos_gitops.impact.comparison import SetComparison
from kernos_gitops.impact.item_ids import ItemIds
from kernos_gitops.impact.model import Flip, Item, ProofState
from kernos_gitops.impact.transitions import effects_of, transitions_of
from kernos_gitops.languages.interface import Decision, Direction, Edit, EditProof, Witness, direction_of

_DIRECTIONS = 3


def items_by_edit(
    comparison: SetComparison, ids: ItemIds, flips: Sequence[Flip], proofs: Sequence[EditProof] | None
) -> tuple[list[Item], ProofState]:
    """Returns the set's items, and what the proof came to. ``proofs`` is None if the prover is off."""
    recorded: dict[int, list[Flip]] = defaultdict(list)
    for flip in flips:
        recorded[flip.edit].append(flip)
    maker = _ItemMaker(comparison, ids, proofs or ())
    items: list[Item] = []
    unproven: dict[str, list[Item]] = defaultdict(list)
    for number in range(len(comparison.edits)):
        proof = None if proofs is None else proofs[number]
        own = list(maker.by_direction(number, recorded[number], proof.witnesses if proof else ()))
        if proof and proof.doubt and len(own) == _DIRECTIONS:  # Whatever else it flips is in one of these.
            details = (f"It may cover more: {proof.doubt}.",)
            own = [replace(item, details=details, may_cover_more=True) for item in own]
        elif item := maker.unproven(number, proof, own):
            unproven[item.id].append(item)
        items += own
    differs = bool(items) or any(proof.alone for proof in proofs or ())
    items += map(_as_one, unproven.values())
    if proofs is None:
        return items, "off"
    differs |= any(len(edit.policies) > 1 for edit in comparison.edits)
    return items, "differs" if differs else "unknown" if items else "equivalent"


def _as_one(alike: Sequence[Item]) -> Item:
    """Joins the unproven items that share an id, as those do of the rules that move to one policy."""
    first, edits = alike[0], tuple(edit for item in alike for edit in item.edits)
    if len(first.edits[0].policies) == 1:
        return replace(first, edits=edits)
    source, target = first.edits[0].policies
    verb = "moves" if len(edits) == 1 else "move"
    sentence = f"{counted(len(edits), 'rule')} {verb} from {source} to {target}"
    alone = f"Where only one of the two policies is in use, {source} loses a rule or {target} gains one."
    details = dict.fromkeys([alone, *(detail for item in alike for detail in item.details)])
    return replace(first, sentence=sentence, details=tuple(details), edits=edits, effects=())


class _ItemMaker:
    """This makes the items of one set, each with its id."""

    def __init__(self, comparison: SetComparison, ids: ItemIds, proofs: Sequence[EditProof]) -> None:
        self._comparison, self._ids = comparison, ids
        self._removed = {edit.before.key: edit for edit in comparison.edits if edit.before and not edit.after}
        self._added = {edit.after.key: edit for edit in comparison.edits if edit.after and not edit.before}
        self._shown_with: dict[int | None, list[Edit]] = defaultdict(list)
        for edit, proof in zip(comparison.edits, proofs, strict=False):
            self._shown_with[proof.shown_by].append(edit)

    def by_direction(
        self, number: int, flips: Sequence[Flip], witnesses: Sequence[Witness]
    ) -> Iterator[Item]:
        found: dict[Direction, tuple[list[Flip], list[Witness]]] = defaultdict(lambda: ([], []))
        for flip in flips:
            found[direction_of(flip.before.decision, flip.after.decision)][0].append(flip)
        for witness in witnesses:
            found[direction_of(witness.before.decision, witness.after.decision)][1].append(witness)
        return (self._item(number, direction, *both) for direction, both in found.items())

    def _item(self, number: int, direction: Direction, flips: list[Flip], witnesses: list[Witness]) -> Item:
        comparison, edit = self._comparison, self._comparison.edits[number]
        shown = tuple(dict.fromkeys(edit.reads + comparison.show))
        transitions = transitions_of(flips, witnesses, comparison.language, shown)
        effects = effects_of(transitions, comparison.language)
        main = next((each for each in transitions if each.flips), transitions[0])
        causes = [cause for each in transitions for cause in each.causes]
        behind = [self._removed.get(cause.before.clause.key) for cause in causes]
        behind += [self._added.get(cause.after.clause.key) for cause in causes]
        return Item(
            id=self._ids.of_direction(number, direction),
            kind="flips" if flips else "unseen",
            set=comparison.name,
            sentence=_sentence(edit, effects),
            review=comparison.review,
            language=comparison.language,
            cause=(main.causes[0].before, main.causes[0].after),
            edits=tuple(dict.fromkeys(filter(None, [edit, *behind, *self._shown_with[number]]))),
            flips=tuple(flips),
            witness=main.witness,
            shown=shown,
            transitions=transitions,
            effects=effects,
        )

    def unproven(self, number: int, proof: EditProof | None, own: Sequence[Item]) -> Item | None:
        """Returns the edit's own item if nothing else accounts for it. ``_as_one`` words that of a move.

        Its items by direction, ``own``, account for it only if one takes what a loosening does. Otherwise
        a small tightening could carry in a loosening that they do not show.
        """
        edit, witness, has_items = self._comparison.edits[number], None, bool(own)
        if proof and proof.doubt:
            sentence = f"The prover could not tell whether {'other ' * has_items}cases flip"
            details = [proof.doubt]
        elif any(item.terms == item.review.for_direction("loosens") for item in own):
            return None
        elif proof is None and has_items:
            sentence = "It may also loosen cases that the corpus lacks, and the prover is off"
            details = ["A loosening takes other approvals than the recorded flips do."]
        elif proof is None:
            sentence = "No recorded case flips, and the prover is off"
            details = ["Cases that the corpus lacks may flip."]
        elif witness := proof.alone:
            sentence = "A change that flips nothing in this set can flip decisions beside other policies"
            if has_items:
                sentence = "It also loosens its policy where the rest of this set is not in use"
            was, becomes = _outcome(witness.before.decision), _outcome(witness.after.decision)
            details = [f"Taken alone, {edit.policies[0]} gives some cases {becomes} where it gave {was}."]
        elif len(edit.policies) > 1:
            sentence = "A rule moves"
            details = [] if has_items else ["No case flips while the policies of this set decide together."]
        else:
            return None
        return Item(
            id=self._ids.of_unproven(number),
            kind="unproven",
            set=self._comparison.name,
            sentence=_sentence(edit, [sentence]),
            review=self._comparison.review,
            details=tuple(details),
            language=self._comparison.language,
            edits=(edit,),
            witness=witness,
            effects=(sentence,),
        )


def _sentence(edit: Edit, effects: Sequence[str]) -> str:
    return ". ".join([edit.title, *effects])


def _outcome(decision: Decision) -> str:
    return f"{decision.effect} by {decision.clause.label}" if decision.clause.file else "no matching rule"

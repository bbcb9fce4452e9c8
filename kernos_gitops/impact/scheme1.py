"""This module makes items as the first release did, because comments and tags still hold their ids.

It is frozen. By scheme 1, an item was a pair of deciding clauses, and its id covered every rule of its set.
A set had at most one ``unproven`` item. Nothing but ``Impact.former`` leads here.
"""

import re
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from typing import TypeAlias, cast

from kernos_gitops.core.ids import content_id
from kernos_gitops.impact.comparison import SetComparison, content_of
from kernos_gitops.impact.model import Flip, Impact, Item, ProofState
from kernos_gitops.languages.constraints.clauses import FlipDecision
from kernos_gitops.languages.interface import Decision, Edit, PolicyPair, Witness, cause_of
from kernos_gitops.languages.rules import canonical, outcomes
from kernos_gitops.languages.rules.compiler import required_kinds
from kernos_gitops.languages.rules.edits import aligned
from kernos_gitops.languages.rules.language import RULES
from kernos_gitops.languages.rules.literals import STRING_PATTERN
from kernos_gitops.languages.rules.outcomes import Decider
from kernos_gitops.languages.rules.syntax import RulePolicy

_RuleSide: TypeAlias = tuple[RulePolicy, ...]

_UNDECIDED = "The prover could not tell whether other cases flip"
_NUMBER = re.compile(rf"({STRING_PATTERN})|\b[0-9][0-9.]*")
_LIKENESSES: tuple[Callable[[Decider], Hashable], ...] = (
    lambda d: d.rule.canonical,
    lambda d: (d.policy.name, canonical.expression(d.rule.condition)),
    lambda d: (d.policy.name, _NUMBER.sub(lambda found: found[1] or "0", d.rule.canonical)),
    lambda d: (d.policy.name, d.rule.effect, d.index, required_kinds(d.rule.condition)),
    lambda d: (d.policy.name, d.rule.effect, required_kinds(d.rule.condition) or d),
)
"""A new rule is an edit of an old one if they agree in one of these. The strongest comes first."""


def unproven_id(name: str, pair: PolicyPair) -> str:
    """Returns the id of the item that a set gets when its change cannot be proved."""
    return content_id("unproven", _rules_id(name, pair))


def items_by_cause(
    comparison: SetComparison, flips: Sequence[Flip], prove: bool
) -> tuple[list[Item], ProofState]:
    """Runs the prover on one set, and returns the set's items and what the proof came to."""
    edits = _edits(comparison)
    if not edits:
        return [], "unchanged"
    proof = comparison.language.prove(comparison.pair) if prove else None
    recorded: dict[object, list[Flip]] = defaultdict(list)
    for flip in flips:
        recorded[cause_of(flip.before.decision, flip.after.decision)].append(flip)
    witnesses = {cause_of(w.before.decision, w.after.decision): w for w in (proof.witnesses if proof else ())}
    maker = _CauseItemMaker(comparison, edits)
    items = [maker.for_cause(rows, None) for rows in recorded.values()]
    items += [maker.for_cause([], witness) for cause, witness in witnesses.items() if cause not in recorded]
    explained = {edit for item in items for edit in item.edits}
    silent = [edit for edit in edits if edit not in explained]
    if proof is None:
        return items + ([maker.unproven("The prover is off", silent)] if silent else []), "off"
    if proof.unknown_reason:
        return [*items, maker.unproven(_UNDECIDED, edits)], "differs" if items else "unknown"
    verdicts = list(maker.verdicts_alone(silent))
    if not verdicts:
        return items, "differs" if items else "equivalent"
    alone = maker.unproven("A change can flip decisions beside other policies", silent)
    return [*items, alone], "differs" if items or "differs" in verdicts else "unknown"


def parts_of(present: Impact, former: Impact) -> Mapping[str, tuple[str, ...]]:
    """Returns, for each present item, the former ones that together cover it. None may cover it."""
    known = {item.id for item in former.items}
    parts = {
        item.id: [item.id] if item.id in known else _covering(item, present, former) for item in present.items
    }
    used = {part for found in parts.values() for part in found}
    for old in (item for item in former.items if item.id not in used):
        for item in present.items:
            # This adds to what must be approved. It must not give a cover to an item that has none.
            if item.set == old.set and item.id not in known and parts[item.id]:
                parts[item.id].append(old.id)
    return {key: tuple(found) for key, found in parts.items()}


def _covering(item: Item, present: Impact, former: Impact) -> list[str]:
    """Returns the former items that may hold a flip of this one's, or else all that were asked of its set."""
    if item.language is None:
        # A change to the settings can have gone to other reviewers then, under an id that no item has today.
        today = {each.id for each in present.items}
        return [o.id for o in former.items if o.language or o.review == item.review or o.id not in today]
    alike = [old for old in former.items if (old.set, old.language) == (item.set, item.language)]
    changed = next(each for each in present.sets if (each.name, each.language) == (item.set, item.language))
    number = changed.edits.index(item.edits[0])
    same_way = (old for old in alike if old.cause and old.direction == item.direction)
    found = [old for old in same_way if old.cause and number in _may_be_blamed(changed.pair, *old.cause)]
    return [old.id for old in ([*found, *(o for o in alike if o.sentence == _UNDECIDED)] if found else alike)]


def _may_be_blamed(pair: PolicyPair, before: Decision, after: Decision) -> list[int]:
    if isinstance(after, FlipDecision):
        return [after.edit]
    rules, otherwise = aligned(cast(_RuleSide, pair.before), cast(_RuleSide, pair.after)).suspects(
        before, after
    )
    return [otherwise, *(number for _, number in rules)]


def _rules_id(name: str, pair: PolicyPair) -> str:
    return content_id("rules", name, content_of(pair))


def _edits(comparison: SetComparison) -> Sequence[Edit]:
    """Pairs the rules that differ as written. Constraints are paired as they are today."""
    if comparison.language is not RULES:
        return comparison.edits
    left, right = (
        outcomes.deciders(cast(_RuleSide, s)) for s in (comparison.pair.before, comparison.pair.after)
    )
    keys = ([(each.policy.name, each.rule.canonical) for each in side] for side in (left, right))
    runs = [
        each for each in SequenceMatcher(None, next(keys), next(keys)).get_opcodes() if each[0] != "equal"
    ]
    old = [decider for _, start, end, _, _ in runs for decider in left[start:end]]
    new = [decider for _, _, _, start, end in runs for decider in right[start:end]]
    pairs: list[tuple[Decider | None, Decider | None]] = []
    for likeness in _LIKENESSES:
        waiting: dict[Hashable, deque[Decider]] = defaultdict(deque)
        for decider in new:
            waiting[likeness(decider)].append(decider)
        found = {rule: like.popleft() for rule in old if (like := waiting.get(likeness(rule)))}
        pairs += found.items()
        taken = set(found.values())
        old, new = [d for d in old if d not in found], [d for d in new if d not in taken]
    pairs += [(decider, None) for decider in old] + [(None, decider) for decider in new]
    return [Edit(a.decision.clause if a else None, b.decision.clause if b else None, "") for a, b in pairs]


class _CauseItemMaker:
    def __init__(self, comparison: SetComparison, edits: Sequence[Edit]) -> None:
        self._comparison = comparison
        self._rules_id = _rules_id(comparison.name, comparison.pair)
        self._by_old = {edit.before.key: edit for edit in edits if edit.before}
        self._by_new = {edit.after.key: edit for edit in edits if edit.after}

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
        )

    def unproven(self, sentence: str, edits: Sequence[Edit]) -> Item:
        name, review, language = self._comparison.name, self._comparison.review, self._comparison.language
        item_id = unproven_id(name, self._comparison.pair)
        return Item(item_id, "unproven", name, sentence, review, language=language, edits=tuple(edits))

    def verdicts_alone(self, silent: Sequence[Edit]) -> Iterator[str]:
        """Yields a verdict for each policy that these edits change, or may change, when it is taken alone."""
        language, pair, quiet = self._comparison.language, self._comparison.pair, set(silent)
        files = {clause.file for edit in silent for clause in (edit.before, edit.after) if clause}
        names = sorted({policy.name for policy in pair.before + pair.after if policy.file in files})
        for name in names if language.combines else ():
            before, after = (tuple(p for p in side if p.name == name) for side in (pair.before, pair.after))
            proof = language.prove(PolicyPair(before, after), alone=True)
            behind = (self._edits_behind(w.before.decision, w.after.decision) for w in proof.witnesses)
            if any(map(quiet.intersection, behind)):
                yield "differs"
            elif proof.unknown_reason:
                yield "unknown"

    def _edits_behind(self, before: Decision, after: Decision) -> tuple[Edit, ...]:
        edits = self._by_old.get(before.clause.key), self._by_new.get(after.clause.key)
        return tuple(dict.fromkeys(filter(None, edits)))

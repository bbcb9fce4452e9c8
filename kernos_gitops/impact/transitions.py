"""This module sorts an item's flips by the pair of decisions that they go between, and puts that in words."""

from collections import defaultdict
from collections.abc import Sequence

from msgspec.structs import replace

from kernos_gitops.core.money import Totals
from kernos_gitops.core.text import listed
from kernos_gitops.core.values import FieldPath
from kernos_gitops.impact.amounts import shown_amounts
from kernos_gitops.impact.model import Cause, Flip, Transition
from kernos_gitops.languages.interface import Decision, Language, Witness, cause_of

_MOST_NAMED = 3
_TERMS = {"approver": "approver", "sla": "deadline", "escalation": "escalation target"}


def transitions_of(
    flips: Sequence[Flip], witnesses: Sequence[Witness], language: Language, shown: Sequence[FieldPath]
) -> tuple[Transition, ...]:
    """Returns a transition for each pair of effects, the furthest first. ``shown`` is as in ``Item``."""
    found: dict[tuple[str, str], tuple[list[Flip], list[Witness]]] = defaultdict(lambda: ([], []))
    for flip in flips:
        found[flip.before.decision.effect, flip.after.decision.effect][0].append(flip)
    for witness in witnesses:
        found[witness.before.decision.effect, witness.after.decision.effect][1].append(witness)
    transitions = (
        Transition(
            tuple(rows),
            _causes(rows, made_up),
            tuple(made_up),
            Totals.of(shown_amounts(rows, language, shown) if rows else ()),
        )
        for rows, made_up in found.values()
    )
    return tuple(sorted(transitions, key=_furthest_first))


def _causes(flips: Sequence[Flip], witnesses: Sequence[Witness]) -> tuple[Cause, ...]:
    """Returns the pairs of deciding clauses, with those that most rows have first."""
    by_cause: dict[object, list[Flip]] = defaultdict(list)
    for flip in flips:
        by_cause[flip.before.decision.clause.key, flip.after.decision.clause.key].append(flip)
    causes: dict[object, Cause] = {}
    for rows in by_cause.values():
        before, after = rows[0].before.decision, rows[0].after.decision
        causes[cause_of(before, after)] = Cause(before, after, len(rows))
    for witness in witnesses:
        before, after = witness.before.decision, witness.after.decision
        known = causes.get(cause_of(before, after))
        causes[cause_of(before, after)] = Cause(before, after, known.count if known else 0, witness)
    return tuple(sorted(causes.values(), key=lambda cause: -cause.count))


def _furthest_first(transition: Transition) -> tuple[int, int, str, str]:
    before, after = transition.causes[0].before, transition.causes[0].after
    distance = abs(before.strictness - after.strictness)
    return -distance, -max(before.strictness, after.strictness), before.effect, after.effect


def effects_of(transitions: Sequence[Transition], language: Language) -> tuple[str, ...]:
    """Returns a line for each transition's rows, with their money, and one for what they do not show."""
    lines = []
    for each in transitions:
        if each.flips:
            before, after = _summed_up([cause for cause in each.causes if cause.count], is_all=True)
            words = language.describe(before, after, [flip.row for flip in each.flips])
            money = each.totals.in_words(with_range=True) if each.totals.currencies else None
            lines.append(f"{words}: {money}" if money else words)
        if each.unseen:
            amounts = f"amounts {each.unseen[0].amounts}; " if each.unseen[0].amounts else ""
            lines.append(f"{_unseen_in_words(each.unseen, language)} ({amounts}none recorded)")
    return tuple(lines)


def _unseen_in_words(witnesses: Sequence[Witness], language: Language) -> str:
    causes = [Cause(witness.before.decision, witness.after.decision, 0) for witness in witnesses]
    before, after = _summed_up(causes, is_all=witnesses[0].complete)
    if witnesses[0].complete or before.effect != after.effect or before.approver == after.approver:
        return language.describe(before, after, [])
    # Three open lists in one sentence are too much to read, and the approvers matter most.
    after = replace(after, sla=before.sla, escalation=before.escalation)
    return f"{language.describe(before, after, [])}, perhaps on other terms"


def _summed_up(causes: Sequence[Cause], *, is_all: bool) -> list[Decision]:
    """Returns a decision for each side that names the people of all the causes."""
    sides = [cause.before for cause in causes], [cause.after for cause in causes]
    return [replace(side[0], **{part: _in_words(side, part, is_all) for part in _TERMS}) for side in sides]


def _in_words(decisions: Sequence[Decision], part: str, is_all: bool) -> str | None:
    names = [name for name in dict.fromkeys(getattr(each, part) for each in decisions) if name]
    if is_all and len(names) > _MOST_NAMED:
        return f"one of {len(names):,} {_TERMS[part]}s"
    shown = names if is_all else [*names[:_MOST_NAMED], f"another {_TERMS[part]}"]
    return listed(shown, "or") if names else None

"""This module finds the rules that differ between the two sides of a change."""

import re
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Sequence
from difflib import SequenceMatcher

from kernos_gitops.languages.rules import canonical, outcomes
from kernos_gitops.languages.rules.compiler import required_kinds
from kernos_gitops.languages.rules.literals import STRING_PATTERN
from kernos_gitops.languages.rules.outcomes import Decider
from kernos_gitops.languages.rules.syntax import RulePolicy

_NUMBER = re.compile(rf"({STRING_PATTERN})|\b[0-9][0-9.]*")
_Likeness = Callable[[Decider], Hashable]
_RulePair = tuple[Decider | None, Decider | None]

_LIKENESSES: tuple[_Likeness, ...] = (
    lambda d: d.rule.canonical,
    lambda d: (d.policy.name, canonical.expression(d.rule.condition)),
    lambda d: (d.policy.name, without_numbers(d.rule.canonical)),
    lambda d: (d.policy.name, d.rule.effect, d.index, required_kinds(d.rule.condition)),
    lambda d: (d.policy.name, d.rule.effect, required_kinds(d.rule.condition) or d),
)
"""A new rule is an edit of an old one if they agree in one of these. The strongest comes first."""


def changed(before: Sequence[RulePolicy], after: Sequence[RulePolicy]) -> tuple[list[Decider], list[Decider]]:
    """Returns each side's added, removed, edited and moved rules, whichever policy holds them.

    The other rules are the same on both sides, in the same order of precedence. So a case can flip only
    if one of these decides it.
    """
    return _unmatched(before, after, lambda decider: decider.rule.canonical)


def paired(before: Sequence[RulePolicy], after: Sequence[RulePolicy]) -> list[_RulePair]:
    """Returns each changed rule beside its new form. Here a move to another policy counts as a change."""
    old, new = _unmatched(before, after, lambda decider: (decider.policy.name, decider.rule.canonical))
    pairs: list[_RulePair] = []
    for likeness in _LIKENESSES:
        waiting: dict[Hashable, deque[Decider]] = defaultdict(deque)
        for decider in new:
            waiting[likeness(decider)].append(decider)
        found = {rule: like.popleft() for rule in old if (like := waiting.get(likeness(rule)))}
        pairs += found.items()
        taken = set(found.values())
        old, new = [d for d in old if d not in found], [d for d in new if d not in taken]
    pairs += [(decider, None) for decider in old] + [(None, decider) for decider in new]
    return sorted(pairs, key=lambda pair: [(d.policy.name, d.index) for d in pair if d])


def without_numbers(text: str) -> str:
    """Returns the source with every number as 0, so that rules which differ only in limits are equal."""
    return _NUMBER.sub(lambda found: found[1] or "0", text)


def _unmatched(
    before: Sequence[RulePolicy], after: Sequence[RulePolicy], key: _Likeness
) -> tuple[list[Decider], list[Decider]]:
    left, right = outcomes.deciders(before), outcomes.deciders(after)
    old: list[Decider] = []
    new: list[Decider] = []
    matcher = SequenceMatcher(None, list(map(key, left)), list(map(key, right)))
    for tag, left_start, left_end, right_start, right_end in matcher.get_opcodes():
        if tag != "equal":
            old += left[left_start:left_end]
            new += right[right_start:right_end]
    return old, new

"""Which rules differ between two sides."""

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

_LIKENESSES: tuple[_Likeness, ...] = (
    lambda d: d.rule.canonical,
    lambda d: (d.policy.name, canonical.expression(d.rule.condition)),
    lambda d: (d.policy.name, without_numbers(d.rule.canonical)),
    lambda d: (d.policy.name, d.rule.effect, d.index, required_kinds(d.rule.condition)),
    lambda d: (d.policy.name, d.rule.effect, required_kinds(d.rule.condition) or d),
)
"""What makes a new rule an edit of an old one, strongest first."""


def changed(before: Sequence[RulePolicy], after: Sequence[RulePolicy]) -> tuple[list[Decider], list[Decider]]:
    """Each side's added, removed, edited and moved rules, whichever policy holds them.

    The other rules are the same on both sides, in the same order of precedence. So a case can flip only
    if one of these decides it.
    """
    return _unmatched(before, after, lambda decider: decider.rule.canonical)


def paired(a: Sequence[RulePolicy], b: Sequence[RulePolicy]) -> list[tuple[Decider | None, Decider | None]]:
    """Like ``changed``, but a move to another policy counts, and each old rule is beside its new form."""
    old, new = _unmatched(a, b, lambda decider: (decider.policy.name, decider.rule.canonical))
    pairs: list[tuple[Decider | None, Decider | None]] = []
    for likeness in _LIKENESSES:
        waiting: dict[Hashable, deque[Decider]] = defaultdict(deque)
        for decider in new:
            waiting[likeness(decider)].append(decider)
        found = {before: like.popleft() for before in old if (like := waiting.get(likeness(before)))}
        pairs += found.items()
        taken = set(found.values())
        old, new = [d for d in old if d not in found], [d for d in new if d not in taken]
    pairs += [(decider, None) for decider in old] + [(None, decider) for decider in new]
    return sorted(pairs, key=lambda pair: [(d.policy.name, d.index) for d in pair if d])


def without_numbers(text: str) -> str:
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

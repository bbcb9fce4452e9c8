"""Finds the steps inside a joined step that must also be reviewed by themselves.

Joining steps excuses only what was taken back. Whatever remains needs the review that it would have needed
without any revert, so a revert never makes another change easier to release.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import combinations, pairwise

from kernos_gitops.core.errors import InputError
from kernos_gitops.release.full_releases import was_released
from kernos_gitops.release.outline import ChangedThing, keys, parts, rules_of
from kernos_gitops.release.sources import History
from kernos_gitops.release.steps import PolicyHistory, ReleaseStep

_Detail = tuple[ChangedThing, object]
"""This is one rule, setting, person, guarantee or member of a set, which a commit either has or lacks.
It can also be two rules or two members of a set, which stand in one order or the other.
That a setting or person is there at all is a detail too, so a removal is seen whichever value it removed."""


def unexcused_steps(
    policy_history: PolicyHistory,
    step: ReleaseStep,
    is_reviewed: Callable[[ReleaseStep], bool],
    was_green: Callable[[ReleaseStep], bool],
) -> list[ReleaseStep]:
    """Returns the unreviewed steps that had the last word on a detail.

    The first step is never among them, as the joined step is already judged by its settings. Nor is a mend,
    unless it undoes a reviewed change, since it seems to bring in all that the broken file held.

    A change to the governance that was merged on a green status is in force at once, and no tag keeps its
    approval. So its undoing needs a review even if that approval has lapsed since. The governance is all but
    the rules of policies, so it includes the members of a set, and its cases while the prover is off.
    """
    history, inner = policy_history.history, step.inner
    if len(inner) == 1:
        return []

    def is_broken(base: str, head: str) -> bool:
        return base != head and isinstance(history.assess(base, head), InputError)

    changers: dict[_Detail, list[int]] = defaultdict(list)
    for index, each in enumerate(inner):
        for detail in set(_changed_details(policy_history, each)):
            changers[detail].append(index)

    @cache
    def may_cancel(subject: ChangedThing) -> bool:
        return _may_cancel(policy_history, step, subject, is_reviewed)

    @cache
    def overruling(subject: ChangedThing) -> set[int]:
        """Returns the reviewed steps that take back a detail of an unreviewed one."""
        turns = {turn for (of, _), indexes in changers.items() if of == subject for turn in pairwise(indexes)}
        return {then for first, then in turns if is_reviewed(inner[then]) and not is_reviewed(inner[first])}

    def is_unexcused(subject: ChangedThing, indexes: list[int]) -> bool:
        """Whether the last of the steps that changed one detail needs a review of its own."""
        # Each of these steps adds the detail or takes it away, so two in a row cancel out.
        remains = len(indexes) % 2 == 1
        if not remains and may_cancel(subject):
            return False
        later = next((n for n, index in enumerate(reversed(indexes)) if is_reviewed(inner[index])), None)
        if later is None and remains and not is_broken(step.base, inner[indexes[-1]].base):
            return True
        if later is not None and later % 2 == 1:
            return True
        if subject[0] != "policy":
            return any(was_green(inner[index]) for index in indexes[::-1][1:later:2])
        # A rule has no key. So one that comes back may be what a reviewed step removed after it was edited.
        between = range(indexes[-2] + 1, indexes[-1]) if later != 0 and len(indexes) > 1 else ()
        return any(index in overruling(subject) for index in between)

    found = {
        indexes[-1]
        for (subject, _), indexes in changers.items()
        if indexes[-1] > 0 and is_unexcused(subject, indexes)
    }

    # One that cannot be read by itself is judged with all that follows it.
    return [
        ReleaseStep(step.merged_steps[n:]) if is_broken(inner[n].base, inner[n].head) else inner[n]
        for n in sorted(found)
    ]


def _may_cancel(
    policy_history: PolicyHistory,
    step: ReleaseStep,
    subject: ChangedThing,
    is_reviewed: Callable[[ReleaseStep], bool],
) -> bool:
    """Whether a change to the subject and its undoing cancel out, whoever reviewed them.

    Rules run only once they are tagged, but an unreviewed return to rules that have no tag would be released
    on their old approval. The governance is in force at once, but the members and cases of a set that came
    and went with the step guard nothing.
    """
    history, ends, (kind, _) = policy_history.history, (step.base, step.head), subject
    if kind == "policy":
        is_tagged = all(was_released(history, name, end) for name in policy_history.names for end in ends)
        return is_tagged or not any(_flips(history, each) and is_reviewed(each) for each in step.inner)
    return kind != "guarantees" and all(subject not in history.outline(end).governance for end in ends)


def _flips(history: History, step: ReleaseStep) -> bool:
    """Whether the step may change a decision, as another spelling of a rule does not."""
    impact = history.assess(step.base, step.head)
    return not isinstance(impact, InputError) and any(item.kind != "governance" for item in impact.items)


def _changed_details(policy_history: PolicyHistory, step: ReleaseStep) -> Iterator[_Detail]:
    history, ends = policy_history.history, (step.base, step.head)
    rules_before: set[object] = set()
    rules_after: set[object] = set()
    for subject in policy_history.changes(*ends):
        before, after = (_details(policy_history, commit, subject) for commit in ends)
        yield from ((subject, each) for each in before ^ after)
        old, new = (_in_order(history, commit, subject) for commit in ends)
        yield from ((subject, pair) for pair in _swapped(old, new))
    # A rule that a later step moves to another policy still goes back to the step that wrote it.
    for name in policy_history.names:
        rules_before |= parts(history.side(step.base), ("policy", name))
        rules_after |= parts(history.side(step.head), ("policy", name))
    yield from ((("policy", ""), each) for each in rules_before ^ rules_after)


def _in_order(history: History, commit: str, subject: ChangedThing) -> Sequence[str]:
    """Returns a set's members or a policy's rules. The order of other subjects means nothing."""
    kind, name = subject
    if kind == "members":
        return history.outline(commit).sets.get(name, ())
    return rules_of(history.side(commit), name) if kind == "policy" else ()


def _swapped(old: Sequence[str], new: Sequence[str]) -> set[frozenset[str]]:
    """Returns the pairs that are there both times, but in the other order. A repeat does not count."""
    place = {each: index for index, each in enumerate(dict.fromkeys(new))}
    kept = [each for each in dict.fromkeys(old) if each in place]
    pairs = combinations(kept, 2) if kept != sorted(kept, key=place.__getitem__) else ()
    return {frozenset((first, second)) for first, second in pairs if place[first] > place[second]}


def _details(policy_history: PolicyHistory, commit: str, subject: ChangedThing) -> set[object]:
    history, (kind, _) = policy_history.history, subject
    if kind == "members":
        return set(_in_order(history, commit, subject))
    if kind == "cases":
        return {history.outline(commit).governance.get(subject)}
    side = history.side(commit)
    own = (each for each in side.guarantees if subject == ("guarantees", each.file.path))
    reviewers = {terms for each in own if each.states_review for terms in each.review}
    return parts(side, subject) | keys(side, subject) | reviewers

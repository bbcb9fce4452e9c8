"""Finds what an approval of joined steps must meet, besides the settings and directory of their base.

Steps are joined when one is taken back or mended. Judged by its base alone, the joined step could be approved
by someone who was removed in between.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable

from kernos_gitops.config.settings import ReviewTerms
from kernos_gitops.config.side import Side
from kernos_gitops.impact.model import ApprovalRules, Impact, Item
from kernos_gitops.release.sources import History
from kernos_gitops.release.steps import PolicyHistory, ReleaseStep
from kernos_gitops.review.requirement import Requirement


def later_requirements(
    history: History, step: ReleaseStep, impact: Impact, is_reviewed: Callable[[ReleaseStep], bool]
) -> dict[str, list[Requirement]]:
    """Returns, by item id, the requirements that changes to the governance inside the step add.

    A reviewed change adds those that it left. One that still holds adds those of the step's head, where
    nothing is left of what was taken back. Neither binds an item that had landed by then.
    """
    policy_history = PolicyHistory(history, ())
    found: dict[str, list[Requirement]] = defaultdict(list)
    parts = step.inner
    for count, part in enumerate(parts[:-1], 1):
        changes = {each for each in policy_history.changes(part.base, part.head) if each[0] != "cases"}
        if not changes or history.side(part.head).faults:
            continue
        commits = [part.head] if is_reviewed(part) else []
        if not all(policy_history.is_restored(each, part, step.head) for each in changes):
            commits.append(step.head)
        so_far = (history.assess(each.base, each.head) for each in parts[:count] if commits)
        landed = {item.id for each in so_far if isinstance(each, Impact) for item in each.items}
        bound = [item for item in impact.items if item.id not in landed]
        for commit in commits if bound else ():
            unraised = _unraised(history, commit, step, impact)
            for item in bound:
                found[item.id] += requirements_at(history, commit, step, item, unraised)
    return dict(found)


def requirements_at(
    history: History, commit: str, step: ReleaseStep, item: Item, unraised: Iterable[Item] = ()
) -> list[Requirement]:
    """Returns what the settings and directory of another commit require for one of the step's items."""
    before, after, side = map(history.side, (step.base, step.head, commit))
    rules = ApprovalRules(side.directory, side.settings.self_review, side.settings_broken)
    terms = [each.for_direction(item.direction) for each in _terms(item, before, after, side)]
    terms += [each.terms for each in unraised if _are_related(item, each)]
    return [Requirement(each, rules) for each in dict.fromkeys(terms)]


def _unraised(history: History, commit: str, step: ReleaseStep, impact: Impact) -> list[Item]:
    """Returns the items that the rest of the step has by the settings of this commit, and the whole lacks.

    The settings of the step's base may ask nobody about such a thing, as when they lack the set. One is left
    out if the whole has an item like it for the same people.
    """
    rest = history.assess(commit, step.head) if commit != step.head else None
    return [
        item
        for item in (rest.items if isinstance(rest, Impact) else ())
        if not any(each.terms == item.terms and _are_related(each, item) for each in impact.items)
    ]


def _are_related(item: Item, other: Item) -> bool:
    """Whether both are about one policy's rules, or neither is about any rules."""
    ours, theirs = ({name for edit in each.edits for name in edit.policies} for each in (item, other))
    return bool(ours & theirs) or not (ours or theirs)


def _terms(item: Item, before: Side, after: Side, side: Side) -> list[ReviewTerms]:
    """Returns the terms of review that ``side`` has for what the item is about, in whichever sets."""
    if item.guards:
        return [terms for each in side.guarantees if each.name == item.guards for terms in each.review] or [
            item.review
        ]
    names = {item.set} if item.set else {n for n, each in before.sets.items() if each.review == item.review}
    sets = (each for end in (before, after) for each in end.sets.values() if each.name in names)
    policies = {member.name for each in sets for member in each.members}
    terms = [
        each.review
        for each in side.sets.values()
        if each.name in names or any(member.name in policies for member in each.members)
    ]
    # The top level's approver also decides each change to the governance, and whatever no set claims.
    old, new = before.settings.review, side.settings.review
    is_general = (item.kind == "governance" or item.set is None) and (item.review == old or new != old)
    return [*terms, new] if is_general or not terms else terms

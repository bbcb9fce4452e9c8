"""This module makes the items for changes to who approves, and to what is compared."""

from collections import defaultdict
from collections.abc import Container, Iterator, Mapping
from typing import TypeAlias

import msgspec

from kernos_gitops.config.directory import Directory
from kernos_gitops.config.settings import DIRECTIONS, DirectionTerms, ReviewTerms, SetSettings, Settings
from kernos_gitops.config.side import PolicySet, Side
from kernos_gitops.core.approvers import Approver
from kernos_gitops.core.ids import content_id
from kernos_gitops.core.text import counted, listed
from kernos_gitops.core.values import Json
from kernos_gitops.impact.comparison import SetComparison
from kernos_gitops.impact.model import Item
from kernos_gitops.impact.replay import SetReplay
from kernos_gitops.languages.rules.canonical import who
from kernos_gitops.languages.rules.literals import write_duration

_SetsByTerms: TypeAlias = dict[ReviewTerms, list[PolicySet]]
_PoliciesOfSets: TypeAlias = Container[tuple[str | None, str]]
_UNSET = "not set"


def governance_items(before: Side, after: Side, covered: _PoliciesOfSets, *, scheme: int) -> list[Item]:
    """Returns the items for the settings and the directory.

    ``covered`` holds a set's name with a policy's, where an item for its rules covers its coming or going.
    Ids of ``scheme`` 1 did not cover the policies of a set that comes or goes.
    """
    return [*_settings_items(before, after, covered, scheme), *_directory_items(before, after)]


def removal_item(comparison: SetComparison, replayed: SetReplay) -> Item:
    """Returns the item for cases that a set loses while its prover is off, so that only they guard it."""
    item_id = content_id("removal", comparison.name, replayed.removed_digest)
    sentence = f"The change removes {counted(replayed.removed, 'case')} from a set whose prover is off"
    details = tuple(f"{file.path} was changed or left out." for file in comparison.dropped)
    return Item(
        item_id, "governance", comparison.name, sentence, comparison.review, details, removes_cases=True
    )


def canonical_settings(settings: Settings) -> dict[str, str]:
    """Returns each setting that differs from its default, by its dotted key. Ids cover this."""
    defaults = dict(_flattened(Settings()))
    flat = {key: value for key, value in _flattened(settings) if defaults.get(key) != value}
    for name, each in settings.sets.items():
        flat |= {f"sets[{name}].{key}": value for key, value in _flattened(each)}
    return flat


def canonical_terms(terms: ReviewTerms) -> dict[str, str]:
    """Returns the terms by their dotted keys. Ids cover this, so all but three are left out by default."""
    flat = {
        "review.approver": _spelt(terms.approvers),
        "review.sla": write_duration(terms.sla_seconds),
        "review.escalate_to": who(terms.escalate_to),
    }
    if terms.approvals != 1:
        flat["review.approvals"] = str(terms.approvals)
    for direction in DIRECTIONS:
        own: DirectionTerms = getattr(terms, direction)
        if own.approvers:
            flat[f"review.{direction}.approver"] = _spelt(own.approvers)
        if own.approvals:
            flat[f"review.{direction}.approvals"] = str(own.approvals)
    return flat


def _spelt(approvers: tuple[Approver, ...]) -> str:
    return " or ".join(map(who, approvers)) or "any writer"


def canonical_directory(directory: Directory) -> Json:
    return {user: [person.role, person.manager, person.github] for user, person in directory.users.items()}


def changed_values(old: Mapping[str, str], new: Mapping[str, str], absent: str = _UNSET) -> list[str]:
    """Returns a line for each key whose value differs. ``absent`` is the word for a missing value."""
    keys = sorted(key for key in old.keys() | new.keys() if old.get(key) != new.get(key))
    return [f"{key}: {old.get(key, absent)} becomes {new.get(key, absent)}" for key in keys]


def _flattened(settings: Settings | SetSettings) -> Iterator[tuple[str, str]]:
    for key, value in msgspec.structs.asdict(settings).items():
        if isinstance(value, ReviewTerms):
            yield from canonical_terms(value).items()
        elif value is not None and key != "sets":
            plain = [".".join(path) for path in value] if key == "show" else value
            yield key, msgspec.json.encode(plain).decode()


def _settings_items(before: Side, after: Side, covered: _PoliciesOfSets, scheme: int) -> list[Item]:
    old, new = canonical_settings(before.settings), canonical_settings(after.settings)
    defaults = dict(_flattened(Settings())) | {"review.approvals": "1"}
    details = changed_values(defaults | old, defaults | new)
    # A pattern can gain or lose a policy with no edit to the settings, when a file moves.
    lasting = before.policies.keys() & after.policies.keys()
    old_groups, new_groups = (
        {
            name: [m.name for m in each.members if m.name in lasting or (name, m.name) not in covered]
            for name, each in side.sets.items()
        }
        for side in (before, after)
    )
    lasting_sets = before.settings.sets.keys() & old_groups.keys() & new_groups.keys()
    # No flip shows which policies a set holds that comes or goes, since it is compared with its own.
    one_sided = before.settings.sets.keys() ^ after.settings.sets.keys() if scheme > 1 else set()

    def is_on_both_sides(held: list[str], holds: list[str]) -> bool:
        """Whether the other side has a set of just these policies, as after a plain rename."""
        return (not held or held in new_groups.values()) and (not holds or holds in old_groups.values())

    regrouped = {}
    for name in sorted(lasting_sets | one_sided):
        held, holds = old_groups.get(name, []), new_groups.get(name, [])
        if held != holds or name in one_sided:
            regrouped[name] = held, holds
        if held != holds and (name in lasting_sets or not is_on_both_sides(held, holds)):
            details.append(
                f"Set {name} held {listed(held) or 'nothing'}, and holds {listed(holds) or 'nothing'}"
            )
    if not details:
        return []
    affected = [
        each
        for each in before.sets.values()
        if each.name in regrouped or _terms(each, before) != _terms(each, after)
    ]
    sentence = "The settings change" if old != new else "A set gains or loses a policy"
    return _items(_by_terms(affected, before), sentence, details, ["settings", old, new, regrouped])


def _terms(policy_set: PolicySet, side: Side) -> object:
    """Returns all that a side's settings say of a set."""
    general = msgspec.structs.replace(side.settings, sets={}, review=ReviewTerms())
    there = side.sets.get(policy_set.name)
    return general, side.settings.sets.get(policy_set.name), there and there.review


def _directory_items(before: Side, after: Side) -> list[Item]:
    if not any(_directory_changes(before.directory, after.directory)):
        return []
    affected = [
        each
        for each in before.sets.values()
        if approvers_of(each, before.directory) != approvers_of(each, after.directory)
    ]
    return directory_items_for(_by_terms(affected, before), before.directory, after.directory)


def directory_items_for(groups: _SetsByTerms, old: Directory, new: Directory) -> list[Item]:
    """Returns the change of the directory as one item for each of these terms of review."""
    sentence = "The directory of roles and managers changes"
    content = ["directory", canonical_directory(old), canonical_directory(new)]
    return _items(groups, sentence, list(_directory_changes(old, new)), content)


def _directory_changes(old: Directory, new: Directory) -> Iterator[str]:
    for user in sorted(old.users.keys() | new.users.keys()):
        before, after = (
            msgspec.structs.asdict(each.users[user]) if user in each.users else None for each in (old, new)
        )
        if before is None or after is None:
            facts = ", ".join(f"{key} {value}" for key, value in (before or after or {}).items() if value)
            yield f"{user} is {'removed' if after is None else 'added'}" + (f": {facts}" if facts else "")
        elif before != after:
            changes = (
                f"{k} {v or _UNSET} becomes {after[k] or _UNSET}" for k, v in before.items() if v != after[k]
            )
            yield f"{user}: {'; '.join(changes)}"


def reviewers_of(terms: ReviewTerms, directory: Directory) -> object:
    """Returns a value that differs between two directories if other people may approve by these terms."""
    return [
        (
            directory.logins(*each.approvers),
            [directory.logins(directory.escalation(one, each.escalate_to)) for one in each.approvers],
        )
        for each in terms.in_each_direction
    ]


def approvers_of(policy_set: PolicySet, directory: Directory) -> object:
    """Returns who may approve a change to the set, and who may approve an action that its rules hold up."""
    if not policy_set.review.is_guarded:
        return None
    named = {each for member in policy_set.members if member.policy for each in member.policy.approvers}
    return reviewers_of(policy_set.review, directory), {each: set(directory.members(each)) for each in named}


def _by_terms(affected: list[PolicySet], before: Side) -> _SetsByTerms:
    """Returns the terms of review that must approve: those of the affected sets, and the top level's."""
    groups: _SetsByTerms = defaultdict(list)
    for each in affected:
        if each.review.is_guarded:
            groups[each.review].append(each)
    general = before.settings.review
    if general.is_guarded or not groups:
        groups[general] = []
    return groups


def _items(groups: _SetsByTerms, sentence: str, details: list[str], content: Json) -> list[Item]:
    """Returns the same item once for each of the terms of review."""
    items = []
    for terms, sets in groups.items():
        item_id = content_id("governance", content, canonical_terms(terms))
        names = [each.name for each in sets]
        only_set = names[0] if len(names) == 1 else None
        in_full = f"{sentence}, which bears on {listed(names)}" if names else sentence
        items.append(Item(item_id, "governance", only_set, in_full, terms, tuple(details)))
    return items

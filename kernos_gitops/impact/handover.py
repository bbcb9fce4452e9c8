"""Items for the ways in which a policy gets other approvers, and that no other item covers.

The id of a change to the settings covers their text, but not which files a new set's patterns match. A change
to the directory goes to the sets that name a role today, but not to those that name it after the change.
Released ids and tags cannot change, so these items stand beside those.
"""

from collections import defaultdict
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TypeAlias

from kernos_gitops.directory import REPORTING_LINE, Directory
from kernos_gitops.ids import content_id
from kernos_gitops.impact.governance import canonical_terms, deciders, directory_item
from kernos_gitops.impact.model import Item
from kernos_gitops.impact.side import PolicySet, Side
from kernos_gitops.settings import ReviewTerms
from kernos_gitops.text import listed

_Homes: TypeAlias = Mapping[str, Sequence[PolicySet]]
"""The sets that hold each policy, by the policy's name."""


def handover_items(a: Side, b: Side, raised: Container[str]) -> list[Item]:
    """Gives the items of this kind, leaving out any whose id is already ``raised``.

    They belong to no set, since a set's id covers its items.
    """
    before, after = _homes(a), _homes(b)
    found = (
        *_regrouping_items(a, b, before, after),
        *_successor_items(a, b, before, after),
        *_new_role_items(a, b, after),
    )
    return [replace(item, set=None, added_later=True) for item in found if item.id not in raised]


def _homes(side: Side) -> _Homes:
    homes = defaultdict(list)
    for each in side.sets.values():
        for member in each.members:
            homes[member.name].append(each)
    return homes


def _regrouping_items(a: Side, b: Side, before: _Homes, after: _Homes) -> Iterator[Item]:
    """Names the guarded policies that get other terms through a named set that only one side has."""
    if not b.settings.sets:
        return  # Every policy gets the top level's terms, and the change to the settings says so.
    one_sided = a.settings.sets.keys() ^ b.settings.sets.keys()
    moves: dict[ReviewTerms, dict[str, tuple[list[str], list[str]]]] = defaultdict(dict)
    for name in sorted(before.keys() & after.keys()):
        old, new = before[name], after[name]
        if any(each.name in one_sided for each in (*old, *new)) and _terms(old) != _terms(new):
            for each in old:
                if each.review.approver or (each.prove and not any(other.prove for other in new)):
                    moves[each.review][name] = _terms(old), _terms(new)
    for review, policies in moves.items():
        yield Item(
            id=content_id("handover", policies, canonical_terms(review)),
            kind="governance",
            set=None,
            sentence=f"The terms of review change for {listed(list(policies))}",
            review=review,
            details=tuple(
                f"{name} had {'; '.join(old)}. It gets {'; '.join(new)}"
                for name, (old, new) in policies.items()
            ),
        )


def _terms(sets: Sequence[PolicySet]) -> list[str]:
    """Spells out what these sets ask of a change. Ids cover these words, so they never change."""
    spelt = set()
    for each in sets:
        approver, sla, escalation = canonical_terms(each.review).values()
        spelt.add(
            f"approver {approver}, sla {sla}, escalate_to {escalation}, prove {str(each.prove).lower()}"
        )
    return sorted(spelt)


def _successor_items(a: Side, b: Side, before: _Homes, after: _Homes) -> Iterator[Item]:
    """Asks a named set's approver if a new set takes over its policies, and is not just the same.

    The new set's own items go to the top level's approver, since side a has no terms for it.
    """
    added = b.settings.sets.keys() - a.settings.sets.keys()
    for new in (each for each in b.sets.values() if each.name in added):
        former = {
            old.name: old
            for member in new.members
            for old in before.get(member.name, ())
            if old.name in a.settings.sets and old.review.approver
            if all(each.name != old.name for each in after[member.name])
        }
        yield from filter(None, (_successor_item(old, new) for old in former.values()))


def _successor_item(old: PolicySet, new: PolicySet) -> Item | None:
    held, holds = ([member.name for member in each.members] for each in (old, new))
    had_rows, has_rows = (
        [] if old.prove and new.prove else sorted(file.digest for file in each.corpora) for each in (old, new)
    )
    details = []
    if held != holds:
        details.append(f"Set {old.name} held {listed(held)}, and set {new.name} holds {listed(holds)}")
    if had_rows != has_rows:
        details.append("Its corpora are not the same, and the prover is off")
    if not details:
        return None
    joining = {m.name: m.policy and m.policy.canonical for m in new.members if m.name not in held}
    rows = [had_rows, has_rows] if had_rows != has_rows else None
    return Item(
        id=content_id(
            "successor", old.name, new.name, held, holds, joining, rows, canonical_terms(old.review)
        ),
        kind="governance",
        set=None,
        sentence=f"The new set {new.name} takes over from {old.name}, and differs from it",
        review=old.review,
        details=tuple(details),
    )


def _new_role_items(a: Side, b: Side, after: _Homes) -> Iterator[Item]:
    """Sends a change of the directory to a set's present approver, if it bears on the set as it will be."""
    if a.directory == b.directory:
        return
    affected = {
        name for name, each in b.sets.items() if _asked(each, a.directory) != _asked(each, b.directory)
    }
    groups: dict[ReviewTerms, list[PolicySet]] = defaultdict(list)
    for each in a.sets.values():
        successors = {each.name, *(later.name for m in each.members for later in after.get(m.name, ()))}
        if each.review.approver and successors & affected:
            groups[each.review].append(each)
    for review, sets in groups.items():
        yield directory_item(a, b, review, sets)


def _asked(policy_set: PolicySet, directory: Directory) -> object:
    """Gives everyone whom the set may ask, including those to whom its rules' reporting lines lead."""
    named = {each for member in policy_set.members if member.policy for each in member.policy.approvers}
    above = {each: set(directory.members(directory.escalation(each, REPORTING_LINE))) for each in named}
    return deciders(policy_set, directory), {each: set(directory.members(each)) for each in named}, above

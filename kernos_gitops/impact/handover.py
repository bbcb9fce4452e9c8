"""This module makes items for the ways in which a policy gets other approvers that no other item covers.

The id of a change to the settings covers their text, but not which files a new set's patterns match. A change
to the directory goes to the sets that name a role today, but not to those that name it after the change.
Released ids and tags cannot change, so these items stand beside those.
"""

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import replace

from kernos_gitops.config.directory import Directory
from kernos_gitops.config.settings import ReviewTerms
from kernos_gitops.config.side import PolicySet, Side
from kernos_gitops.core.approvers import REPORTING_LINE
from kernos_gitops.core.files import blob_id
from kernos_gitops.core.ids import content_id
from kernos_gitops.core.text import listed
from kernos_gitops.impact.governance import approvers_of, canonical_terms, directory_items_for
from kernos_gitops.impact.model import Item


def handover_items(before: Side, after: Side, raised: Container[str]) -> list[Item]:
    """Gives the items of this kind, leaving out any whose id is already ``raised``.

    They belong to no set, since a set's id covers its items.
    """
    found = (
        *_regrouping_items(before, after),
        *_successor_items(before, after),
        *_new_role_items(before, after),
    )
    return [replace(item, set=None, added_later=True) for item in found if item.id not in raised]


def _item(review: ReviewTerms, sentence: str, details: Iterable[str], kind: str, *content: object) -> Item:
    """Returns an item whose id covers the kind, the content and the terms of review."""
    item_id = content_id(kind, *content, canonical_terms(review))
    return Item(item_id, "governance", None, sentence, review, tuple(details))


def _sets_by_policy(side: Side) -> dict[str, list[PolicySet]]:
    found = defaultdict(list)
    for each in side.sets.values():
        for member in each.members:
            found[member.name].append(each)
    return found


def _regrouping_items(before: Side, after: Side) -> Iterator[Item]:
    """Names the guarded policies that get other terms through a named set that only one side has."""
    if not after.settings.sets:
        return  # Every policy gets the top level's terms, and the change to the settings says so.
    old_sets, new_sets = _sets_by_policy(before), _sets_by_policy(after)
    one_sided = before.settings.sets.keys() ^ after.settings.sets.keys()
    moves: dict[ReviewTerms, dict[str, tuple[list[str], list[str]]]] = defaultdict(dict)
    for name in sorted(old_sets.keys() & new_sets.keys()):
        old, new = old_sets[name], new_sets[name]
        if any(each.name in one_sided for each in (*old, *new)) and _terms(old) != _terms(new):
            for each in old:
                if each.review.is_guarded or (each.prove and not any(other.prove for other in new)):
                    moves[each.review][name] = _terms(old), _terms(new)
    for review, policies in moves.items():
        sentence = f"The terms of review change for {listed(list(policies))}"
        details = (
            f"{name} had {'; '.join(old)}. It gets {'; '.join(new)}" for name, (old, new) in policies.items()
        )
        yield _item(review, sentence, details, "handover", policies)


def _terms(sets: Sequence[PolicySet]) -> list[str]:
    """Spells out what these sets ask of a change. Ids cover these words, so they never change."""
    spelt = set()
    for each in sets:
        terms = canonical_terms(each.review) | {"prove": str(each.prove).lower()}
        spelt.add(", ".join(f"{key.removeprefix('review.')} {value}" for key, value in terms.items()))
    return sorted(spelt)


def _takeovers(before: Side, after: Side) -> Iterator[tuple[PolicySet, PolicySet]]:
    """Pairs each set before the change with the sets after it that take over a policy from it.

    A set that changes its language takes over from itself, since its two forms are compared apart.
    """
    old_sets, new_sets = _sets_by_policy(before), _sets_by_policy(after)
    for new in after.sets.values():
        former = {
            old.name: old
            for member in new.members
            for old in old_sets.get(member.name, ())
            if all(each.name != old.name for each in new_sets[member.name])
        }
        if (namesake := before.sets.get(new.name)) and namesake.language is not new.language:
            former[new.name] = namesake
        yield from ((old, new) for old in former.values())


def _successor_items(before: Side, after: Side) -> Iterator[Item]:
    """Asks a set's approver about the set that takes over, where that set's own items would not do.

    Those are judged by the base's terms for it, or by the top level's if the base lacks it in that language.
    So they may go to someone who decides neither before the change nor after it.
    """
    for old, new in _takeovers(before, after):
        namesake = before.sets.get(new.name)
        judge = namesake if namesake and namesake.language is new.language else before.settings
        asks_a_stranger = old.review.is_guarded and judge.review not in (old.review, new.review)
        skips_the_proof = old.prove and new.prove and not judge.prove
        # A set that goes is compared with its policies as they now are, so its items cover their edits.
        compares_edits = old.name not in after.sets and new.language is old.language
        is_covered = compares_edits and new.name not in after.settings.sets
        if (asks_a_stranger or skips_the_proof) and not is_covered:
            yield from _other_policies(old, new, compares_edits)
        if not (old.prove and new.prove) and (old.name not in after.sets or new.name not in before.sets):
            yield from _lost_rows(old, new)


def _other_policies(old: PolicySet, new: PolicySet, compares_edits: bool) -> Iterator[Item]:
    held, holds = ([member.name for member in each.members] for each in (old, new))
    kept = held if compares_edits else []
    if kept == holds:
        return
    joining = {m.name: m.policy and m.policy.canonical for m in new.members if m.name not in kept}
    if old.name == new.name:
        sentence = f"Set {new.name} changes from {old.language.name} to {new.language.name}"
    else:
        sentence = f"Set {new.name} takes over from {old.name}, and differs from it"
    was, becomes = (listed([member.file.path for member in each.members]) for each in (old, new))
    details = [f"Set {old.name} held {was}, and set {new.name} holds {becomes}"]
    yield _item(old.review, sentence, details, "successor", old.name, new.name, held, holds, joining)


def _lost_rows(old: PolicySet, new: PolicySet) -> Iterator[Item]:
    """Without the prover, cases are all that guards a policy, also in the set that takes it over."""
    if {file.digest for file in old.corpora} <= {file.digest for file in new.corpora}:
        return
    digests = {file: blob_id(file) for file in {*old.corpora, *new.corpora}}
    had, has = (sorted(digests[file] for file in each.corpora) for each in (old, new))
    if lost := [file for file in old.corpora if digests[file] not in has]:
        sentence = f"Set {new.name} takes over from {old.name} with other cases, and the prover is off"
        details = (f"{file.path} was changed or left out." for file in lost)
        item = _item(old.review, sentence, details, "successor rows", old.name, new.name, had, has)
        yield replace(item, removes_cases=True)


def _new_role_items(before: Side, after: Side) -> Iterator[Item]:
    """Sends a change of the directory to a set's present approver, if it bears on the set as it will be."""
    if before.directory == after.directory:
        return
    affected = {
        name
        for name, each in after.sets.items()
        if _asked(each, before.directory) != _asked(each, after.directory)
    }
    # A policy that cannot be read may name any role.
    affected |= {name for name, each in before.sets.items() if any(m.policy is None for m in each.members)}
    groups: dict[ReviewTerms, list[PolicySet]] = defaultdict(list)
    new_sets = _sets_by_policy(after)
    for each in before.sets.values():
        successors = {each.name, *(later.name for m in each.members for later in new_sets.get(m.name, ()))}
        if each.review.is_guarded and successors & affected:
            groups[each.review].append(each)
    yield from directory_items_for(groups, before.directory, after.directory)


def _asked(policy_set: PolicySet, directory: Directory) -> object:
    """Gives everyone whom the set may ask, including those to whom its rules' reporting lines lead."""
    named = {each for member in policy_set.members if member.policy for each in member.policy.approvers}
    above = {each: directory.escalation(each, REPORTING_LINE) for each in named}
    # A manager counts by name too, since the directory need not list them.
    members = {each: set(directory.members(each)) for each in (*named, *above.values())}
    return approvers_of(policy_set, directory), above, members

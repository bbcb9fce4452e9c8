"""This module makes the items for a change that may weaken guarantees, or hand them to other reviewers.

They go to the reviewers that the base's file names. They belong to no set, since a set's id covers its items.
"""

from collections.abc import Container, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from kernos_gitops.config.directory import Directory
from kernos_gitops.config.guarantees import Example, Guarantee, claims_of
from kernos_gitops.config.settings import ReviewTerms
from kernos_gitops.config.side import GuaranteesFile, Side
from kernos_gitops.core.ids import content_id
from kernos_gitops.core.text import listed
from kernos_gitops.impact.governance import canonical_terms, changed_values, directory_items_for, reviewers_of
from kernos_gitops.impact.guarantees.warnings import titled
from kernos_gitops.impact.model import Item
from kernos_gitops.languages.author_names import quoted
from kernos_gitops.languages.guarantors import guarantor_of


class _Weakening(NamedTuple):
    sentence: str
    details: Sequence[str]
    content: object
    """The item's id covers this."""
    is_disproved: bool = False
    """Whether the prover shows that nothing gets weaker after all."""


def weakening_items(before: Side, after: Side, raised: Container[str]) -> tuple[list[Item], list[Item]]:
    """Returns the items, less those that are already ``raised``, and those that a proof makes needless."""
    items, waived = list[Item](), list[Item]()
    successors = {each.name: each for each in after.guarantees}
    for old in before.guarantees:
        new = successors.get(old.name)
        for each in _weakenings(old, new, before, after):
            for terms in old.review:
                item_id = content_id("guarantees", old.name, each.content, canonical_terms(terms))
                item = Item(item_id, "governance", None, each.sentence, terms, tuple(each.details))
                (waived if each.is_disproved else items).append(replace(item, guards=old.name))
        items += (item for item in _directory_items(old, new, before, after) if item.id not in raised)
    reviewed = {each.name for each in before.guarantees if each.entries or each.faults}
    for file in after.guarantees:
        if file.entries and file.name not in reviewed:
            items += _hard_terms_items(file, before, after)
    return items, waived


def _weakenings(
    old: GuaranteesFile, new: GuaranteesFile | None, before: Side, after: Side
) -> Iterator[_Weakening]:
    gains_self_review = after.settings.self_review and not before.settings.self_review
    if old.faults:
        is_same = new and (new.file.digest, new.file.path) == (old.file.digest, old.file.path)
        if not is_same:
            yield _unreadable(old, new, after)
        # The item for a mend covers the new terms, but not who may review their own work.
        if new and (is_same or gains_self_review):
            yield from _other_terms(old, new, gains_self_review)
    elif old.entries and new is None:
        details = [f"{quoted(each.name)} said: {each.says.words}" for each in old.entries]
        yield _Weakening(f"The guarantees of {old.name} are removed", details, ["removed", old.said])
    elif old.entries and new and not new.faults:
        yield from _lost_entries(old, new, before, after)
        yield from _other_policies(old, new, before, after)
        yield from _other_terms(old, new, gains_self_review)


def _other_terms(old: GuaranteesFile, new: GuaranteesFile, gains_self_review: bool) -> Iterator[_Weakening]:
    """Yields a change to a file's own terms of review. Without any, the set's own items cover that."""
    was, becomes = _spelt(old.review), _spelt(new.review)
    if gains_self_review:
        was["self_review"], becomes["self_review"] = "false", "true"
    if (old.states_review or new.states_review) and (gains_self_review or set(old.review) != set(new.review)):
        sentence = f"The terms on which the guarantees of {old.name} can be weakened change"
        yield _Weakening(sentence, changed_values(was, becomes), ["review", becomes])


def _hard_terms_items(new: GuaranteesFile, before: Side, after: Side) -> Iterator[Item]:
    """Asks the set's reviewers about new terms that perhaps nobody can meet, or ever take back."""
    usual = [before.sets.get(name, before.settings).review.for_direction(None) for name in new.sets]
    if new.states_review and any(_may_lock(terms, usual, after.directory) for terms in new.review):
        spelt = _spelt(new.review)
        sentence = (
            f"The guarantees of {new.name} get terms of review that the directory cannot be shown to meet"
        )
        details = tuple(f"{key}: {value}" for key, value in sorted(spelt.items()))
        for terms in dict.fromkeys(usual):
            item_id = content_id("guarantees", new.name, ["first review", spelt], canonical_terms(terms))
            yield Item(item_id, "governance", None, sentence, terms, details)


def _may_lock(terms: ReviewTerms, usual: Sequence[ReviewTerms], directory: Directory) -> bool:
    """Whether the terms name a new team, or take more people than the directory and one admin can give."""
    if any((each.approvers, each.approvals) == (terms.approvers, terms.approvals) for each in usual):
        return False
    known = {who for each in usual for who in each.approvers}
    logins = directory.logins(*terms.approvers)
    has_new_team = any(who.type == "team" and who not in known for who in terms.approvers)
    return has_new_team or terms.approvals > len(logins) + 1


def _spelt(review: Sequence[ReviewTerms]) -> dict[str, str]:
    """Returns each key of the terms with its value, or its values where several sets give other terms."""
    terms = sorted(map(canonical_terms, review), key=lambda each: sorted(each.items()))
    # Each key lists its values in one order, so that it shows which of them go together.
    values = {key: [each.get(key, "not set") for each in terms] for one in terms for key in one}
    return {key: listed(found if len(set(found)) > 1 else found[:1]) for key, found in values.items()}


def _unreadable(old: GuaranteesFile, new: GuaranteesFile | None, after: Side) -> _Weakening:
    sentence = f"The base's {old.file.path} could not be read, so this change may weaken its guarantees"
    details = [f"On the base: {problem.headline}" for problem in old.faults]
    becomes = new and [new.said, _spelt(new.review), sorted(_bound(new, after)), _stands_alone(new, after)]
    return _Weakening(sentence, details, ["mended", old.file.digest, becomes])


def _lost_entries(
    old: GuaranteesFile, new: GuaranteesFile, before: Side, after: Side
) -> Iterator[_Weakening]:
    """Yields each guarantee or example that the new file no longer says, under whatever name."""
    said, says = set(old.said), set(new.said)
    fresh = [claim for claim in claims_of(new.entries) if claim.canonical not in said]
    language = before.sets[old.sets[0]].language
    is_comparable = fresh and language is after.sets[new.sets[0]].language
    by_name = {each.name: each for each in new.entries}
    for each in old.entries:
        if each.says.canonical not in says:
            is_implied = (
                bool(is_comparable)
                and not isinstance(each.says, Example)
                and guarantor_of(language).implies(fresh, each.says)
            )
            yield _lost(each, by_name.get(each.name), old.name)._replace(is_disproved=is_implied)


def _lost(old: Guarantee, new: Guarantee | None, owner: str) -> _Weakening:
    subject, details = f"T{titled(old)[1:]} of {owner}", [f"It said: {old.says.words}"]
    if new is None:
        return _Weakening(f"{subject} is removed", details, [old.says.canonical, None])
    how = "changes" if old.kind == "example" else "changes, and is not proved to be as strong"
    details.append(f"It now says: {new.says.words}")
    return _Weakening(f"{subject} {how}", details, [old.says.canonical, new.says.canonical])


def _other_policies(
    old: GuaranteesFile, new: GuaranteesFile, before: Side, after: Side
) -> Iterator[_Weakening]:
    """Yields the ways in which a policy could be loosened later, while the guarantees still hold."""
    bound = _bound(new, after)
    if left := sorted(_bound(old, before) - bound):
        verb = "falls" if len(left) == 1 else "fall"
        sentence = f"{listed(left)} no longer {verb} under the guarantees of {old.name}"
        yield _Weakening(sentence, [f"They now bind {listed(sorted(bound))}."], ["left", left])
    if _stands_alone(old, before) and not _stands_alone(new, after):
        others = sorted({m.name for name in new.sets for m in after.sets[name].members} - {old.name})
        sentence = f"The guarantees of {old.name} are no longer proved of that policy by itself"
        details = [f"It now decides together with {listed(others)}, whose rules can meet them in its place."]
        yield _Weakening(sentence, details, ["joined", others])


def _bound(file: GuaranteesFile, side: Side) -> set[str]:
    """Returns the policies that the file is for. One that only shares a set with those can leave freely."""
    members = side.sets[file.name].members if file.name in side.sets else ()
    return {member.name for member in members} | ({file.name} & side.policies.keys())


def _stands_alone(file: GuaranteesFile, side: Side) -> bool:
    return any([member.name for member in side.sets[name].members] == [file.name] for name in file.sets)


def _directory_items(
    old: GuaranteesFile, new: GuaranteesFile | None, before: Side, after: Side
) -> Iterator[Item]:
    """Yields a change of the directory, where it changes who may weaken them by the old or new terms."""

    def has_other_people(terms: ReviewTerms) -> bool:
        return reviewers_of(terms, before.directory) != reviewers_of(terms, after.directory)

    if not (old.entries or old.faults) or not (old.states_review or (new and new.states_review)):
        return
    new_terms = [terms for terms in new.review if terms not in old.review] if new else []
    for terms in old.review:
        if any(map(has_other_people, (terms, *new_terms))):
            for item in directory_items_for({terms: []}, before.directory, after.directory):
                sentence = f"{item.sentence}, which bears on the guarantees of {old.name}"
                yield replace(item, sentence=sentence, guards=old.name)

"""This module makes items for repairs of broken files, since nothing can show what such a repair changes."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from kernos_gitops.config.guarded_sets import owner_of
from kernos_gitops.config.patterns import FileIndex, folded
from kernos_gitops.config.side import Side
from kernos_gitops.core.errors import Problem
from kernos_gitops.core.files import blob_id
from kernos_gitops.core.ids import content_id
from kernos_gitops.core.text import listed
from kernos_gitops.impact.comparison import SetComparison, content_of
from kernos_gitops.impact.governance import canonical_directory, canonical_settings, canonical_terms
from kernos_gitops.impact.model import Item
from kernos_gitops.impact.replay import SetReplay
from kernos_gitops.languages.registry import language_of


def repair_items_in_set(comparison: SetComparison, replayed: SetReplay) -> Iterator[Item]:
    """Yields an item if one of the set's policies or corpora could not be read before the change."""
    # A broken file has no canonical form, so its bytes stand in.
    broken = {member.file: member.problems[0] for member in comparison.repaired_files} | replayed.unreadable
    if broken:
        digests = sorted(blob_id(file) if file in replayed.unreadable else file.digest for file in broken)
        if not comparison.prove and any(file.is_lost for file in broken):
            digests += sorted(map(blob_id, comparison.added))  # Only these cases guard the set from now on.
        item_id = content_id("mended", comparison.name, content_of(comparison.pair), digests)
        sentence, details = _sentence([file.path for file in broken]), _details(broken.values())
        item = Item(item_id, "unproven", comparison.name, sentence, comparison.review, details)
        yield replace(item, removes_cases=bool(replayed.unreadable) and not comparison.prove)


def layout_repair_items(before: Side, after: Side) -> list[Item]:
    """Returns items for the base's broken settings, directory, names or links, which may hide any rule."""
    if not before.faults:
        return []
    paths = sorted({problem.file or "" for problem in before.faults})
    content = (
        [(path, before.files[path].digest) for path in paths if path in before.files],
        canonical_settings(after.settings),
        canonical_directory(after.directory),
        {name: member.policy and member.policy.canonical for name, member in after.policies.items()},
    )
    settings = before.settings
    owners = [settings.review, *(settings.sets[name].review for name in sorted(before.faulty_sets))]
    # A policy file with a doubled name is in no set, though a set's pattern may match it.
    unread = FileIndex(before.files[path] for path in paths if path in before.files and language_of(path))
    hides_roles = folded(settings.directory_file) in map(folded, paths)
    claimants = [
        each.review
        for name, each in settings.sets.items()
        if hides_roles or name in before.split_sets or any(map(unread.matching, each.policies))
    ]
    # A file of guarantees that is a link cannot be read, but its name says whose it is.
    guarded = set(map(owner_of, paths))
    claimants += [
        each.review
        for each in before.sets.values()
        if guarded & {each.name, *(member.name for member in each.members)}
    ]
    return [
        Item(
            id=content_id("mended", None, content, canonical_terms(terms)),
            kind="unproven",
            set=None,
            sentence=_sentence(paths),
            review=terms,
            details=_details(before.faults),
            added_later=terms not in owners,
        )
        for terms in dict.fromkeys(filter(None, owners + claimants))
    ]


def _sentence(paths: Sequence[str]) -> str:
    return f"The base's {listed(paths)} could not be read, so this change cannot be compared with it in full"


def _details(problems: Iterable[Problem]) -> tuple[str, ...]:
    return tuple(f"On the base: {problem.headline}" for problem in problems)

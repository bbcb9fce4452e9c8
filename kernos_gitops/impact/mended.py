"""Items for what side a could not read. A mend must be able to land, but nothing shows what it changes."""

from collections.abc import Iterator, Sequence

from kernos_gitops.config.patterns import FileIndex, folded
from kernos_gitops.config.side import Side
from kernos_gitops.core.errors import Problem
from kernos_gitops.core.ids import content_id
from kernos_gitops.core.text import listed
from kernos_gitops.impact.comparison import Comparison, content_of
from kernos_gitops.impact.governance import canonical_directory, canonical_settings, canonical_terms
from kernos_gitops.impact.model import Item
from kernos_gitops.impact.replay import Replayed
from kernos_gitops.languages.registry import language_of


def mended_in_set(comparison: Comparison, replayed: Replayed) -> Iterator[Item]:
    # A broken file has no canonical form, so its bytes stand in.
    broken = {member.file: member.problems[0] for member in comparison.mended} | replayed.unreadable
    if broken:
        yield Item(
            id=content_id(
                "mended", comparison.name, content_of(comparison.pair), sorted(file.digest for file in broken)
            ),
            kind="unproven",
            set=comparison.name,
            sentence=_sentence([file.path for file in broken]),
            review=comparison.review,
            details=_details(list(broken.values())),
        )


def mended_layout(a: Side, b: Side) -> list[Item]:
    """For a fault of side a's settings, directory, names or links, which may hide any set's rules."""
    if not a.faults:
        return []
    paths = sorted({problem.file or "" for problem in a.faults})
    content = (
        [(path, a.files[path].digest) for path in paths if path in a.files],
        canonical_settings(b.settings),
        canonical_directory(b.directory),
        {name: member.policy and member.policy.canonical for name, member in b.policies.items()},
    )
    owners = [a.settings.review, *(a.settings.sets[name].review for name in sorted(a.faulty_sets))]
    # A policy file with a doubled name is in no set, though a set's pattern may match it.
    unread = FileIndex(a.files[path] for path in paths if path in a.files and language_of(path))
    hides_roles = folded(a.settings.directory_file) in map(folded, paths)
    claimants = [
        each.review
        for name, each in a.settings.sets.items()
        if hides_roles or name in a.split_sets or any(map(unread.matching, each.policies))
    ]
    return [
        Item(
            id=content_id("mended", None, content, canonical_terms(terms)),
            kind="unproven",
            set=None,
            sentence=_sentence(paths),
            review=terms,
            details=_details(a.faults),
            added_later=terms not in owners,
        )
        for terms in dict.fromkeys(filter(None, owners + claimants))
    ]


def _sentence(paths: Sequence[str]) -> str:
    return f"The base's {listed(paths)} could not be read, so this change cannot be compared with it in full"


def _details(problems: Sequence[Problem]) -> tuple[str, ...]:
    return tuple(f"On the base: {problem.headline}" for problem in problems)

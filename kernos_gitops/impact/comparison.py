"""This module works out which sets a change touches, and what each is compared with."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from kernos_gitops.config.sets import corpora_on
from kernos_gitops.config.settings import ReviewTerms
from kernos_gitops.config.side import PolicyFile, PolicySet, Side
from kernos_gitops.core.errors import InputError
from kernos_gitops.core.files import File
from kernos_gitops.core.values import FieldPath
from kernos_gitops.corpus import reader, unpacking
from kernos_gitops.languages.interface import Edit, Language, Policy, PolicyPair


@dataclass(frozen=True, eq=False)
class SetComparison:
    """This holds one set before and after the change, with its corpora and its terms of review."""

    name: str
    language: Language
    pair: PolicyPair
    corpora: tuple[File, ...]
    former_corpora: tuple[File, ...]
    review: ReviewTerms
    prove: bool
    show: tuple[FieldPath, ...]
    repaired_files: tuple[PolicyFile, ...] = ()
    """These could not be read before the change. In ``pair``, their new form stands in for them."""

    @cached_property
    def edits(self) -> tuple[Edit, ...]:
        return tuple(self.language.edits(self.pair))

    @property
    def dropped(self) -> tuple[File, ...]:
        """Returns the corpora that the change edits or removes, as they were before it."""
        return _difference(self.former_corpora, self.corpora)

    @property
    def added(self) -> tuple[File, ...]:
        """Returns the corpora that the change edits or adds, as they are after it."""
        return _difference(self.corpora, self.former_corpora)


def content_of(pair: PolicyPair) -> list[list[tuple[str, str]]]:
    """Returns the name and canonical form of each policy, on each side."""
    return [[(policy.name, policy.canonical) for policy in side] for side in (pair.before, pair.after)]


def comparisons(before: Side, after: Side, show: tuple[FieldPath, ...] = ()) -> list[SetComparison]:
    """Returns the sets that changed. Raises ``InputError`` if one is left with a policy that is broken.

    A set that one side lacks is compared with its policies as that side has them, by name. So regrouping
    policies flips nothing, and an edit still goes to the approver of every set that held the policy.
    """
    found: list[SetComparison] = []
    broken: dict[str, PolicyFile] = {}
    for old_set, new_set in _matched(before, after):
        known = old_set or new_set
        assert known is not None
        old = old_set.members if old_set else _namesakes(known, before)
        new = new_set.members if new_set else _namesakes(known, after)
        corpora = new_set.corpora if new_set else corpora_on(after, known)
        former = old_set.corpora if old_set else corpora_on(before, known)
        same_rows = not _difference(corpora, former) and not _difference(former, corpora)
        if same_rows and list(map(_meaning, old)) == list(map(_meaning, new)):
            continue
        broken |= {member.name: member for member in new if member.policy is None}
        terms = old_set or before.settings
        comparison = SetComparison(
            known.name,
            known.language,
            PolicyPair(_policies(old, after), _policies(new, after)),
            corpora,
            former,
            terms.review,
            terms.prove,
            terms.show + show,
            repaired_files=tuple(member for member in old if member.policy is None),
        )
        found.append(comparison)
    if broken:
        raise InputError(*(problem for member in broken.values() for problem in member.problems))
    return found


def _matched(before: Side, after: Side) -> Iterator[tuple[PolicySet | None, PolicySet | None]]:
    for name in sorted(before.sets.keys() | after.sets.keys()):
        old_set, new_set = before.sets.get(name), after.sets.get(name)
        if old_set and new_set and old_set.language is not new_set.language:
            yield from ((old_set, None), (None, new_set))
        else:
            yield old_set, new_set


def _namesakes(policy_set: PolicySet, side: Side) -> tuple[PolicyFile, ...]:
    found = (side.policies.get(member.name) for member in policy_set.members)
    return tuple(member for member in found if member and member.language is policy_set.language)


def _meaning(member: PolicyFile) -> tuple[str, str]:
    return member.name, member.policy.canonical if member.policy else member.file.digest


def _policies(members: Sequence[PolicyFile], after: Side) -> tuple[Policy, ...]:
    readable = (member if member.policy else after.policies.get(member.name, member) for member in members)
    pairs = zip(members, readable, strict=True)
    return tuple(
        found.policy for member, found in pairs if found.policy and found.language is member.language
    )


def corpus_content(file: File) -> tuple[str, bool, bool]:
    """Returns all that fixes a corpus's cases: its bytes, and how its name says to read them."""
    return file.digest, reader.is_array(file.path), unpacking.is_packed(file.path)


def _difference(files: Sequence[File], others: Sequence[File]) -> tuple[File, ...]:
    """Returns the files that ``others`` lacks. Files with the same content are alike, wherever they lie."""
    spare, rest = Counter(map(corpus_content, others)), []
    for file in files:
        spare[corpus_content(file)] -= 1
        if spare[corpus_content(file)] < 0:
            rest.append(file)
    return tuple(rest)

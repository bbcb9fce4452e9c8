"""Which sets a change touches, and what each is compared with."""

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
from kernos_gitops.corpus import reader
from kernos_gitops.languages.interface import Edit, Language, Policy, PolicyPair


@dataclass(frozen=True, eq=False)
class SetComparison:
    name: str
    language: Language
    pair: PolicyPair
    corpora: tuple[File, ...]
    former_corpora: tuple[File, ...]
    review: ReviewTerms
    prove: bool
    show: tuple[FieldPath, ...]
    repaired_files: tuple[PolicyFile, ...] = ()
    """Policies that side a could not read. In ``pair``, their form on side b stands in for them."""

    @cached_property
    def edits(self) -> tuple[Edit, ...]:
        return tuple(self.language.edits(self.pair))

    @property
    def dropped(self) -> tuple[File, ...]:
        """The corpora that only side a has in this form."""
        return _difference(self.former_corpora, self.corpora)

    @property
    def added(self) -> tuple[File, ...]:
        return _difference(self.corpora, self.former_corpora)


def content_of(pair: PolicyPair) -> list[list[tuple[str, str]]]:
    """The name and canonical form of each policy, on each side."""
    return [[(policy.name, policy.canonical) for policy in side] for side in (pair.before, pair.after)]


def comparisons(a: Side, b: Side) -> list[SetComparison]:
    """Raises ``InputError`` if a set that changed holds a policy that side b cannot read.

    A set that one side lacks is compared with its policies as that side has them, by name. So regrouping
    policies flips nothing, and an edit still goes to the approver of every set that held the policy.
    """
    found: list[SetComparison] = []
    broken: dict[str, PolicyFile] = {}
    for before, after in _matched(a, b):
        known = before or after
        assert known is not None
        old = before.members if before else _namesakes(known, a)
        new = after.members if after else _namesakes(known, b)
        corpora = after.corpora if after else corpora_on(b, known)
        former = before.corpora if before else corpora_on(a, known)
        same_rows = not _difference(corpora, former) and not _difference(former, corpora)
        if same_rows and list(map(_meaning, old)) == list(map(_meaning, new)):
            continue
        broken |= {member.name: member for member in new if member.policy is None}
        terms = before or a.settings
        comparison = SetComparison(
            known.name,
            known.language,
            PolicyPair(_policies(old, b), _policies(new, b)),
            corpora,
            former,
            terms.review,
            terms.prove,
            terms.show,
            repaired_files=tuple(member for member in old if member.policy is None),
        )
        found.append(comparison)
    if broken:
        raise InputError(*(problem for member in broken.values() for problem in member.problems))
    return found


def _matched(a: Side, b: Side) -> Iterator[tuple[PolicySet | None, PolicySet | None]]:
    for name in sorted(a.sets.keys() | b.sets.keys()):
        before, after = a.sets.get(name), b.sets.get(name)
        if before and after and before.language is not after.language:
            yield from ((before, None), (None, after))
        else:
            yield before, after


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


def _difference(files: Sequence[File], others: Sequence[File]) -> tuple[File, ...]:
    """Files are alike if they hold the same rows, wherever they lie."""

    def content(file: File) -> tuple[str, bool, bool]:
        return file.digest, reader.is_array(file.path), reader.is_packed(file.path)

    spare, rest = Counter(map(content, others)), []
    for file in files:
        spare[content(file)] -= 1
        if spare[content(file)] < 0:
            rest.append(file)
    return tuple(rest)

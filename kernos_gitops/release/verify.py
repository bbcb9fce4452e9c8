"""Recomputes a tag's evidence from git alone. That shows consistency, not who made the tag."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import chain

from kernos_gitops.core.errors import InputError, OutsideError
from kernos_gitops.core.lfs import LfsObjectError
from kernos_gitops.release import message
from kernos_gitops.release.baseline import adoption
from kernos_gitops.release.directory_change import directory_change
from kernos_gitops.release.evidence import Content, Evidence, MergedStep, StepEntry
from kernos_gitops.release.guarantees import guarantee_mismatches
from kernos_gitops.release.outline import ChangedThing
from kernos_gitops.release.provenance import fits_its_commits
from kernos_gitops.release.recheck import recheck_approvals
from kernos_gitops.release.sources import History, Tag
from kernos_gitops.release.step_review import as_shown, bearing_on
from kernos_gitops.release.steps import PolicyHistory


class _UncheckedTag(OutsideError):
    """Nothing is wrong with a tag as far as it could be checked, but a Git LFS object is missing or wrong."""


def mismatches(history: History, tag: Tag) -> list[str]:
    """Returns what is wrong with the tag, which is nothing if it verifies.

    Raises ``OutsideError`` if it finds nothing wrong, but lacks a Git LFS object to check the rest.
    """
    try:
        evidence = message.read(tag)
    except message.Unreadable as error:
        return [str(error)]
    # Each stage leans on the one before.
    for stage in _content, _lineage, _coverage:
        if found := list(stage(history, evidence)):
            return found
    history = history.as_of(evidence.commit)
    unchecked: list[str] = []
    if found := [*_steps(history, evidence, unchecked)] or [*_people(history, evidence)]:
        return found
    with _noting_unchecked("its guarantees", unchecked):
        found = list(guarantee_mismatches(history, evidence))
    if unchecked and not found:
        raise _UncheckedTag(f"{tag.name}: {'; '.join(unchecked)}")
    return found


def mismatches_at_hand(history: History, tag: Tag) -> list[str]:
    """Checks a tag that is only built on, and leaves out what takes a Git LFS object that is not here.

    Else every push would download the last release's corpora, and a lost one would stop all later versions.
    """
    with history.without_downloads(), suppress(_UncheckedTag):
        return mismatches(history, tag)
    return []


@contextmanager
def _noting_unchecked(what: str, unchecked: list[str]) -> Iterator[None]:
    try:
        yield
    except LfsObjectError as error:
        unchecked.append(f"{what} could not be checked: {error}")


def find_tag(history: History, name: str) -> Tag | None:
    policy = name.removeprefix("policy/").rpartition("/")[0]
    return next((tag for tag in history.tags.get(policy, []) if tag.name == name), None)


def _content(history: History, evidence: Evidence) -> Iterator[str]:
    side = history.side(evidence.commit)
    if Content.of(side, evidence.policy) != evidence.content:
        yield "the digests of the policies and corpora are not those of its commit"
    # A kernel gets the first file that claims the name, which may be one that the side has left out.
    member = side.policies.get(evidence.policy)
    if history.digest(evidence.commit, evidence.policy) != (member and member.file.digest):
        yield "its commit has a file of this policy that cannot be checked"
    if member:
        yield from (f"the policy is invalid: {problem.headline}" for problem in member.problems)


def _lineage(history: History, evidence: Evidence) -> Iterator[str]:
    name, since, first = evidence.policy, evidence.since, adoption(history)
    previous = next((tag for tag in reversed(history.tags[name]) if tag.version < evidence.version), None)
    if evidence.previous != (previous and previous.version):
        said = f"follows v{evidence.previous}" if evidence.previous else "is the first version"
        yield f"it says that it {said}, which the tags here do not bear out; try `git fetch --tags`"
    elif since is None:
        if previous or evidence.steps or first is None or first.commit != evidence.commit:
            yield "it claims to be a baseline, but the repository was adopted before it"
        elif name not in history.side(evidence.commit).policies:
            yield "it claims to be a baseline, but its commit has no such policy"
    elif evidence.version != (evidence.previous or 0) + 1:
        yield "its number skips a version"
    elif (start := find_tag(history, since.tag)) is None or start.commit != since.commit:
        yield f"it starts from {since.tag} on {since.commit[:12]}, which is not here; try `git fetch --tags`"
    elif evidence.is_first_format and not all(map(_is_of_first_format, filter(None, (start, previous)))):
        yield "it has the first format, though the versions that wrote it cannot read the tag before it"
    elif since.commit == evidence.commit or (
        previous and not history.contains(since.commit, previous.commit)
    ):
        yield f"it starts from {since.tag}, which does not lie between it and the version before"
    elif history.outline(since.commit).digests.get(name) != (
        previous and history.outline(previous.commit).digests.get(name)
    ):
        yield f"the policy had already changed at {since.tag}, where its steps start"


def _is_of_first_format(tag: Tag) -> bool:
    evidence = message.evidence_of(tag)
    return evidence is None or evidence.is_first_format


def _coverage(history: History, evidence: Evidence) -> Iterator[str]:
    """Yields each change that no step covers. It does not matter how the dropped steps were chosen."""
    if evidence.since:
        policy_history = PolicyHistory(history, [evidence.policy], guarantees=not evidence.is_first_format)
        yield from _gaps(policy_history, evidence.since.commit, evidence.steps, evidence.commit, None)
        for step in evidence.steps:
            if history.contains(step.head, step.base):
                changes = policy_history.changes(step.base, step.head)
                yield from _gaps(policy_history, step.base, step.merged_steps, step.head, changes)


def _gaps(
    policy_history: PolicyHistory,
    start: str,
    parts: Sequence[StepEntry | MergedStep],
    end: str,
    subjects: set[ChangedThing] | None,
) -> Iterator[str]:
    marks = [start, *chain.from_iterable((part.base, part.head) for part in parts), end]
    if not all(map(policy_history.history.contains, marks[1:], marks)):
        yield "its steps are not in the history of its commit, or not in their order"
        return
    for base, head in zip(marks[::2], marks[1::2], strict=True):
        changes = policy_history.changes(base, head)
        if changes if subjects is None else changes & subjects:
            yield f"no step accounts for what changed between {base[:12]} and {head[:12]}"


def _steps(history: History, evidence: Evidence, unchecked: list[str]) -> Iterator[str]:
    for step in evidence.steps:
        with _noting_unchecked(f"the items and approvals of {step.label}", unchecked):
            yield from _step(history, evidence.policy, step)


def _step(history: History, policy: str, step: StepEntry) -> Iterator[str]:
    found = history.assess(step.base, step.head, guarantees=not step.is_first_format)
    if isinstance(found, InputError):
        yield f"{step.label} cannot be evaluated: {found.problems[0].headline}"
    else:
        own = bearing_on(policy, as_shown(step, found), history)
        for cause in recheck_approvals(step, own, history.side(step.base)):
            yield f"{step.label}: {cause}"


def _people(history: History, evidence: Evidence) -> Iterator[str]:
    """Yields where the tag misstates a change to the directory, or what the commits say of their makers."""
    for step in () if evidence.is_first_format else evidence.steps:
        old, new = history.side(step.base).directory, history.side(step.head).directory
        if step.directory != directory_change(old, new):
            yield f"{step.label}: the change to the directory is not as recorded"
        for merged in step.merged_steps:
            if not fits_its_commits(merged, history):
                yield f"{merged.label}: the authors or the date of its commits are not as recorded"

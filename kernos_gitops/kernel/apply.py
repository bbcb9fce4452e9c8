"""Sends released versions to a kernel. Runs use a version at once, so all is checked before any is sent."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial

from kernos_gitops.errors import InputError
from kernos_gitops.kernel.client import Kernel, Rejected
from kernos_gitops.kernel.shelf import Released, released
from kernos_gitops.release import message
from kernos_gitops.release.sources import Tag
from kernos_gitops.release.verify import find_tag, mismatches
from kernos_gitops.repository.history import GitHistory
from kernos_gitops.repository.versions import Versions, tag_name


class Refusal(Exception):
    """Holds a line for each cause."""


def apply(
    history: GitHistory, tags: Sequence[Tag], kernel: Kernel, confirm: Callable[[Tag], list[str]]
) -> Iterator[str]:
    """Gives a line for each version as it is dealt with.

    ``confirm`` tells what the forge has against a tag. It is asked only about what is new to the kernel, so
    that a comment deleted long after does not stop every other policy.
    """
    versions, verify = Versions(history.repository), cache(partial(mismatches, history))
    check = cache(lambda tag: verify(tag) or confirm(tag))
    wanted: dict[Tag, Released] = {}
    causes: list[str] = []
    for tag in tags:
        found = released(versions, tag.policy, tag.version)
        if found is None and any(
            versions.file(each.policy, each.version) for each in history.tags[tag.policy]
        ):
            yield f"{_label(tag)}: passed over, because no kernel runs a constraint policy"
        elif wrong := verify(tag) or (_objections(found) if found else ["its commit has no such policy"]):
            causes += [f"{_label(tag)}: {cause}" for cause in wrong]
        elif found:
            wanted[tag] = found
    highest = kernel.highest_versions() if wanted and not causes else {}
    for tag in wanted if not causes else ():
        held = highest.get(tag.policy, 0)
        if held > tag.version:
            causes.append(f"{_label(tag)}: the kernel holds version {held}, and runs would go on using that")
        elif held < tag.version:
            running = find_tag(history, tag_name(tag.policy, held))
            if running and (verify(running) or not _runs(kernel, versions, running)):
                running = None
            causes += [f"{_label(tag)}: {cause}" for cause in _weak_ground(history, tag, running, check)]
    if causes:
        raise Refusal(*causes, "Nothing was sent.")
    # What the kernel may dispute goes first. Deletions go last, so that a renamed policy is never absent.
    for tag in sorted(wanted, key=lambda tag: (highest.get(tag.policy) != tag.version, wanted[tag].deleted)):
        try:
            created = kernel.put(tag.policy, tag.version, wanted[tag].source)
        except Rejected as error:
            raise Refusal(f"{_label(tag)}: {error}", "Nothing more was sent.") from None
        yield f"{_label(tag)}: {'applied' if created else 'the kernel already holds it'}"


def _runs(kernel: Kernel, versions: Versions, tag: Tag) -> bool:
    """A number alone shows nothing: the tag may have been replaced since the kernel got that version."""
    found = released(versions, tag.policy, tag.version)
    return found is not None and kernel.holds(tag.policy, tag.version, found.source)


def _objections(found: Released) -> list[str]:
    try:
        problems = found.language.advisor().kernel_objections(found.language.parse(found.source, found.file))
    except InputError as error:
        problems = list(error.problems)
    return [problem.headline for problem in problems]


def _weak_ground(
    history: GitHistory, tag: Tag, running: Tag | None, check: Callable[[Tag], list[str]]
) -> Iterator[str]:
    """A tag vouches only for the steps since the release before it.

    So each version after the one that the kernel runs is checked, with the releases that vouch for the
    settings and the directory in between.
    """
    held = running.version if running else 0
    pending, seen = [each for each in history.tags[tag.policy] if held < each.version <= tag.version], set()
    while pending:
        if (each := pending.pop()) in seen:
            continue
        seen.add(each)
        if wrong := check(each):
            yield from wrong if each == tag else [f"it rests on {each.name}, which fails: {wrong[0]}"]
            return
        since = message.read(each).since
        start = since and find_tag(history, since.tag)
        if start and not (running and history.contains(running.commit, start.commit)):
            pending.append(start)


def _label(tag: Tag) -> str:
    return f"{tag.policy}@{tag.version}"

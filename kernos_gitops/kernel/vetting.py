"""This module decides which versions may be sent: each must verify, and be one that the kernel can take."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial

from kernos_gitops.authoring.kernel_limits import excesses
from kernos_gitops.core.errors import InputError
from kernos_gitops.git.versions import Versions, tag_name
from kernos_gitops.kernel.client import Kernel
from kernos_gitops.kernel.released import ReleasedRules, released
from kernos_gitops.languages.rules.objections import kernel_objections
from kernos_gitops.languages.rules.parser import parse
from kernos_gitops.release import message
from kernos_gitops.release.history import GitHistory
from kernos_gitops.release.sources import Tag
from kernos_gitops.release.verify import find_tag, mismatches, mismatches_at_hand

NOTHING_SENT = "Nothing was sent."


class ApplyRefused(Exception):
    """Says why ``apply`` stops. Each argument is one line of the message."""


@dataclass(frozen=True)
class Vetted:
    """This holds the versions that passed the checks, and what the checks learnt of the kernel."""

    wanted: dict[Tag, ReleasedRules]
    constraints: list[Tag]
    """These are the tags of constraint policies, which no kernel runs."""
    highest: dict[str, int]
    """This holds, by name, the number of the version that the kernel runs."""
    reviewed_from: dict[str, ReleasedRules]
    """This holds, by name, the first version from the kernel's number on, if it verifies.

    Every change from it to the wanted version was reviewed. It need not be what the kernel runs.
    """


def vet(
    history: GitHistory,
    versions: Versions,
    tags: Sequence[Tag],
    kernel: Kernel,
    confirm: Callable[[Tag], list[str]],
) -> Vetted:
    """Checks the tags without changing the kernel, and raises ``ApplyRefused`` if any of them fails.

    ``confirm`` tells what the forge has against a tag. It is asked only about what is new to the kernel, so
    that a comment deleted long after does not stop every other policy.
    """
    verify = cache(partial(mismatches, history))
    verify_start = cache(partial(mismatches_at_hand, history))
    check = cache(lambda tag: verify(tag) or confirm(tag))
    wanted: dict[Tag, ReleasedRules] = {}
    constraints: list[Tag] = []
    causes: list[str] = []
    for tag in tags:
        found = released(versions, tag.policy, tag.version)
        files = (versions.file(each.policy, each.version) for each in history.tags[tag.policy])
        if found is None and any(files):
            constraints.append(tag)
        elif wrong := verify(tag) or _objections(tag, found):
            causes += [f"{label(tag)}: {cause}" for cause in wrong]
        elif found:
            wanted[tag] = found
    highest = kernel.highest_versions() if wanted and not causes else {}
    reviewed_from = {}
    for tag in wanted if not causes else ():
        held = highest.get(tag.policy, 0)
        if held > tag.version:
            causes.append(f"{label(tag)}: the kernel holds version {held}, and runs would go on using that")
        elif held < tag.version:
            running = find_tag(history, tag_name(tag.policy, held))
            if running and (verify_start(running) or not _runs(kernel, versions, running)):
                running = None
            causes += [f"{label(tag)}: {cause}" for cause in _failing_tags(history, tag, running, check)]
            first = next(each for each in history.tags[tag.policy] if each.version >= held)
            if not verify_start(first) and (start := released(versions, first.policy, first.version)):
                reviewed_from[tag.policy] = start
    if causes:
        raise ApplyRefused(*causes, NOTHING_SENT)
    return Vetted(wanted, constraints, highest, reviewed_from)


def label(tag: Tag) -> str:
    return f"{tag.policy}@{tag.version}"


def _runs(kernel: Kernel, versions: Versions, tag: Tag) -> bool:
    """Whether the kernel holds the tag's bytes. The tag may have been replaced since it got that number."""
    found = released(versions, tag.policy, tag.version)
    return found is not None and kernel.source(tag.policy, tag.version) == found.source


def _objections(tag: Tag, found: ReleasedRules | None) -> list[str]:
    if found is None:
        return ["its commit has no such policy"]
    try:
        policy = parse(found.source, found.file)
        problems = [*kernel_objections(policy), *excesses(policy, tag.version)]
    except InputError as error:
        problems = list(error.problems)
    return ["; ".join(filter(None, (problem.headline, problem.hint))) for problem in problems]


def _failing_tags(
    history: GitHistory, tag: Tag, running: Tag | None, check: Callable[[Tag], list[str]]
) -> Iterator[str]:
    """Yields what is wrong with the tag, or with the first failing tag that it rests on.

    A tag vouches only for the steps since the release before it. So each version after the kernel's is
    checked, with the releases that vouch for the settings and the directory in between.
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

"""Finds the releases that held no policy back. Such a *full* release covers every step before it."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import takewhile

from kernos_gitops.release.sources import History, Tag


def unadopted(history: History, baseline: Tag) -> set[str]:
    """Returns the policies that the baseline had, and that have no tag."""
    return history.outline(baseline.commit).digests.keys() - history.tags.keys()


def last_full_releases(
    history: History, commit: str, baseline: Tag, is_sound: Callable[[Tag], bool]
) -> list[Tag]:
    """Returns a tag of each full release in the commit's history that no other one covers.

    There are several only if a merge has brought in a release that a stale clone made.
    """
    by_commit = defaultdict(list)
    for tag in (tag for tags in history.tags.values() for tag in tags):
        by_commit[tag.commit].append(tag)
    left_out = unadopted(history, baseline)

    def tag_if_full(at: str) -> Tag | None:
        names = {*history.outline(at).digests, *history.tags} - left_out
        is_full = all(was_released(history, name, at) for name in names)
        return next(filter(is_sound, by_commit[at]), None) if is_full else None

    found: list[Tag] = []
    waiting = set(by_commit)
    for at in history.ancestors(commit):
        if at in waiting and (full := tag_if_full(at)):
            found.append(full)
            waiting &= set(_tagged_outside(history, at))
        waiting.discard(at)
        if not waiting:
            break
    return found


def was_released(history: History, name: str, commit: str) -> bool:
    """Whether the policy at this commit is as its latest tag in the commit's history has it."""
    tags = (tag for tag in reversed(history.tags.get(name, [])) if history.contains(commit, tag.commit))
    tag = next(tags, None)
    return history.outline(commit).digests.get(name) == (tag and history.digest(tag.commit, name))


def _tagged_outside(history: History, commit: str) -> Iterator[str]:
    """Yields the commits of each policy's newest versions, as far back as this commit lacks them."""
    for tags in history.tags.values():
        commits = (tag.commit for tag in reversed(tags))
        yield from takewhile(lambda each: not history.contains(commit, each), commits)

"""Finds the policies that changed sets without a change to their files.

That can flip decisions, and need not give any policy a version whose steps would show it. So a release must
look at those steps before it tags anything.
"""

from collections.abc import Iterator
from itertools import pairwise

from kernos_gitops.release.outline import Outline
from kernos_gitops.release.sources import History


def regrouped(history: History, start: str, end: str, badly_tagged: set[str]) -> set[str]:
    """Returns policies whose steps cover each regrouping from ``start`` to ``end`` that no tag covers.

    A policy counts as unchanged if it ends with its released bytes, and otherwise from the first commit that
    has its last bytes, since a slower run may yet tag it there. The ``badly_tagged`` ones are left out.
    """
    last = {name: digest for name, digest in history.outline(end).digests.items() if name not in badly_tagged}
    released = {
        name: history.digest(tags[-1].commit, name) for name, tags in history.tags.items() if name in last
    }
    unchanged = {name for name, digest in released.items() if digest == last[name]}
    found: set[str] = set()

    def is_tagged_since(name: str, commit: str) -> bool:
        return name in history.tags and history.contains(history.tags[name][-1].commit, commit)

    for base, head in pairwise(history.chain(start, end)):
        before, after = history.outline(base), history.outline(head)
        unchanged.update(name for name in last.keys() - unchanged if before.digests.get(name) == last[name])
        # One that leaves and comes back may do so in another set.
        found.update(name for name in unchanged - after.digests.keys() if not is_tagged_since(name, head))
        for members in _regrouped_sets(before, after, unchanged):
            found.update([name for name in members if not is_tagged_since(name, head)][:1])
    return found


def _regrouped_sets(before: Outline, after: Outline, unchanged: set[str]) -> Iterator[list[str]]:
    """Yields the unchanged policies of each set that gained, lost or reordered any of them."""
    if before.sets == after.sets:
        return
    lasting = unchanged & before.digests.keys() & after.digests.keys()
    for key in before.sets.keys() | after.sets.keys():
        held, holds = (
            [name for name in each.sets.get(key, ()) if name in lasting] for each in (before, after)
        )
        if held != holds:
            yield held + holds

"""This module finds whose review a change may have needed at any of its commits.

A rejection of an id that is gone counts only from those people. The files that the commits touch tell
enough, so nothing is replayed or proved.
"""

from collections.abc import Iterable

from kernos_gitops.config.settings import ReviewTerms
from kernos_gitops.config.side_reader import read_side
from kernos_gitops.git.own_commits import own_commits
from kernos_gitops.git.repository import Repository
from kernos_gitops.git.snapshot import snapshot


def earlier_terms(repository: Repository, base: str, heads: Iterable[str] | None) -> list[ReviewTerms]:
    """Returns the base's terms for each set whose files these commits touch, and for its guarantees.

    The top level's are among them if they name anyone. It returns all the base's terms if the commits touch
    any other governed file, or if the heads are not all known.
    """
    side = read_side(snapshot(repository.tree(base)))
    touched = {
        path for head in heads or () for each in own_commits(repository, base, head) for path in each.paths
    }
    sets = [
        (terms, {file.path for file in (*each.corpora, *(member.file for member in each.members))})
        for each in side.sets.values()
        for terms in (
            each.review,
            *(t for file in side.guarantees if each.name in file.sets for t in file.review),
        )
    ]
    of_guarantees = (terms for file in side.guarantees for terms in file.review)
    if heads is None or touched.difference(*(paths for _, paths in sets)):
        return list(dict.fromkeys([side.settings.review, *(terms for terms, _ in sets), *of_guarantees]))
    # A set's own files can raise an item for the top level too, as when two policies swap their names.
    general = [side.settings.review] if touched and side.settings.review.is_guarded else []
    return list(dict.fromkeys([*general, *(terms for terms, paths in sets if paths & touched)]))

"""Records who wrote and who merged a merged step. ``verify`` recomputes git's part, so that is frozen."""

import re
from datetime import UTC

import msgspec

from kernos_gitops.release.evidence import MergedStep, Provenance
from kernos_gitops.release.sources import History, MergeArchive

_MOST_AUTHORS, _LONGEST_AUTHOR = 20, 200
_NAMED_CO_AUTHOR = re.compile(r"^co-authored-by: *([^<>\n]*<[^<>\n]*>)", re.I | re.M | re.A)


def with_provenance(merged: MergedStep, history: History, archive: MergeArchive) -> MergedStep:
    author, merged_by, merged_at = archive.facts(merged)
    provenance = msgspec.structs.replace(
        from_commits(merged, history),
        author=author,
        merged_by=merged_by,
        merged_at=merged_at and merged_at.astimezone(UTC),
    )
    return msgspec.structs.replace(merged, provenance=provenance)


def from_commits(merged: MergedStep, history: History) -> Provenance:
    """Returns what git knows. The maker of a merge commit is an author only if the step has no other."""
    commits, last = history.brought(merged.base, merged.head), history.commit_facts(merged.head)
    assert last is not None
    written = [each for each in commits if not each.is_merge] or commits
    names = (name for each in written for name in (each.author, *_NAMED_CO_AUTHOR.findall(each.message)))
    authors = sorted({name[:_LONGEST_AUTHOR] for name in names})
    rest = [f"and {len(authors) - _MOST_AUTHORS} more"] if authors[_MOST_AUTHORS:] else []
    return Provenance((*authors[:_MOST_AUTHORS], *rest), last.date)


def fits_its_commits(merged: MergedStep, history: History) -> bool:
    assert merged.provenance
    recorded = Provenance(merged.provenance.commit_authors, merged.provenance.committed_at)
    return history.contains(merged.head, merged.base) and recorded == from_commits(merged, history)

"""Makes the baseline: a repository's first tags, which take the policies as they stand."""

from collections.abc import Mapping

from kernos_gitops.core.errors import InputError
from kernos_gitops.core.text import nearest
from kernos_gitops.release.evidence import SCHEMA, Content, Evidence
from kernos_gitops.release.guarantees import guarantee_entries
from kernos_gitops.release.message import evidence_of
from kernos_gitops.release.sources import History, Tag


def adoption(history: History) -> Tag | None:
    """Returns the oldest baseline tag."""
    oldest = None
    for first, *_ in history.tags.values():
        if (oldest is None or not history.contains(first.commit, oldest.commit)) and _is_baseline(first):
            oldest = first if oldest is None or history.contains(oldest.commit, first.commit) else oldest
    return oldest


def baseline(history: History, head: str, numbers: Mapping[str, int]) -> list[Evidence]:
    """Returns the baseline's evidence. Once there is a baseline, it is only what is missing at its commit."""
    adopted = adoption(history)
    commit = adopted.commit if adopted else head
    side = history.side(commit)
    if problems := [*side.faults, *(each for member in side.policies.values() for each in member.problems)]:
        raise InputError(*problems)
    if not side.policies:
        raise InputError.at(None, "this commit has no policy to tag", hint="commit one, or run `init`")
    for name in numbers.keys() - side.policies.keys():
        meant = nearest(name, side.policies)
        cause = f"there is no policy `{name}` at {commit[:12]}, the baseline's commit"
        raise InputError.at(None, cause, hint=meant and f"did you mean `{meant}`?")
    for name, (first, *_) in history.tags.items():
        fits = _is_baseline(first) and numbers.get(name, first.version) == first.version
        if name in side.policies and not fits:
            hint = "tags never move; if it was made by mistake, delete it here and on the forge"
            raise InputError.at(None, f"the tag {first.name} is in the way of this baseline", hint=hint)
    return [
        Evidence(
            SCHEMA,
            name,
            numbers.get(name, 1),
            commit,
            Content.of(side, name),
            None,
            None,
            (),
            guarantee_entries(history, commit, name, None),
        )
        for name in sorted(side.policies.keys() - history.tags.keys())
    ]


def _is_baseline(tag: Tag) -> bool:
    evidence = evidence_of(tag)
    return evidence is not None and evidence.since is None

"""Finds the commits on the default branch that changed something under review, and that no tag records."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

from kernos_gitops.core.text import clip, listed
from kernos_gitops.impact.model import Impact
from kernos_gitops.release.change_details import details_of, in_words
from kernos_gitops.release.evidence import DirectoryChange, Evidence, MergedStep, Provenance
from kernos_gitops.release.message import evidence_of
from kernos_gitops.release.outline import ChangedThing
from kernos_gitops.release.period import Period
from kernos_gitops.release.provenance import from_commits
from kernos_gitops.release.sources import History
from kernos_gitops.release.steps import PolicyHistory

UntaggedState: TypeAlias = Literal["untagged", "needs_no_review", "undone"]

_LONGEST_SUBJECT = 200
_MERGE_SUBJECT = re.compile(r"^Merge pull request (?:'.*' \()?#(\d{1,9})\b|\(#(\d{1,9})\)$", re.ASCII)


@dataclass(frozen=True)
class UntaggedCommit:
    """Holds what git alone shows of such a commit. Its approvals are only on the forge."""

    commit: str
    state: UntaggedState
    """No tag will have an ``undone`` one. The others belong in a tag that is not here yet."""
    subject: str
    provenance: Provenance
    changed: tuple[str, ...]
    """These are the things that it changed, in words."""
    details: tuple[str, ...]
    """These spell out what it did to the settings and to guarantees, and name what cannot be read."""
    directory: DirectoryChange | None

    @property
    def pull_request(self) -> int | None:
        """Returns the number that a forge writes into the subject of a merge or a squash."""
        found = _MERGE_SUBJECT.search(self.subject)
        return int(found[1] or found[2]) if found else None

    @property
    def sentence(self) -> str:
        return f"“{self.subject}” changed {listed(self.changed)}"


def untagged_commits(
    history: History, start: str, tip: str, names: Collection[str] | None, period: Period
) -> Iterator[UntaggedCommit]:
    """Yields those between the baseline and the tip, newest first. Of policies, only ``names`` count."""
    versions = [each for tags in history.tags.values() for tag in tags if (each := evidence_of(tag))]
    recorded, known = _recorded(history, versions), {*history.tags, *history.outline(tip).digests}
    chain = history.chain(start, tip)
    for index in reversed(range(1, len(chain))):
        base, head = chain[index - 1], chain[index]
        facts = history.commit_facts(head)
        if not facts or facts.date not in period or history.fingerprint(base) == history.fingerprint(head):
            continue
        # Most commits are recorded in full, and this shows it without parsing a policy.
        others = known - recorded[head]
        if recorded[head] and all(
            history.digest(base, each) == history.digest(head, each) for each in others
        ):
            continue
        things = [
            (kind, name)
            for kind, name in sorted(_changes(history, base, head, names))
            if (name not in recorded[head] if kind == "policy" else not recorded[head])
        ]
        if not things:
            continue
        state: UntaggedState = "untagged"
        if all(_is_undone(history, versions, head, tip, thing) for thing in things):
            state = "undone"
        elif all(kind == "guarantees" for kind, _ in things) and _needs_no_review(history, base, head):
            state = "needs_no_review"
        earlier = chain[index - 1 :: -1]
        details = [details_of(thing, map(history.side, earlier), history.side(head)) for thing in things]
        yield UntaggedCommit(
            head,
            state,
            clip(facts.message.partition("\n")[0], _LONGEST_SUBJECT),
            from_commits(MergedStep(base, head), history),
            tuple(map(in_words, things)),
            tuple(line for each in details for line in each.lines),
            next((each.directory for each in details if each.directory), None),
        )


def _recorded(history: History, versions: Sequence[Evidence]) -> dict[str, set[str]]:
    """Returns for each commit the policies whose tags record it."""
    policies = defaultdict[str, set[str]](set)
    for evidence in versions:
        for merged in (each for step in evidence.steps for each in step.merged_steps):
            if history.contains(merged.head, merged.base):
                for commit in history.chain(merged.base, merged.head)[1:]:
                    policies[commit].add(evidence.policy)
    return policies


def _changes(history: History, base: str, head: str, names: Collection[str] | None) -> set[ChangedThing]:
    """Returns what changed in meaning. Comments, layout and cases that were only added take no review."""
    before, after = history.outline(base), history.outline(head)
    policy_history = PolicyHistory(history, names or {*before.digests, *after.digests})
    return {each for each in policy_history.changes(base, head) if not after.keeps_cases_of(before, each)}


def _is_undone(
    history: History, versions: Sequence[Evidence], commit: str, tip: str, thing: ChangedThing
) -> bool:
    """Whether a release passed over the change, or will. A tag that is missing or damaged shows neither."""
    kind, name = thing
    for each in versions:
        if (
            each.since
            and history.contains(each.commit, commit)
            and not history.contains(each.since.commit, commit)
        ):
            # A version's steps have all that lasted of its own policy, and of the governance.
            ends = each.since.commit, each.commit
            if (
                kind != "policy"
                or each.policy == name
                or len({history.digest(end, name) for end in ends}) == 1
            ):
                return True
    if kind != "policy":
        return False
    latest = next((each.commit for each in reversed(versions) if each.policy == name), None)
    if latest is None:
        return history.digest(tip, name) is None
    return not history.contains(latest, commit) and history.digest(tip, name) == history.digest(latest, name)


def _needs_no_review(history: History, base: str, head: str) -> bool:
    """Whether the gate would pass it. A new guarantee that is broken or not proved holds a release."""
    found = history.assess(base, head)
    return isinstance(found, Impact) and not found.items and not found.broken_guarantees

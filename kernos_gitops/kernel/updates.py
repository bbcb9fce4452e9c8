"""This module works out what the kernel lacks: the versions to send, and the changes that go with them."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache

from kernos_gitops.core import limits
from kernos_gitops.core.errors import InputError
from kernos_gitops.git.versions import Versions
from kernos_gitops.kernel.client import Kernel
from kernos_gitops.kernel.ordering import Update
from kernos_gitops.kernel.released import ReleasedRules, released
from kernos_gitops.kernel.vetting import Vetted
from kernos_gitops.languages.rules.language import RULES
from kernos_gitops.languages.rules.parser import parse
from kernos_gitops.languages.rules.syntax import RulePolicy
from kernos_gitops.release.history import GitHistory
from kernos_gitops.release.message import evidence_of
from kernos_gitops.release.sources import Tag


def update_to(kernel: Kernel, vetted: Vetted, name: str, version: int, found: ReleasedRules) -> Update:
    """Takes the old rules from the kernel, because they need not be those of any tag."""
    number = vetted.highest.get(name)
    before = None
    source = "" if number is None else kernel.source(name, number)
    with suppress(InputError):
        before = _parsed(source, found.file, name, number or 0)
    after = _parsed(found.source, found.file, name, version)
    return Update(name, version, before, after, is_new=number is None, is_deletion=found.deleted)


def _parsed(source: str, file: str, name: str, version: int) -> RulePolicy:
    """Parses a policy under this name, because a kernel goes by the request and not by the header."""
    return RulePolicy(name, file, str(version), parse(source, file).rules, source)


def left_out_updates(
    history: GitHistory, versions: Versions, kernel: Kernel, vetted: Vetted, updates: Sequence[Update]
) -> Iterator[Update]:
    """Yields what the kernel will still lack of all that was merged by the time of the named versions.

    Without these, sending only the policy that a rule has left would drop the rule unnoticed. The policy that
    it joined may be unnamed, named at a lower version, new to the kernel, tagged only later, or not at all.
    """
    commits = {tag.commit for tag in vetted.wanted}
    named = {tag.policy: (tag.version, found) for tag, found in vetted.wanted.items()}
    moments, digest = _moments(history, vetted, updates), cache(history.digest)
    for name in sorted({*history.tags, *(n for commit in moments for n in history.outline(commit).digests)}):
        tags = history.tags.get(name, [])
        number, lower = named.get(name, (vetted.highest.get(name, 0), None))
        latest = tags[-1].version if tags else 0
        if number > latest:
            continue
        newer = [tag for tag in tags if tag.version > number]
        wanted = [tag.version for tag in newer if any(history.contains(c, tag.commit) for c in commits)][-1:]
        untagged: dict[ReleasedRules | None, None] = {}
        for commit in moments:
            earlier = next((tag for tag in reversed(tags) if history.contains(commit, tag.commit)), None)
            if history.outline(commit).digests.get(name) == (earlier and digest(earlier.commit, name)):
                continue
            # The policy had changed by then. The first tag after that has the change, unless it was undone.
            later = next((tag for tag in tags if history.contains(tag.commit, commit)), None)
            if later is None or not _passed_through(history, later, commit):
                untagged[_rules_at(history, commit, name)] = None
            elif later.version > max(wanted, default=number):
                wanted.append(later.version)
        instead = _parsed(lower.source, lower.file, name, number) if lower else None
        for version in wanted:
            if found := released(versions, name, version):
                yield replace(update_to(kernel, vetted, name, version, found), instead=instead)
        for found in filter(None, untagged):
            yield replace(
                update_to(kernel, vetted, name, latest + 1, found), instead=instead, is_tagged=False
            )


def _moments(history: GitHistory, vetted: Vetted, updates: Sequence[Update]) -> list[str]:
    """Returns the commits at which the updates were merged and tagged.

    Each counts, and not only the last, since a push that nobody reviewed may have dropped a moved rule again.
    """
    found = []
    for update in updates:
        for tag in history.tags[update.name]:
            if vetted.highest.get(update.name, update.version - 1) < tag.version <= update.version:
                steps = evidence.steps if (evidence := evidence_of(tag)) else ()
                found += [*(merged.head for step in steps for merged in step.merged_steps), tag.commit]
    return list(dict.fromkeys(found))


def _passed_through(history: GitHistory, tag: Tag, commit: str) -> bool:
    """Whether the policy's rules at the commit are the tag's, or those from which one of its steps starts."""
    steps = evidence.steps if (evidence := evidence_of(tag)) else ()
    rules = history.outline(commit).meanings.get(tag.policy)
    ends = (tag.commit, *(step.base for step in steps))
    return any(history.outline(end).meanings.get(tag.policy) == rules for end in ends)


def _rules_at(history: GitHistory, commit: str, name: str) -> ReleasedRules | None:
    """Returns what a kernel would get if the policy were released at the commit, unless it is unreadable."""
    side = history.side(commit)
    member = side.policies.get(name)
    if member is None or member.language is not RULES:
        return None if side.settings_broken else ReleasedRules(name, "", deleted=True)
    text = member.file.text(limits.TEXT_BYTES) if member.policy else None
    return None if text is None else ReleasedRules(member.file.path, text, deleted=False)

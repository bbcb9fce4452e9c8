"""This module tells a policy that was renamed, or merged into another, from one that was only deleted."""

from functools import cache

from kernos_gitops.config.side import Side
from kernos_gitops.languages.rules.syntax import RulePolicy
from kernos_gitops.release import message
from kernos_gitops.release.sources import History, Tag


def successors(history: History, deletion: Tag) -> list[str]:
    """Names the policies in which the rules of a deleted policy may live on. The tag must have verified.

    These are the policies that gained one of its rules, then or later, and those that were added in the
    release that deleted it: a rename that also edits every rule looks just like that. A file that is left
    without rules counts as deleted, and one that gets its first rules as added.
    """
    rules_at = cache(lambda commit: _rules(history.side(commit)))
    tags = [tag for tag in history.tags[deletion.policy] if tag.version <= deletion.version]
    gone = tags.pop()
    while tags and not (then := rules_at(tags[-1].commit)).get(deletion.policy):
        gone = tags.pop()
    if not tags:
        return []
    since = message.read(gone).since
    earlier = rules_at(since.commit) if since else then
    at_deletion = rules_at(gone.commit)
    added = [
        name for name, rules in at_deletion.items() if name not in earlier or (rules and not earlier[name])
    ]
    latest = {name: rules_at(own[-1].commit).get(name, set()) for name, own in history.tags.items()}
    gainers = [
        name
        for name, rules in (*at_deletion.items(), *latest.items())
        if (rules - then.get(name, set())) & then[deletion.policy]
    ]
    return sorted({*added, *gainers})


def _rules(side: Side) -> dict[str, set[str]]:
    """Returns the canonical rules of each rule policy, by its name."""
    return {
        name: {rule.canonical for rule in member.policy.rules}
        for name, member in side.policies.items()
        if isinstance(member.policy, RulePolicy)
    }

"""Tells a policy that was renamed, or merged into another, from one that was only deleted."""

from kernos_gitops.impact.side import Side
from kernos_gitops.release import message
from kernos_gitops.release.sources import History, Tag
from kernos_gitops.rules.syntax import RulePolicy


def successors(history: History, deletion: Tag) -> list[str]:
    """Names the policies in which the rules of a deleted policy may live on. The tag must have verified.

    These are the policies that gained one of its rules, and those that were added in the release that
    deleted it: a rename that also edits every rule looks just like that. A file that is left without rules
    counts as deleted.
    """
    tags = [tag for tag in history.tags[deletion.policy] if tag.version <= deletion.version]
    gone = tags.pop()
    while tags and not (then := _rules(history.side(tags[-1].commit))).get(deletion.policy):
        gone = tags.pop()
    if not tags:
        return []
    since = message.read(gone).since
    earlier = _rules(history.side(since.commit)) if since else then
    return [
        name
        for name, rules in _rules(history.side(gone.commit)).items()
        if name not in earlier or (rules - then.get(name, set())) & then[deletion.policy]
    ]


def _rules(side: Side) -> dict[str, set[str]]:
    """Returns the canonical rules of each rule policy, by its name."""
    return {
        name: {rule.canonical for rule in member.policy.rules}
        for name, member in side.policies.items()
        if isinstance(member.policy, RulePolicy)
    }

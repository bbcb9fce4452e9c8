"""Holds the rules by which tags of ``kernos-gitops.evidence/1`` differ from today's. They are frozen.

Such a tag has the ids of scheme 1, where one ``unproven`` item stood for a whole set. It may lack the items
that the first version did not raise, and that version read approvals less strictly.
"""

from dataclasses import replace

from kernos_gitops.impact.model import Impact, SetImpact
from kernos_gitops.impact.scheme1 import unproven_id
from kernos_gitops.release.evidence import ItemEntry, StepEntry
from kernos_gitops.release.first_grammar import approvals_in
from kernos_gitops.release.sources import ReviewedChange


def doubts_in(changed: SetImpact, unseen: list[ItemEntry]) -> dict[str, set[str]]:
    """Returns the set's one ``unproven`` id, with the ids of the ``unseen`` items that it stands for."""
    return {unproven_id(changed.name, changed.pair): {each.id for each in unseen if each.set == changed.name}}


def with_former_ids(change: ReviewedChange, present: Impact) -> ReviewedChange:
    """Returns the change in which someone who only rebased it may approve its items by their former ids."""

    def items_without(login: str) -> set[str]:
        allowed, parts = change.people.items_without(login), present.former().parts
        barred = {part for item in parts if item not in allowed for part in parts[item]}
        return {part for item in allowed for part in parts.get(item, ())} - barred

    return replace(change, people=replace(change.people, items_without=items_without))


def as_read_then(step: StepEntry, change: ReviewedChange) -> ReviewedChange:
    """Returns the change with its approvals alone, which today's rules then read as the earlier ones did."""
    comments = []
    for comment in change.comments:
        approvals = () if comment.edited else approvals_in(comment.body)
        lines = (f"/kernos approve {' '.join(ids)} {placeholder_reason(step, why)}" for ids, why in approvals)
        comments.append(replace(comment, body="\n".join(lines), by_mail=False, refused_as_repeat=False))
    return replace(change, comments=comments)


def placeholder_reason(step: StepEntry, reason: str) -> str:
    """Returns plain words in place of a reason. They differ for each reason that the step records."""
    reasons = [each.reason for each in step.decisions()]
    return f"reason {reasons.index(reason)}" if reason in reasons else "another reason"

"""Checks the rejections that a tag records: by themselves, and against the comments that the forge has."""

from collections.abc import Iterator, Sequence

from kernos_gitops.release.evidence import EndingEntry, RejectionEntry, StepEntry
from kernos_gitops.release.sources import ReviewedChange
from kernos_gitops.review.conversation import commands_in
from kernos_gitops.review.grammar import Command
from kernos_gitops.review.objections import objection_to_text
from kernos_gitops.review.reasons import is_reason


def inconsistencies(step: StepEntry) -> Iterator[str]:
    """Yields each way in which a recorded rejection cannot have ended as the tag says."""
    if step.rejections and not step.items:
        yield "it records rejections, though it has no item"
    for each in step.rejections or ():
        end = each.ended_by
        if (end is None) != (each.state == "lost_access"):
            yield f"{label_of(each)} does not say how it ended"
        elif end and (end.ts < each.ts or end.comment == each.comment or not is_reason(end.reason)):
            yield f"{label_of(each)} was not ended by a later comment with a reason"
        elif end and each.state == "lifted" and end.login.lower() != each.login.lower():
            yield f"{label_of(each)} was lifted by someone else"


def unconfirmed(
    rejections: Sequence[RejectionEntry], changes: Sequence[ReviewedChange]
) -> list[RejectionEntry]:
    """Returns the rejections that the comments do not show as recorded, with the commands that ended them."""
    said: dict[tuple[str, EndingEntry], set[str]] = {}
    for comment, command in commands_in(comment for each in changes for comment in each.comments):
        if isinstance(command, Command) and not objection_to_text(comment, command):
            words = EndingEntry(comment.login, command.reason, comment.at, comment.key)
            if command.verb != "dismiss" or not any(
                each.people.had_a_hand(comment.login) for each in changes
            ):
                said.setdefault((command.verb, words), set()).update(command.ids)

    def is_shown(each: RejectionEntry) -> bool:
        rejected = said.get(("reject", EndingEntry(each.login, each.reason, each.ts, each.comment)), set())
        verb = "dismiss" if each.state == "dismissed" else "approve"
        return rejected.issuperset(each.ids) and (each.ended_by is None or (verb, each.ended_by) in said)

    return [each for each in rejections if not is_shown(each)]


def label_of(rejection: RejectionEntry) -> str:
    return f"the rejection of {rejection.ids[0]} by {rejection.login}"

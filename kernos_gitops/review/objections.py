"""Says why a command cannot count, for what can be told without looking at any one item."""

from kernos_gitops.impact.model import ApprovalRules
from kernos_gitops.review.grammar import Command
from kernos_gitops.review.inputs import Comment, People

NO_WRITE_PERMISSION = "Reviewing takes write permission on this repository. Ask a person who has it."


def objection_to_text(comment: Comment, command: Command) -> str | None:
    """Returns why the command may not be a person's own word. In doubt only a rejection counts."""
    if comment.bot and not (comment.lends_token and command.verb == "reject"):
        return "A bot's commands never count, and the account that the gate runs as can only reject."
    if comment.edited:
        return "An edited comment never counts, since any writer can edit it. Write a new comment."
    verb, noun = ("Dismiss", "command") if command.verb == "dismiss" else ("Approve", "approval")
    if command.can_unblock and comment.edited is None:
        return f"The forge does not say whether this text was edited. {verb} in an ordinary comment."
    if command.can_unblock and comment.dismissed:
        return f"The review that holds this {noun} was dismissed. {verb} again in a new comment."
    return None


def objection_to_writer(login: str, command: Command, people: People, rules: ApprovalRules) -> str | None:
    """Returns why this person may not give the command. In doubt only a rejection counts."""
    if command.verb == "dismiss":
        if people.had_a_hand(login):
            return "Whoever made a change cannot dismiss a rejection of it. Ask another repository admin."
        if people.permission(login.lower()) != "admin":
            return "Only a repository admin can dismiss a rejection, and the forge does not name you as one."
        return None
    if people.is_author(login) and not rules.self_review:
        return "The author of a change cannot review it. Ask another person with write permission."
    permission = people.permission(login.lower())
    if permission == "unknown" and command.can_unblock:
        return (
            "The forge does not say whether you have write permission, which approving takes. "
            "Approve again in a new comment, and it is asked again."
        )
    return NO_WRITE_PERMISSION if permission == "none" else None

"""This module reports a refused release where it can be mended: on the merged pull request, or an issue."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from kernos_gitops.core.errors import InputError
from kernos_gitops.core.ids import content_id
from kernos_gitops.gate import replies
from kernos_gitops.gate.people import cannot_write
from kernos_gitops.gate.release.archive import ForgeArchive
from kernos_gitops.gate.thread import Thread
from kernos_gitops.release.evidence import MergedStep
from kernos_gitops.release.outcome import ReleaseResult
from kernos_gitops.release.step_review import StepReview
from kernos_gitops.report import markdown
from kernos_gitops.report.links import Links
from kernos_gitops.review.reachable import only_reachable
from kernos_gitops.review.state import ReviewState

_REFUSED = (
    "**The release was refused.** What follows is on the default branch, but nobody who may review it has "
    "approved it. No policy that it bears on gets a version until a reviewer approves it in a comment here, "
    "which is recorded as late, or until it is reverted."
)
_INVALID = (
    "**The release was refused.** This change left a file that cannot be read. Mend it, or revert the change."
)
_MOST_PLACES = 10
"""One run writes to no more places. The others get their turn as these are cleared."""


def notify(archive: ForgeArchive, outcome: ReleaseResult) -> None:
    """Reports each unreviewed step, answers the commands on it, and closes the issues that are cleared."""
    places: dict[MergedStep, list[StepReview]] = defaultdict(list)
    for step_review in outcome.plan.unreviewed:
        places[step_review.merged_steps[-1]].append(step_review)
    for step, unreviewed in list(places.items())[:_MOST_PLACES]:
        unable = cannot_write(archive.forge, archive.threads.get(step.pull_request or step.issue or 0))
        step_reviews = [replace(each, state=only_reachable(each.state, unable)) for each in unreviewed]
        body = _body(archive, step_reviews)
        if step.pull_request:
            _comment(archive.thread(step.pull_request), step_reviews, body)
        else:
            outcome.issues[step.head] = archive.issues.keep(step.head, body).number
        thread = archive.threads.get(step.pull_request or step.issue or 0)
        if thread and step_reviews[0].policy_impact:
            state = _to_answer(step_reviews)
            replies.notify(thread, thread.comments(), state)
            archive.forge.react(thread.unacknowledged(state.accepted))
    if not outcome.plan.refused:  # A refused release may not have looked at every step.
        for commit, issue in archive.issues.by_commit.items():
            if archive.history.contains(outcome.plan.commit, commit):
                archive.issues.close(issue)


def _to_answer(step_reviews: Sequence[StepReview]) -> ReviewState:
    """Returns the first state, with the answers of all. An id that one of the changes has is not unknown."""
    states = [each.state for each in step_reviews if each.policy_impact]
    missing = [{named for each in state.refusals for named in each.missing_ids} for state in states]
    unknown = set.intersection(*missing)
    refusals = {(each.comment, each.explanation): each for state in states for each in state.refusals}
    accepted = dict.fromkeys(key for state in states for key in state.accepted)
    kept = (each for each in refusals.values() if not each.missing_ids or unknown & set(each.missing_ids))
    return replace(states[0], refusals=tuple(kept), accepted=tuple(accepted))


def _body(archive: ForgeArchive, step_reviews: Sequence[StepReview]) -> str:
    limit, parts = (markdown.COMMENT_LIMIT - 1000) // len(step_reviews[:3]), []
    for each in step_reviews[:3]:
        if isinstance(each.impact, InputError):
            return f"{_INVALID}\n\n{markdown.render_failure(each.impact).removeprefix(markdown.MARKER)}"
        links = Links(archive.forge.files_url(each.step.base), archive.forge.files_url(each.step.head))
        report = markdown.render(each.impact, each.state, links, limit=limit)
        parts.append(report.removeprefix(markdown.MARKER))
    return "\n".join([_REFUSED, *parts])


def _awaited(step_review: StepReview) -> list[object]:
    """Returns what the step waits for, which decides the notice's ready line too."""
    state = step_review.state
    items = [(item.id, state.items[item.id].state) for item in step_review.unreviewed]
    begun = [who for item in step_review.unreviewed if (who := state.items[item.id].approved_by)]
    return [*items, *begun, *((each.comment, each.ids, each.awaited) for each in state.holding)]


def _comment(thread: Thread, step_reviews: Sequence[StepReview], body: str) -> None:
    """Keeps one notice on the pull request, and rewrites it when what waits for approval changes."""
    marker = "<!-- kernos-gitops:release "
    key = content_id("release", list(map(_awaited, step_reviews)))
    body = f"{marker}{key} -->\n{body}"
    notice = next(iter(thread.ours(marker)), None)
    if notice and ((notice.body or "").startswith(marker + key) or thread.forge.edit_comment(notice, body)):
        return
    thread.add(marker, body)

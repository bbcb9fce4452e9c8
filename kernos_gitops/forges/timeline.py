"""This module reads a pull request's timeline, for its earlier heads and what became of its reviews."""

from datetime import datetime

import msgspec

from kernos_gitops.forges.base import BaseApi, GraphCommit, GraphNodes
from kernos_gitops.forges.errors import ForgeError
from kernos_gitops.forges.shapes import Sha, Timeline

TIMELINE_FIELDS = """
  timelineItems(last: 100, itemTypes: [HEAD_REF_FORCE_PUSHED_EVENT, REVIEW_DISMISSED_EVENT]) { nodes {
    ... on HeadRefForcePushedEvent { beforeCommit { oid } }
    ... on ReviewDismissedEvent {
      review { fullDatabaseId } pullRequestCommit { commit { oid } } dismissalMessage } } }"""
_MOST_EVENTS = 100
"""The query above gives no more, and leaves out the older ones."""
_STALE_MESSAGES = (
    "The merge-base changed after approval.",
    "New commits pushed, approval review dismissed automatically according to repository settings",
)
"""GitHub and Gitea write these when their rule on stale approvals dismisses a review and names no commit."""


class _GraphReview(msgspec.Struct, rename="camel"):
    full_database_id: str | None = None


class GraphEvent(msgspec.Struct, rename="camel"):
    before_commit: GraphCommit | None = None
    review: _GraphReview | None = None
    pull_request_commit: dict[str, object] | None = None
    dismissal_message: str | None = None


class _GraphTimeline(msgspec.Struct, rename="camel"):
    timeline_items: GraphNodes[GraphEvent]


class _GiteaEvent(msgspec.Struct):
    type: str
    created_at: datetime
    updated_at: datetime
    body: str = ""
    review_id: int = 0


class _GiteaPush(msgspec.Struct):
    is_force_push: bool = False
    commit_ids: list[Sha] | None = None


class TimelineApi(BaseApi):
    def timeline(self, number: int) -> Timeline:
        if self.env.graphql_url:
            field = f"pullRequest(number: $number) {{ {TIMELINE_FIELDS} }}"
            found = self.query(field, {"number": number}, _GraphTimeline)["pullRequest"]
            return github_timeline(found.timeline_items) if found else Timeline()
        if not self.dialect.timeline_path:
            return Timeline()  # Fewer reviews then count as approvals.
        # Gitea gives the whole timeline when no page is named, and miscounts it when one is.
        events = self.get(self.dialect.timeline_path.format(number=number), list[_GiteaEvent])
        return _gitea_timeline(number, events)


def github_timeline(page: GraphNodes[GraphEvent]) -> Timeline:
    """Returns the timeline from GitHub's answer to ``TIMELINE_FIELDS``."""
    stale = {
        int(event.review.full_database_id or 0): bool(event.pull_request_commit)
        or event.dismissal_message in _STALE_MESSAGES
        for event in page.present
        if event.review
    }
    heads = (event.before_commit.oid for event in reversed(page.present) if event.before_commit)
    named = sum(bool(event.before_commit or event.review) for event in page.present)
    return Timeline(
        tuple(heads),
        frozenset(review for review in stale if stale[review]),
        has_every_head=named == len(page.present) < _MOST_EVENTS,
    )


def _gitea_timeline(number: int, events: list[_GiteaEvent]) -> Timeline:
    try:
        pushes = [msgspec.json.decode(e.body, type=_GiteaPush) for e in events if e.type == "pull_push"]
    except msgspec.DecodeError as error:
        raise ForgeError(f"the timeline of #{number} has an unexpected shape: {error}") from None
    stale = {e.review_id: e.body in _STALE_MESSAGES for e in events if e.type == "dismiss_review"}
    return Timeline(
        tuple(push.commit_ids[0] for push in reversed(pushes) if push.is_force_push and push.commit_ids),
        frozenset(review for review in stale if stale[review]),
        {e.review_id: e.body for e in events if e.type == "review" and e.updated_at <= e.created_at},
        {e.review_id: e.created_at for e in events if e.type == "review"},
        has_every_head=False,  # Gitea keeps only the latest forced push, and drops that at a retarget.
    )

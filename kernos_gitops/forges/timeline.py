"""What a pull request's timeline adds to its comments: its earlier heads, and what became of its reviews."""

from __future__ import annotations

from dataclasses import dataclass, field
from datetime import datetime

import msgspec

from kernos_gitops.forges.client import ForgeError
from kernos_gitops.forges.rest import Forge
from kernos_gitops.forges.shapes import Sha

TIMELINE_FIELDS = """
  timelineItems(last: 100, itemTypes: [HEAD_REF_FORCE_PUSHED_EVENT, REVIEW_DISMISSED_EVENT]) { nodes {
    ... on HeadRefForcePushedEvent { beforeCommit { oid } }
    ... on ReviewDismissedEvent {
      review { fullDatabaseId } pullRequestCommit { commit { oid } } dismissalMessage } } }"""
_QUERY = f"""query($owner: String!, $name: String!, $number: Int!) {{
  repository(owner: $owner, name: $name) {{ pullRequest(number: $number) {{ {TIMELINE_FIELDS} }} }} }}"""
_STALE_MESSAGES = (
    "The merge-base changed after approval.",
    "New commits pushed, approval review dismissed automatically according to repository settings",
)
"""What GitHub and Gitea write when their rule on stale approvals dismisses a review and names no commit."""


@dataclass(frozen=True)
class Timeline:
    earlier_heads: tuple[str, ...] = ()
    """The heads that forced pushes replaced, newest first."""
    stale_reviews: frozenset[int] = frozenset()
    """The reviews that were dismissed by the rule on stale approvals, and not by a person."""
    unedited_reviews: dict[int, str] = field(default_factory=dict)
    """Gitea only: the text of each review that was never edited."""


class _Commit(msgspec.Struct):
    oid: Sha


class _Review(msgspec.Struct, rename="camel"):
    full_database_id: str | None = None


class _Event(msgspec.Struct, rename="camel"):
    before_commit: _Commit | None = None
    review: _Review | None = None
    pull_request_commit: dict[str, object] | None = None
    dismissal_message: str | None = None


class GraphTimeline(msgspec.Struct):
    """GitHub's answer to ``TIMELINE_FIELDS``."""

    nodes: list[_Event | None]

    def read(self) -> Timeline:
        events = [event for event in self.nodes if event]
        stale = {
            int(event.review.full_database_id or 0): bool(event.pull_request_commit)
            or event.dismissal_message in _STALE_MESSAGES
            for event in events
            if event.review
        }
        heads = (event.before_commit.oid for event in reversed(events) if event.before_commit)
        return Timeline(tuple(heads), frozenset(review for review in stale if stale[review]))


class _Pull(msgspec.Struct, rename="camel"):
    timeline_items: GraphTimeline


class _GiteaEvent(msgspec.Struct):
    type: str
    created_at: datetime
    updated_at: datetime
    body: str = ""
    review_id: int = 0


class _GiteaPush(msgspec.Struct):
    is_force_push: bool = False
    commit_ids: list[Sha] | None = None


def timeline_of(forge: Forge, number: int) -> Timeline:
    """Reads the timeline. It is empty on a forge that has none, where less then counts as an approval."""
    if forge.env.graphql_url:
        found = forge.query_repository(_QUERY, {"number": number}, _Pull)["pullRequest"]
        return found.timeline_items.read() if found else Timeline()
    if not forge.dialect.timeline_path:
        return Timeline()
    # Gitea gives the whole timeline when no page is named, and miscounts it when one is.
    events = forge.get(forge.dialect.timeline_path.format(number=number), list[_GiteaEvent])
    try:
        pushes = [msgspec.json.decode(e.body, type=_GiteaPush) for e in events if e.type == "pull_push"]
    except msgspec.DecodeError as error:
        raise ForgeError(f"the timeline of #{number} has an unexpected shape: {error}") from None
    stale = {e.review_id: e.body in _STALE_MESSAGES for e in events if e.type == "dismiss_review"}
    return Timeline(
        tuple(push.commit_ids[0] for push in reversed(pushes) if push.is_force_push and push.commit_ids),
        frozenset(review for review in stale if stale[review]),
        {e.review_id: e.body for e in events if e.type == "review" and e.updated_at <= e.created_at},
    )

"""This module lists where Gitea's REST API differs from GitHub's."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from itertools import groupby

import httpx
import msgspec

from kernos_gitops.core.values import Json
from kernos_gitops.forges.shapes import MergedPull, Push, User


@dataclass(frozen=True)
class Dialect:
    """A dialect holds the paths, keys and habits of one kind of forge."""

    page_size: str
    next_page: Callable[[httpx.Response, int], str | None]
    """Returns the address of the next page, given the fewest entries that the pages so far span."""
    commit_path: str
    blob_path: str
    statuses_path: str
    """Under ``/commits/``, Gitea would take the id for the name of a branch or tag, if there is one."""
    status_state_key: str
    admin_permissions: tuple[str, ...]
    permission_hint: str
    no_token_hint: str
    lists_permissions: bool
    """Whether the list of collaborators says what each may do."""
    counts_team_units: bool
    """Whether a person's permission counts a team that may write the code, but not everything."""
    lists_live_heads: bool
    """Whether the list of pull requests gives the heads that a merge would take. Gitea's can be older."""
    finds_teams_by_name: bool
    """Whether a team's address holds its name. If not, its number is looked up among the organisation's."""
    team_token: str
    """This says which token can read a team."""
    lists_line_comments: bool
    """Whether one list holds a pull request's comments on lines of the diff. If not, each review has one."""
    user_search_path: str | None
    timeline_path: str | None
    """This path and the one above serve where there is no GraphQL."""
    pulls_path: str
    """This path is under a commit's, and answers with ``pulls_shape``."""
    pulls_shape: type[list[MergedPull]] | type[MergedPull]
    ties_every_commit: bool
    merge_lag: tuple[int, ...]
    forks_share_lfs: bool
    """Whether a repository serves the Git LFS objects of its forks. If not, a merge copies them over."""
    issues_by: str
    pushes_path: str
    """This path lists the pushes, and may list other activity too."""
    pushes: Callable[[Iterable[Json], str], Iterator[Push]]
    """Yields a ref's updates from that list's entries, newest first. May raise ``msgspec.DecodeError``."""


def _linked_page(response: httpx.Response, _spanned: int) -> str | None:
    link = response.links.get("next")
    return str(response.url.join(link["url"])) if link else None


def _counted_page(response: httpx.Response, spanned: int) -> str | None:
    """Counts pages, since some of Gitea's lists have no Link header, and others name its public address."""
    total = response.headers.get("x-total-count", "")
    if not (spanned < int(total) if total.isdecimal() else "next" in response.links):
        return None
    return str(response.url.copy_set_param("page", int(response.url.params["page"]) + 1))


class _Activity(msgspec.Struct):
    id: int
    op_type: str
    ref_name: str = ""
    content: str = ""
    act_user: User | None = None
    created: datetime | None = None


class _Pushed(msgspec.Struct, rename="pascal"):
    head_commit: dict[str, Json] | None = None


def _feed_pushes(entries: Iterable[Json], ref: str) -> Iterator[Push]:
    """Gitea sorts its feed by the second alone. Within one second, only the ids show the order."""
    activities = (msgspec.convert(entry, _Activity) for entry in entries)
    for _, of_one_second in groupby(activities, key=lambda activity: activity.created):
        newest_first = sorted(of_one_second, key=lambda activity: activity.id, reverse=True)
        yield from filter(None, (_feed_push(activity, ref) for activity in newest_first))


def _feed_push(activity: _Activity, ref: str) -> Push | None:
    if (activity.op_type, activity.ref_name) != ("commit_repo", ref) or not activity.content:
        return None
    head = msgspec.json.decode(activity.content, type=_Pushed).head_commit
    return Push(str(head.get("Sha1")), activity.act_user, activity.created) if head else None


GITHUB = Dialect(
    page_size="per_page=100",
    next_page=_linked_page,
    commit_path="commits",
    blob_path="blob",
    statuses_path="/commits/{sha}/statuses",
    status_state_key="state",
    admin_permissions=("admin",),
    permission_hint="the token must be able to read the repository's metadata",
    no_token_hint="check the secret that the Action's input `token` names",
    lists_permissions=True,
    counts_team_units=True,
    lists_live_heads=True,
    finds_teams_by_name=True,
    team_token="an App's or a person's token with Members: read, since a workflow's own cannot read teams",
    lists_line_comments=True,
    user_search_path=None,
    timeline_path=None,
    pulls_path="pulls",
    pulls_shape=list[MergedPull],
    ties_every_commit=True,
    merge_lag=(2, 4, 8, 16, 30),
    forks_share_lfs=True,
    issues_by="creator",
    pushes_path="/activity?ref={ref}",
    pushes=lambda entries, _ref: (msgspec.convert(entry, Push) for entry in entries),
)

GITEA = Dialect(
    page_size="limit=50&page=1",
    next_page=_counted_page,
    commit_path="git/commits",
    blob_path="src/commit",
    statuses_path="/statuses/{sha}",
    status_state_key="status",
    admin_permissions=("admin", "owner"),
    permission_hint="on Gitea, the token must belong to an admin of the repository",
    no_token_hint=(
        "check the secret that the Action's input `token` names. Gitea gives no secrets to the run for an "
        "ordinary comment on a pull request from a fork, so write the command there in the body of a review"
    ),
    lists_permissions=False,
    counts_team_units=False,
    lists_live_heads=False,
    finds_teams_by_name=False,
    team_token="a token with read:organization, of a member of the team or an owner of its organisation",
    lists_line_comments=False,
    user_search_path="/users/search?q=",
    timeline_path="/issues/{number}/timeline",
    pulls_path="pull",
    pulls_shape=MergedPull,
    ties_every_commit=False,
    merge_lag=(1, 2),
    forks_share_lfs=False,
    issues_by="type=issues&created_by",
    pushes_path="/activities/feeds",
    pushes=_feed_pushes,
)


def dialect_of(api_url: str) -> Dialect:
    return GITEA if api_url.endswith("/api/v1") else GITHUB

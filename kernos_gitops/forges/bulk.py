"""This module reads many pull requests or commits in one request. It takes GitHub's GraphQL."""

from collections.abc import Sequence
from datetime import datetime

import msgspec

from kernos_gitops.forges import shapes
from kernos_gitops.forges.base import DETAIL_FIELDS, BaseApi, GraphCommit, GraphNodes, GraphSignature
from kernos_gitops.forges.shapes import BulkReading, Commit, MergedPull, Post, Status, ThreadParts, User
from kernos_gitops.forges.timeline import TIMELINE_FIELDS, GraphEvent, github_timeline

_POST = f"{DETAIL_FIELDS} fullDatabaseId url body createdAt updatedAt author {{ __typename login }}"
_COMMENTS = f"comments(first: 100) {{ totalCount nodes {{ {_POST} }} }}"
_HISTORY = f"""commits(first: 100) {{ totalCount nodes {{ commit {{
    oid author {{ user {{ login }} }} committer {{ user {{ login }} }} }} }} }}
  {TIMELINE_FIELDS}"""
_PULL = f"""fragment Pull on PullRequest {{ {_COMMENTS}
  reviews(first: 100) {{ totalCount nodes {{ {_POST} state submittedAt }} }}
  {_HISTORY} }}"""
_ISSUE = f"fragment Issue on Issue {{ {_COMMENTS} }}"
_STATUSES = """fragment Statuses on Commit { status { contexts {
  context state description targetUrl createdAt creator { __typename login } } } }"""
_ORIGIN = """fragment Origin on Commit {
  author { email user { login } } committer { email user { login } }
  associatedPullRequests(first: 20) { totalCount nodes {
    number body createdAt mergedAt baseRefName headRefName headRefOid isCrossRepository
    author { __typename login } mergedBy { __typename login } mergeCommit { oid } } } }"""


class BulkApi(BaseApi):
    def read_pulls(self, numbers: Sequence[int], commits: Sequence[str], context: str) -> BulkReading:
        variables: dict[str, int | str] = {f"p{n}": number for n, number in enumerate(numbers)}
        variables |= {f"c{n}": sha for n, sha in enumerate(commits)}
        fields = [f"p{n}: pullRequest(number: $p{n}) {{ ...Pull }}" for n in range(len(numbers))]
        fields += [f"c{n}: object(oid: $c{n}) {{ ...Statuses }}" for n in range(len(commits))]
        fragments = f"{_PULL if numbers else ''} {_STATUSES if commits else ''}"
        found = self.query(" ".join(fields), variables, _GraphObject, fragments)
        return BulkReading(
            {number: each.thread() for n, number in enumerate(numbers) if (each := found.get(f"p{n}"))},
            {sha: each.latest(context) for n, sha in enumerate(commits) if (each := found.get(f"c{n}"))},
        )

    def read_history(self, number: int) -> ThreadParts:
        field = f"pullRequest(number: $number) {{ {_HISTORY} }}"
        found = self.query(field, {"number": number}, _GraphObject)["pullRequest"]
        return found.thread() if found else ThreadParts()

    def read_merges(self, numbers: Sequence[int], commits: Sequence[str]) -> BulkReading:
        variables: dict[str, int | str] = {f"t{number}": number for number in numbers}
        variables |= {f"c{sha}": sha for sha in commits}
        fields = [f"t{n}: issueOrPullRequest(number: $t{n}) {{ ...Pull ...Issue }}" for n in numbers]
        fields += [f"c{sha}: object(oid: $c{sha}) {{ ...Origin }}" for sha in commits]
        fragments = f"{_ORIGIN} {_PULL} {_ISSUE}" if numbers else _ORIGIN
        found = self.query(" ".join(fields), variables, _GraphObject, fragments)
        reading = BulkReading({n: each.thread() for n in numbers if (each := found.get(f"t{n}"))})
        for sha in commits:
            if commit := found.get(f"c{sha}"):
                for who in commit.author, commit.committer:
                    if who and who.email and who.user:
                        self.logins_by_address[who.email.lower()] = who.user.login.lower()
                if (page := commit.associated_pull_requests) and page.whole is not None:
                    reading.pulls[sha] = [pull.as_rest(self.env.owner) for pull in page.whole]
        return reading


class _GraphActor(msgspec.Struct):
    login: str
    kind: str = msgspec.field(name="__typename", default="User")


def _user(actor: _GraphActor | None) -> User | None:
    """Returns the account as REST names it, where a bot's login has a suffix."""
    return User(actor.login + ("[bot]" if actor.kind == "Bot" else ""), actor.kind) if actor else None


class _GraphPost(shapes.PostDetails, kw_only=True):
    full_database_id: str
    url: str
    body: str
    created_at: datetime
    updated_at: datetime
    author: _GraphActor | None
    state: str | None = None
    submitted_at: datetime | None = None

    def as_rest(self) -> Post:
        times, user = (self.created_at, self.updated_at, self.submitted_at), _user(self.author)
        return Post(int(self.full_database_id), self.id, user, self.body, self.url, *times, self.state)


class _GraphPullCommit(msgspec.Struct):
    commit: GraphCommit

    def as_rest(self) -> Commit:
        commit = self.commit
        return Commit(commit.oid, *(who.user if who else None for who in (commit.author, commit.committer)))


class _GraphPull(msgspec.Struct, rename="camel"):
    number: int
    body: str
    created_at: datetime
    merged_at: datetime | None
    base_ref_name: str
    head_ref_name: str
    head_ref_oid: str
    is_cross_repository: bool
    author: _GraphActor | None
    merged_by: _GraphActor | None
    merge_commit: GraphCommit | None

    def as_rest(self, owner: str) -> MergedPull:
        label = None if self.is_cross_repository else f"{owner}:{self.head_ref_name}"
        return MergedPull(
            number=self.number,
            state="closed" if self.merged_at else "open",
            head=shapes.NamedHead(self.head_ref_oid, self.head_ref_name, label),
            base=shapes.Base(self.base_ref_name),
            user=_user(self.author),
            merged_at=self.merged_at,
            created_at=self.created_at,
            body=self.body,
            merge_commit_sha=self.merge_commit.oid if self.merge_commit else None,
            merged_by=_user(self.merged_by),
        )


class _GraphStatus(msgspec.Struct, rename="camel"):
    context: str
    state: str
    created_at: datetime
    description: str | None = None
    target_url: str | None = None
    creator: _GraphActor | None = None

    def as_rest(self) -> Status:
        state, creator = self.state.lower(), _user(self.creator)
        return Status(state, self.context, self.created_at, 0, self.description, creator, self.target_url)


class _GraphStatuses(msgspec.Struct):
    contexts: list[_GraphStatus]


class _GraphObject(msgspec.Struct, rename="camel"):
    """This is a pull request, an issue or a commit, with the fields that the query asked of it."""

    comments: GraphNodes[_GraphPost] | None = None
    reviews: GraphNodes[_GraphPost] | None = msgspec.field(default_factory=lambda: GraphNodes([], 0))
    """An issue lacks this field, and has no reviews. A pull request whose reviews are unknown has null."""
    commits: GraphNodes[_GraphPullCommit] | None = None
    timeline_items: GraphNodes[GraphEvent] | None = None
    status: _GraphStatuses | None = None
    author: GraphSignature | None = None
    committer: GraphSignature | None = None
    associated_pull_requests: GraphNodes[_GraphPull] | None = None

    def thread(self) -> ThreadParts:
        parts = ThreadParts(timeline=github_timeline(self.timeline_items) if self.timeline_items else None)
        comments, reviews = (page.whole if page else None for page in (self.comments, self.reviews))
        if comments is not None and reviews is not None:
            details: dict[str, shapes.PostDetails] = {each.id: each for each in comments + reviews}
            parts.posts = [each.as_rest() for each in comments], [each.as_rest() for each in reviews], details
        if self.commits and self.commits.whole is not None:
            parts.commits = [each.as_rest() for each in self.commits.whole]
        return parts

    def latest(self, context: str) -> Status | None:
        """Returns the commit's latest status of one context. Of two with one date, a green counts."""
        statuses = (each.as_rest() for each in (self.status.contexts if self.status else ()))
        ours = (status for status in statuses if status.context.lower() == context)
        return max(ours, key=lambda status: (status.created_at, status.state == "success"), default=None)

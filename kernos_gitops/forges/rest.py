"""The forge's endpoints, for one repository."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Generic, TypeVar
from urllib.parse import quote

import msgspec

from kernos_gitops.core.values import Json
from kernos_gitops.forges.client import Client, ForgeError, read
from kernos_gitops.forges.dialect import dialect_of
from kernos_gitops.forges.environment import Environment
from kernos_gitops.forges.permissions import Permissions
from kernos_gitops.forges.shapes import Commit, Issue, MergedPull, Post, Pull, Push, State, Status, User

T = TypeVar("T")

ACTIONS = "github-actions[bot]"
"""The login under which a workflow's own token writes."""
NODE_FIELDS = "id lastEditedAt createdViaEmail reactionGroups { content viewerHasReacted }"
_APP_TOKEN = "ghs_"
"""GitHub's prefix for an App's token, to which it always refuses ``GET /user``."""
_MOST_PAGES = 200
_NODES_A_QUERY = 100
_NODES = f"""query($ids: [ID!]!) {{ nodes(ids: $ids) {{
  ... on IssueComment {{ {NODE_FIELDS} }} ... on PullRequestReview {{ {NODE_FIELDS} }} }} }}"""
_VIEWER = "query { viewer { login } }"
_REACT = "r{n}: addReaction(input: {{subjectId: $r{n}, content: THUMBS_UP}}) {{ clientMutationId }}"
_REACTIONS_A_RUN = 20


class _Reactions(msgspec.Struct, rename="camel"):
    content: str
    viewer_has_reacted: bool


class PostDetails(msgspec.Struct, rename="camel"):
    """What only GraphQL tells of a comment or review."""

    id: str
    last_edited_at: str | None
    created_via_email: bool
    reaction_groups: list[_Reactions] | None = None

    @property
    def acknowledged(self) -> bool:
        return any(g.content == "THUMBS_UP" and g.viewer_has_reacted for g in self.reaction_groups or ())


class _Nodes(msgspec.Struct):
    nodes: list[PostDetails | None]


class _Viewer(msgspec.Struct):
    viewer: User


class _InRepository(msgspec.Struct, Generic[T]):
    repository: dict[str, T | None]


class _Repository(msgspec.Struct):
    default_branch: str
    owner: User | None = None


class Forge:
    def __init__(self, env: Environment, client: Client) -> None:
        self.env, self.client = env, client
        self.dialect = dialect_of(env.api_url)
        self.root = f"/repos/{env.repository}"
        self.permission = Permissions(self)
        self.logins_by_address: dict[str, str] = {}
        """The e-mail addresses that the forge has tied to a login, or to nobody, in this run."""
        self.posters: set[str] = set()
        """The logins seen to post for the gate. They stand in where the forge will not say who we are."""

    def get(self, path: str, shape: type[T]) -> T:
        """``path`` is under the repository's address, as in all that follows."""
        return read(self.client.send("GET", self.root + path), shape)

    def every(self, path: str, shape: type[list[T]]) -> list[T]:
        """All pages of a list."""
        return list(self._entries(path, shape))

    def _entries(self, path: str, shape: type[list[T]]) -> Iterator[T]:
        return (entry for page in self.pages(path, shape) for entry in page)

    def pages(self, path: str, shape: type[list[T]]) -> Iterator[list[T]]:
        """The pages of a list, each read when it is asked for."""
        url, seen = f"{self.root}{path}{'&' if '?' in path else '?'}{self.dialect.page_size}", 0
        for _ in range(_MOST_PAGES):
            response = self.client.send("GET", url)
            page = read(response, shape)
            yield page
            seen += len(page)
            following = self.dialect.next_page(response, seen)
            if not page or following is None:
                return
            url = following
        raise ForgeError(f"GET {self.root}{path} has more than {_MOST_PAGES} pages")

    def query_repository(
        self, query: str, variables: Mapping[str, Json], shape: type[T]
    ) -> dict[str, T | None]:
        """The fields of ``repository(owner: $owner, name: $name)`` in a GraphQL query, all of one shape."""
        owner, _, name = self.env.repository.partition("/")
        reply: type[_InRepository[T]] = _InRepository[shape]  # type: ignore[valid-type]
        return self.client.graphql(query, {"owner": owner, "name": name, **variables}, reply).repository

    def open_pulls(self, *, twice: bool = False) -> list[Pull]:
        """By number. With ``twice``, a list of several pages is read again.

        One that closes between two pages moves another onto the page that has been read.
        """
        pages = list(self.pages("/pulls?state=open", list[Pull]))
        if twice and len(pages) > 1:
            pages += self.pages("/pulls?state=open", list[Pull])
        pulls = {pull.number: pull for page in pages for pull in page}
        return [pulls[number] for number in sorted(pulls)]

    def open_pulls_singly(self) -> Iterator[Pull]:
        """The open pull requests by another way, for when their own list fails. Each costs a request."""
        for issue in self._entries("/issues?state=open", list[dict[str, Json]]):
            if issue.get("pull_request") is not None and isinstance(number := issue.get("number"), int):
                yield self.pull(number)

    def pull(self, number: int) -> Pull:
        return self.get(f"/pulls/{number}", Pull)

    def commits(self, number: int) -> list[Commit]:
        """GitHub lists the first 250."""
        return self.every(f"/pulls/{number}/commits", list[Commit])

    def commit(self, sha: str) -> Commit:
        return self.get(f"/{self.dialect.commit_path}/{sha}", Commit)

    def has_user(self, login: str) -> bool:
        try:
            self.client.send("GET", f"/users/{quote(login, safe='')}")
        except ForgeError as error:
            if error.status == 404:
                return False
            raise
        return True

    @cached_property
    def default_branch(self) -> str:
        return self.get("", _Repository).default_branch

    @cached_property
    def is_personal(self) -> bool:
        """Whether the repository belongs to a person, and so has no teams."""
        owner = self.get("", _Repository).owner
        return owner is not None and owner.type == "User"

    def pulls_of(self, sha: str) -> list[MergedPull]:
        """Those that the forge ties to a commit."""
        try:
            found = self.get(f"/commits/{sha}/{self.dialect.pulls_path}", self.dialect.pulls_shape)
        except ForgeError as error:
            if error.status == 404:
                return []
            raise
        return found if isinstance(found, list) else [found]

    def pushes(self, branch: str) -> Iterator[Push]:
        """Newest first, read as far as they are needed. An older server keeps no such list."""
        ref = f"refs/heads/{branch}"
        try:
            entries = self._entries(self.dialect.pushes_path.format(ref=quote(ref)), list[dict[str, Json]])
            yield from filter(None, (self.dialect.push(entry, ref) for entry in entries))
        except msgspec.DecodeError as error:
            raise ForgeError(f"the list of pushes has an unexpected shape: {error}") from None
        except ForgeError as error:
            if error.status != 404:
                raise

    def issue(self, number: int) -> Issue:
        return self.get(f"/issues/{number}", Issue)

    def issues_by(self, login: str) -> list[Issue]:
        """Open and closed; none where the repository has its issues turned off."""
        try:
            found = self.every(f"/issues?state=all&{self.dialect.issues_by}={quote(login)}", list[Issue])
        except ForgeError as error:
            if error.status in (404, 410):
                return []
            raise
        return [issue for issue in found if issue.user and issue.user.login == login]

    def open_issue(self, title: str, body: str, find: Callable[[], Issue | None]) -> Issue:
        return self.client.create(f"{self.root}/issues", {"title": title, "body": body}, Issue, find)

    def edit_issue(self, number: int, changes: dict[str, str]) -> None:
        self.client.send("PATCH", f"{self.root}/issues/{number}", changes)

    def comments(self, number: int) -> list[Post]:
        return self.every(f"/issues/{number}/comments", list[Post])

    def reviews(self, number: int) -> list[Post]:
        return self.every(f"/pulls/{number}/reviews", list[Post])

    def nodes(self, ids: Sequence[str]) -> dict[str, PostDetails]:
        """Those that have been deleted are left out."""
        batches = (ids[n : n + _NODES_A_QUERY] for n in range(0, len(ids), _NODES_A_QUERY))
        replies = (self.client.graphql(_NODES, {"ids": batch}, _Nodes) for batch in batches)
        return {node.id: node for reply in replies for node in reply.nodes if node}

    def add_comment(self, number: int, body: str, find: Callable[[], Post | None]) -> Post:
        post = self.client.create(f"{self.root}/issues/{number}/comments", {"body": body}, Post, find)
        self._note_poster(post.user)
        return post

    def edit_comment(self, comment: Post, body: str) -> bool:
        """False if it has been deleted."""
        return self._unless_gone("PATCH", f"/issues/comments/{comment.id}", {"body": body})

    def delete_comment(self, comment: Post) -> None:
        self._unless_gone("DELETE", f"/issues/comments/{comment.id}")

    def react(self, posts: list[Post]) -> None:
        """REST takes one comment a request, and no reviews; GraphQL takes all at once."""
        posts = posts[-_REACTIONS_A_RUN:]
        comments = [post for post in posts if post.state is None]
        if self.env.graphql_url and (len(posts) > 1 or posts != comments):
            ids = {f"r{n}": post.node_id for n, post in enumerate(posts)}
            fields = " ".join(_REACT.format(n=n) for n in range(len(posts)))
            self.client.graphql(f"mutation({', '.join(f'${r}: ID!' for r in ids)}) {{ {fields} }}", ids, dict)
            return
        for comment in comments:
            self._unless_gone("POST", f"/issues/comments/{comment.id}/reactions", {"content": "+1"})

    def statuses(self, sha: str, context: str) -> list[Status]:
        """Oldest first."""
        newest_first = self.every(f"/commits/{sha}/statuses", list[dict[str, Json]])
        ours = (entry for entry in reversed(newest_first) if str(entry.get("context")).lower() == context)
        return sorted(map(self._status, ours), key=lambda status: (status.created_at, status.id))

    def add_status(
        self,
        sha: str,
        context: str,
        state: State,
        description: str,
        url: str | None,
        landed: Callable[[], bool],
    ) -> Status | None:
        """None if the status is there, but the reply was lost or does not describe it."""
        body = {"state": state, "context": context, "description": description}
        body |= {"target_url": url} if url else {}
        reply = self.client.create(
            f"{self.root}/statuses/{sha}", body, dict[str, Json], lambda: {} if landed() else None
        )
        try:
            return self._status(reply)
        except ForgeError:
            return None

    def is_us(self, user: User) -> bool:
        """Whether this is the account that the gate writes as."""
        if user.login == ACTIONS or user.login == self.account:
            return True
        if self.account:
            return False
        return user.is_bot and user.login == self.app if self.env.graphql_url else user.login in self.posters

    @cached_property
    def account(self) -> str | None:
        """The login of the user whose token this is; None for an App's token, such as the workflow's."""
        if self.env.token.startswith(_APP_TOKEN):
            return None
        try:
            return read(self.client.send("GET", "/user"), User).login
        except ForgeError as error:
            if error.status in (403, 404):
                return None
            raise

    @cached_property
    def app(self) -> str | None:
        """The login under which this App's token writes."""
        if not self.env.graphql_url:
            return None
        return self.client.graphql(_VIEWER, {}, _Viewer).viewer.login.removesuffix("[bot]") + "[bot]"

    def _status(self, entry: dict[str, Json]) -> Status:
        try:
            status = msgspec.convert(entry | {"state": entry.get(self.dialect.status_state_key)}, Status)
        except msgspec.ValidationError as error:
            raise ForgeError(f"a commit status has an unexpected shape: {error}") from None
        self._note_poster(status.creator)
        return status

    def _note_poster(self, user: User | None) -> None:
        if user:
            self.posters.add(user.login)

    def _unless_gone(self, method: str, path: str, body: Json = None) -> bool:
        try:
            self.client.send(method, self.root + path, body)
        except ForgeError as error:
            if error.status == 404:
                return False
            raise
        return True

"""This module sends requests about one repository, by REST or by GitHub's GraphQL."""

from collections.abc import Iterator, Mapping
from typing import Generic, TypeVar

import msgspec

from kernos_gitops.core.values import Json
from kernos_gitops.forges.client import Client, read
from kernos_gitops.forges.dialect import dialect_of
from kernos_gitops.forges.environment import Environment
from kernos_gitops.forges.errors import ForgeError, ignoring
from kernos_gitops.forges.shapes import Sha, User

T = TypeVar("T")

DETAIL_FIELDS = "id lastEditedAt createdViaEmail reactionGroups { content viewerHasReacted }"
_MOST_PAGES = 200


class GraphNodes(msgspec.Struct, Generic[T], rename="camel"):
    """This is one page of a list. A node that was deleted, or is hidden from the token, is null."""

    nodes: list[T | None]
    total_count: int | None = None

    @property
    def present(self) -> list[T]:
        return [node for node in self.nodes if node]

    @property
    def whole(self) -> list[T] | None:
        """Returns all entries of the list, or None if this page does not hold them all."""
        return self.present if len(self.present) == self.total_count else None


class GraphSignature(msgspec.Struct):
    """This is a commit's author or committer, with the account that the forge ties the address to."""

    email: str | None = None
    user: User | None = None


class GraphCommit(msgspec.Struct):
    oid: Sha
    author: GraphSignature | None = None
    committer: GraphSignature | None = None


class _InRepository(msgspec.Struct, Generic[T]):
    repository: dict[str, T | None]
    viewer: User


class BaseApi:
    """Every part of the forge builds on this class. Each ``path`` is under ``root``, or the repository."""

    def __init__(self, env: Environment, client: Client, root: str | None = None) -> None:
        self.env, self.client = env, client
        self.root = f"/repos/{env.repository}" if root is None else root
        self.dialect = dialect_of(env.api_url)
        self.merge_lag, self.ties_every_commit = self.dialect.merge_lag, self.dialect.ties_every_commit
        self.reads_in_bulk = bool(env.graphql_url)
        self.logins_by_address: dict[str, str] = {}
        self.viewer: User | None = None
        """GraphQL names the token's account so. Every ``query`` asks for it, which saves a request."""
        self.posters: set[str] = set()
        """These logins were seen to post for the gate. They serve where the forge will not say who we are."""

    def get(self, path: str, shape: type[T]) -> T:
        return read(self.client.send("GET", self.root + path), shape)

    def send_if_found(self, method: str, url: str, body: Json = None) -> bool:
        """Sends a request to a path under the API's address, and returns False if the answer is 404."""
        with ignoring(404):
            self.client.send(method, url, body)
            return True
        return False

    def entries(self, path: str, shape: type[list[T]]) -> Iterator[T]:
        """Yields the entries of a list from all its pages."""
        return (entry for page in self.pages(path, shape) for entry in page)

    def pages(self, path: str, shape: type[list[T]]) -> Iterator[list[T]]:
        """Yields the pages of a list, and reads each only when it is asked for.

        A short or empty page does not end the list. Gitea cuts its pages first, to a size that its admin
        may have lowered, and then takes out what the token may not see, such as unsubmitted reviews.
        """
        url, longest = f"{self.root}{path}{'&' if '?' in path else '?'}{self.dialect.page_size}", 1
        for number in range(1, _MOST_PAGES + 1):
            response = self.client.send("GET", url)
            page = read(response, shape)
            yield page
            longest = max(longest, len(page))
            following = self.dialect.next_page(response, number * longest)
            if following is None:
                return
            url = following
        raise ForgeError(f"GET {self.root}{path} has more than {_MOST_PAGES} pages")

    def query(
        self, fields: str, variables: Mapping[str, int | str], shape: type[T], fragments: str = ""
    ) -> dict[str, T | None]:
        """Returns GraphQL fields of the repository, all of one shape. A variable is a number or a commit."""
        owner, _, name = self.env.repository.partition("/")
        types = (f", ${k}: {'Int' if isinstance(v, int) else 'GitObjectID'}!" for k, v in variables.items())
        query = (
            f"query($owner: String!, $name: String!{''.join(types)}) "
            f"{{ viewer {{ login }} repository(owner: $owner, name: $name) {{ {fields} }} }} {fragments}"
        )
        whole: type[_InRepository[T]] = _InRepository[shape]  # type: ignore[valid-type]
        reply = self.client.graphql(query, {"owner": owner, "name": name, **variables}, whole)
        self.viewer = reply.viewer
        return reply.repository

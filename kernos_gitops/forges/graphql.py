"""This module builds GitHub's GraphQL queries, and declares the shapes that several of them share."""

from collections.abc import Mapping
from typing import Generic, TypeVar

import msgspec

from kernos_gitops.forges.rest import RestApi
from kernos_gitops.forges.shapes import Sha, User

T = TypeVar("T")

DETAIL_FIELDS = "id lastEditedAt createdViaEmail reactionGroups { content viewerHasReacted }"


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


def query_repository(
    api: RestApi, fields: str, variables: Mapping[str, int | str], shape: type[T], fragments: str = ""
) -> dict[str, T | None]:
    """Returns fields of the repository, all of one shape. Each variable is a number or a commit's id."""
    owner, _, name = api.env.repository.partition("/")
    types = (f", ${key}: {'Int' if isinstance(v, int) else 'GitObjectID'}!" for key, v in variables.items())
    query = (
        f"query($owner: String!, $name: String!{''.join(types)}) "
        f"{{ repository(owner: $owner, name: $name) {{ {fields} }} }} {fragments}"
    )
    reply: type[_InRepository[T]] = _InRepository[shape]  # type: ignore[valid-type]
    return api.client.graphql(query, {"owner": owner, "name": name, **variables}, reply).repository

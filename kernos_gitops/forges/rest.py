"""This module sends requests about one repository, and reads lists page by page."""

from collections.abc import Iterator
from typing import TypeVar

from kernos_gitops.forges.client import Client, read
from kernos_gitops.forges.dialect import dialect_of
from kernos_gitops.forges.environment import Environment
from kernos_gitops.forges.errors import ForgeError

T = TypeVar("T")

_MOST_PAGES = 200


class RestApi:
    """Every part of the forge builds on this class. Each ``path`` is under the repository's address."""

    def __init__(self, env: Environment, client: Client) -> None:
        self.env, self.client, self.root = env, client, f"/repos/{env.repository}"
        self.dialect = dialect_of(env.api_url)
        self.merge_lag, self.ties_every_commit = self.dialect.merge_lag, self.dialect.ties_every_commit
        self.reads_in_bulk = bool(env.graphql_url)
        self.logins_by_address: dict[str, str] = {}
        self.posters: set[str] = set()
        """These logins were seen to post for the gate. They serve where the forge will not say who we are."""

    def get(self, path: str, shape: type[T]) -> T:
        return read(self.client.send("GET", self.root + path), shape)

    def entries(self, path: str, shape: type[list[T]]) -> Iterator[T]:
        """Yields the entries of a list from all its pages."""
        return (entry for page in self.pages(path, shape) for entry in page)

    def pages(self, path: str, shape: type[list[T]]) -> Iterator[list[T]]:
        """Yields the pages of a list, and reads each only when it is asked for."""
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

"""This module puts the ``Forge`` for GitHub and Gitea together from its parts."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from datetime import datetime

from kernos_gitops.forges.bulk import BulkApi
from kernos_gitops.forges.client import Client
from kernos_gitops.forges.environment import Environment
from kernos_gitops.forges.lfs import LfsApi
from kernos_gitops.forges.permissions import PermissionsApi
from kernos_gitops.forges.posts import PostsApi
from kernos_gitops.forges.protocol import Forge
from kernos_gitops.forges.repository import RepositoryApi
from kernos_gitops.forges.timeline import TimelineApi


class _HttpForge(BulkApi, LfsApi, PermissionsApi, PostsApi, RepositoryApi, TimelineApi):
    """Each base class holds one group of the protocol's methods."""

    def assume_reader(self, default_branch: str | None) -> None:
        self.account = None
        if default_branch:
            self.default_branch = default_branch


@contextmanager
def connect(env: Environment, now: Callable[[], datetime], sleep: Callable[[float], None]) -> Iterator[Forge]:
    """Gives the forge that the environment names, and closes its connections afterwards."""
    with closing(Client(env, now, sleep)) as client:
        yield _HttpForge(env, client)

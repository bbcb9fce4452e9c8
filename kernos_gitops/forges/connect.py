"""This module puts the ``Forge`` for GitHub and Gitea together from its parts."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from datetime import datetime

from kernos_gitops.forges.branches import BranchesApi
from kernos_gitops.forges.bulk import BulkApi
from kernos_gitops.forges.client import Client
from kernos_gitops.forges.comments import CommentsApi
from kernos_gitops.forges.environment import Environment
from kernos_gitops.forges.issues import IssuesApi
from kernos_gitops.forges.permissions import PermissionsApi
from kernos_gitops.forges.protocol import Forge
from kernos_gitops.forges.pulls import PullsApi
from kernos_gitops.forges.statuses import StatusesApi
from kernos_gitops.forges.timeline import TimelineApi


class _HttpForge(
    BranchesApi, BulkApi, CommentsApi, IssuesApi, PermissionsApi, PullsApi, StatusesApi, TimelineApi
):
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

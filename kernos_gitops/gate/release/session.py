"""The forge, for commands that run on someone's own machine or as a workflow's step."""

from __future__ import annotations

import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path

from kernos_gitops.forges.client import Client
from kernos_gitops.forges.dialect import GITHUB, dialect_of
from kernos_gitops.forges.environment import Environment
from kernos_gitops.forges.rest import Forge
from kernos_gitops.gate.release.publish import Publisher
from kernos_gitops.git.fetched import FetchedRepository


@contextmanager
def connected(variables: Mapping[str, str], warn: Callable[[str], None]) -> Iterator[Publisher]:
    def now() -> datetime:
        return datetime.now(UTC)

    env = Environment.read({"GITHUB_GRAPHQL_URL": _graphql_url(variables), **variables})
    with (
        tempfile.TemporaryDirectory(prefix="kernos-gitops-") as folder,
        closing(Client(env, now, time.sleep)) as client,
    ):
        fetched_repo = FetchedRepository(
            env.web_url, env.token, variables, Path(folder, "scratch.git"), time.sleep
        )
        yield Publisher(Forge(env, client), fetched_repo, now, time.sleep, warn)


def _graphql_url(variables: Mapping[str, str]) -> str:
    """Only a runner sets this address. Without it, GitHub tells less of a comment than it told the gate."""
    api = variables.get("GITHUB_API_URL", "").strip().rstrip("/")
    return f"{api.removesuffix('/v3')}/graphql" if dialect_of(api) is GITHUB else ""

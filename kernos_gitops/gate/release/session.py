"""This module connects to the forge for commands that run on someone's machine or as a workflow's step."""

import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from time import sleep

from kernos_gitops.forges.connect import connect
from kernos_gitops.forges.environment import Environment
from kernos_gitops.gate.release.publish import Publisher
from kernos_gitops.gate.run import Connection
from kernos_gitops.git.fetched import FetchedRepository


@contextmanager
def connected(variables: Mapping[str, str], warn: Callable[[str], None]) -> Iterator[Publisher]:
    """Gives a publisher for the repository that the variables name, with a temporary copy of it."""
    env, now = Environment.read(variables, guess_graphql=True), partial(datetime.now, UTC)
    with tempfile.TemporaryDirectory(prefix="kernos-gitops-") as folder, connect(env, now, sleep) as forge:
        path = Path(folder, "scratch.git")
        fetched_repo = FetchedRepository(env.web_url, env.token, variables, path, sleep)
        yield Publisher(Connection(forge, fetched_repo, now, sleep), warn)

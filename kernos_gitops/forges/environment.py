"""This module reads the variables with which a runner names the forge, the repository and the token."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

from kernos_gitops.core.errors import InputError
from kernos_gitops.forges.dialect import GITHUB, dialect_of

RUN_PATH = "/actions/runs/"
REPOSITORY_NAME = r"[\w-][\w.-]*/(?!\.\.?$)[\w.-]+"
_DUTIES = ("review", "release")
_HINT = "this command runs inside a workflow; on your own machine, use `kernos-gitops diff`"


@dataclass(frozen=True)
class Environment:
    """An environment says where the forge is, and how to be let in. There is no default host."""

    api_url: str
    server_url: str
    graphql_url: str | None
    repository: str
    run_id: str | None
    duties: tuple[str, ...]
    """These are ``review``, ``release`` or both. Each can have a job with just the permissions it needs."""
    token: str = field(repr=False)
    team_token: str = field(default="", repr=False)
    """If it is not empty, this token reads teams, and does nothing else."""

    @classmethod
    def read(cls, variables: Mapping[str, str], *, guess_graphql: bool = False) -> Environment:
        """Reads the variables. Only a runner names the GraphQL address, so elsewhere it must be guessed."""
        api_url = required(variables, "GITHUB_API_URL")
        if _origin(api_url) is None:
            raise InputError.at(None, "GITHUB_API_URL must be an http or https address without a user name")
        api_url, server_url = api_url.rstrip("/"), required(variables, "GITHUB_SERVER_URL").rstrip("/")
        repository = required(variables, "GITHUB_REPOSITORY")
        token = required(variables, "GITHUB_TOKEN", dialect_of(api_url).no_token_hint)
        if not re.fullmatch(REPOSITORY_NAME, repository, re.ASCII):
            raise InputError.at(None, f"GITHUB_REPOSITORY must be OWNER/NAME, not {repository!r}")
        team_token = variables.get("GITHUB_TOKEN_FOR_TEAMS", "").strip()
        for name, value in ("GITHUB_TOKEN", token), ("team-token (GITHUB_TOKEN_FOR_TEAMS)", team_token):
            if not re.fullmatch(r"[!-~]*", value):
                raise InputError.at(None, f"{name} holds a space or a character that no token has")
        only = variables.get("KERNOS_ONLY", "").strip().lower()
        if only and only not in _DUTIES:
            cause = f"the input `only` (KERNOS_ONLY) is review, release or empty, not {only!r}"
            raise InputError.at(None, cause)
        # Without GraphQL, GitHub would tell less of a comment than it told the gate.
        usual = f"{api_url.removesuffix('/v3')}/graphql" if dialect_of(api_url) is GITHUB else ""
        # act names github.com's GraphQL address whichever forge it is pointed at.
        graphql_url = variables.get("GITHUB_GRAPHQL_URL", usual if guess_graphql else "").strip()
        return cls(
            api_url,
            server_url,
            graphql_url if same_origin(graphql_url, api_url) else None,
            repository,
            variables.get("GITHUB_RUN_ID") or None,
            (only,) if only else _DUTIES,
            token,
            team_token,
        )

    @property
    def owner(self) -> str:
        return self.repository.partition("/")[0]

    @property
    def web_url(self) -> str:
        return f"{self.server_url}/{self.repository}"

    @property
    def run_url(self) -> str | None:
        return f"{self.web_url}{RUN_PATH}{self.run_id}" if self.run_id else None


def required(variables: Mapping[str, str], name: str, hint: str = _HINT) -> str:
    if value := variables.get(name, "").strip():
        return value
    raise InputError.at(None, f"{name} is not set", hint=hint)


def required_path(variables: Mapping[str, str], name: str) -> Path:
    return Path(required(variables, name)).absolute()


def same_origin(url: str, other: str) -> bool:
    return _origin(url) is not None and _origin(url) == _origin(other)


def _origin(url: str) -> tuple[str, str, int] | None:
    try:
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.username is not None:
            return None
        return parts.scheme, parts.hostname, parts.port or (443 if parts.scheme == "https" else 80)
    except ValueError:
        return None

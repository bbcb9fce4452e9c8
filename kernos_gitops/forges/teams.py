"""This module finds out who is in a team. It asks on every run, once for each team.

It reads the whole list of members. Asked about one person, a forge answers 404 both if they are no member and
if the token cannot see the team. The list also leaves out those who are only invited.
"""

from contextlib import closing
from dataclasses import replace

import msgspec

from kernos_gitops.forges.base import BaseApi
from kernos_gitops.forges.client import Client
from kernos_gitops.forges.environment import Environment
from kernos_gitops.forges.errors import UnreadableTeamError, ignoring

_REFUSALS = (401, 403, 404)


class _Team(msgspec.Struct):
    id: int
    name: str


class _Member(msgspec.Struct):
    login: str


class TeamsApi(BaseApi):
    def __init__(self, env: Environment, client: Client) -> None:
        super().__init__(env, client)
        self._members: dict[str, frozenset[str] | None] = {}

    def team_members(self, team: str) -> frozenset[str]:
        if team not in self._members:
            self._members[team] = self._read_team(team)
        if (members := self._members[team]) is None:
            raise UnreadableTeamError(
                f"the team {team} cannot be read. Check its name, and set the input team-token. "
                f"It takes {self.dialect.team_token}. Outside a workflow, set GITHUB_TOKEN_FOR_TEAMS"
            )
        return members

    def forget_access(self) -> None:
        self._members = {}

    def _read_team(self, team: str) -> frozenset[str] | None:
        """Returns None if the forge does not have the team, or does not show it to the token."""
        env = replace(self.env, token=self.env.team_token or self.env.token)
        with closing(self.client.another(env)) as client, ignoring(*_REFUSALS):
            api = BaseApi(env, client, root="")
            if path := self._members_path(api, *team.split("/")):
                return frozenset(each.login.lower() for each in api.entries(path, list[_Member]))
        return None

    def _members_path(self, api: BaseApi, owner: str, name: str) -> str | None:
        teams = f"/orgs/{owner}/teams"
        if self.dialect.finds_teams_by_name:
            return f"{teams}/{name}/members"
        found = (each for each in api.entries(teams, list[_Team]) if each.name.lower() == name)
        return next((f"/teams/{each.id}/members" for each in found), None)

"""This module finds out who may write to the repository. It asks on every run, once for each person."""

from collections.abc import Iterator
from functools import cached_property
from urllib.parse import quote

import msgspec

from kernos_gitops.forges.client import Client
from kernos_gitops.forges.environment import Environment
from kernos_gitops.forges.errors import ForgeError, UnreadableTeamError
from kernos_gitops.forges.shapes import RepositoryInfo
from kernos_gitops.forges.teams import TeamsApi
from kernos_gitops.review.inputs import Permission

_ASKED_SINGLY = 8
"""Once this many people were asked about, the list of collaborators is likely to be the cheaper source."""
_ASKED_FOR_WORDING = 5
"""Where requests are limited, a run asks singly about no more of the approvers that it would only name."""
_WRITES = ("write", "admin", "owner")
_NO_ORGANISATION = 405
"""Gitea answers so when it is asked for the teams of a personal repository."""


class _Access(msgspec.Struct):
    permission: str


class _Rights(msgspec.Struct):
    push: bool
    admin: bool


class _Collaborator(msgspec.Struct):
    login: str
    permissions: _Rights


class _RepositoryTeam(msgspec.Struct):
    name: str
    permission: str = ""
    units_map: dict[str, str] | None = None


class PermissionsApi(TeamsApi):
    """Gives ``none`` only if the forge says that someone cannot write, and ``unknown`` if it is silent.

    The list of collaborators may be longer than the crowd that we are asked about. So we read one more of
    its pages for each person who is not in it so far. A workflow's token is not shown those who have access
    through an organisation's team, so being left out says something only in a personal repository.
    """

    def __init__(self, env: Environment, client: Client) -> None:
        super().__init__(env, client)
        self._for_wording: dict[str, Permission] = {}
        self._wording_failed = False
        self.forget_access()

    def forget_access(self) -> None:
        super().forget_access()
        self._answers: dict[str, Permission] = {}
        self._pages: Iterator[list[_Collaborator]] = self.pages("/collaborators", list[_Collaborator])
        self._list_state = "unread" if self.dialect.lists_permissions else "unusable"

    def permission(self, login: str, *, cheaply: bool = False) -> Permission:
        login = login.lower()
        # Only GitHub limits requests, and only there does the list answer for most of a crowd.
        if cheaply and self.dialect.lists_permissions:
            return self._from_list(login)
        if login not in self._answers:
            listed = self._from_list(login) if len(self._answers) >= _ASKED_SINGLY else "unknown"
            self._answers[login] = self._ask(login) if listed == "unknown" else listed
        return self._answers[login]

    def cannot_write(self, login: str) -> bool:
        login = login.lower()
        if login not in self._answers and login not in self._for_wording and not self._wording_failed:
            try:
                self._ask_for_wording(login)
            except ForgeError:
                self._wording_failed = True
        return (self._answers.get(login) or self._for_wording.get(login)) == "none"

    def _ask_for_wording(self, login: str) -> None:
        """Believes the list's first page about who can write. Anyone else may have access through a team."""
        apart = self._apart
        is_spent = self.dialect.lists_permissions and len(self._for_wording) >= _ASKED_FOR_WORDING
        if not is_spent and apart._answers.get(login) not in ("admin", "write"):
            self._for_wording[login] = apart._ask(login)

    @cached_property
    def _apart(self) -> "PermissionsApi":
        """Returns a reader with answers of its own, so that wording never changes what a verdict knows."""
        apart = PermissionsApi(self.env, self.client)
        apart._read_page()
        return apart

    def _from_list(self, login: str) -> Permission:
        """Returns what is known of someone without a request about them alone."""
        if login not in self._answers:
            self._read_page()
        if login in self._answers:
            return self._answers[login]
        return "none" if self._list_state == "complete" and self._is_personal else "unknown"

    def _ask(self, login: str) -> Permission:
        try:
            level = self.get(f"/collaborators/{quote(login, safe='')}/permission", _Access).permission
        except ForgeError as error:
            if error.status == 404:
                return self._after_not_found(login)
            if error.status == 403:
                raise ForgeError(f"{error}; {self.dialect.permission_hint}", 403) from None
            raise
        if level in self.dialect.admin_permissions:
            return "admin"
        if level == "write":
            return "write"
        return "none" if self.dialect.counts_team_units else self._through_a_team(login)

    def _through_a_team(self, login: str) -> Permission:
        """Returns what someone may do as a member of a team that writes the repository's code."""
        if self._writing_teams is None:
            return "unknown"
        found: Permission = "none"
        for team in self._writing_teams:
            try:
                if login in self.team_members(team):
                    return "write"
            except UnreadableTeamError:
                found = "unknown"
        return found

    @cached_property
    def _writing_teams(self) -> list[str] | None:
        """Returns None if the token may not list the repository's teams."""
        try:
            teams = self.get("/teams", list[_RepositoryTeam])
        except ForgeError as error:
            if error.status not in (403, 404, _NO_ORGANISATION):
                raise
            return [] if error.status == _NO_ORGANISATION else None
        # The forge already reports the members of a team of owners or admins, which the token may not read.
        teams = [each for each in teams if each.permission not in self.dialect.admin_permissions]
        writing = (each for each in teams if (each.units_map or {}).get("repo.code") in _WRITES)
        return [f"{self.env.owner}/{each.name}".lower() for each in writing]

    def _after_not_found(self, login: str) -> Permission:
        """Asks another source, since a 404 can mean no such user, or a token that may not ask."""
        while self._list_state == "unread" and login not in self._answers:
            self._read_page()
        if login in self._answers:
            return self._answers[login]
        # Asking for the owner too shows that the forge has this route at all.
        return "none" if not self._has_user(login) and self._has_user(self.env.owner) else "unknown"

    def _has_user(self, login: str) -> bool:
        return self.send_if_found("GET", f"/users/{quote(login, safe='')}")

    @cached_property
    def _is_personal(self) -> bool:
        """Whether the repository belongs to a person, and so has no teams."""
        owner = self.get("", RepositoryInfo).owner
        return owner is not None and owner.type == "User"

    def _read_page(self) -> None:
        if self._list_state != "unread":
            return
        try:
            page = next(self._pages, None)
        except ForgeError as error:
            self._list_state = "unusable"
            if error.status not in (403, 404):
                raise
            return
        if page is None:
            self._list_state = "complete"
        for each in page or ():
            rights = each.permissions
            level: Permission = "admin" if rights.admin else "write" if rights.push else "none"
            self._answers.setdefault(each.login.lower(), level)

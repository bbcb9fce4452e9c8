"""Who may write to the repository. The forge is asked on every run, once for each person."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING
from urllib.parse import quote

import msgspec

from kernos_gitops.forges.client import ForgeError
from kernos_gitops.review.inputs import Permission

if TYPE_CHECKING:
    from kernos_gitops.forges.rest import Forge

_ASKED_SINGLY = 8
"""About more people than this, the list of collaborators is likely to be the cheaper source."""


class _Access(msgspec.Struct):
    permission: str


class _Rights(msgspec.Struct):
    push: bool
    admin: bool


class _Collaborator(msgspec.Struct):
    login: str
    permissions: _Rights


class Permissions:
    """Gives ``none`` only if the forge says that someone cannot write, and ``unknown`` if it is silent.

    The list of collaborators may be longer than the crowd that we are asked about. So we read one more of
    its pages for each person who is not in it so far. A workflow's token is not shown those who have access
    through an organisation's team, so being left out says something only in a personal repository.
    """

    def __init__(self, forge: Forge) -> None:
        self._forge = forge
        self._answers: dict[str, Permission] = {}
        self._pages: Iterator[list[_Collaborator]] = forge.pages("/collaborators", list[_Collaborator])
        self._list_state = "unread" if forge.dialect.lists_permissions else "unusable"

    def __call__(self, login: str) -> Permission:
        login = login.lower()
        if login not in self._answers:
            listed = self.from_list(login) if len(self._answers) >= _ASKED_SINGLY else "unknown"
            self._answers[login] = self._ask(login) if listed == "unknown" else listed
        return self._answers[login]

    def from_list(self, login: str) -> Permission:
        """What is known of someone without a request about them alone."""
        login = login.lower()
        if login not in self._answers:
            self._read_page()
        if login in self._answers:
            return self._answers[login]
        return "none" if self._list_state == "complete" and self._forge.is_personal else "unknown"

    def _ask(self, login: str) -> Permission:
        dialect = self._forge.dialect
        try:
            level = self._forge.get(f"/collaborators/{quote(login, safe='')}/permission", _Access).permission
        except ForgeError as error:
            if error.status == 404:
                return self._after_not_found(login)
            if error.status == 403:
                raise ForgeError(f"{error}; {dialect.permission_hint}", 403) from None
            raise
        return "admin" if level in dialect.admin_permissions else "write" if level == "write" else "none"

    def _after_not_found(self, login: str) -> Permission:
        """A 404 can mean no such user, or a token that may not ask, so another source decides."""
        while self._list_state == "unread" and login not in self._answers:
            self._read_page()
        if login in self._answers:
            return self._answers[login]
        # Asking for the owner too shows that the forge has this route at all.
        forge = self._forge
        is_gone = not forge.has_user(login) and forge.has_user(forge.env.repository.partition("/")[0])
        return "none" if is_gone else "unknown"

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

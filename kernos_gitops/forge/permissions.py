"""Who may write to the repository. The forge is asked on every run, once for each person."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING
from urllib.parse import quote

import msgspec

from kernos_gitops.forge.client import ForgeError
from kernos_gitops.review.inputs import Permission

if TYPE_CHECKING:
    from kernos_gitops.forge.api import Forge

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
    its pages for each person whom we ask about singly, and go by the list once it is complete.
    """

    def __init__(self, forge: Forge) -> None:
        self._forge = forge
        self._answers: dict[str, Permission] = {}
        self._pages: Iterator[list[_Collaborator]] = forge.pages("/collaborators", list[_Collaborator])
        self._listed: dict[str, Permission] = {}
        self._list_state = "unread" if forge.dialect.lists_every_writer else "unusable"

    def __call__(self, login: str) -> Permission:
        login = login.lower()
        if login not in self._answers:
            if len(self._answers) >= _ASKED_SINGLY:
                self._read_page()
            self._answers[login] = self._from_list(login) or self._ask(login)
        return self._answers[login]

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
        if not self._forge.dialect.lists_every_writer:
            return "unknown" if self._forge.has_user(login) else "none"
        while self._list_state == "unread":
            self._read_page()
        return self._from_list(login) or "unknown"

    def _from_list(self, login: str) -> Permission | None:
        return self._listed.get(login, "none") if self._list_state == "complete" else None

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
        for each in page or ():
            rights = each.permissions
            self._listed[each.login.lower()] = "admin" if rights.admin else "write" if rights.push else "none"
        if page is None:
            # A token may be shown only part of the list. Such a list proves nothing about those left out.
            writers = {login for login, answer in self._answers.items() if answer in ("admin", "write")}
            self._list_state = "complete" if self._listed and writers <= self._listed.keys() else "unusable"

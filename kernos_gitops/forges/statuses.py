"""This module sends the requests that read and post commit statuses. ``gate/status.py`` calls it."""

from collections.abc import Callable

import msgspec

from kernos_gitops.core.values import Json
from kernos_gitops.forges.errors import ForgeError
from kernos_gitops.forges.rest import RestApi
from kernos_gitops.forges.shapes import NewStatus, Status


class StatusesApi(RestApi):
    def statuses(self, sha: str, context: str) -> list[Status]:
        newest_first = list(self.entries(f"/commits/{sha}/statuses", list[dict[str, Json]]))
        ours = (entry for entry in reversed(newest_first) if str(entry.get("context")).lower() == context)
        return sorted(map(self._status, ours), key=lambda status: (status.created_at, status.id))

    def add_status(self, sha: str, status: NewStatus, find: Callable[[], bool]) -> Status | None:
        url, body = f"{self.root}/statuses/{sha}", msgspec.to_builtins(status)
        reply = self.client.create(url, body, dict[str, Json], lambda: {} if find() else None)
        try:
            return self._status(reply)
        except ForgeError:
            return None

    def _status(self, entry: dict[str, Json]) -> Status:
        try:
            status = msgspec.convert(entry | {"state": entry.get(self.dialect.status_state_key)}, Status)
        except msgspec.ValidationError as error:
            raise ForgeError(f"a commit status has an unexpected shape: {error}") from None
        if status.creator:
            self.posters.add(status.creator.login)
        return status

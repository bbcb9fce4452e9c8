"""These are the ways in which a request to the forge fails."""

from collections.abc import Iterator
from contextlib import contextmanager

from kernos_gitops.core.errors import OutsideError


class ForgeError(OutsideError):
    """A request failed. ``status`` is the HTTP status of the answer, if there was one."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class Outage(ForgeError):
    """There was no answer, or a server's error, so the request may or may not have taken effect."""


class RateLimitError(ForgeError):
    """A request was over a rate limit and took no effect. ``wait`` is the seconds that the forge asks for."""

    def __init__(self, message: str, wait: float | None) -> None:
        super().__init__(message)
        self.wait = wait


class UnreadableTeamError(ForgeError):
    """The forge does not have a team, or does not show it to the token. It does not say which."""


@contextmanager
def ignoring(*statuses: int) -> Iterator[None]:
    """Suppresses a ``ForgeError`` that has one of these HTTP statuses."""
    try:
        yield
    except ForgeError as error:
        if error.status not in statuses:
            raise

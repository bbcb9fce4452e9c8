"""What a review is computed from, besides the items and the time."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, TypeAlias

Permission: TypeAlias = Literal["admin", "write", "none"]


@dataclass(frozen=True)
class Comment:
    """A comment, or the body of a submitted review."""

    key: str
    """The forge's name for it, such as ``comment/12`` or ``review/7``."""
    login: str
    body: str
    at: datetime
    url: str | None = None
    edited: bool | None = False
    """None if the forge does not say."""
    bot: bool = False
    dismissed: bool = False
    by_mail: bool = False
    """Whether the forge says that it came as a reply by e-mail. Not every forge says so."""


@dataclass(frozen=True)
class People:
    """Who made the change, and who may write to the repository. Logins are in any letter case."""

    author: str | None
    contributors: frozenset[str]
    """The authors and committers of its commits."""
    permission: Callable[[str], Permission]
    """Asked, in lower case, only where the answer matters."""

    def is_author(self, login: str) -> bool:
        return self.author is not None and login.lower() == self.author.lower()

    def made_the_change(self, login: str) -> bool:
        return self.is_author(login) or login.lower() in {name.lower() for name in self.contributors}

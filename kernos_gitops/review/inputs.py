"""Defines what a review is computed from, besides the items and the time."""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Literal, TypeAlias

from kernos_gitops.config.settings import ReviewTerms

Permission: TypeAlias = Literal["admin", "write", "none", "unknown"]
"""``none`` is the forge's own word that someone cannot write. ``unknown`` means that it did not say."""


@dataclass(frozen=True)
class Comment:
    """Holds a comment, or the body of a submitted review."""

    key: str
    """The key is the forge's name for it, such as ``comment/12`` or ``review/7``."""
    login: str
    body: str
    at: datetime
    url: str | None = None
    edited: bool | None = False
    """Whether it was edited. None if the forge does not say."""
    bot: bool = False
    dismissed: bool = False
    by_mail: bool | None = False
    """Whether it came as a reply by e-mail. None if the forge does not say."""
    refused_as_repeat: bool = False
    """Whether an earlier run found that it repeats another's approval, which may since be gone."""
    acknowledged: bool = False
    """Whether the forge shows the gate's reaction on it."""
    lends_token: bool = False
    """Whether this run uses its writer's own token. They then count as a bot, except when they reject."""


@dataclass(frozen=True)
class People:
    """Says who made the change, and who may write to the repository. Logins are in any letter case."""

    author: str | None
    contributors: frozenset[str]
    """They authored, co-authored or committed its commits to governed files, also replaced ones."""
    permission: Callable[[str], Permission]
    """Returns the permission of a login in lower case. It is asked only where the answer matters."""
    items_without: Callable[[str], Collection[str]] = lambda login: ()
    """Returns the items that first came without a contributor who wrote none of the present commits."""
    earlier_terms: Callable[[], Collection[ReviewTerms]] = tuple
    """Returns the terms of review that an item may have had at any commit of the change. It is slow."""
    team_members: Callable[[str], frozenset[str]] | None = None
    """Returns a team's logins in lower case, or raises. Without it, nobody is a member or stands in."""

    def is_author(self, login: str) -> bool:
        return self.author is not None and login.lower() == self.author.lower()

    def had_a_hand(self, login: str) -> bool:
        """Whether this person had a hand in any part of the change, if only by rebasing it."""
        return self.is_author(login) or login.lower() in {name.lower() for name in self.contributors}

    def made(self, login: str, item_id: str) -> bool:
        """Whether this person had a hand in the item."""
        if self.is_author(login):
            return True
        return self.had_a_hand(login) and item_id not in self.items_without(login.lower())

    def with_makers(self, logins: Collection[str]) -> People:
        """Returns the same people, with these as contributors to every item."""
        lower = frozenset(login.lower() for login in logins)
        return replace(
            self,
            contributors=self.contributors | lower,
            items_without=lambda login: () if login in lower else self.items_without(login),
        )


NOBODY = People(None, frozenset(), lambda _: "none")
"""Nobody made the change, and nobody may approve it."""

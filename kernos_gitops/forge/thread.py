"""The comments and reviews of one pull request or issue, as they were at one moment."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

from kernos_gitops.errors import OutsideError
from kernos_gitops.forge.api import Forge, Node
from kernos_gitops.forge.shapes import Post
from kernos_gitops.review.commands import parse
from kernos_gitops.review.inputs import Comment

_ANY_MARKER = "<!-- kernos-gitops"
_ACTIONS = "github-actions[bot]"


class MovedError(OutsideError):
    """The forge's answers disagree, because something changed between them. Read again."""


class Thread:
    """Each list is read when it is first needed. With ``reviews=False`` it may be an issue's."""

    def __init__(self, forge: Forge, number: int, *, reviews: bool = True) -> None:
        self.forge, self.number, self._with_reviews = forge, number, reviews
        self.later: Thread | None = None
        """A reading made after the run's last write, which saves the next ``has_moved`` a request."""

    @cached_property
    def _posts(self) -> list[Post]:
        return self.forge.comments(self.number)

    @cached_property
    def _commanding(self) -> list[Post]:
        reviews = self.forge.reviews(self.number) if self._with_reviews else []
        return [post for post in self._posts + reviews if post.at and post.user and parse(post.body or "")]

    @cached_property
    def _nodes(self) -> dict[str, Node] | None:
        """Asked after the bodies were read, so "never edited" holds for those very bodies."""
        if not self.forge.env.graphql_url:
            return None
        return self.forge.nodes([post.node_id for post in self._commanding if post.node_id])

    def ours(self, marker: str) -> list[Post]:
        """Our comments that start with a marker, oldest first. Anyone can type one, so check the author."""
        marked = (post for post in self._posts if (post.body or "").startswith(marker))
        return sorted(filter(self._is_ours, marked), key=lambda post: post.id)

    def comments(self) -> list[Comment]:
        """Those that hold a command, or an attempt at one."""
        if self._nodes is not None and any(post.node_id not in self._nodes for post in self._commanding):
            raise MovedError(f"a comment on #{self.number} was deleted while it was being read")
        return [self._comment(post) for post in self._commanding]

    def unacknowledged(self, keys: Sequence[str]) -> list[Post]:
        """Of these comments, those that are not known to have our reaction."""
        done = {node.id for node in (self._nodes or {}).values() if node.acknowledged}
        return [post for post in self._commanding if post.key in keys and post.node_id not in done]

    def has_moved(self) -> bool:
        """Whether a command has since been added, edited or deleted."""
        later, self.later = self.later or self.again(), None
        return _gist(self._commanding) != _gist(later._commanding)

    def again(self) -> Thread:
        return Thread(self.forge, self.number, reviews=self._with_reviews)

    def _is_ours(self, post: Post) -> bool:
        if post.user is None:
            return False
        forge, login = self.forge, post.user.login
        if login == _ACTIONS or login == forge.account:
            return True
        if forge.account:
            return False
        return post.user.is_bot and login == forge.app if forge.env.graphql_url else login in forge.posters

    def _comment(self, post: Post) -> Comment:
        assert post.user
        assert post.at
        if self._nodes is None:
            edited = post.updated_at > post.at if post.updated_at else None
        else:
            edited = self._nodes[post.node_id or ""].last_edited_at is not None
        bot = post.user.is_bot or post.user.login == self._account
        dismissed = post.dismissed or post.state == "DISMISSED"
        return Comment(
            post.key, post.user.login, post.body or "", post.at, post.html_url, edited, bot, dismissed
        )

    @cached_property
    def _account(self) -> str | None:
        """Where the workflow's own token keeps the report, there is no need to ask."""
        marked = (post.user for post in self._posts if (post.body or "").startswith(_ANY_MARKER))
        return None if any(user and user.login == _ACTIONS for user in marked) else self.forge.account


def _gist(posts: list[Post]) -> list[tuple[object, ...]]:
    return [(post.key, post.body, post.updated_at, post.state, post.dismissed) for post in posts]

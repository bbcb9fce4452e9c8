"""This module reads what people wrote and did on one pull request or issue, as it was at one moment."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from functools import cached_property

from kernos_gitops.core.errors import OutsideError
from kernos_gitops.core.ids import content_id
from kernos_gitops.forges.protocol import Forge
from kernos_gitops.forges.shapes import ACTIONS, Commit, Post, PostDetails, Pull, ThreadParts, Timeline, User
from kernos_gitops.review.commands import Command, parse
from kernos_gitops.review.conversation import REPEATED
from kernos_gitops.review.grammar import UNBLOCKING
from kernos_gitops.review.inputs import Comment

NOTICE_MARKER = "<!-- kernos-gitops:notice "
"""A notice starts with this marker, which is followed by a key for each thing that it says."""
_ANY_MARKER = "<!-- kernos-gitops"
_DELETED_ACCOUNT = User("ghost")


class MovedError(OutsideError):
    """The forge's answers disagree, because something changed between them. Read again."""


class Thread:
    """A thread holds a pull request's posts, commits and timeline, and reads each when it is first needed.

    With ``reviews=False`` it can be an issue's thread.
    """

    def __init__(self, forge: Forge, number: int, *, reviews: bool = True) -> None:
        self.forge, self.number, self._with_reviews = forge, number, reviews
        self.later: Thread | None = None
        """This is a reading from after the run's last write. It saves the next ``has_moved`` a request."""

    @cached_property
    def posts(self) -> list[Post]:
        return self.forge.comments(self.number)

    @cached_property
    def reviews(self) -> list[Post]:
        return self.forge.reviews(self.number) if self._with_reviews else []

    @cached_property
    def commits(self) -> list[Commit]:
        return self.forge.commits(self.number)

    @cached_property
    def timeline(self) -> Timeline:
        return self.forge.timeline(self.number)

    @cached_property
    def details(self) -> dict[str, PostDetails] | None:
        """Returns the commands' details. They are read after the texts, so "never edited" holds for those."""
        return self.forge.post_details(self._commanding)

    def fill(self, parts: ThreadParts | None) -> Thread:
        """Takes over what a bulk read has found, and returns this thread."""
        if parts and parts.posts:
            self.posts, self.reviews, self.details = parts.posts
        if parts and parts.commits is not None:
            self.commits = parts.commits
        if parts and parts.timeline:
            self.timeline = parts.timeline
        return self

    def read_history(self) -> None:
        """Reads the commits and the timeline in one request where the forge can, unless it has the latter."""
        if self.forge.reads_in_bulk and "timeline" not in vars(self):
            self.fill(self.forge.read_history(self.number))

    @cached_property
    def _commanding(self) -> list[Post]:
        """Returns the submitted comments and reviews that hold a command, or an attempt at one."""
        posts = self.posts + self.reviews
        own = {post.key for post in self.ours(_ANY_MARKER)}
        return [post for post in posts if post.at and post.key not in own and parse(post.body or "")]

    def ours(self, marker: str) -> list[Post]:
        """Returns the gate's own comments that start with a marker, oldest first. Anyone can type one."""
        marked = (post for post in self.posts if (post.body or "").startswith(marker))
        own = (post for post in marked if post.user and self.forge.is_us(post.user))
        return sorted(own, key=lambda post: post.id)

    def add(self, marker: str, body: str) -> Post:
        """Posts a comment of which there should be only one, and that starts with this marker."""
        return self.forge.add_comment(self.number, body, lambda: next(iter(self.again().ours(marker)), None))

    @cached_property
    def announced(self) -> set[str]:
        """Returns the keys of all that the gate's notices have said."""
        return {key for notice in self.ours(NOTICE_MARKER) for key in notice_keys(notice)}

    def comments(self, pull: Pull | None = None) -> list[Comment]:
        """Returns all that was written, with the description of ``pull``, which an approval may repeat."""
        if self.details is not None and any(post.node_id not in self.details for post in self._commanding):
            raise MovedError(f"a comment on #{self.number} was deleted while it was being read")
        commanding = {post.key for post in self._commanding}
        own = {post.key for post in self.ours(_ANY_MARKER)}
        comments = [
            self._command(post) if post.key in commanding else _plain(post, bot=post.key in own)
            for post in self.posts + self.reviews
            if post.at and post.body
        ]
        if pull and pull.body and pull.created_at:
            author = pull.user or _DELETED_ACCOUNT
            comments.insert(0, Comment("description", author.login, pull.body, pull.created_at))
        return comments

    def line_comments(self) -> list[Comment]:
        """Returns the comments on lines of the diff."""
        posts = self.forge.line_comments(self.number, [review for review in self.reviews if review.at])
        return [replace(_plain(post, bot=False), key=f"line/{post.id}") for post in posts if post.at]

    def command_authors(self) -> list[str]:
        """Returns the logins that tried to approve, reject or dismiss, the latest first."""
        posts = sorted(self._commanding, key=lambda post: (post.at, post.id), reverse=True)
        return list(dict.fromkeys(_login(post) for post in posts if _verbs(post) - {"recheck"}))

    def holds_a_rejection(self) -> bool:
        """Whether anyone wrote a rejection here, whether or not it counts or still stands."""
        return any("reject" in _verbs(post) for post in self._commanding)

    def asks_for_recheck_after(self, report: Post) -> bool:
        """Whether someone wrote ``/kernos recheck`` after the report was last written."""
        written = report.updated_at
        later = (post for post in self._commanding if written and post.at and post.at > written)
        return any("recheck" in _verbs(post) for post in later)

    def accepted_approvers(self) -> set[str]:
        """Returns the logins whose approval or dismissal has our reaction. They could write at the time."""
        return {_login(post) for post in self._acknowledged if _verbs(post) <= set(UNBLOCKING)}

    def accepted_rejecters(self) -> list[str]:
        """Returns the logins whose rejection has our reaction, the earliest first."""
        posts = sorted(self._acknowledged, key=lambda post: (post.at, post.id))
        return list(dict.fromkeys(_login(post) for post in posts if "reject" in _verbs(post)))

    def unacknowledged(self, keys: Sequence[str]) -> list[Post]:
        """Returns the posts with these keys that are not known to have our reaction."""
        done = {post.key for post in self._acknowledged}
        return [post for post in self._commanding if post.key in keys and post.key not in done]

    @property
    def _acknowledged(self) -> list[Post]:
        """Returns the posts with a command that are known to have our reaction."""
        nodes = {node.id for node in (self.details or {}).values() if node.acknowledged}
        return [post for post in self._commanding if post.node_id in nodes]

    def has_moved(self, later: Thread | None = None) -> bool:
        """Whether a command was added, edited or deleted by the time of ``later``, or else of now."""
        later, self.later = later or self.later or self.again(), None
        return _comparable(self._commanding) != _comparable(later._commanding)

    def again(self) -> Thread:
        """Returns a new thread for the same pull request or issue, which has read nothing yet."""
        return Thread(self.forge, self.number, reviews=self._with_reviews)

    def _command(self, post: Post) -> Comment:
        node = self.details[post.node_id or ""] if self.details is not None else None
        dismissed = post.dismissed or post.state == "DISMISSED"
        lends_token = post.user is not None and post.user.login == self._account and not post.user.is_bot
        return replace(
            _plain(post, bot=lends_token),
            lends_token=lends_token,
            at=self._date_of(post),
            edited=node.last_edited_at is not None if node else self._seems_edited(post),
            dismissed=dismissed and post.id not in self.timeline.stale_reviews,
            by_mail=node.created_via_email if node else None,
            refused_as_repeat=refusal_key(post.key, REPEATED) in self.announced,
            acknowledged=node is not None and node.acknowledged,
        )

    def _date_of(self, post: Post) -> datetime:
        """Dates a review that rejects by its submission, so that nothing said during its draft can end it.

        Any other keeps the date that the forge gives it, which released tags record.
        """
        assert post.at
        if post.state is None or self.details is not None or "reject" not in _verbs(post):
            return post.at
        return self.timeline.submitted_at.get(post.id, post.at)

    def _seems_edited(self, post: Post) -> bool | None:
        """Whether the timestamps show an edit. Gitea also moves a review's when it is dismissed."""
        assert post.at
        if post.updated_at is None:
            return None
        has_later_date = post.updated_at > post.at
        if post.state is None or (unedited := self.timeline.unedited_reviews) is None:
            return has_later_date
        if unedited.get(post.id) == post.body:
            return False
        # Gitea's list of reviews keeps the first text after an edit or a deletion. Its rejections stand.
        return None if "reject" in _verbs(post) else True

    @cached_property
    def _account(self) -> str | None:
        """Returns the login of the person who lends the gate their token.

        Whoever runs a command by hand lends none, if the workflow's own token keeps the report.
        """
        marked = (post.user for post in self.posts if (post.body or "").startswith(_ANY_MARKER))
        is_own = not self.forge.env.run_id and any(user and user.login == ACTIONS for user in marked)
        return None if is_own else self.forge.account


def notice_keys(notice: Post) -> list[str]:
    return (notice.body or "").removeprefix(NOTICE_MARKER).partition("-->")[0].split()


def refusal_key(comment: str, explanation: str) -> str:
    return content_id("refusal", comment, explanation)


def _login(post: Post) -> str:
    return (post.user or _DELETED_ACCOUNT).login.lower()


def _verbs(post: Post) -> set[str]:
    """Returns the post's verbs. A mistake counts as a try, since by mail the same words may be a command."""
    return {found.verb if isinstance(found, Command) else "try" for found in parse(post.body or "")}


def _plain(post: Post, *, bot: bool) -> Comment:
    """Returns the post as a comment about which nothing more was asked, so that it cannot approve."""
    assert post.at
    user = post.user or _DELETED_ACCOUNT
    return Comment(post.key, user.login, post.body or "", post.at, post.html_url, None, bot or user.is_bot)


def _comparable(posts: list[Post]) -> list[tuple[object, ...]]:
    return [(post.key, post.body, post.updated_at, post.state, post.dismissed) for post in posts]

"""What the forge can add to an offline check of a tag."""

from __future__ import annotations

from collections.abc import Iterable

from kernos_gitops.forge.release.publish import Publisher
from kernos_gitops.release import message
from kernos_gitops.release.confirm import lapsed, unconfirmed
from kernos_gitops.release.sources import Tag
from kernos_gitops.release.verify import find_tag, mismatches


class Witness:
    def __init__(self, publisher: Publisher) -> None:
        # A check writes nothing. So its token may be a reviewer's own, and is not the gate's.
        publisher.forge.account = None
        self._archive, self._now = publisher.look(), publisher.now

    def objections(self, tag: Tag) -> list[str]:
        """A clone may hold other tags than the forge, so the forge's own are verified."""
        archive, theirs = self._archive, find_tag(self._archive.history, tag.name)
        if theirs is None or theirs.id != tag.id:
            return [
                "the forge has another tag of this name" if theirs else "the forge does not have this tag"
            ]
        if not archive.history.contains(archive.tip, tag.commit):
            return [f"its commit is not on the default branch, {archive.forge.default_branch}"]
        return mismatches(archive.history, tag) or list(
            unconfirmed(archive.history, archive, message.read(tag), self._now())
        )

    def doubts(self, tag: Tag, former: Iterable[str] = ()) -> list[str]:
        """Of a tag without objections. ``former`` are logins known to have had their permission then."""
        logins = {login.lower().removeprefix("@") for login in former}
        return list(lapsed(message.read(tag), self._archive.forge.permission, logins))

"""What the forge can add to an offline check of a tag."""

from __future__ import annotations

import re
from collections.abc import Iterable

from kernos_gitops.gate.release.publish import Publisher
from kernos_gitops.gate.release.recollection import Recollection
from kernos_gitops.release import message
from kernos_gitops.release.confirm import Confirmation, Doubt, confirm, lapsed
from kernos_gitops.release.sources import Tag
from kernos_gitops.release.verify import find_tag, mismatches

_HEAD = re.compile(r"^ref: refs/heads/(\S+)\tHEAD$", re.MULTILINE)


class TagConfirmer:
    def __init__(self, publisher: Publisher) -> None:
        forge, fetched_repo = publisher.forge, publisher.fetched_repo
        # A check writes nothing. So its token may be a reviewer's own, and is not the gate's.
        forge.account = None
        # Git's answer costs none of the token's requests.
        if head := _HEAD.search(fetched_repo.remote("ls-remote", "--symref", "--", fetched_repo.url, "HEAD")):
            forge.default_branch = head[1]
        self._archive, self._now = publisher.look(), publisher.now
        self._testimony = Recollection(self._archive)

    def expect(self, tags: Iterable[Tag]) -> None:
        """Reads what all these tags rest on, in as few requests as it can."""
        history, tip = self._archive.history, self._archive.tip
        found = filter(None, (message.evidence_of(tag) for tag in tags if not self._absence(tag)))
        landings = (one for each in found for step in each.steps if step.items for one in step.landings)
        self._testimony.expect(
            one
            for one in landings
            if history.contains(tip, one.head) and history.contains(one.head, one.base)
        )

    def confirmation(self, tag: Tag) -> Confirmation:
        """A clone may hold other tags than the forge, so the forge's own are verified."""
        history = self._archive.history
        if wrong := self._absence(tag) or mismatches(history, tag):
            return Confirmation(wrong)
        self.expect([tag])
        return confirm(history, self._testimony, message.read(tag), self._now())

    def objections(self, tag: Tag) -> list[str]:
        return self.confirmation(tag).objections

    def lapses(self, tag: Tag, former: Iterable[str] = ()) -> list[Doubt]:
        """Of a tag without objections. ``former`` are logins known to have had their permission then."""
        logins = {login.lower().removeprefix("@") for login in former}
        return list(lapsed(message.read(tag), self._testimony.permission, logins))

    def doubts(self, tag: Tag, former: Iterable[str] = ()) -> list[str]:
        """The same, in words."""
        return [doubt.words for doubt in self.lapses(tag, former)]

    def _absence(self, tag: Tag) -> list[str]:
        archive, theirs = self._archive, find_tag(self._archive.history, tag.name)
        if theirs is None or theirs.id != tag.id:
            return [
                "the forge has another tag of this name" if theirs else "the forge does not have this tag"
            ]
        if not archive.history.contains(archive.tip, tag.commit):
            return [f"its commit is not on the default branch, {archive.forge.default_branch}"]
        return []

"""This module checks a tag against the forge, which knows more than an offline check can."""

import re
from collections.abc import Iterable

from kernos_gitops.gate.release.archive import ForgeArchive
from kernos_gitops.gate.release.past_reviews import PastReviews
from kernos_gitops.gate.release.publish import Publisher
from kernos_gitops.release import message
from kernos_gitops.release.confirm import (
    Confirmation,
    UnconfirmedApprover,
    confirm,
    unconfirmed_approvers,
    unconfirmed_members,
)
from kernos_gitops.release.confirm_provenance import ProvenanceCheck, confirm_provenance
from kernos_gitops.release.sources import Tag
from kernos_gitops.release.verify import find_tag, mismatches

_HEAD = re.compile(r"^ref: refs/heads/(\S+)\tHEAD$", re.MULTILINE)


class TagConfirmer:
    """Confirms that the forge has a tag, and still shows the approvals that the tag records."""

    def __init__(self, publisher: Publisher) -> None:
        connection, fetched_repo = publisher.connection, publisher.connection.fetched_repo
        # Git names the default branch for none of the token's requests.
        head = _HEAD.search(fetched_repo.remote("ls-remote", "--symref", "--", fetched_repo.url, "HEAD"))
        # A check writes nothing. So its token may be a reviewer's own, and is not the gate's.
        connection.forge.assume_reader(head[1] if head else None)
        self._archive, self._now = ForgeArchive(connection), connection.now
        self._past_reviews = PastReviews(self._archive)

    def expect(self, tags: Iterable[Tag]) -> None:
        """Reads what all these tags rest on, in as few requests as it can."""
        history, tip = self._archive.history, self._archive.tip
        found = filter(None, (message.evidence_of(tag) for tag in tags if not self._absence(tag)))
        asked = (step for each in found for step in each.steps if step.items or not step.is_first_format)
        steps = (one for step in asked for one in step.merged_steps)
        self._past_reviews.expect(
            one for one in steps if history.contains(tip, one.head) and history.contains(one.head, one.base)
        )

    def confirmation(self, tag: Tag) -> Confirmation:
        """Verifies and confirms the tag among the forge's own tags, since a clone may hold others."""
        history = self._archive.history
        if wrong := self._absence(tag) or mismatches(history, tag):
            return Confirmation(wrong)
        self.expect([tag])
        found = confirm(history, self._past_reviews, message.read(tag), self._now())
        makers = self.provenance(tag)
        found.objections.extend(each for each in makers.objections if each not in found.objections)
        found.notes.extend(makers.notes)
        return found

    def provenance(self, tag: Tag) -> ProvenanceCheck:
        """Returns what the forge says of who wrote and who merged the changes of a tag that verifies."""
        return confirm_provenance(self._archive.history, self._archive, message.read(tag))

    def lapses(self, tag: Tag, former: Iterable[str] = ()) -> list[UnconfirmedApprover]:
        """Returns doubts about the access of those who approved a tag without objections.

        ``former`` are the logins that are known to have had their permission at the time.
        """
        logins = {login.lower().removeprefix("@") for login in former}
        evidence, forge = message.read(tag), self._past_reviews
        return [
            *unconfirmed_approvers(evidence, forge.permission, logins),
            *unconfirmed_members(self._archive.history, evidence, forge.team_members, logins),
        ]

    def _absence(self, tag: Tag) -> list[str]:
        archive, theirs = self._archive, find_tag(self._archive.history, tag.name)
        if theirs is None:
            return ["the forge does not have this tag"]
        if theirs.id != tag.id:
            return ["the forge has another tag of this name"]
        if not archive.history.contains(archive.tip, tag.commit):
            return [f"its commit is not on the default branch, {archive.forge.default_branch}"]
        return []

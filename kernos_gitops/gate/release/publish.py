"""This module makes a release on the forge.

Nothing can be locked, so its tags go up together or not at all, and never replace any. A run that loses a
race plans again from what the winner left.
"""

import re
import tempfile
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from time import sleep

from kernos_gitops.core.errors import OutsideError
from kernos_gitops.core.text import listed
from kernos_gitops.core.trace import timed
from kernos_gitops.forges.connect import connect
from kernos_gitops.forges.environment import Environment
from kernos_gitops.gate.release.archive import ForgeArchive, ReleaseArchive
from kernos_gitops.gate.release.notices import notify
from kernos_gitops.gate.run import Connection
from kernos_gitops.gate.thread import MovedError
from kernos_gitops.git.fetched import FetchedRepository
from kernos_gitops.git.tagging import NO_TAG, clashes, refuse_obstacles
from kernos_gitops.release.outcome import ReleaseResult
from kernos_gitops.release.outline import Outline, differing
from kernos_gitops.release.plan import ReleasePlan, plan

_ATTEMPTS = 4
_BYSTANDER = re.compile(r"! \[[a-z ]+\] \S+ -> \S+(?: \(atomic [a-z ]*\)?| ?\(?[a-z]{0,6}$)")
"""This matches git's line about a tag that failed only along with another, or whose reason was cut off."""
_CURES = (
    ("does not support --atomic", "its admin must turn on git's setting receive.advertiseAtomic"),
    (".lock'", "if that lock file stays, the forge's admin must delete it"),
    ("`workflows` permission", "run the release again for the branch's tip, or with an App's token"),
)
_USUAL_CURE = (
    "the token needs `contents: write`, and each tag ruleset, protected tag and hook must let it create "
    "policy/**"
)
_NAMES_SHOWN = 5


@dataclass
class Publisher:
    """Plans a release, pushes its tags and reports what was refused."""

    connection: Connection
    warn: Callable[[str], None]

    @timed("releasing")
    def release(self, commit: str | None = None, *, dry_run: bool = False) -> ReleaseResult:
        """Releases ``commit``, or the branch's tip if none is given or it has been overtaken."""
        failure = OutsideError("the branch or its comments kept changing during the release; run it again")
        for _ in range(_ATTEMPTS):
            archive = ReleaseArchive(self.connection)
            commit = commit if commit and _is_current(archive, commit) else archive.tip
            try:
                planned = plan(archive.history, archive, commit, self.connection.now(), tip=archive.tip)
                outcome = ReleaseResult(planned, dry_run)
                self._require_room(outcome.tags)
                if dry_run or not planned.adopted:
                    return outcome
                self._push(archive, planned)
            except MovedError:
                commit = None
            except _PushRefused as error:
                # GitHub also refuses a tag on a commit whose workflows are no longer those of any branch.
                failure, commit = OutsideError(str(error)), commit if error.raced else None
            else:
                try:
                    notify(archive, outcome)
                except OutsideError as error:
                    self.warn(f"the release's comments and issues are not up to date: {error}")
                return outcome
        raise failure

    def _require_room(self, names: list[str]) -> None:
        """Refuses names that clash with a fetched tag. Once adopted, a repository has no tag `policy`."""
        refuse_obstacles(clashes(names, self.connection.fetched_repo.repository().git.references))

    def _push(self, archive: ForgeArchive, planned: ReleasePlan) -> None:
        fetched_repo, now = self.connection.fetched_repo, self.connection.now
        if not planned.versions:
            return
        if _is_superseded(ForgeArchive(self.connection), archive, planned) or archive.has_moved():
            raise MovedError
        ours = {each.tag: archive.history.write_tag(each, now()) for each in planned.versions}
        specs = [f"{oid}:refs/tags/{name}" for name, oid in ours.items()]
        try:
            fetched_repo.git("push", "--quiet", "--atomic", "--", fetched_repo.url, *specs)
        except OutsideError as error:
            history = ForgeArchive(self.connection).history
            there = {tag.name: tag.id for tags in history.tags.values() for tag in tags}
            if not ours.items() <= there.items():  # Else only the reply was lost.
                raise _PushRefused(_refusal(ours, error), raced=bool(ours.keys() & there.keys())) from None


@contextmanager
def connected(variables: Mapping[str, str], warn: Callable[[str], None]) -> Iterator[Publisher]:
    """Gives a command a publisher for the repository that the variables name, and a temporary copy of it."""
    env, now = Environment.read(variables, guess_graphql=True), partial(datetime.now, UTC)
    with tempfile.TemporaryDirectory(prefix="kernos-gitops-") as folder, connect(env, now, sleep) as forge:
        path = Path(folder, "scratch.git")
        fetched_repo = FetchedRepository(env.web_url, env.token, variables, path, sleep, forge.download_lfs)
        yield Publisher(Connection(forge, fetched_repo, now, sleep), warn)


class _PushRefused(Exception):
    def __init__(self, message: str, raced: bool) -> None:
        super().__init__(message)
        self.raced = raced


def _is_current(archive: ForgeArchive, commit: str) -> bool:
    """Whether it is on the branch and inside no stack, and no later commit has been released."""
    history = archive.history
    latest = {tags[-1].commit for tags in history.tags.values()}
    if not (history.contains(archive.tip, commit) and all(history.contains(commit, each) for each in latest)):
        return False
    return commit == archive.tip or not archive.stacks.straddles(*history.chain(commit, archive.tip)[:2])


def _is_superseded(fresh: ForgeArchive, archive: ForgeArchive, planned: ReleasePlan) -> bool:
    """Whether the branch has since dropped the commit, changed what is guaranteed, or taken a policy back.

    The run for that push may already be over, having released nothing.
    """
    if not fresh.history.contains(fresh.tip, planned.commit):
        return True
    ours, at_tip = archive.history.outline(planned.commit), fresh.history.outline(fresh.tip)
    if any(kind in ("guarantees", "members") for kind, _ in differing(ours.governance, at_tip.governance)):
        return True

    def is_taken_back(name: str, released: Outline) -> bool:
        has_old_rules = at_tip.meanings.get(name) == released.meanings.get(name) != ours.meanings.get(name)
        return has_old_rules or at_tip.digests.get(name) == released.digests.get(name)

    return any(
        each.since and is_taken_back(each.policy, archive.history.outline(each.since.commit))
        for each in planned.versions
    )


def _refusal(names: Collection[str], error: OutsideError) -> str:
    """Returns a message that names the refused tags, the forge's words as git printed them, and the cure."""
    said = " ".join(_BYSTANDER.sub("", str(error)).split())
    # A hook that refuses the whole push has git blame every tag, so the forge's own words go first.
    blamed = _named(names, said.partition("! [")[0]) or _named(names, said) or list(names)
    shown, rest = blamed[:_NAMES_SHOWN], blamed[_NAMES_SHOWN:]
    shown += [f"{len(rest):,} more"] if rest else []
    cure = next((cure for words, cure in _CURES if words in said), _USUAL_CURE)
    return f"{NO_TAG}: the forge refused {listed(shown)}. {said}; {cure}"


def _named(names: Collection[str], text: str) -> list[str]:
    return [name for name in names if re.search(rf"{re.escape(name)}(?!\d)", text)]

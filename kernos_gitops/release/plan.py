"""Plans which policies get a version at a commit, which are held back, and why."""

from dataclasses import dataclass, field
from datetime import datetime
from functools import cache, cached_property, partial
from itertools import groupby, pairwise, starmap

from kernos_gitops.core.errors import InputError
from kernos_gitops.release.baseline import adoption
from kernos_gitops.release.disputes import Disputes
from kernos_gitops.release.evidence import SCHEMA, Content, Evidence, Since
from kernos_gitops.release.full_releases import last_full_releases, unadopted
from kernos_gitops.release.guarantees import guarantee_entries
from kernos_gitops.release.message import evidence_of
from kernos_gitops.release.outline import Outline
from kernos_gitops.release.regrouping import regrouped
from kernos_gitops.release.sources import History, MergeArchive, Tag
from kernos_gitops.release.step_review import StepJudge, StepReview
from kernos_gitops.release.steps import PolicyHistory, ReleaseStep, StepState
from kernos_gitops.release.verify import mismatches_at_hand


@dataclass
class ReleasePlan:
    commit: str
    adopted: bool = True
    versions: list[Evidence] = field(default_factory=list)
    held: list[str] = field(default_factory=list)
    """These policies changed and get no version."""
    unreviewed: list[StepReview] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    """No approval can mend these."""

    @property
    def refused(self) -> bool:
        return bool(self.held or self.unreviewed or self.problems)


def plan(
    history: History, archive: MergeArchive, commit: str, now: datetime, *, tip: str | None = None
) -> ReleasePlan:
    """Plans the release of a commit. If the branch has moved on to ``tip``, rejections up to there count."""
    if not history.tags:
        return ReleasePlan(commit, adopted=False)
    return _Planner(history.as_of(commit), archive, commit, now, tip or commit).run()


class _Planner:
    def __init__(self, history: History, archive: MergeArchive, commit: str, now: datetime, tip: str) -> None:
        self._history, self._archive, self._commit = history, archive, commit
        self._now, self._tip, self._baseline = now, tip, adoption(history)
        self._plan = ReleasePlan(commit)
        self._latest = {name: tags[-1] for name, tags in history.tags.items()}
        self._is_sound, self._outlines = cache(self._check), cache(self._outlines_since)

    def run(self) -> ReleasePlan:
        result, history = self._plan, self._history
        digests = history.outline(self._commit).digests
        changed = sorted(n for n in {*digests, *self._latest} if digests.get(n) != self._released(n))
        faults = [problem.headline for problem in history.side(self._commit).faults]
        result.problems += faults
        badly_tagged = {tag.policy for tag in self._latest.values() if not self._is_plausible(tag)}
        first, releases = self._baseline, self._releases
        if first is None:
            result.problems.append("no tag is a baseline: run `kernos-gitops release --baseline`, and push")
        if first is None or not releases:
            result.held = changed
            return result
        since = releases[0]
        governed = all(self._is_governed(first, each, badly_tagged) for each in releases) and not faults
        ready, ties = {}, {}
        for name in changed:
            if name not in badly_tagged and self._has_sound_start(name, first):
                ready[name], ties[name] = self._version(name, since)
        unsound = self._unreviewed_sources(ties, since)
        # A policy's own steps can show a change to the governance that cancels out in the others' steps.
        governed &= all(item.kind != "governance" for each in result.unreviewed for item in each.unreviewed)
        held = {name for name in changed if not (governed and ready.get(name))} | badly_tagged | unsound
        while spread := {name for name in ties if ties[name] & held} - held:
            held |= spread
        result.held = [name for name in changed if name in held]
        result.versions = [each for name, each in ready.items() if each and name not in held]
        return result

    @cached_property
    def _releases(self) -> list[Tag]:
        first = self._baseline
        return last_full_releases(self._history, self._commit, first, self._is_sound) if first else []

    @cached_property
    def _judge(self) -> StepJudge:
        disputes = Disputes(self._history, self._archive, self._releases[0].commit, self._tip)
        return StepJudge(self._history, self._archive, self._now, disputes)

    def _is_governed(self, first: Tag, since: Tag, badly_tagged: set[str]) -> bool:
        """Whether all that bears on every policy is reviewed: the governance, and the grouping into sets."""
        moved = sorted(regrouped(self._history, since.commit, self._commit, badly_tagged))
        walks = [self._walk(None, since), *(self._walk(name, self._start(name, since)) for name in moved)]
        return (
            all(steps is not None for steps, _ in walks)
            and not any(self._took_governance_along(self._latest[name]) for name in badly_tagged)
            and all(
                self._kept_its_sets(name, since) for name in badly_tagged | unadopted(self._history, first)
            )
        )

    def _released(self, name: str) -> str | None:
        tag = self._latest.get(name)
        return self._history.digest(tag.commit, name) if tag else None

    def _unreviewed_sources(self, ties: dict[str, set[str]], since: Tag) -> set[str]:
        """Returns the tied policies that get no version, and have unreviewed steps. Adds to ``ties``.

        Such a policy is gone, or as it was released. A rule may have passed through it to one that is tagged.
        """
        found, digests = set(), (outline.digests.items() for outline in self._outlines(since.commit))
        edited = {name for before, after in pairwise(digests) for name, _ in before ^ after}
        while waiting := edited & set().union(*ties.values()) - ties.keys():
            for name in sorted(waiting):
                steps, ties[name] = self._walk(name, self._start(name, since))
                if steps is None:
                    found.add(name)
        return found

    def _is_plausible(self, tag: Tag) -> bool:
        """Whether the tag passes the checks that need no replay, which every run makes of every policy."""
        if not self._history.contains(self._commit, tag.commit):
            self._plan.problems.append(
                f"{tag.name} is not on this branch: merge its commit back in, or have an admin delete the tag"
            )
            return False
        return evidence_of(tag) is not None or self._is_sound(tag)

    def _kept_its_sets(self, name: str, since: Tag) -> bool:
        """Whether the policy's sets never changed. If its tag is damaged, its steps cannot show how."""
        outlines = self._outlines(since.commit)
        own = [{key: held for key, held in each.sets.items() if name in held} for each in outlines]
        return all(before == after for before, after in pairwise(own))

    def _took_governance_along(self, tag: Tag) -> bool:
        """Whether the tag has left the branch, and a change to the governance may have left with it."""
        return not self._history.contains(self._commit, tag.commit) and bool(
            PolicyHistory(self._history, ()).changes(tag.commit, self._commit)
        )

    def _check(self, tag: Tag) -> bool:
        """Whether the tag verifies. To build on one made by hand would hide all that came before it."""
        found = mismatches_at_hand(self._history, tag)
        self._plan.problems += [f"{tag.name}: {cause}. Have an admin delete the tag" for cause in found[:1]]
        return not found

    def _has_sound_start(self, name: str, first: Tag) -> bool:
        if name in self._latest:
            return self._is_sound(self._latest[name])
        if missing := name in self._history.outline(first.commit).digests:
            self._plan.problems.append(
                f"the baseline tag of {name} is missing: run `kernos-gitops release --baseline`, and push it"
            )
        return not missing

    def _start(self, name: str, since: Tag) -> Tag:
        """Returns where a policy's steps start: the last full release, or its own tag if that is no older."""
        latest = self._latest.get(name)
        if latest and (
            latest.commit == since.commit or not self._history.contains(since.commit, latest.commit)
        ):
            return latest
        return since

    def _version(self, name: str, since: Tag) -> tuple[Evidence | None, set[str]]:
        # A set that it joins may have an unreviewed step from before its own last tag.
        peers = _peers(name, self._outlines(since.commit))
        latest, since = self._latest.get(name), self._start(name, since)
        step_reviews, ties = self._walk(name, since)
        ties = ties | peers
        if step_reviews is None:
            return None, ties
        start = Since(since.name, since.commit)
        try:
            guarantees = guarantee_entries(self._history, self._commit, name, start)
        except InputError as error:
            causes = (problem.headline for problem in error.problems)
            self._plan.problems = list(dict.fromkeys([*self._plan.problems, *causes]))
            return None, ties
        content = Content.of(self._history.side(self._commit), name)
        previous = latest.version if latest else None
        steps = tuple(each.entry(self._history, self._archive) for each in step_reviews)
        number = (previous or 0) + 1
        return Evidence(SCHEMA, name, number, self._commit, content, previous, start, steps, guarantees), ties

    def _walk(self, name: str | None, since: Tag) -> tuple[list[StepReview] | None, set[str]]:
        """Returns the steps, if all are reviewed, and the policies without which this one is not released.

        If a merge brought the tag in, the branch's own steps from the fork on must be reviewed too.
        """
        steps, peers = self._walk_from(name, since.commit)
        bypassed = self._history.bypassed(since.commit, self._commit)
        if any(starmap(self._history.touches, pairwise(bypassed))):
            own_steps, own_peers = self._walk_from(name, bypassed[0])
            return None if own_steps is None else steps, peers | own_peers
        return steps, peers

    def _walk_from(self, name: str | None, start: str) -> tuple[list[StepReview] | None, set[str]]:
        chain, outlines = self._history.chain(start, self._commit), self._outlines(start)
        peers = _peers(name, outlines) if name else set()
        policy_history = PolicyHistory(self._history, peers)
        judged = cache(partial(self._judge.judge, name=name, peers=peers))

        @cache
        def state_of(step: ReleaseStep) -> StepState:
            """A set may hold this policy only later, and pass it a rule that came in without review."""
            ends = [self._history.outline(commit) for commit in (step.base, step.head)]
            edited = {peer for kind, peer in policy_history.changes(step.base, step.head) if kind == "policy"}
            others = edited.difference(*(each.peers(name) for each in ends)) if name else ()
            reviews = [judged(step), *(self._judge.judge(step, peer, peers) for peer in sorted(others))]
            return next((each.step_state for each in reviews if each.step_state != "reviewed"), "reviewed")

        steps = policy_history.steps(chain, self._archive, state_of)
        step_reviews = list(map(judged, steps))
        refused = [each for step_review in step_reviews for each in step_review.refusals]
        for each in refused:
            self._note(each)
        # A rename is a deletion and an addition, and the kernel must not get one without the other.
        # The two may be separate commits of one step.
        ends = [map(self._history.outline, (each.step.base, each.step.head)) for each in step_reviews]
        for before, after in (*pairwise(outlines), *ends):
            gone = before.digests.keys() - after.digests.keys()
            new = after.digests.keys() - before.digests.keys()
            peers = peers | (new if name in gone else gone if name in new else set())
        return None if refused else step_reviews, peers

    def _outlines_since(self, start: str) -> list[Outline]:
        """Returns the outlines from a commit on, without repeats."""
        chain = self._history.chain(start, self._commit)
        return [outline for outline, _ in groupby(map(self._history.outline, chain))]

    def _note(self, step_review: StepReview) -> None:
        """Lists an unreviewed step. One that holds back several policies comes once, with all items."""
        listed = self._plan.unreviewed
        index = next((n for n, each in enumerate(listed) if each.place == step_review.place), None)
        if index is None:
            listed.append(step_review)
        else:
            listed[index] = listed[index].together_with(step_review)


def _peers(name: str, outlines: list[Outline]) -> set[str]:
    """Returns the policy, and all that any of its sets holds in any of the outlines."""
    keys = {key for outline in outlines for key, members in outline.sets.items() if name in members}
    return {name, *(peer for outline in outlines for key in keys for peer in outline.sets.get(key, ()))}

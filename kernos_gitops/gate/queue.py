"""Judges a merge queue's group: the items of its changes together, by its pull requests' approvals."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache
from itertools import takewhile
from typing import NamedTuple

from kernos_gitops.config.guarded_sets import owner_of
from kernos_gitops.core.errors import InputError, OutsideError
from kernos_gitops.core.text import counted
from kernos_gitops.forges.shapes import Pull
from kernos_gitops.gate.blocking import block_merge
from kernos_gitops.gate.results import write_results
from kernos_gitops.gate.run import Run
from kernos_gitops.gate.status import CommitStatus, StatusUpdate
from kernos_gitops.gate.thread import MovedError, Thread
from kernos_gitops.gate.verdict import PullVerdict, Reviewed, ReviewOrError, judge, status_of
from kernos_gitops.impact.comparison import content_of
from kernos_gitops.impact.model import Impact
from kernos_gitops.review.pooling import pool_apart

_ATTEMPTS = 3
_QUEUE_REF = re.compile(r"/pr-(\d+)-([0-9a-f]+)$")
_UNDOES = "It undoes a change that is ahead in the queue. Update the branch and review again"
_SUBJECT = re.compile(r"^Merge pull request #(\d+) |\(#(\d+)\)$")


class _QueueEntry(NamedTuple):
    """An entry is a pull request in the queue, with the commit that it builds on and the one it makes."""

    number: int
    onto: str
    head: str


class _MergeGroup(NamedTuple):
    """A group is the commits from the branch's tip to its head, and the entries that the refs show."""

    base: str
    head: str
    commits: set[str]
    entries: set[_QueueEntry]


class _Made(NamedTuple):
    """This sums up what one commit would change on the branch."""

    items: set[str]
    edits_guarantees: bool


def settle_group(run: Run, head: str, head_ref: str, branch: str) -> None:
    """Posts the status of a merge group. Any failure blocks its merge."""
    try:
        for _ in range(_ATTEMPTS):
            with suppress(MovedError):
                if _attempt(run, head, head_ref, branch):
                    return
        raise OutsideError("the comments of the group's pull requests kept changing")
    except BaseException as error:
        block_merge(run, head, error)
        raise


def _attempt(run: Run, head: str, head_ref: str, branch: str) -> bool:
    """Judges the group against the branch's tip, as the entries ahead land too. False if comments moved."""
    fetched_repo, status = run.fetched_repo, CommitStatus(run.forge, head)
    fetched_repo.fetch([branch], refs=[f"refs/heads/gh-readonly-queue/{branch}/*"])
    fetched_repo.require(head)
    base = fetched_repo.tip(branch)
    group, found = _group(run, base, head, head_ref), run.assess(base, head)
    finding: ReviewOrError
    members: list[Pull] = []
    below: list[PullVerdict] = []
    if isinstance(found, InputError):
        finding, threads = found, list[Thread]()
    else:
        members = _members(run, group, branch)
        finding, threads = _review_group(run, found, members if found.items else [])
        below = _stacked_below(run, found, members)
        threads += [verdict.thread for verdict in below if verdict.review_inputs]
    # A pull request higher in a stack has its own page, so an approval there lifts no rejection below.
    failed = (verdict for verdict in below if verdict.update.state == "failure")
    held = (StatusUpdate("failure", f"#{each.pull.number}: {each.update.words}") for each in failed)
    update = next(held, _status_update(finding))
    if update.state == "success" and _undoes(run, group, found, members):
        update = StatusUpdate("failure", _UNDOES)
    run.post(status, update)
    if any(thread.has_moved() for thread in threads):
        return False
    origin = run.origin(branch, head_ref.removeprefix("refs/heads/"))
    write_results(run.runner, finding, run.links(base, head), f"{run.forge.env.repository}@{head}", origin)
    return True


def _group(run: Run, base: str, head: str, head_ref: str) -> _MergeGroup:
    git = run.fetched_repo.git
    commits = set(git("rev-list", f"{base}..{head}").split())
    refs = git("for-each-ref", "--format=%(objectname) %(refname)", "refs/heads/gh-readonly-queue/")
    lines = [f"{head} {head_ref}", *(line for line in refs.split("\n") if line[:40] in commits)]
    matches = ((line[:40], _QUEUE_REF.search(line)) for line in lines)
    entries = {_QueueEntry(int(match[1]), match[2], commit) for commit, match in matches if match}
    return _MergeGroup(base, head, commits, entries)


def _undoes(run: Run, group: _MergeGroup, whole: Impact | InputError, members: list[Pull]) -> bool:
    """Whether an entry takes away an item of those ahead, which would then land and be gone unreviewed.

    A stack is reviewed as a whole, so it may revise the items of its own lower pull requests, unless
    a pull request outside that stack has them too. To add a guarantee is no item, so each entry behind one
    is also compared with the commit that it builds on.
    """

    @cache
    def made_by(commit: str) -> _Made:
        run.fetched_repo.require(commit)
        found = whole if commit == group.head else run.assess(group.base, commit)
        if isinstance(found, InputError):
            return _Made(set(), edits_guarantees=True)
        return _Made({item.id for item in found.items}, any(map(owner_of, found.changed_files)))

    def items_at(commit: str) -> set[str]:
        return made_by(commit).items

    def items_ahead(entry: _QueueEntry) -> set[str]:
        return items_at(entry.onto) if entry.onto in group.commits else set()

    lower = cache(lambda: _own_lower_pulls(run, members))

    def stack_of(number: int) -> set[int]:
        return {number, *lower().get(number, {}), *(above for above in lower() if number in lower()[above])}

    def revisable(number: int) -> set[str]:
        own, stack = lower().get(number, {}), stack_of(number)
        theirs = [items_at(pull.head.sha) for pull in members if pull.number not in stack]
        theirs += [items_at(e.head) - items_ahead(e) for e in group.entries if e.number not in stack]
        return {item for head in own.values() for item in items_at(head)}.difference(*theirs)

    def weakens_a_guarantee(entry: _QueueEntry) -> bool:
        if not made_by(entry.onto).edits_guarantees:
            return False
        own = run.assess(entry.onto, entry.head)
        if isinstance(own, Impact) and {item.id for item in own.items if item.guards} <= items_at(entry.head):
            return False
        stack = stack_of(entry.number)
        others = [pull.head.sha for pull in members if pull.number not in stack]
        return not lower().get(entry.number) or any(made_by(each).edits_guarantees for each in others)

    behind = [entry for entry in group.entries if entry.onto in group.commits]
    lost = ((entry.number, items_at(entry.onto) - items_at(entry.head)) for entry in behind)
    if any(items - revisable(number) for number, items in lost if items):
        return True
    return any(map(weakens_a_guarantee, behind))


def _members(run: Run, group: _MergeGroup, branch: str) -> list[Pull]:
    """Finds the group's pull requests by the queue's refs, commits and subjects. The event names none."""
    base, head, commits, entries = group
    subjects = run.fetched_repo.git("log", "--first-parent", "--format=%s", f"{base}..{head}").split("\n")
    numbers = {number for match in map(_SUBJECT.search, subjects) if match for number in match.groups()}
    numbers |= {str(entry.number) for entry in entries}
    pulls = (pull for pull in run.forge.open_pulls() if pull.trunk == branch)
    return [pull for pull in pulls if str(pull.number) in numbers or pull.head.sha in commits]


def _stacked_below(run: Run, group: Impact, members: list[Pull]) -> list[PullVerdict]:
    """Returns the verdicts on the stacked pull requests that land below one of the group, of any stack."""
    stacked = [pull for pull in members if pull.stack]
    if not stacked:
        return []
    git, candidates = run.fetched_repo.repository().git, _open_stacked(run, stacked[0].trunk)
    by_branch = {pull.number for each in stacked for on in _bases_of(run, each, candidates) for pull in on}
    lower = [
        pull
        for pull in candidates
        if pull.number in by_branch
        or (pull.head.sha in git and any(git.descendant_of(each.head.sha, pull.head.sha) for each in stacked))
    ]
    for pull in lower:
        run.fetched_repo.require(pull.head.sha)
    return [_verdict_below(run, pull, group) for pull in lower]


def _verdict_below(run: Run, pull: Pull, group: Impact) -> PullVerdict:
    """Judges a lower pull request. Whatever items it has left, it may reject one that moved up."""
    status = CommitStatus(run.forge, pull.head.sha)
    own = judge(run, pull, group.base, status)
    if isinstance(own.finding, InputError) or own.update.state == "failure" or not group.items:
        return own
    verdict = judge(run, pull, group.base, status, group, thread=own.thread)
    items = verdict.finding.state.items.values() if isinstance(verdict.finding, Reviewed) else ()
    rejects = any(item.state == "rejected" for item in items)
    return verdict if rejects else replace(own, thread=verdict.thread, review_inputs=verdict.review_inputs)


def _own_lower_pulls(run: Run, members: list[Pull]) -> dict[int, dict[int, str]]:
    """Returns, for each stacked member, the heads of the pull requests below it in its own stack, by number.

    Of two pull requests on one commit, either may be another stack's, so the search ends above them.
    """
    stacked, lower = [pull for pull in members if pull.stack], {}
    candidates = _open_stacked(run, stacked[0].trunk) if stacked else []
    for pull in stacked:
        certain = takewhile(lambda on: len(on) == 1, _bases_of(run, pull, candidates))
        lower[pull.number] = {only.number: only.head.sha for (only,) in certain}
    return lower


def _open_stacked(run: Run, trunk: str) -> list[Pull]:
    return [pull for pull in run.forge.open_pulls() if pull.stack and pull.trunk == trunk]


def _bases_of(run: Run, pull: Pull, candidates: list[Pull]) -> Iterator[list[Pull]]:
    """Yields, for each branch from a pull request's base down to its trunk, the candidates at its tip.

    It goes by branches, since a lower pull request may have commits that the upper one lacks.
    """
    seen, branches = {pull.trunk}, [pull.base.ref]
    for branch in branches:
        if branch not in seen:
            seen.add(branch)
            tip = run.fetched_repo.live(f"refs/heads/{branch}")
            below = [each for each in candidates if each.head.sha == tip]
            branches += [each.base.ref for each in below]
            yield below


def _review_group(run: Run, impact: Impact, members: list[Pull]) -> tuple[Reviewed, list[Thread]]:
    """Reviews each item on the pull requests that have it by themselves. Also returns the threads it read."""
    if members:
        run.fetch(members, with_trunks=False)
    in_group, reviews, threads = {item.id: item for item in impact.items}, [], []
    contents = [content_of(each.pair) for each in impact.sets]
    for pull in members:
        run.fetched_repo.require(pull.head.sha)
        alone = run.assess(impact.base, pull.head.sha)
        if not (isinstance(alone, Impact) and alone.items):
            continue
        # The ids are those that its reviewers were shown, but the group's rows may give an item more flips.
        own = replace(alone, items=tuple(in_group.get(item.id, item) for item in alone.items))
        # An id of the first release covers its whole set, so it lapses if another entry edits that set.
        if not all(content_of(each.pair) in contents for each in alone.sets):
            own = replace(own, find_former=None)
        verdict = judge(run, pull, impact.base, CommitStatus(run.forge, pull.head.sha), own)
        if isinstance(verdict.finding, InputError):
            raise verdict.finding
        threads.append(verdict.thread)
        reviews.append(verdict.finding.state)
    return Reviewed(impact, pool_apart(impact, reviews, run.now())), threads


def _status_update(finding: ReviewOrError) -> StatusUpdate:
    """Returns the group's status, never ``pending``: nobody can comment there, so it would only time out."""
    update = status_of(finding)
    if isinstance(finding, InputError) or update.state != "pending":
        return update
    waiting = counted(sum(item.state == "open" for item in finding.state.items.values()), "item")
    return StatusUpdate(
        "failure", f"No pull request of this group approves {waiting}. Update the branch and review again"
    )

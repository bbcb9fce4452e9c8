"""Judges a merge queue's group: the items of its changes together, by its pull requests' approvals."""

from contextlib import suppress
from dataclasses import replace

from kernos_gitops.core.errors import InputError, OutsideError
from kernos_gitops.core.text import counted
from kernos_gitops.forges.shapes import Pull
from kernos_gitops.gate.blocking import block_merge
from kernos_gitops.gate.queue_group import bases_of, members_of, open_stacked, read_group
from kernos_gitops.gate.queue_undoing import undoes
from kernos_gitops.gate.results import write_results
from kernos_gitops.gate.run import Run
from kernos_gitops.gate.status import CommitStatus, StatusUpdate
from kernos_gitops.gate.thread import MovedError, Thread
from kernos_gitops.gate.verdict import PullVerdict, Reviewed, ReviewOrError, judge, status_of
from kernos_gitops.impact.comparison import content_of
from kernos_gitops.impact.model import Impact
from kernos_gitops.review.pooling import pool_apart

_ATTEMPTS = 3
_UNDOES = "It undoes a change that is ahead in the queue. Update the branch and review again"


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
    group, found = read_group(run, base, head, head_ref), run.assess(base, head)
    finding: ReviewOrError
    members: list[Pull] = []
    below: list[PullVerdict] = []
    if isinstance(found, InputError):
        finding, threads = found, list[Thread]()
    else:
        members = members_of(run, group, branch)
        finding, threads = _review_group(run, found, members if found.items else [])
        below = _stacked_below(run, found, members)
        threads += [verdict.thread for verdict in below if verdict.review_inputs]
    # A pull request higher in a stack has its own page, so an approval there lifts no rejection below.
    failed = (verdict for verdict in below if verdict.update.state == "failure")
    held = (StatusUpdate("failure", f"#{each.pull.number}: {each.update.words}") for each in failed)
    update = next(held, _status_update(finding))
    if update.state == "success" and undoes(run, group, found, members):
        update = StatusUpdate("failure", _UNDOES)
    run.post(status, update)
    if any(thread.has_moved() for thread in threads):
        return False
    origin = run.origin(branch, head_ref.removeprefix("refs/heads/"))
    write_results(run.runner, finding, run.links(base, head), f"{run.forge.env.repository}@{head}", origin)
    return True


def _stacked_below(run: Run, group: Impact, members: list[Pull]) -> list[PullVerdict]:
    """Returns the verdicts on the stacked pull requests that land below one of the group, of any stack."""
    stacked = [pull for pull in members if pull.stack]
    if not stacked:
        return []
    git, candidates = run.fetched_repo.repository().git, open_stacked(run, stacked[0].trunk)
    by_branch = {pull.number for each in stacked for on in bases_of(run, each, candidates) for pull in on}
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

"""Finds the entries of a merge queue's group, its pull requests, and those that are stacked below them."""

import re
from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from kernos_gitops.forges.shapes import Pull
from kernos_gitops.gate.run import Run

_QUEUE_REF = re.compile(r"/pr-(\d+)-([0-9a-f]+)$")
_SUBJECT = re.compile(r"^Merge pull request #(\d+) |\(#(\d+)\)$")


class QueueEntry(NamedTuple):
    """An entry is a pull request in the queue, with the commit that it builds on and the one it makes."""

    number: int
    onto: str
    head: str


class MergeGroup(NamedTuple):
    """A group is the commits from the branch's tip to its head, and the entries that the refs show."""

    base: str
    head: str
    commits: set[str]
    entries: set[QueueEntry]


def read_group(run: Run, base: str, head: str, head_ref: str) -> MergeGroup:
    git = run.fetched_repo.git
    commits = set(git("rev-list", f"{base}..{head}").split())
    refs = git("for-each-ref", "--format=%(objectname) %(refname)", "refs/heads/gh-readonly-queue/")
    lines = [f"{head} {head_ref}", *(line for line in refs.split("\n") if line[:40] in commits)]
    matches = ((line[:40], _QUEUE_REF.search(line)) for line in lines)
    entries = {QueueEntry(int(match[1]), match[2], commit) for commit, match in matches if match}
    return MergeGroup(base, head, commits, entries)


def members_of(run: Run, group: MergeGroup, branch: str) -> list[Pull]:
    """Finds the group's pull requests by the queue's refs, commits and subjects. The event names none."""
    base, head, commits, entries = group
    subjects = run.fetched_repo.git("log", "--first-parent", "--format=%s", f"{base}..{head}").split("\n")
    numbers = {number for match in map(_SUBJECT.search, subjects) if match for number in match.groups()}
    numbers |= {str(entry.number) for entry in entries}
    pulls = (pull for pull in run.forge.open_pulls() if pull.trunk == branch)
    return [pull for pull in pulls if str(pull.number) in numbers or pull.head.sha in commits]


def own_lower_pulls(run: Run, members: list[Pull]) -> dict[int, dict[int, str]]:
    """Returns, for each stacked member, the heads of the pull requests below it in its own stack, by number.

    Of two pull requests on one commit, either may be another stack's, so the search ends above them.
    """
    stacked, lower = [pull for pull in members if pull.stack], {}
    candidates = open_stacked(run, stacked[0].trunk) if stacked else []
    for pull in stacked:
        certain = takewhile(lambda on: len(on) == 1, bases_of(run, pull, candidates))
        lower[pull.number] = {only.number: only.head.sha for (only,) in certain}
    return lower


def open_stacked(run: Run, trunk: str) -> list[Pull]:
    return [pull for pull in run.forge.open_pulls() if pull.stack and pull.trunk == trunk]


def bases_of(run: Run, pull: Pull, candidates: list[Pull]) -> Iterator[list[Pull]]:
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

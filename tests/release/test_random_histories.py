"""Seeded histories of merges, direct pushes and reverts, with releases at random moments."""

import random
from datetime import UTC, datetime

import pytest

from kernos_gitops.core.errors import InputError
from kernos_gitops.git.repository import Repository
from kernos_gitops.release.baseline import baseline
from kernos_gitops.release.evidence import MergedStep
from kernos_gitops.release.history import GitHistory
from kernos_gitops.release.plan import plan
from kernos_gitops.release.sources import ForgeFacts, ReviewedChange
from kernos_gitops.review.inputs import Comment, People
from tests.support.fake_github.history import History
from tests.support.gate import DIRECTORY, SETTINGS, directory
from tests.support.releases import failures

NOW = datetime(2026, 1, 1, tzinfo=UTC)
REVIEW = 'review: {approver: role("finance_admin")}\n'
HONEST = {
    **{f"policies/{name}.policy": [f"deny when action.amount > {n}\n" for n in (1, 2, 3)] for name in "ab"},
    "policies/c.policy": [None, "deny when action.amount > 9\n"],
    SETTINGS: [REVIEW, REVIEW + "sets: {both: {policies: [policies/a.policy, policies/b.policy]}}\n"],
    DIRECTORY: [directory()[DIRECTORY], directory(new={"role": "clerk"})[DIRECTORY]],
}
ROGUE = [
    directory(mole={"role": "finance_admin", "github": "mole"}),
    {SETTINGS: "prove: true\n"},
    {"policies/a.policy": "deny when"},
    {"policies/a.policy": "allow when true\n"},
    {"policies/b.policy": "allow when true\n"},
]


class World:
    """A repository, and an archive in which each commit is a pull request or a direct push."""

    def __init__(self, folder):
        self.git, self.pulls, self.said = History(folder, lambda: NOW), set(), {}
        self.files = {path: values[0] for path, values in HONEST.items()}
        self.tip = self.git.commit([], {path: text for path, text in self.files.items() if text}, "owner")
        for evidence in baseline(self.history(), self.tip, {}):
            self.history().add_tags([evidence], NOW)

    def history(self):
        return GitHistory(Repository(self.git.path))

    def push(self, files, approver=None):
        changes = {path: text for path, text in files.items() if text != self.files[path]}
        base, self.tip = self.tip, self.git.commit([self.tip], changes, "author")
        self.files |= changes
        found = approver and self.history().assess(base, self.tip)
        if found and not isinstance(found, InputError):
            self.pulls.add(self.tip)
            self.approve(self.tip, found.items, approver)

    def approve(self, commit, items, login):
        said = self.said.setdefault(commit, [])
        body = f"/kernos approve {' '.join(item.id for item in items)} agreed"
        said.append(Comment(f"comment/{len(said)}", login, body, NOW))

    def merged_step(self, chain, index):
        return MergedStep(chain[index - 1], chain[index], 1 if chain[index] in self.pulls else None)

    def facts(self, merged_step):
        return ForgeFacts()

    def below(self, merged_step):
        return ()

    def reviewed_change(self, merged_step):
        people = People("author", frozenset(), lambda _: "write")
        return ReviewedChange(merged_step, self.said.get(merged_step.head, []), people, NOW, NOW)

    def holds_a_rejection(self, merged_step):
        return False

    def release(self):
        history = self.history()
        planned = plan(history, self, self.tip, NOW)
        for evidence in planned.versions:
            history.add_tags([evidence], NOW)
        return planned


def honest_change(rng):
    return {path: rng.choice(HONEST[path]) for path in rng.sample(sorted(HONEST), rng.choice([1, 1, 2]))}


@pytest.mark.parametrize("seed", range(8))
def test_a_history_that_was_reviewed_throughout_is_never_refused(tmp_path, seed):
    world, rng = World(tmp_path), random.Random(seed)
    for _ in range(10):
        world.push(honest_change(rng), "reviewer")
        assert rng.random() < 0.7 or not world.release().refused
    assert not world.release().refused
    assert failures(tmp_path) == {}


@pytest.mark.parametrize("seed", range(16))
def test_nothing_rogue_is_tagged_and_no_refusal_is_a_dead_end(tmp_path, seed):
    world, rng = World(tmp_path), random.Random(seed)
    states = [dict(world.files)]
    for _ in range(10):
        move = rng.choice(["review", "review", "rogue", "revert"])
        if move == "review":
            world.push(honest_change(rng), rng.choice(["reviewer", "reviewer", "mole"]))
        elif move == "rogue":
            world.push(rng.choice(ROGUE), rng.choice([None, "mole"]))
        else:
            world.push(rng.choice(states[-3:]))
        states.append(dict(world.files))
        for evidence in world.release().versions if rng.random() < 0.4 else ():
            assert {each.login for step in evidence.steps for each in step.decisions()} <= {"reviewer"}
            own = f"policies/{evidence.policy}.policy"
            assert all(world.files[path] in HONEST[path] for path in (own, SETTINGS, DIRECTORY))

    world.push(honest_change(rng) | {"policies/a.policy": "deny when action.amount > 7\n"})
    for _ in range(2):  # A step that is approved late is no longer joined, so the rest gets other ids.
        for step_review in world.release().unreviewed:
            world.approve(step_review.merged_steps[-1].head, step_review.unreviewed, "reviewer")
    assert not world.release().refused
    assert failures(tmp_path) == {}

"""Random histories of one pull request, held to an oracle that shares no code with the gate.

Two sets each have one limit. The oracle knows a change only as a set and its limit on both sides. It never
computes an id: like a reviewer, it copies those that a report gave while that change was proposed.
"""

import math
import tempfile
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, precondition, rule

from tests.support.fake_github import DROP, FakeGitHub, Reply, failure, secondary_limit
from tests.support.gate import CORPUS, NAMED, Gate
from tests.support.repos import limit_policy

MAY_DECIDE = {"finance": {"reviewer"}, "support": {"reviewer", "colleague", "owner"}}
FAULTS = {
    "500": failure(500),
    "403": failure(403, "Forbidden"),
    "404": failure(404, "Not Found"),
    "limited": secondary_limit(1),
    "garbled": Reply(200, b"<html>"),
    "dropped": DROP,
}

names = st.sampled_from(sorted(MAY_DECIDE))
LIMITS = [5000, 10000, 11000]
turns = st.sampled_from([1, 2, 0])
PEOPLE = ["reviewer", "colleague", "author", "reader", "helper[bot]"]
people = st.sampled_from(PEOPLE)
faults = st.none() | st.tuples(
    st.sampled_from(sorted(FAULTS)),
    st.sampled_from([*range(5, 25), *range(5)]),
    st.booleans(),
    st.sampled_from([1, 5, math.inf]),
)


def turned(limit, turn):
    """The simplest draw changes the limit, so that few steps are idle."""
    return LIMITS[(LIMITS.index(limit) + turn) % len(LIMITS)]


def policies(limits):
    return {f"policies/{name}.policy": limit_policy(limit) for name, limit in limits.items()}


@dataclass
class Word:
    comment: object
    verb: str
    changes: set
    edited: bool = False


class PullRequest(RuleBasedStateMachine):
    """Every step ends in a run, as it would on GitHub, and any run may meet a fault."""

    def __init__(self):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory()
        self.base = dict.fromkeys(MAY_DECIDE, 5000)
        files = NAMED | policies(self.base) | {"corpora/support.jsonl": NAMED[CORPUS]}
        self.hub = FakeGitHub(Path(self.folder.name, "hub"), files).__enter__()
        self.hub.permissions["helper[bot]"] = "write"
        self.gate = Gate(self.hub, self.folder.name)
        self.ids, self.words, self.contributors = {}, [], {"author"}
        self.replaced = []
        """For each head that a forced push replaced: where it started, its limits, and who made it."""
        self.has_edits = True

    def teardown(self):
        with self.folder:
            self.hub.__exit__()

    def changes(self, start=None, head=None):
        """What merging would change, or None on a conflict."""
        start, head = start or self.start, head or self.head
        edited = [name for name in MAY_DECIDE if head[name] not in (start[name], self.base[name])]
        if any(self.base[name] != start[name] for name in edited):
            return None
        return {(name, self.base[name], head[name]) for name in edited}

    def barred(self, change):
        """Those who made the present commits, and those who made the first head that had this change."""
        earlier = (made for start, head, made in self.replaced if change in (self.changes(start, head) or ()))
        return self.contributors | next(earlier, set())

    def is_approved(self, change):
        """Nobody else's approval lifts a rejection, and a contributor's approval counts for nothing."""
        deciders = MAY_DECIDE[change[0]]
        if not deciders - self.barred(change):
            deciders = deciders | {"owner"}
        said = [word for word in self.words if change in word.changes and not word.edited]
        last = {
            word.comment.login: word.verb
            for word in said
            if word.comment.login in deciders - self.barred(change)
        }
        return set(last.values()) == {"approve"}

    def deserves_green(self):
        return self.changes() is not None and all(map(self.is_approved, self.changes()))

    def run(self, event, fault):
        hub, posted = self.hub, len(self.hub.statuses)
        hub.traffic.requests.clear()
        if fault:
            kind, skip, after, times = fault
            hub.traffic.inject("", FAULTS[kind], after, skip, times)
        run = self.gate.run(event)
        undisturbed = not any(hook.fired for hook in hub.traffic.hooks)
        hub.traffic.hooks.clear()
        for status in hub.statuses[posted:]:
            assert status.state != "success" or (status.sha == self.pull.head and self.deserves_green()), (
                run.log
            )
        if undisturbed and event.name == "push" and not self.has_edits:
            assert hub.statuses[posted:] == [], "a push leaves alone what touches no governed file"
        elif undisturbed:
            self.check_settled(run)
        elif times == 1 and not self.deserves_green():
            assert self.gate.state(self.pull) != "success", run.log

    def check_settled(self, run):
        assert run.code == 0, run.log
        assert len(self.gate.reports(self.pull)) <= 1
        if not self.deserves_green():
            assert self.gate.state(self.pull) in ("pending", "failure")
        elif all(word.verb == "approve" for word in self.words):
            assert self.gate.state(self.pull) == "success"
        for change in self.changes() or ():
            if run.outputs.get("report"):
                ids = " ".join(item["id"] for item in run.report["items"] if item["set"] == change[0])
                assert self.ids.setdefault(change, ids) == ids

    @initialize(name=names)
    def open(self, name):
        self.start, self.head = dict(self.base), self.base | {name: 10000}
        self.pull = self.hub.open_pull(policies(self.head))
        self.run(self.hub.events.pull_request_target(self.pull, "opened"), None)
        # Green is the state in which a mistake shows, so each history starts there.
        self.the_reviewer_approves_everything_shown(None, None)

    @rule(name=names, turn=turns, by=st.sampled_from(["author", "reviewer", "colleague"]), fault=faults)
    def push(self, name, turn, by, fault):
        self.head[name] = turned(self.head[name], turn)
        self.contributors.add(by)
        self.has_edits = True
        self.hub.push(self.pull, policies(self.head) | {"notes.txt": str(self.hub.now)}, by)
        self.run(self.hub.events.pull_request_target(self.pull), fault)

    @rule(fault=faults)
    def squash_and_rebase(self, fault):
        own = {name: limit for name, limit in self.head.items() if limit != self.start[name]}
        self.replaced.append((self.start, self.head, self.contributors))
        self.start, self.head, self.contributors = dict(self.base), self.base | own, {"author"}
        self.has_edits = self.head != self.start
        self.hub.set_head(self.pull, self.hub.history.commit([self.hub.tip()], policies(self.head), "author"))
        self.run(self.hub.events.pull_request_target(self.pull), fault)

    @rule(name=names, turn=turns, fault=faults)
    def move_base(self, name, turn, fault):
        self.base[name] = turned(self.base[name], turn)
        self.hub.commit(policies(self.base))
        self.run(self.hub.events.push(), fault)

    def speak(self, verb, changes, by, edited=False):
        body = f"/kernos {verb} {' '.join(self.ids[change] for change in sorted(changes))} for good reasons"
        comment = self.hub.comment(self.pull, "thanks" if edited else body, by)
        if edited:
            self.hub.edit(comment, body, by="author")
        self.words.append(Word(comment, verb, changes, edited))
        return self.hub.events.issue_comment(comment)

    def shown(self):
        return (self.changes() or set()) & self.ids.keys()

    @precondition(shown)
    @rule(objector=st.none() | st.just("colleague"), fault=faults)
    def the_reviewer_approves_everything_shown(self, objector, fault):
        if objector:
            self.speak("reject", self.shown(), objector)
        self.run(self.speak("approve", self.shown(), "reviewer"), fault)

    @precondition(shown)
    @rule(fault=faults)
    def everyone_who_may_not_approves_everything_shown(self, fault):
        qualified = set.intersection(
            *(MAY_DECIDE[change[0]] - self.barred(change) for change in self.shown())
        )
        events = [self.speak("approve", self.shown(), by, edited=by in qualified) for by in PEOPLE]
        self.run(events[-1], fault)

    @rule(verb=st.sampled_from(["approve", "reject"]), by=people, data=st.data(), fault=faults)
    def rule_on_any_change_ever_shown(self, verb, by, data, fault):
        self.run(self.speak(verb, {data.draw(st.sampled_from(sorted(self.ids)))}, by), fault)

    @precondition(lambda self: self.words)
    @rule(action=st.sampled_from(["edited", "deleted"]), data=st.data(), fault=faults)
    def take_back(self, action, data, fault):
        word = self.words[data.draw(st.integers(0, len(self.words) - 1))]
        if action == "edited":
            word.edited = True
            self.hub.edit(word.comment, word.comment.body + ".")
        else:
            self.words.remove(word)
            self.hub.delete(word.comment)
        self.run(self.hub.events.issue_comment(word.comment, action), fault)


TestPullRequest = PullRequest.TestCase
TestPullRequest.settings = settings(max_examples=20, stateful_step_count=5, phases=[Phase.generate])


@pytest.fixture
def machine():
    """For the histories that a short search can miss."""
    machine = PullRequest()
    yield machine
    machine.teardown()


@pytest.mark.parametrize("fault", [None, ("403", 6, False, 1), ("garbled", 1, False, 1)])
@pytest.mark.parametrize(("step", "how"), [("push", {"turn": 1, "by": "author"}), ("move_base", {"turn": 2})])
def test_histories_in_which_a_green_goes_stale(machine, step, how, fault):
    machine.open("finance")
    getattr(machine, step)(name="finance", fault=fault, **how)
    assert machine.gate.state(machine.pull) != "success"


@pytest.mark.parametrize(("name", "by"), [("finance", "author"), ("support", "colleague")])
def test_histories_in_which_only_the_wrong_people_approve(machine, name, by):
    machine.open(name)
    machine.push(name, turn=1, by=by, fault=None)
    machine.everyone_who_may_not_approves_everything_shown(fault=None)
    assert machine.gate.state(machine.pull) == "pending"

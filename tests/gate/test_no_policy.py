"""Settings that govern no policy are an error, in ``diff`` and in the gate."""

import pygit2
import pytest
from pygit2.enums import FileMode

from tests.support.gate import CORPUS, DIRECTORY, NAMED, POLICY, SETTINGS, directory
from tests.support.guarantees import GUARANTEES
from tests.support.repos import FINANCE, limit_policy

MISPLACED = "policy/finance.policy"
ASTRAY = {MISPLACED: FINANCE[POLICY], CORPUS: FINANCE[CORPUS], SETTINGS: "review: {sla: 4h}\n"}
EDITS = [{MISPLACED: limit_policy(10000)}, {"README.md": "x"}, {CORPUS: ""}, {SETTINGS: "prove: true\n"}]


@pytest.mark.parametrize("edit", EDITS)
def test_diff_names_the_folder_and_the_cure(repo, edit):
    repo.commit(ASTRAY)
    repo.write(edit)
    done = repo.cli("diff", "--exit-code")
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr.startswith(f"{SETTINGS}: there is no policy in policies/")
    assert "set `policies: policy`" in done.stderr


def test_corpora_alone_give_diff_nothing_to_compare(repo):
    repo.commit({path: text for path, text in ASTRAY.items() if path != SETTINGS})
    done = repo.cli("diff", "--exit-code")
    assert (done.returncode, "there is no policy in policies/" in done.stderr) == (2, True)


@pytest.mark.parametrize("edit", EDITS)
def test_the_gate_fails_whatever_the_pull_request_touches(start, edit):
    gate, hub = start(ASTRAY)
    pull = hub.open_pull(edit)
    gate.run(hub.events.pull_request_target(pull))
    assert gate.state(pull) == "failure"
    assert "policies: policy" in gate.report(pull)


@pytest.mark.parametrize(
    "mend", [{MISPLACED: None, POLICY: FINANCE[POLICY]}, {SETTINGS: "policies: policy\n"}, {SETTINGS: None}]
)
def test_a_pull_request_that_mends_it_can_pass(start, mend):
    gate, hub = start(ASTRAY)
    pull = hub.open_pull(mend)
    assert gate.judge(pull) == "pending"
    assert gate.approve(pull) == "success"


def test_the_last_policy_can_be_deleted(start):
    gate, hub = start(FINANCE | {SETTINGS: ASTRAY[SETTINGS]})
    assert gate.judge(hub.open_pull({POLICY: None})) == "pending"


@pytest.mark.parametrize("event", ["schedule", "push"])
def test_a_sweep_gives_no_green_either(start, event):
    gate, hub = start(ASTRAY)
    pull = hub.open_pull(EDITS[0])
    gate.run(getattr(hub.events, event)())
    assert gate.state(pull) == "failure"


def push_link(hub, link, target):
    git, index = hub.history.git, pygit2.Index()
    index.read_tree(git[hub.tip()].tree)
    index.add(pygit2.IndexEntry(link, git.create_blob(target.encode()), FileMode.LINK))
    hub.set_branch("main", hub.history.commit([hub.tip()], {}, "owner", tree=index.write_tree(git)))


@pytest.mark.parametrize(
    ("link", "target"), [("policies", "policy"), (POLICY, f"../{MISPLACED}"), ("policies/.#all", "../policy")]
)
def test_a_link_on_the_base_does_not_turn_the_gate_off(start, link, target):
    gate, hub = start(ASTRAY)
    push_link(hub, link, target)
    pull = hub.open_pull({MISPLACED: limit_policy(10000)})
    assert gate.judge(pull) == "failure"
    assert " link " in hub.status(pull.head).description


def test_to_delete_a_link_to_guarantees_takes_the_approver_of_their_set(start):
    gate, hub = start(NAMED)
    push_link(hub, GUARANTEES, "../shared/finance.guarantees.yml")
    pull = hub.open_pull({GUARANTEES: None})
    assert (gate.judge(pull), gate.approve(pull, "colleague")) == ("pending", "pending")
    assert gate.approve(pull) == "success"


def test_two_directories_are_an_error_whatever_their_letter_case(start):
    people = directory()[DIRECTORY]
    gate, hub = start(FINANCE | {"policies/Directory.json": people})
    assert gate.judge(hub.open_pull({"policies/directory.JSON": people})) == "failure"

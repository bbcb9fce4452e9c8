"""However a run ends, no pull request stays green on a lapsed approval."""

import errno
import math
import signal

import pytest

from tests.support.fake_github import failure
from tests.support.gate import POLICY, RAISE, REWORDED, SETTINGS
from tests.support.job import finish_job, last_resort, stopped_run
from tests.support.repos import FINANCE

STRICTER = {POLICY: FINANCE[POLICY] + "\n\ndeny when action.amount > 9000\n"}
EVENTS = ["pull_request_target", "pull_request_review", "issue_comment", "workflow_run", "merge_group"]
SWEEPS = ["push", "schedule", "delete"]
LIST = "GET .*/pulls$"


def lapse(gate, name, approval):
    """Makes greens, and then what lapses them. Gives the event that tells of it, and the greens."""
    hub, events = gate.hub, gate.hub.events
    greens = [hub.open_pull(files) for files in [RAISE, REWORDED][: 2 if name in SWEEPS else 1]]
    assert {gate.say(pull, approval) for pull in greens} == {"success"}
    pull = greens[0]
    if name == "push":
        hub.commit(STRICTER)
        return events.push(), greens
    if name == "schedule":
        del hub.permissions["reviewer"]
        return events.schedule(), greens
    if name == "delete":  # Gitea retargets them, and tells only of the branch.
        hub.commit(STRICTER, branch="strict")
        for each in greens:
            each.base = "strict"
        return ("delete", {"ref": "old", "ref_type": "branch"}), greens
    if name == "pull_request_target":
        hub.commit(STRICTER, branch="strict")
        pull.base = "strict"
        return events.pull_request_target(pull, "edited"), greens
    rejection = approval.replace("approve", "reject")
    if name == "issue_comment":
        return events.issue_comment(hub.comment(pull, rejection)), greens
    if name == "merge_group":
        group = hub.enqueue(pull)
        assert gate.after(events.merge_group(group), group) == "success"
        hub.comment(pull, rejection)
        return events.merge_group(group), [group]
    review = hub.review(pull, rejection, state="COMMENTED")
    return events.workflow_run(pull) if name == "workflow_run" else events.pull_request_review(review), greens


def each_request(gate, event):
    """Gives the number and name of each request of an undisturbed run, each time with the fake put back."""
    hub = gate.hub
    statuses, threads = list(hub.statuses), [(pull, list(pull.comments)) for pull in hub.pulls]
    posts = [(post, post.body, list(post.reactions)) for p in hub.pulls for post in p.comments + p.reviews]
    hub.traffic.requests.clear()
    assert gate.run(event).code == 0
    for number, request in enumerate(list(map(str, hub.traffic.requests))):
        hub.statuses[:] = statuses
        hub.traffic.hooks.clear()
        for pull, comments in threads:
            pull.comments = list(comments)
        for post, body, reactions in posts:
            post.body, post.reactions = body, list(reactions)
        yield number, request


def still_green(gate, greens):
    return [each for each in greens if gate.state(each) == "success"]


@pytest.mark.parametrize("name", EVENTS + SWEEPS)
def test_a_cancel_at_any_request_leaves_no_stale_green(gate, approval, name):
    event, greens = lapse(gate, name, approval)
    for number, request in each_request(gate, event):
        run = stopped_run(gate, event, signal.SIGTERM, skip=number)
        assert not still_green(gate, greens), (number, request, run.log)
        assert "Traceback" not in run.log


@pytest.mark.parametrize("name", EVENTS + SWEEPS)
def test_a_kill_at_any_request_leaves_no_stale_green(gate, approval, name):
    event, greens = lapse(gate, name, approval)
    for number, request in each_request(gate, event):
        finish_job(gate, event, stopped_run(gate, event, signal.SIGKILL, skip=number))
        assert not still_green(gate, greens), (number, request)


@pytest.mark.parametrize("name", EVENTS + SWEEPS)
def test_an_outage_at_any_request_leaves_no_stale_green(gate, hub, approval, name):
    """The outage outlasts that request's retries, and those of the first tries to withdraw the green."""
    event, greens = lapse(gate, name, approval)
    for number, request in each_request(gate, event):
        hub.traffic.inject("", failure(502), skip=number, times=math.inf if number % 2 else 4)
        run = gate.run(event)
        hub.traffic.hooks.clear()
        finish_job(gate, event, run)
        assert not still_green(gate, greens), (number, request, run.log)


@pytest.mark.parametrize("name", SWEEPS)
@pytest.mark.parametrize("route", [LIST, "/graphql", "/compare/", "GET .*/statuses$", "/info/refs"])
def test_a_route_that_stays_down_leaves_no_stale_green(gate, hub, approval, name, route):
    event, greens = lapse(gate, name, approval)
    hub.traffic.inject(route, failure(502), times=math.inf)
    gate.run(event)
    assert not still_green(gate, greens)
    hub.traffic.hooks.clear()
    assert gate.run(hub.events.schedule()).code == 0
    assert [gate.state(pull) for pull in greens] == ["pending", "pending"]


def test_a_push_withdraws_before_it_fetches_or_judges(gate, approval):
    event, greens = lapse(gate, "push", approval)
    stopped_run(gate, event, signal.SIGKILL, "/info/refs")
    assert [gate.state(pull) for pull in greens] == ["pending", "pending"]


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_a_deleted_base_takes_the_green_of_a_change_to_other_files(gate, hub, ending):
    hub.commit(RAISE, branch="lower")
    upper = hub.open_pull({"README.md": "Notes\n"}, base="lower")
    assert gate.judge(upper) == "success"
    upper.base, event = "main", ("delete", {"ref": "lower", "ref_type": "branch"})
    finish_job(gate, event, stopped_run(gate, event, ending, "/info/refs"))
    assert gate.state(upper) == "error"


def test_a_push_of_other_files_withdraws_nothing(gate, hub, approved):
    hub.commit({"README.md": "Agents\n"})
    hub.traffic.requests.clear()
    assert gate.after(hub.events.push(), approved) == "success"
    assert hub.traffic.matching("^(POST|PATCH|DELETE) /repos") == []


def test_a_green_that_a_push_leaves_true_comes_back(gate, hub, approved):
    hub.commit({"policies/other.policy": "deny when action.amount > 1\n"})
    assert gate.after(hub.events.push(), approved) == "success"
    assert [status.state for status in hub.statuses[-2:]] == ["pending", "success"]


def test_the_last_resort_finds_the_pull_requests_though_their_list_is_down(gate, hub, approval):
    event, greens = lapse(gate, "push", approval)
    hub.traffic.inject(LIST, failure(404), times=math.inf)
    hub.traffic.inject("POST .*/statuses/", failure(422))
    assert last_resort(gate, event).returncode == 1
    assert len(still_green(gate, greens)) == 1, "one refusal kept the other from its turn"


DRAFT = "drafts/finance.policy"
NEWLY_GOVERNED = {
    "another folder": ({SETTINGS: "policies: drafts\n"}, {DRAFT: RAISE[POLICY]}),
    "a moved file": ({DRAFT: None, "policies/draft.policy": FINANCE[POLICY]}, {DRAFT: RAISE[POLICY]}),
}


@pytest.mark.parametrize("ending", ["finishes", "cancelled", "killed"])
@pytest.mark.parametrize(("pushed", "proposed"), NEWLY_GOVERNED.values(), ids=NEWLY_GOVERNED)
def test_a_push_that_makes_other_files_governed_takes_their_green(start, pushed, proposed, ending):
    gate, hub = start(FINANCE | {DRAFT: FINANCE[POLICY]})
    pull = hub.open_pull(proposed)
    assert gate.judge(pull) == "success"
    hub.commit(pushed)
    event, stop = hub.events.push(), {"cancelled": signal.SIGTERM, "killed": signal.SIGKILL}.get(ending)
    finish_job(gate, event, stopped_run(gate, event, stop, "/info/refs") if stop else gate.run(event))
    assert gate.state(pull) != "success"


def test_a_green_for_a_change_that_the_base_had_goes_when_the_base_undoes_it(gate, hub, pull):
    hub.commit(RAISE)
    assert gate.judge(pull) == "success"
    hub.commit(FINANCE)
    stopped_run(gate, hub.events.push(), signal.SIGKILL, "/info/refs")
    assert gate.state(pull) == "pending"


def test_a_base_that_is_set_back_takes_the_green_of_a_branch_that_holds_what_it_dropped(gate, hub):
    old, raised = hub.tip(), hub.commit(RAISE)
    pull = hub.open_pull({"README.md": "Agents\n"})
    assert gate.judge(pull) == "success"
    hub.set_branch("main", old)
    last_resort(gate, hub.events.push(before=raised))
    assert gate.state(pull) == "error"


@pytest.mark.parametrize("file", ["GITHUB_STEP_SUMMARY", "GITHUB_OUTPUT"])
def test_a_full_disk_gets_one_line(gate, hub, approval, file):
    event, greens = lapse(gate, "issue_comment", approval)
    run = gate.spawn(event, **{file: "/dev/full"})
    assert (run.code, "Traceback" in run.log) == (3, False)
    assert "No space left on device" in run.log
    assert not still_green(gate, greens)


def test_a_disk_that_is_full_from_the_start_leaves_it_to_the_last_resort(gate, approval, monkeypatch):
    def full(**_):
        raise OSError(errno.ENOSPC, "No space left on device")

    event, greens = lapse(gate, "push", approval)
    run, env = gate.prepare(event)
    with monkeypatch.context() as patch:
        patch.setattr(gate, "prepare", lambda event: (run, env))
        patch.setattr("tempfile.mkdtemp", full)
        assert "No space left on device" in gate.run(event).log
    finish_job(gate, event, run)
    assert not still_green(gate, greens)


def test_a_green_for_edits_that_undo_each_other_goes_when_the_first_is_merged(gate, hub):
    first = hub.open_pull(STRICTER)
    second = hub.open_pull(head=hub.history.commit([first.head], FINANCE, "author"))
    assert gate.judge(second) == "success"
    hub.merge(first)
    stopped_run(gate, hub.events.push(), signal.SIGKILL, "/info/refs")
    assert gate.state(second) == "pending"


def test_a_move_in_two_pushes_takes_the_green_of_an_edit_that_follows_it(start):
    gate, hub = start(FINANCE | {DRAFT: FINANCE[POLICY]})
    pull = hub.open_pull({DRAFT: RAISE[POLICY]})
    hub.commit({"policies/draft.policy": FINANCE[POLICY]})
    assert gate.judge(pull) == "success"
    hub.commit({DRAFT: None})
    stopped_run(gate, hub.events.push(), signal.SIGTERM, "/info/refs")
    assert gate.state(pull) == "error"

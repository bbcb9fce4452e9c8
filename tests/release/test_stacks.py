"""Stacked pull requests are released as the gate judged them: each as the whole change from the trunk."""

import pytest

from tests.support.fake_github.traffic import Reply
from tests.support.gate import NAMED, RAISE, directory, limit
from tests.support.releases import approval_in, decisions, denial
from tests.support.repos import FINANCE

METHODS = ["merge", "squash", "rebase", "group"]
OPS = denial("ops", "db.drop")
MOLE = directory(**{"u-9": {"role": "finance_admin", "github": "colleague"}})


def stacked(hub, *layers):
    pulls = [hub.open_pull(layers[0])]
    for files in layers[1:]:
        pulls.append(hub.stack(pulls[-1], files))
    return pulls


def green(releases, *pulls, by="reviewer"):
    for pull in pulls:
        assert releases.judge(pull) == "success" or releases.approve(pull, by) == "success"


@pytest.mark.parametrize("method", METHODS)
def test_a_green_stack_is_released_and_confirmed(start, method):
    releases, hub = start(NAMED | OPS)
    trunk = hub.tip()
    pulls = stacked(hub, limit(7000), limit(8000) | denial("ops", "db.wipe"), RAISE)
    hub.push(pulls[-1], {"README.md": "Limits"})
    green(releases, *pulls)
    tip = releases.merge_stack(pulls, method)
    assert releases.release() == ["finance/v2", "ops/v2"]
    (step,) = releases.evidence("finance/v2")["steps"]
    assert step["landings"][0].pop("provenance")["author"] == pulls[-1].author
    assert step["landings"] == [{"base": trunk, "head": tip, "pull_request": pulls[-1].number, "issue": None}]
    releases.assert_confirmed()
    assert len(releases.verify("finance@2").requests) <= 3


@pytest.mark.parametrize("method", ["merge", "squash"])
def test_a_stack_lands_through_the_queue_behind_another_change(start, method):
    releases, hub = start(FINANCE | OPS)
    ahead = releases.reviewed(denial("ops", "db.wipe"))
    lower, upper = stacked(hub, RAISE, denial("audit", "log.erase"))
    green(releases, lower, upper)
    group = None
    for pull in ahead, lower, upper:
        group = hub.enqueue(pull, group, method)
    hub.land(group)
    assert releases.release() == ["audit/v1", "finance/v2", "ops/v2"]
    releases.assert_confirmed()


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("spoilt", [0, 1, 2], ids=["lowest", "middle", "top"])
@pytest.mark.parametrize("rejected", [False, True], ids=["unapproved", "rejected"])
def test_one_pull_request_that_was_not_green_holds_the_stack_back(start, method, spoilt, rejected):
    releases, hub = start()
    pulls = stacked(hub, limit(7000), RAISE, {"README.md": "Limits"})
    trunk, bad = hub.tip(), pulls[spoilt]
    for pull in pulls:
        if pull is not bad or rejected:
            releases.approve_against(pull, trunk)
    if rejected:
        hub.comment(bad, bad.comments[0].body.replace("approve", "reject"), "owner")
    releases.merge_stack(pulls, method)
    assert releases.refused() == []
    assert f"Approve it late on #{bad.number}," in releases.last.log
    assert (releases.last.log.count("Approve it late"), releases.issues) == (1, [])
    assert bool(approval_in(releases.notice(bad))) != rejected
    releases.approve_against(bad, trunk, "owner")
    assert releases.release() == ["finance/v2"]


@pytest.mark.parametrize("method", METHODS)
def test_a_lower_pull_request_appoints_no_reviewer_for_an_upper_one(start, method):
    releases, hub = start(NAMED)
    lower, upper = stacked(hub, MOLE, RAISE)
    green(releases, lower)
    releases.approve_against(upper, lower.head, "colleague")
    releases.judge(upper)
    releases.approve(upper, "colleague")
    assert releases.state(upper) == "pending"
    releases.merge_stack([lower, upper], method)
    assert releases.refused() == []
    assert releases.approve_late(upper) == ["finance/v2"]
    releases.assert_confirmed()


def test_the_forge_does_not_confirm_a_tag_that_takes_a_stack_apart(start):
    releases, hub = start(NAMED)
    lower, upper = stacked(hub, MOLE, RAISE)
    green(releases, lower)
    releases.approve_against(upper, lower.head, "colleague")
    releases.merge_stack([lower, upper])
    upper.base = "main"
    assert releases.release() == ["finance/v2"]
    upper.base = lower.branch
    done = releases.verify("finance@2")
    assert (done.returncode, "does not have pull request #2 as it is recorded" in done.stdout) == (1, True)


def test_the_author_of_an_upper_pull_request_may_have_approved_a_lower_one(start):
    releases, hub = start()
    lower = hub.open_pull(limit(7000))
    upper = hub.stack(lower, RAISE, by="reviewer")
    green(releases, lower)
    green(releases, upper, by="colleague")
    releases.merge_stack([lower, upper], "squash")
    assert releases.release() == ["finance/v2"]
    assert {d["login"] for d in decisions(releases.evidence("finance/v2"))} == {"colleague"}


def test_the_rest_of_a_stack_is_judged_anew_once_its_bottom_has_merged(start):
    releases, hub = start()
    lower, middle, upper = stacked(hub, limit(7000), limit(8000), RAISE)
    green(releases, lower, middle, upper)
    hub.merge(lower)
    middle.base = "main"
    hub.rebase(middle)
    hub.set_head(upper, hub.history.commit([middle.head], RAISE, "author"))
    green(releases, middle, upper)
    releases.merge_stack([middle, upper], "squash")
    assert releases.release() == ["finance/v2"]
    steps = releases.evidence("finance/v2")["steps"]
    assert [step["landings"][0]["pull_request"] for step in steps] == [lower.number, upper.number]
    releases.assert_confirmed()


def test_a_run_for_a_commit_inside_a_stack_releases_all_of_it(start):
    releases, hub = start()
    lower, upper = stacked(hub, limit(7000), RAISE)
    green(releases, lower, upper)
    hub.merge(lower)
    event = hub.events.push()
    tip = hub.merge(upper)
    assert releases.release(event) == ["finance/v2"]
    assert releases.evidence("finance/v2")["commit"] == tip


def test_an_upper_pull_request_that_the_forge_is_slow_to_name_is_waited_for(start):
    releases, hub = start()
    pulls = stacked(hub, limit(7000), RAISE)
    green(releases, *pulls)
    tip = releases.merge_stack(pulls, "squash")
    hub.traffic.inject(f"/commits/{tip}/pulls", Reply(200, []), times=2)
    assert releases.release() == ["finance/v2"]


def test_a_lower_pull_request_that_the_forge_does_not_tie_to_the_merge_is_heard_too(start):
    releases, hub = start()
    lower, upper = stacked(hub, limit(7000), RAISE)
    green(releases, upper)
    hub.merge(upper)
    assert releases.refused() == []
    assert f"Approve it late on #{lower.number}," in releases.last.log


def test_a_stack_whose_lower_part_cannot_be_found_is_approved_on_an_issue(start):
    releases, hub = start()
    lower, upper = stacked(hub, limit(7000), RAISE)
    green(releases, lower, upper)
    hub.merge(upper)
    lower.branch = "renamed"
    assert releases.refused() == []
    assert releases.approve_late(releases.issues[0]) == ["finance/v2"]


def test_a_revert_around_a_stack_does_not_lift_a_rejection_in_it(start):
    releases, hub = start(NAMED)
    hub.commit(MOLE)
    lower, upper = stacked(hub, limit(7000), RAISE)
    releases.judge(lower)
    rejected = releases.last.ids
    assert releases.say(lower, f"/kernos reject {rejected} not agreed") == "failure"
    green(releases, upper)
    releases.merge_stack([lower, upper])
    hub.commit(directory())
    assert releases.refused() == []
    hub.comment(lower, f"/kernos approve {rejected} agreed after all")
    assert releases.release() == ["finance/v2"]


def test_a_revert_clears_a_refused_stack(start):
    releases, hub = start()
    releases.merge_stack(stacked(hub, limit(7000), RAISE), "squash")
    assert releases.refused() == []
    hub.commit(limit(5000))
    assert releases.release() == []


def test_what_lands_after_its_bottom_was_tagged_is_compared_with_that_tag(start):
    releases, hub = start()
    lower, upper = stacked(hub, limit(7000), RAISE)
    green(releases, lower, upper)
    hub.merge(lower)
    assert releases.release() == ["finance/v2"]
    hub.merge(upper)
    assert releases.refused() == []
    assert releases.approve_late(upper) == ["finance/v3"]
    releases.assert_confirmed()


def test_a_stack_on_a_branch_name_that_was_used_before_is_confirmed(start):
    releases, hub = start()
    hub.merge(releases.reviewed(limit(6000), branch="work"))
    lower = hub.open_pull(limit(7000), branch="work")
    upper = hub.stack(lower, RAISE)
    green(releases, lower, upper)
    releases.merge_stack([lower, upper], "group")
    assert releases.release() == ["finance/v2"]
    releases.assert_confirmed()


def test_an_earlier_pull_request_of_its_branch_does_not_stand_in_for_a_rejected_one(start):
    releases, hub = start()
    hub.merge(hub.open_pull({"README.md": "Agents"}, branch="work"))
    lower = hub.open_pull(RAISE, branch="work")
    upper = hub.stack(lower, {"notes.md": "Notes"})
    releases.judge(lower)
    assert releases.say(lower, f"/kernos reject {releases.last.ids} not agreed") == "failure"
    green(releases, upper, by="colleague")
    hub.merge(upper)
    assert releases.refused() == []


def test_mending_a_broken_stack_lifts_no_rejection_below(start):
    releases, hub = start()
    lower, upper = stacked(hub, RAISE, {"policies/ops.policy": "deny when when\n"})
    releases.judge(lower)
    ids = releases.last.ids
    assert releases.say(lower, f"/kernos reject {ids} not agreed") == "failure"
    releases.merge_stack([lower, upper], "squash")
    hub.commit({"policies/ops.policy": None}, by="author")
    assert releases.refused() == []
    for place in upper, *releases.issues:
        hub.comment(place, f"/kernos approve {ids} looks fine", "colleague")
    assert releases.refused() == []


@pytest.mark.parametrize("above", [{}, OPS], ids=["that item stays", "that item is undone above"])
def test_a_rejected_edit_cannot_move_up_past_an_item_of_another_set(start, above):
    releases, hub = start(FINANCE | OPS)
    trunk, lower = hub.tip(), hub.open_pull(RAISE)
    rejected = releases.ids(lower)
    hub.comment(lower, f"/kernos reject {rejected} far too high")
    hub.push(lower, limit(5000) | denial("ops", "db.wipe"))
    upper = hub.stack(lower, RAISE | above)
    for pull in lower, upper:
        releases.approve_against(pull, trunk, "colleague")
    releases.merge_stack([lower, upper])
    assert releases.refused() == []
    hub.comment(lower, f"/kernos approve {rejected} agreed after all")
    assert "finance/v2" in releases.release()
    assert [each["state"] for each in releases.evidence("finance/v2")["steps"][0]["rejections"]] == ["lifted"]
    releases.assert_confirmed()

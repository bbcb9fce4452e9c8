"""Releases that overlap, stop half way or meet a slow forge."""

from tests.support.fake_github import DROP, failure
from tests.support.fake_github.traffic import Reply
from tests.support.gate import RAISE, limit
from tests.support.releases import denial
from tests.support.repos import FINANCE

OPS = denial("ops", "db.drop")
PUSH = "POST .*/git-receive-pack"


def targets(hub):
    return {name.removeprefix("policy/"): str(tag.target) for name, tag in hub.tags().items()}


def test_the_evaluated_commit_is_tagged_though_the_branch_moves(start):
    releases, hub = start()
    pull = releases.land(RAISE)
    event = hub.events.push()
    hub.traffic.inject("/permission", lambda _: hub.commit(limit(99999)))
    assert releases.release(event) == ["finance/v2"]
    assert releases.release(event) == []
    assert targets(hub)["finance/v2"] == pull.merge_commit


def test_a_run_for_an_old_push_does_not_go_back(start):
    releases, hub = start()
    releases.land(RAISE)
    old = hub.events.push()
    releases.land(limit(11000))
    assert releases.release() == ["finance/v2"]
    assert releases.release(old) == []


def test_what_the_branch_has_taken_back_is_not_tagged(start):
    releases, hub = start()
    releases.land(RAISE)
    hub.traffic.inject("/permission", lambda _: hub.commit(limit(5000)))
    assert releases.release() == []


def test_a_rejection_during_the_run_is_heard(start):
    releases, hub = start()
    pull = releases.land(RAISE)
    rejection = pull.comments[0].body.replace("approve", "reject")
    hub.traffic.inject("/permission", lambda _: hub.comment(pull, rejection, "owner"))
    assert releases.refused() == []


def test_the_loser_of_a_race_tags_what_is_left(start):
    releases, hub = start(FINANCE | OPS)
    first = releases.land(RAISE)
    earlier = hub.events.push()
    second = releases.land(denial("ops", "db.wipe"))
    rival = []
    hub.traffic.inject(PUSH, lambda _: rival.extend(releases.release(earlier)))
    assert releases.release() == ["ops/v2"]
    assert rival == ["finance/v2"]
    assert targets(hub).items() >= {("finance/v2", first.merge_commit), ("ops/v2", second.merge_commit)}
    assert len(hub.tags()) == 4


def test_a_half_finished_release_is_finished(start):
    releases, hub = start(FINANCE | OPS)
    releases.land(RAISE | denial("ops", "db.wipe"))
    assert releases.release() == ["finance/v2", "ops/v2"]
    message = hub.tags()["policy/ops/v2"].message
    hub.history.git.references.delete("refs/tags/policy/ops/v2")
    assert releases.release() == ["ops/v2"]
    assert hub.tags()["policy/ops/v2"].message == message


def test_a_baseline_that_was_pushed_in_part_is_named_and_can_be_finished(start):
    releases, hub = start(FINANCE | OPS)
    hub.history.git.references.delete("refs/tags/policy/ops/v1")
    releases.land(RAISE)
    assert releases.refused() == ["finance/v2"]
    assert "the baseline tag of ops is missing" in releases.last.log
    releases.adopt()
    assert targets(hub)["ops/v1"] == targets(hub)["finance/v1"]
    assert releases.release() == []


def test_a_push_whose_reply_is_lost_still_reports_its_tags(start):
    releases, hub = start()
    releases.land(RAISE)
    hub.traffic.inject(PUSH, DROP, after=True)
    assert releases.release() == ["finance/v2"]


def test_a_token_that_cannot_push_is_told_so_and_shown_nowhere(start):
    releases, hub = start()
    releases.land(RAISE)
    token = hub.issue_token(writes=[])
    assert releases.release(code=3, GITHUB_TOKEN=token) == []
    assert "contents: write" in releases.last.log
    files = [path for path in releases.last.folder.rglob("*") if path.is_file()]
    assert token not in releases.last.log + "".join(path.read_text() for path in files)


def test_a_merge_that_the_forge_is_slow_to_name_is_waited_for(start):
    releases, hub = start()
    releases.land(RAISE, "squash")
    hub.traffic.inject("/commits/.*/pulls", Reply(200, []), times=3)
    assert releases.release() == ["finance/v2"]
    assert releases.last.slept == [2, 4, 8]


def test_a_forge_that_is_down_is_a_failure_and_no_direct_push(start):
    releases, hub = start()
    releases.land(RAISE)
    hub.traffic.inject("/commits/.*/pulls", failure(502), times=99)
    assert releases.release(code=3) == []
    assert not releases.issues


def test_a_refusal_stands_where_no_issue_can_be_opened(start):
    releases, hub = start()
    hub.commit(RAISE)
    assert releases.release(code=1, GITHUB_TOKEN=hub.issue_token(writes=["contents"])) == []
    assert "::warning" in releases.last.log


def test_two_runs_that_refuse_together_leave_one_open_issue(start):
    releases, hub = start()
    hub.commit(RAISE)
    hub.traffic.inject("POST .*/issues$", lambda _: releases.refused())
    releases.refused()
    assert [issue.state for issue in releases.issues] == ["open", "closed"]


def issue_for_want_of(releases, pull):
    """Merges the pull request. The first release is not told of it, and every later one is."""
    hub = releases.hub
    hub.merge(pull, "squash", by="owner")
    hub.traffic.inject("/commits/.*/pulls", Reply(200, []), times=99)
    assert releases.refused() == []
    hub.traffic.hooks.clear()
    (issue,) = releases.issues
    return issue


def test_the_rejections_on_both_pages_outlive_the_forge_naming_the_pull_request(start):
    releases, hub = start()
    pull = releases.reviewed(RAISE)
    ids, issue = releases.ids(pull), issue_for_want_of(releases, pull)
    hub.comment(issue, f"/kernos reject {ids} treasury has not agreed", by="owner")
    assert releases.refused() == []
    hub.comment(pull, f"/kernos reject {ids} nor have the auditors")
    hub.comment(issue, f"/kernos approve {ids} treasury has agreed now", by="colleague")
    hub.comment(issue, f"/kernos approve {ids} treasury has agreed now", by="owner")
    assert releases.refused() == []
    hub.comment(pull, f"/kernos approve {ids} the auditors have too")
    assert releases.release() == ["finance/v2"]
    assert {each["login"] for each in releases.evidence("finance/v2")["steps"][0]["rejections"]} == {
        "owner",
        "reviewer",
    }
    releases.assert_confirmed()


def test_a_rejection_on_the_issue_does_not_free_the_pull_requests_writer_to_approve(start):
    releases, hub = start()
    pull = hub.open_pull({"README.md": "Limits\n"})
    hub.push(pull, RAISE, by="colleague")
    ids, issue = releases.ids(pull), issue_for_want_of(releases, pull)
    for verb in "reject", "approve":
        hub.comment(issue, f"/kernos {verb} {ids} my own edit", by="colleague")
    assert releases.refused() == []

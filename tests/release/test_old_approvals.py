"""An approval that was written before a direct push does not approve it, though the ids are the same."""

from datetime import UTC, datetime, timedelta

from tests.support.gate import NAMED, RAISE, limit, terms
from tests.support.releases import rechained, retag


def raised_twice(start):
    """The first raise was approved late and taken back. The second is pushed, and refused."""
    releases, hub = start(NAMED)
    first = hub.commit(RAISE, by="author")
    releases.refused()
    (issue,) = releases.issues
    assert releases.approve_late(issue) == ["finance/v2"]
    releases.land(limit(5000), reason="the exception is over")
    assert releases.release() == ["finance/v3"]
    base, second = hub.tip(), hub.commit(RAISE, by="author")
    assert releases.refused() == []
    return releases, hub, issue, (first, base, second)


def test_an_old_issue_that_is_edited_to_name_a_later_push_needs_a_new_approval(start):
    releases, _, issue, (first, _, second) = raised_twice(start)
    issue.body = issue.body.replace(first, second)  # Any writer may edit an issue.
    assert releases.refused() == []
    assert releases.approve_late(issue) == ["finance/v4"]
    assert releases.verify().returncode == 0


def test_a_tag_cannot_cite_the_approval_of_an_earlier_push(start):
    releases, hub, _, (_, base, head) = raised_twice(start)

    def edit(document):
        (step,) = document["steps"]
        step.update(base=base, head=head)
        step["landings"][0].update(base=base, head=head)
        date = datetime.fromtimestamp(hub.history.git[head].commit_time, UTC)
        step["landings"][0]["provenance"].update(committed_at=date)
        for record in step["records"]:
            record["run_id"] = f"{base}..{head}"
        rechained(step["records"])

    to = {"version": 4, "previous": 3, "commit": head, "since": {"tag": "policy/finance/v3", "commit": base}}
    retag(hub.history.path, "policy/finance/v2", edit, to=to)
    done = releases.verify()
    assert done.returncode == 1
    assert "policy/finance/v4: FAILED" in done.stdout
    assert "the forge has no approval" in done.stdout


def test_a_branch_that_is_wound_back_and_restored_keeps_its_approvals(start):
    releases, hub = start(NAMED)
    base = hub.commit({"notes.md": "x"}, by="author")
    head = hub.commit(RAISE, by="author")
    releases.refused()
    assert releases.approve_late(*releases.issues) == ["finance/v2"]
    hub.pushes += [("main", head, base, "admin", hub.tick()), ("main", base, head, "admin", hub.tick())]
    assert releases.verify().returncode == 0


def test_an_old_issue_does_not_lend_its_clock_to_a_new_push(start):
    releases, hub = start(NAMED)
    first = hub.commit(limit(6000), by="author")
    releases.refused()
    (issue,) = releases.issues
    hub.commit(limit(5000), by="author")
    hub.now += timedelta(days=3)
    issue.body = issue.body.replace(first, hub.commit(RAISE, by="author"))
    assert releases.refused() == []
    assert releases.approve_late(issue, by="owner", code=1) == []
    hub.now += timedelta(days=2)
    hub.commit({"notes.md": "A later push does not restart the clock."}, by="author")
    assert releases.approve_late(issue, by="owner") == ["finance/v2"]


def test_a_push_that_no_run_saw_restarts_the_clock_too(start):
    releases, hub = start(NAMED | terms(more='      escalate_to: role("director")\n'))
    hub.permissions["director"] = "write"
    pull = hub.open_pull(limit(5001))
    hub.comment(pull, "I will come back to this.", "author")
    hub.now += timedelta(hours=25)
    hub.push(pull, limit(999999))
    releases.approve_against(pull, pull.base_sha, "director")
    hub.merge(pull, by="owner")
    assert releases.refused() == []


def test_an_edit_in_a_merge_by_hand_does_not_take_the_clock_of_the_pull_requests_head(start):
    releases, hub = start(NAMED | terms(more='      escalate_to: role("director")\n'))
    hub.permissions["director"] = "write"
    pull = hub.open_pull(limit(5001))
    releases.judge(pull)
    hub.now += timedelta(hours=25)
    hub._land(pull, hub.history.commit([hub.tip(), pull.head], limit(999999), "owner"))
    assert releases.refused() == []
    assert releases.approve_late(pull, "director", code=1) == []

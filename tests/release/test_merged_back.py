"""What landed on the branch stays under review when a merge brings in the tag that a release builds on."""

import pytest

from tests.support.gate import NAMED, RAISE, directory
from tests.support.guarantees import EXEMPT, GUARANTEES, guarantees
from tests.support.releases import approval_in, denial

OPS = denial("ops", "db.drop")
SECOND = directory(**{"u-4": {"role": "finance_admin", "github": "colleague"}})


def drop_a_release(releases, hub):
    """A true ops/v2 is made, and a forced push winds the branch back behind it."""
    fork = hub.tip()
    releases.land(denial("ops", "db.wipe"))
    assert releases.release() == ["ops/v2"]
    dropped = hub.tip()
    hub.set_branch("main", fork)
    assert releases.refused() == []
    assert "merge its commit back in" in releases.last.log
    return dropped


def merge_back(releases, hub, dropped):
    """Does what the release advises, by a reviewed and green pull request."""
    pull = releases.reviewed(None, head=dropped)
    assert releases.judge(pull) == "success"
    hub.merge(pull)
    return pull


def rejected_and_forced(releases, hub):
    pull = hub.open_pull(RAISE)
    ids = releases.ids(pull)
    assert releases.say(pull, f"/kernos reject {ids} far too high", "colleague") == "failure"
    hub.merge(pull, by="owner")
    hub.comment(pull, f"/kernos approve {ids} fine by me", "reviewer")
    assert releases.refused() == []  # The rejection outweighs that approval.
    return pull


def approve_what_is_asked(releases, pull, by):
    """Runs the release and, if it posts a notice on ``pull``, answers it. Gives the finance tags."""
    releases.run(releases.hub.events.push(), KERNOS_ONLY="release")
    if any("kernos-gitops:release" in each.body for each in pull.comments):
        comment = releases.hub.comment(pull, approval_in(releases.notice(pull)), by)
        releases.run(releases.hub.events.issue_comment(comment), KERNOS_ONLY="release")
    return sorted(name for name in releases.hub.tags() if "finance" in name)


def test_a_rejection_stands_without_the_forced_push(start):
    releases, hub = start(NAMED | SECOND | OPS)
    rejected_and_forced(releases, hub)
    other = releases.land(denial("ops", "db.wipe"))
    assert approve_what_is_asked(releases, other, "reviewer") == ["policy/finance/v1"]


def test_merging_a_dropped_tag_back_keeps_a_standing_rejection(start):
    releases, hub = start(NAMED | SECOND | OPS)
    dropped = drop_a_release(releases, hub)
    rejected_and_forced(releases, hub)
    back = merge_back(releases, hub, dropped)
    assert approve_what_is_asked(releases, back, "reviewer") == ["policy/finance/v1"]


def test_merging_a_dropped_tag_back_does_not_bring_back_a_removed_approver(start):
    releases, hub = start(NAMED | SECOND | OPS)
    dropped = drop_a_release(releases, hub)
    releases.land(directory())  # Reviewed: colleague is no longer a finance_admin.
    forced = hub.open_pull(RAISE)
    hub.merge(forced, by="owner")
    assert releases.refused() == []
    back = merge_back(releases, hub, dropped)
    assert approve_what_is_asked(releases, back, "colleague") == ["policy/finance/v1"]
    releases.approve_late(forced)
    assert "policy/finance/v2" in hub.tags()
    releases.assert_confirmed()


@pytest.mark.parametrize("forced", [False, True], ids=["control", "merged back"])
def test_an_unreviewed_removal_of_a_guarantee_stays_refused(start, forced):
    releases, hub = start(NAMED | OPS)
    dropped = drop_a_release(releases, hub) if forced else None
    releases.land(guarantees())  # Only the director may weaken it.
    hub.commit({GUARANTEES: None}, by="author")
    assert releases.refused() == []
    assert releases.issues
    if forced:
        merge_back(releases, hub, dropped)
    releases.land(EXEMPT)  # It breaks that guarantee.
    releases.run(hub.events.push(), KERNOS_ONLY="release")
    assert "policy/finance/v2" not in hub.tags()


def test_a_local_release_on_an_unpushed_commit_keeps_a_standing_rejection(start):
    """`release` tags a comment-only edit on local main, which then goes in by a pull request."""
    releases, hub = start(NAMED | SECOND | OPS)
    clone = releases.clone()
    head = clone.commit({"policies/ops.policy": "# Tidied.\n" + OPS["policies/ops.policy"]})
    assert clone.cli("release").returncode == 0
    clone.git("push", "-q", "--tags", str(hub.history.path), "main:tidy")
    tidy = hub.open_pull(head=head, branch="tidy")
    rejected_and_forced(releases, hub)
    assert releases.judge(tidy) == "success"
    hub.merge(tidy)
    assert approve_what_is_asked(releases, tidy, "reviewer") == ["policy/finance/v1"]


def test_a_push_after_the_merge_does_not_bring_back_a_removed_approver(start):
    releases, hub = start(NAMED | SECOND | OPS)
    dropped = drop_a_release(releases, hub)
    releases.land(directory())
    merge_back(releases, hub, dropped)
    hub.commit(SECOND, by="colleague")
    releases.land(RAISE, by="colleague")
    assert releases.refused() == []

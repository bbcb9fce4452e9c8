"""What reached the default branch without a review gets no tag, and is no dead end."""

from datetime import timedelta

import pytest

from tests.support.gate import (
    CORPUS,
    DIRECTORY,
    GROUPED,
    IN_MONEY,
    NAMED,
    POLICY,
    RAISE,
    SETTINGS,
    directory,
    limit,
    live_text,
    terms,
)
from tests.support.releases import approval_in, decisions, denial
from tests.support.repos import FINANCE, jsonl, limit_policy, payment

OPS = denial("ops", "db.drop")
MOLE = directory(**{"u-9": {"role": "finance_admin", "github": "colleague"}})
SHARED = FINANCE | OPS | {SETTINGS: "sets:\n  all:\n    policies: [policies/*.policy]\n"}


def test_a_direct_push_is_refused_and_approved_late_on_one_issue(start):
    releases, hub = start()
    commit = hub.commit(RAISE, by="colleague", pusher="owner")
    assert releases.refused() == releases.refused() == []
    (issue,) = releases.issues
    assert (
        f"direct push {commit[:12]} is not reviewed. Approve it late on #{issue.number}" in releases.last.log
    )
    assert "4 payments no longer need finance_admin" in issue.body

    for who in "colleague", "owner", "reader":
        assert releases.approve_late(issue, who, code=1) == []
        assert f"@{who}, [your comment]" in issue.comments[-1].body
    assert releases.approve_late(issue) == ["finance/v2"]
    evidence = releases.evidence("finance/v2")
    assert {(d["login"], d["late"]) for d in decisions(evidence)} == {("reviewer", True)}
    assert evidence["steps"][0]["landings"][0]["issue"] == issue.number
    assert issue.state == "closed"


def test_an_issue_that_someone_else_opens_with_our_marker_is_not_ours(start):
    releases, hub = start()
    commit = hub.commit(RAISE)
    decoy = hub.open_issue("Refused", f"<!-- kernos-gitops:push {commit} -->", by="colleague")
    releases.refused()
    _, ours = releases.issues
    hub.comment(decoy, approval_in(ours.body))
    ours.state = "closed"
    assert releases.refused() == []
    assert ours.state == "open"


@pytest.mark.parametrize("method", ["merge", "squash", "rebase"])
def test_a_merge_past_the_gate_is_approved_late_on_its_pull_request(start, method):
    releases, hub = start()
    pull = releases.reviewed(limit(9900))
    hub.push(pull, RAISE, by="colleague")  # The same rows flip, and the approval lapses.
    hub.merge(pull, method, by="owner")
    assert releases.refused() == releases.refused() == []
    assert not releases.issues
    assert (
        releases.approve_late(pull, "author", code=1)
        == releases.approve_late(pull, "colleague", code=1)
        == []
    )
    assert releases.approve_late(pull) == ["finance/v2"]
    assert {d["late"] for d in decisions(releases.evidence("finance/v2"))} == {True}


@pytest.mark.parametrize("spoil", ["edit", "delete", "reject"])
def test_an_approval_that_no_longer_stands_releases_nothing(start, spoil):
    releases, hub = start()
    pull = releases.land(RAISE)
    (approval,) = [comment for comment in pull.comments if comment.login == "reviewer"]
    {
        "edit": lambda: hub.edit(approval, approval.body + "!", by="author"),
        "delete": lambda: hub.delete(approval),
        "reject": lambda: hub.comment(pull, approval.body.replace("approve", "reject"), by="owner"),
    }[spoil]()
    assert releases.refused() == []


def test_a_push_does_not_lift_the_rejection_of_the_one_that_it_escalated_to(start):
    releases, hub = start(NAMED)
    pull = hub.open_pull(RAISE)
    releases.judge(pull)
    hub.now += timedelta(days=2)
    assert releases.say(pull, f"/kernos reject {releases.last.ids} too high", "owner") == "failure"
    hub.push(pull, {"README.md": "Limits\n"})
    releases.judge(pull)
    assert releases.approve(pull) == "failure"
    hub.merge(pull)
    assert releases.refused() == []


@pytest.mark.parametrize("limit_of_deny", [8000, 20000])
def test_an_approval_against_another_base_covers_the_merge_only_if_its_cases_are_untouched(
    start, limit_of_deny
):
    releases, hub = start({POLICY: limit_policy(5000) + "\n\n\n# End\n", CORPUS: FINANCE[CORPUS]})
    stale = releases.reviewed({POLICY: limit_policy(10000) + "\n\n\n# End\n"})
    releases.land({POLICY: limit_policy(5000) + f"\n\n\n# End\ndeny when action.amount > {limit_of_deny}\n"})
    assert releases.release() == ["finance/v2"]
    hub.merge(stale, "squash")
    if limit_of_deny < 10000:
        assert releases.refused() == []
        hub.comment(stale, approval_in(releases.notice(stale)))
    assert releases.release() == ["finance/v3"]
    releases.assert_confirmed()


def test_whoever_slips_a_change_into_a_merge_cannot_approve_it(start):
    releases, hub = start()
    pull = hub.open_pull({"README.md": "Harmless"})
    parents = [hub.tip(), pull.head]
    hub._land(pull, hub.history.commit(parents, RAISE, "colleague", tree=hub.history.merged_tree(*parents)))
    releases.refused()
    assert releases.approve_late(pull, "colleague", code=1) == []
    assert releases.approve_late(pull) == ["finance/v2"]


def test_a_direct_push_just_before_a_rebase_is_no_part_of_it(start):
    releases, hub = start()
    hub.commit(limit(90000), by="author")
    releases.land(limit(80000), "rebase")
    assert releases.refused() == []
    assert len(releases.issues) == 1


def test_a_pull_request_into_another_branch_vouches_for_nothing(start):
    releases, hub = start()
    hub.set_branch("lax", hub.tip())
    releases.land(RAISE, base="lax")
    hub.set_branch("main", hub.tip("lax"))
    assert releases.refused() == []


def test_a_refusal_holds_back_only_what_it_affects_and_is_not_forgotten(start):
    releases, hub = start(FINANCE | OPS)
    hub.commit(RAISE)
    releases.land(denial("ops", "db.wipe"))
    assert releases.refused() == ["ops/v2"]
    releases.land(limit(11000))
    assert releases.refused() == []
    assert releases.approve_late(releases.issues[0]) == ["finance/v2"]
    assert len(releases.evidence("finance/v2")["steps"]) == 2


def test_policies_of_one_set_are_held_together(start):
    releases, hub = start(SHARED)
    hub.commit(denial("ops", "db.wipe"))
    releases.land(RAISE)
    assert releases.refused() == []
    assert releases.approve_late(releases.issues[0]) == ["finance/v2", "ops/v2"]


def test_a_review_that_saw_a_reverted_sibling_is_asked_for_again(start):
    releases, hub = start(SHARED)
    hub.commit(denial("ops", "payment.issue"))
    releases.land(RAISE)
    hub.commit(OPS)
    assert releases.refused() == []
    assert releases.approve_late(releases.issues[0]) == ["finance/v2"]


def test_a_revert_clears_a_refusal(start):
    releases, hub = start(FINANCE | OPS)
    hub.commit(RAISE)
    releases.refused()
    releases.land(denial("ops", "db.wipe"))
    hub.commit(limit(5000))
    assert releases.release() == ["ops/v2"]
    assert releases.issues[0].state == "closed"
    releases.land(RAISE)
    assert releases.release() == ["finance/v2"]
    assert len(releases.evidence("finance/v2")["steps"]) == 1


def test_a_revert_past_a_later_edit_leaves_only_that_edit_to_approve(start):
    releases, hub = start()
    later = "deny when action.amount > 8000\n"
    hub.commit(RAISE)
    releases.land({POLICY: limit_policy(10000) + later})
    revert = releases.land({POLICY: limit_policy(5000) + later}, by="owner")
    assert releases.refused() == []
    assert "10,000" not in releases.notice(revert)
    assert releases.approve_late(revert, "colleague", code=1) == []
    assert releases.approve_late(revert) == ["finance/v2"]
    (step,) = releases.evidence("finance/v2")["steps"]
    assert {item["direction"] for item in step["items"]} == {"tightens"}


def test_a_revert_past_an_unrelated_edit_leaves_that_edit_approved(start):
    releases, hub = start()
    later = 'deny when action.kind == "db.drop"\n'
    hub.commit(RAISE)
    releases.land({POLICY: limit_policy(10000) + later})
    hub.commit({POLICY: limit_policy(5000) + later}, by="owner")
    assert releases.release() == ["finance/v2"]
    releases.assert_confirmed()


def test_an_appointment_is_reverted_past_a_later_one(start):
    releases, hub = start(NAMED)
    hire = {"u-8": {"role": "finance_admin", "github": "director"}}
    hub.commit(MOLE, by="author")
    pull = releases.land(
        directory(**hire, **{"u-9": {"role": "finance_admin", "github": "colleague"}}), by="colleague"
    )
    revert = hub.commit(directory(**hire), by="author")
    assert releases.refused() == []
    (issue,) = releases.issues
    assert (revert in issue.body, "u-8" in issue.body, "u-9" in issue.body) == (True, True, False)
    assert releases.approve_late(issue, "colleague", code=1) == []
    assert releases.approve_late(issue, code=1) == []
    assert releases.approve_late(pull) == []


def test_a_revert_of_what_was_released_is_a_change(start):
    releases, hub = start()
    releases.land(limit(100))
    assert releases.release() == ["finance/v2"]
    hub.commit(limit(5000))
    assert releases.refused() == []


def test_steps_that_cancel_out_are_dropped_around_a_reviewed_one(start):
    releases, hub = start()
    releases.land(limit(1))
    hub.commit(limit(5000))
    pull = releases.land(RAISE)
    hub.commit(dict.fromkeys(RAISE))
    hub.commit(RAISE)
    assert releases.release() == ["finance/v2"]
    assert [step["head"] for step in releases.evidence("finance/v2")["steps"]] == [pull.merge_commit]


@pytest.mark.parametrize(
    "appointment",
    [MOLE, {SETTINGS: None}, terms('user("u-9")') | MOLE],
    ids=["directory", "no settings", "both"],
)
def test_a_direct_push_cannot_appoint_a_reviewer(start, appointment):
    releases, hub = start(NAMED)
    hub.commit(appointment, by="author")
    assert releases.refused() == []
    pull = releases.land(RAISE, by="colleague")
    assert releases.refused() == []
    assert releases.approve_late(releases.issues[0], "colleague", code=1) == []

    hub.commit({name: NAMED[name] for name in appointment}, by="author")
    assert releases.refused() == []
    if len(appointment) > 1:  # Nobody qualifies both before the push and under it.
        assert releases.approve_late(pull, "owner", code=1) == []
    assert releases.approve_late(pull) == ["finance/v2"]
    assert {d["login"] for d in decisions(releases.evidence("finance/v2"))} == {"reviewer"}


def test_an_appointment_that_is_reverted_leaves_an_honest_review_standing(start):
    releases, hub = start(NAMED)
    hub.commit(MOLE)
    releases.land(RAISE)
    hub.commit(directory(), by="reviewer")
    assert releases.release() == ["finance/v2"]
    assert {d["late"] for d in decisions(releases.evidence("finance/v2"))} == {False}


def test_a_reviewed_appointment_counts_and_is_in_the_evidence(start):
    releases, _ = start(NAMED)
    releases.land(MOLE)
    assert releases.release() == []
    releases.land(RAISE, by="colleague")
    assert releases.release() == ["finance/v2"]
    assert [step["items"][0]["kind"] for step in releases.evidence("finance/v2")["steps"]] == [
        "governance",
        "flips",
    ]


def test_someone_who_was_removed_cannot_push_themselves_back_in(start):
    releases, hub = start(NAMED | MOLE)
    releases.land(directory())
    hub.commit(MOLE, by="colleague")
    releases.land(RAISE, by="colleague")
    assert releases.refused() == []
    hub.commit(directory())
    assert releases.refused() == []


def test_deleting_the_rows_first_hides_nothing(start):
    releases, hub = start()
    hub.commit({CORPUS: jsonl([payment(1)])})
    assert releases.release() == []
    hub.commit(RAISE)
    assert releases.refused() == []


def test_where_the_prover_is_off_deleting_rows_needs_a_review(start):
    releases, hub = start(FINANCE | {SETTINGS: "prove: false\n"})
    hub.commit({CORPUS: FINANCE[CORPUS] + jsonl([payment(2)])})
    assert releases.release() == []
    hub.commit({CORPUS: jsonl([payment(1)])})
    releases.land(RAISE)
    assert releases.refused() == []
    assert "removes 8 cases" in releases.last.log
    assert releases.approve_late(releases.issues[0]) == ["finance/v2"]


def export(hub, count):
    """Adds a row a night."""
    for night in range(1, count + 1):
        hub.commit({CORPUS: FINANCE[CORPUS] + jsonl(map(payment, range(night)))})


def test_where_the_prover_is_off_nightly_exports_cost_neither_a_request_nor_a_step_each(start):
    releases, hub = start(FINANCE | {SETTINGS: "prove: false\n"})
    export(hub, 20)
    releases.land(RAISE)
    assert releases.release() == ["finance/v2"]
    assert len(releases.evidence("finance/v2")["steps"]) == 3
    assert len(hub.traffic.matching("/commits/.*/pulls")) == 2


@pytest.mark.parametrize("spoilt", [False, True])
def test_rows_that_came_after_the_last_release_are_guarded_too(start, spoilt):
    releases, hub = start(FINANCE | {SETTINGS: "prove: false\n"})
    export(hub, 4)
    for lines in (1, 2) if spoilt else ():
        hub.commit({CORPUS: FINANCE[CORPUS] + jsonl(map(payment, range(4))) + "{\n" * lines})
    export(hub, 3)
    assert releases.refused() == []
    assert "removes 3 cases" in releases.last.log


def test_mending_a_broken_push_does_not_launder_what_it_changed(start):
    releases, hub = start(FINANCE | OPS)
    hub.commit({POLICY: limit_policy(10000) + "deny when\n"})
    releases.land(denial("ops", "db.wipe"))
    assert releases.refused() == ["ops/v2"]
    assert f"{POLICY}:" in releases.issues[0].body
    mend = releases.land(RAISE)
    assert releases.refused() == []
    assert "4 payments" in releases.notice(mend)
    assert releases.approve_late(mend, "colleague", code=1) == []
    assert releases.approve_late(mend) == ["finance/v2"]


@pytest.mark.parametrize("path", [SETTINGS, DIRECTORY, "policies/sub/finance.policy"])
def test_a_broken_layout_holds_everything_until_it_is_reverted(start, path):
    releases, hub = start(NAMED)
    releases.land(RAISE)
    hub.commit({path: "{"})
    assert releases.refused() == []
    assert path in releases.last.log
    hub.commit({path: NAMED.get(path)})
    assert releases.release() == ["finance/v2"]


def test_a_merge_that_pushes_the_released_commit_aside_is_a_direct_push(start):
    releases, hub = start()
    fork = hub.tip()
    releases.land(limit(100))
    releases.release()
    own = hub.history.commit([fork], {"notes.txt": ""}, "colleague")
    hub.set_branch("main", hub.history.commit([own, hub.tip()], {}, "colleague"))
    assert releases.refused() == []
    assert releases.approve_late(releases.issues[0]) == ["finance/v3"]


def test_a_rewritten_branch_is_refused_with_the_cure(start):
    releases, hub = start()
    fork = hub.tip()
    releases.land(limit(100))
    releases.release()
    hub.set_branch("main", fork)
    assert releases.refused() == []
    assert "policy/finance/v2 is not on this branch" in releases.last.log


def test_a_forced_push_behind_a_release_brings_back_no_approver_for_other_policies(start):
    releases, hub = start(NAMED | MOLE | OPS)
    fork = hub.tip()
    releases.land(directory())
    releases.land(denial("ops", "db.wipe"))
    assert releases.release() == ["ops/v2"]
    hub.set_branch("main", fork)
    releases.land(RAISE, by="colleague")
    assert releases.refused() == []
    assert "no version for finance" in releases.last.log


def test_a_dropped_release_that_is_merged_back_is_built_on(start):
    releases, hub = start(FINANCE | OPS)
    fork = hub.tip()
    releases.land(limit(100))
    assert releases.release() == ["finance/v2"]
    dropped = hub.tip()
    hub.set_branch("main", fork)
    releases.land(denial("ops", "db.wipe"))
    assert releases.refused() == ["ops/v2"]
    parents = [dropped, hub.tip()]
    hub.set_branch("main", hub.history.commit(parents, {}, "owner", tree=hub.history.merged_tree(*parents)))
    releases.land(limit(200) | denial("ops", "db.truncate"))
    assert releases.refused() == ["finance/v3"]  # Along first parents, the pushed merge is what changes ops.
    assert releases.approve_late(releases.issues[-1]) == ["ops/v3"]


def test_a_tag_made_by_hand_is_not_built_on(start):
    releases, hub = start()
    hub.commit(RAISE)
    releases.tag_by_hand("finance/v2")
    assert releases.refused() == []
    releases.land(limit(11000))
    assert releases.refused() == []
    assert "policy/finance/v2: it holds no evidence" in releases.last.log


def test_names_stay_text_in_the_issue_the_log_and_the_summary(start):
    releases, hub = start()
    hub.commit({POLICY: 'require approval when true -> approver: role("@team ##[error] #1 ``` <b>")\n'})
    releases.refused()
    for markdown in releases.issues[0].body, releases.last.summary:
        assert "@team" in markdown
        assert not any(word in live_text(markdown) for word in ("@team", "<b>"))
    assert "##[" not in releases.last.log


@pytest.mark.parametrize("respelt", [False, True], ids=["at once", "by way of another spelling"])
def test_a_rejected_return_to_an_approved_state_that_has_no_tag_is_refused(start, respelt):
    releases, hub = start(NAMED)
    for amount in 50000, 6000:
        releases.land(limit(amount))
    other = {POLICY: limit_policy(50000).replace("action.amount >= 50000", "50000 <= action.amount")}
    back = hub.open_pull(other if respelt else limit(50000))
    hub.comment(back, f"/kernos reject {releases.ids(back)} that limit was a mistake")
    hub.merge(back, by="owner")
    if respelt:
        hub.merge(hub.open_pull(limit(50000)))
    assert releases.refused() == []
    hub.commit(limit(6000))
    assert releases.release() == ["finance/v2"]


def test_a_damaged_tag_does_not_hide_that_its_policy_left_its_set(start):
    releases, hub = start(GROUPED | OPS)
    releases.tag_by_hand("finance/v2")
    hub.commit({IN_MONEY: None}, by="author")
    releases.land({POLICY: GROUPED[IN_MONEY]} | denial("ops", "db.wipe"))
    assert releases.refused() == []

"""The release and ``verify`` count people as the gate does."""

import pytest

from tests.support.gate import NAMED, POLICY, RAISE, TOY, TWO_NEEDED, directory, limit, terms
from tests.support.releases import approval_in, decisions, failures, rechained, retag
from tests.support.repos import FINANCE

V2 = "policy/finance/v2"


def deeds(releases):
    return {(d["login"], d["basis"], d["late"]) for d in decisions(releases.evidence("finance/v2"))}


def forged(releases, edit):
    """Returns what ``verify`` says offline, once each approval's payload has been through ``edit``."""

    def apply(evidence):
        for payload in decisions(evidence):
            edit(payload)
        rechained(evidence["steps"][0]["records"])

    clone = releases.clone()
    retag(clone.path, V2, apply)
    return failures(clone.path).get(V2, "")


def test_a_merge_with_one_of_two_is_released_by_a_late_second(start):
    releases, _ = start(TWO_NEEDED)
    pull = releases.land(RAISE)
    assert releases.refused() == []
    assert "1 of 2 approvals, waits for colleague" in releases.notice(pull)
    assert releases.approve_late(pull, "reviewer", code=1) == []
    assert releases.approve_late(pull, "colleague") == ["finance/v2"]
    assert {("colleague", "approver", True)} < deeds(releases)
    releases.assert_confirmed()
    same = {"login": "REVIEWER", "actor": {"id": "u-1", "role": "finance_admin"}}
    assert "needs 2 different people" in forged(
        releases, lambda d: d["login"] == "colleague" and d.update(same)
    )


def test_the_tag_says_that_an_admin_filled_a_place(start):
    releases, hub = start(TWO_NEEDED)
    pull = hub.open_pull(RAISE, by="colleague")
    for login in "reviewer", "owner":
        releases.approve_against(pull, pull.base_sha, login)
    hub.merge(pull)
    assert releases.release() == ["finance/v2"]
    assert deeds(releases) == {("reviewer", "approver", False), ("owner", "admin", False)}
    releases.assert_confirmed()


def test_a_count_that_was_raised_in_between_holds_for_joined_steps(start):
    releases, hub = start(NAMED)
    hub.commit({POLICY: FINANCE[POLICY] + TOY}, by="author")
    releases.land(terms(more="      approvals: 2\n"))
    commit = hub.commit(limit(999999), by="author")
    assert releases.refused() == []
    issue = next(each for each in releases.issues if f"push {commit}" in each.body)
    assert releases.approve_late(issue, code=1) == []
    assert releases.approve_late(issue, "owner") == ["finance/v2"]
    releases.assert_confirmed()


@pytest.fixture
def by_a_team(start):
    releases, hub = start(FINANCE | terms('team("acme/treasury")'))
    hub.team_members["acme/treasury"] = ["reviewer"]
    releases.land(RAISE)
    return releases, {"GITHUB_TOKEN_FOR_TEAMS": hub.issue_token("owner", writes=(), reads_teams=True)}


def test_the_tag_keeps_the_membership_that_was_seen(by_a_team):
    releases, env = by_a_team
    run = releases.run(releases.hub.events.push(), KERNOS_ONLY="release")
    assert (run.code, "team-token" in run.log, V2 in releases.hub.tags()) == (3, True, False)
    assert releases.release(**env) == ["finance/v2"]
    assert {tuple(each["teams"]) for each in decisions(releases.evidence("finance/v2"))} == {
        ("acme/treasury",)
    }
    assert "reviewer cannot approve" in forged(releases, lambda d: d.pop("teams"))
    assert "do not name the team acme/other" in forged(releases, lambda d: d["teams"].append("acme/other"))


def test_verify_says_what_the_forge_shows_of_a_team_today(by_a_team):
    releases, env = by_a_team
    releases.release(**env)
    assert releases.verify(V2, **env).stdout == f"{V2}: verified, and confirmed on the forge\n"
    blind = releases.verify(V2)
    assert (blind.returncode, "only partly" in blind.stdout) == (0, True)
    assert "GITHUB_TOKEN_FOR_TEAMS" in blind.stdout
    releases.hub.team_members["acme/treasury"] = []
    left = releases.verify(V2, **env)
    assert (left.returncode, "is not in the team acme/treasury today" in left.stdout) == (0, True)


def test_someone_whom_the_directory_allows_is_not_doubted_for_a_team(start):
    releases, hub = start(FINANCE | directory() | terms('[role("finance_admin"), team("acme/treasury")]'))
    hub.team_members["acme/treasury"] = ["reviewer"]
    releases.land(RAISE)
    releases.release(GITHUB_TOKEN_FOR_TEAMS=hub.issue_token("owner", writes=(), reads_teams=True))
    releases.assert_confirmed()


def test_a_member_of_the_team_approves_a_direct_push_late(by_a_team):
    releases, env = by_a_team
    releases.release(**env)
    releases.hub.commit(limit(20000), by="author")
    assert releases.release(code=1, **env) == []
    [issue] = releases.issues
    comment = releases.hub.comment(issue, approval_in(issue.body), "reviewer")
    assert releases.release(releases.hub.events.issue_comment(comment), **env) == ["finance/v3"]

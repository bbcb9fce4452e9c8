"""A move or a rename that lands in several commits is held back like one that lands in a single commit."""

import pytest

from kernos_gitops.api import Analysis
from kernos_gitops.git.change import merged
from kernos_gitops.git.repository import Repository
from tests.support.gate import (
    CORPUS,
    GROUPED,
    IN_MONEY,
    NAMED,
    POLICY,
    RAISE,
    SETTINGS,
    TOY,
    directory,
    terms,
)
from tests.support.releases import denial
from tests.support.repos import FINANCE, jsonl, payment

WITH_OTHER = GROUPED | denial("other", "a")
BROKEN = "allow when (\n"
COLLEAGUE = directory(**{"u-9": {"role": "finance_admin", "github": "colleague"}})
RESTORED = {POLICY: FINANCE[POLICY]}
MOVES = {
    "deleted": [{IN_MONEY: None}, RESTORED],
    "broken": [{IN_MONEY: BROKEN}, {IN_MONEY: None} | RESTORED],
    "moved and broken": [{IN_MONEY: None, POLICY: BROKEN}, RESTORED],
    "broken, then moved": [{IN_MONEY: BROKEN}, {IN_MONEY: None, POLICY: BROKEN}, RESTORED],
    "doubled": [RESTORED, {IN_MONEY: None}],
}


@pytest.mark.parametrize("way", MOVES)
def test_a_policy_that_comes_back_in_another_set_holds_every_policy(start, way):
    releases, hub = start(WITH_OTHER)
    for files in MOVES[way]:
        hub.commit(files, by="author")
    releases.land(denial("other", "b"), by="colleague")
    assert releases.release(code=1) == []


def test_the_sets_approver_can_approve_late_that_a_policy_left_it(start):
    releases, hub = start(WITH_OTHER)
    for files in MOVES["deleted"]:
        hub.commit(files, by="author")
    releases.land(denial("other", "b"), by="colleague")
    releases.release(code=1)
    [issue] = releases.issues
    assert releases.approve_late(issue, by="colleague", code=1) == []
    # That approves the deletion by itself, after which the policy's return is a step of its own.
    assert releases.approve_late(issue, code=1) == []
    assert releases.approve_late(releases.issues[1], by="colleague") == ["other/v2"]
    releases.assert_confirmed()


@pytest.mark.parametrize("comment", ["", "# It is back.\n"])
def test_a_policy_that_comes_back_with_fewer_rows_holds_every_policy_while_the_prover_is_off(start, comment):
    releases, hub = start(FINANCE | denial("other", "a") | {SETTINGS: "prove: false\n"})
    hub.commit({POLICY: None, CORPUS: None}, by="author")
    hub.commit({POLICY: comment + FINANCE[POLICY], CORPUS: jsonl([payment(100)])}, by="author")
    releases.land(denial("other", "b"))
    assert releases.release(code=1) == []


def test_a_policy_that_comes_back_to_its_place_holds_nothing(start):
    releases, hub = start(WITH_OTHER)
    hub.commit({IN_MONEY: None}, by="author")
    hub.commit({IN_MONEY: FINANCE[POLICY]}, by="author")
    releases.land(denial("other", "b"), by="colleague")
    assert releases.release() == ["other/v2"]


def test_a_rename_in_two_rebased_commits_holds_both_names(start):
    releases, hub = start(FINANCE | denial("other", "a"))
    pull = hub.open_pull({"policies/payables.policy": FINANCE[POLICY]})
    hub.push(pull, {POLICY: None})
    items = Analysis(merged(Repository(hub.history.path), pull.base_sha, pull.head)).assess().items
    deletion = " ".join(item.id for item in items if item.set == "finance")
    hub.comment(pull, f"/kernos approve {deletion} only a rename")
    hub.merge(pull, "rebase", by="owner")
    assert releases.release(code=1) == []


def test_a_new_policy_that_has_its_tag_is_not_judged_again(start):
    releases, hub = start(FINANCE | denial("other", "a"))
    hub.commit(RAISE, by="author")
    pull = releases.reviewed(denial("new", "a"))
    hub.merge(pull)
    assert releases.release(code=1) == ["new/v1"]
    pull.comments.clear()
    releases.land(denial("other", "b"))
    assert releases.release(code=1) == ["other/v2"]


@pytest.mark.parametrize("direction", ["loosens", "tightens"])
def test_what_a_regrouping_flips_holds_every_policy_though_no_policys_file_changed(start, direction):
    shield = "policies/shield.policy"
    apart = terms(more=f'      {direction}: {{approver: role("director")}}\n')
    together = {SETTINGS: apart[SETTINGS].replace(f"[{POLICY}]", f"[{POLICY}, {shield}]")}
    before, after = (together, apart) if direction == "loosens" else (apart, together)
    releases, hub = start(NAMED | before | denial("other", "a") | {shield: "deny when action.amount >= 1\n"})
    hub.permissions["director"] = "write"
    pull = hub.open_pull(after)
    releases.judge(pull)
    for item in releases.last.report["items"]:
        if item["kind"] == "governance":
            for login in "reviewer", "director":
                hub.comment(pull, f"/kernos approve {item['id']} the grouping is fine", login)
    hub.merge(pull, by="owner")
    releases.land(denial("other", "b"))
    assert releases.refused() == []
    assert releases.approve_late(pull, "director") == ["other/v2"]


TOYS, WIRE = "policies/money/toy.policy", 'allow when action.kind == "wire.send"\n'


def move_the_rule(releases):
    moved = releases.land({IN_MONEY: FINANCE[POLICY] + WIRE, TOYS: TOY}, by="colleague")
    assert releases.refused() == []
    return moved


def test_a_rejection_outlives_a_move_of_its_rule_inside_the_set(start):
    releases, hub = start(GROUPED | COLLEAGUE)
    first = hub.open_pull({TOYS: TOY + WIRE})
    hub.comment(first, f"/kernos reject {releases.ids(first)} wires need a person")
    hub.merge(first, by="owner")
    moved = move_the_rule(releases)
    assert releases.approve_late(moved, "colleague", code=1) == []
    assert "finance/v2" in releases.approve_late(moved)


def test_whoever_pushed_a_rule_cannot_approve_it_after_a_move_inside_the_set(start):
    releases, hub = start(GROUPED | COLLEAGUE)
    hub.commit({TOYS: TOY + WIRE}, by="reviewer")
    moved = move_the_rule(releases)
    assert releases.approve_late(moved, code=1) == []
    assert "finance/v2" in releases.approve_late(moved, "colleague")

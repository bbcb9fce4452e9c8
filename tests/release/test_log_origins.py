"""The log puts each change down to the policy and the pull request that made it, and says what it did."""

import csv
import io
from datetime import UTC, datetime

import pytest

from tests.release.test_log import PROMOTED, at, cells, logged, once, rows
from tests.support.gate import DIRECTORY, NAMED, POLICY, RAISE, SETTINGS, directory, limit
from tests.support.releases import BUNDLE, clone_of, denial, retag, to_first_format
from tests.support.repos import FINANCE, ROOT, limit_policy

SEPTEMBER = datetime(2025, 9, 1, tzinfo=UTC)
SHARED = FINANCE | denial("audit", "db.drop") | {SETTINGS: "sets:\n  all:\n    policies: [policies]\n"}
STRAY_RULE = 'deny when action.kind == "zz"\n'
GUARANTEES = "policies/finance.guarantees.yml"
BIG = 'guarantees:\n  - name: big\n    when: action.kind == "payment.issue" and action.amount > 50000\n'
BIG += "    never: allow\n"


def test_every_row_of_the_first_release_keeps_its_cells(tmp_path):
    """The file is what the first release printed for these tags."""
    with (ROOT / "tests" / "release" / "released.csv").open(newline="", encoding="utf-8") as stream:
        printed = list(csv.reader(stream))
    now = csv.reader(io.StringIO(clone_of(BUNDLE, tmp_path).cli("log", "--format", "csv").stdout))
    assert [row[:17] for row in now if row[8] not in ("equivalent", "unchanged")] == printed


@pytest.mark.parametrize(
    ("audit", "owners"),
    [
        ({"policies/audit.policy": "# Ours\n" + SHARED["policies/audit.policy"]}, {("finance", "payment")}),
        (denial("audit", "db.wipe"), {("finance", "payment"), ("audit", "db")}),
    ],
    ids=["a comment", "an edit"],
)
def test_an_item_is_under_every_version_and_counts_for_the_policy_that_it_edits(start, audit, owners):
    releases, _ = start(SHARED)
    releases.land(RAISE | audit)
    assert releases.release() == ["audit/v2", "finance/v2"]
    clone = releases.clone()
    found = [row for row in rows(clone) if row["version"] == "2"]
    loosenings = [row for row in found if (row["kind"], row["direction"]) == ("flips", "loosens")]
    assert cells(loosenings, "policy", "first_listing") == [("audit", "false"), ("finance", "true")]
    assert {(row["policy"], row["sentence"].partition(".")[0]) for row in once(found)} == owners
    assert "loosens: payment.issue" in clone.cli("log").stdout.partition("\nfinance@2")[2]


def test_an_item_of_joined_steps_belongs_to_the_landing_that_made_it(start):
    releases, hub = start(NAMED | denial("ops", "db.drop"), now=SEPTEMBER)
    at(hub, 9, 10)
    hub.commit({POLICY: FINANCE[POLICY] + STRAY_RULE})
    at(hub, 9, 15)
    raised = releases.land({POLICY: limit_policy(10000) + STRAY_RULE})
    at(hub, 9, 20)
    hired = releases.land(directory(**{"u-9": {"role": "clerk"}}) | denial("ops", "db.wipe"))
    assert releases.refused() == ["ops/v2"]
    at(hub, 10, 5)
    reverted = releases.land(RAISE)
    assert releases.release() == ["finance/v2"]

    clone = releases.clone()
    third = rows(clone, "--since", "2025-09-02", "--until", "2025-Q3")
    (loosening,) = (row for row in third if row["kind"] == "flips")
    assert cells([loosening], "pull_request", "landings", "author", "late", "after_merge") == [
        (str(raised.number), f"#{raised.number}", "author", "true", "false")
    ]
    assert loosening["merged_at"].startswith("2025-09-15")
    assert cells([row for row in once(third) if row["kind"] == "governance"], "pull_request", "versions") == [
        (str(hired.number), "ops@2 | finance@2")
    ]
    assert cells(rows(clone, "--since", "2025-Q4"), "pull_request", "kind") == [
        (str(reverted.number), "joined")
    ]
    assert ", late" not in clone.cli("log").stdout

    retag(clone.path, "policy/finance/v2", to_first_format)
    assert {row["pull_request"] for row in rows(clone, "finance@2") if row["item"]} == {str(reverted.number)}


def test_an_item_that_several_landings_made_is_in_the_period_of_each(start):
    releases, hub = start(now=SEPTEMBER)
    at(hub, 9, 20)
    hub.merge(hub.open_pull({POLICY: RAISE[POLICY] + "deny when ("}))
    at(hub, 10, 5)
    mend = hub.open_pull(RAISE)
    hub.merge(mend)
    releases.refused()
    releases.approve_late(mend)
    clone = releases.clone()
    for quarter in "2025-Q3", "2025-Q4":
        found = rows(clone, "finance@2", "--since", quarter, "--until", quarter)
        assert cells(found, "direction", "landings", "after_merge")[0] == ("loosens", "#1 | #2", "true")


def test_a_directory_that_cannot_be_read_has_lost_nobody(start):
    releases, hub = start(NAMED)
    hub.commit({DIRECTORY: '{"users": '})
    hub.commit(directory(**PROMOTED))
    assert cells(rows(releases.clone())[:2], "details", "directory") == [
        (
            "the directory can be read again",
            "u-2 (director) lost the role director and gained the role finance_admin",
        ),
        ("the directory cannot be read", ""),
    ]


def test_an_untagged_change_of_who_may_weaken_guarantees_is_spelt_out(start):
    releases, hub = start(NAMED | {GUARANTEES: 'review: {approver: role("director")}\n' + BIG})
    hub.commit({GUARANTEES: BIG})
    (found,) = logged(releases.clone())["untagged"]
    assert found["change"] == "untagged"
    assert 'review.approver: role("director") becomes role("finance_admin")' in found["details"]


def test_the_reviewers_of_new_guarantees_are_logged_beside_another_governance_item(start):
    releases, _ = start(NAMED)
    reviewed = {GUARANTEES: 'review: {approver: role("director")}\n' + BIG}
    releases.land(reviewed | directory(**{"u-9": {"role": "intern"}}) | limit(6000))
    releases.release()
    (added,) = (each for each in logged(releases.clone())["events"] if each["kind"] == "guarantees")
    assert 'review.approver: the default becomes role("director")' in added["details"]


def test_added_guarantees_and_an_idle_new_policy_are_logged_as_what_they_are(start):
    releases, hub = start()
    hub.merge(hub.open_pull({GUARANTEES: BIG}))
    clone = releases.clone()
    assert [each["change"] for each in logged(clone)["untagged"]] == ["needs_no_review"]
    assert clone.cli("log", "--format", "csv").stderr == ""
    hub.merge(
        hub.open_pull({"policies/new.policy": 'allow when action.kind == "x" and action.kind == "y"\n'})
    )
    assert releases.release() == ["new/v1"]
    added, idle = logged(releases.clone())["events"]
    assert (added["kind"], added["pull_request"], GUARANTEES in added["sentence"]) == ("guarantees", 1, True)
    assert [line.partition(":")[0] for line in added["details"]] == ["Now says “big”"]
    assert idle["sentence"].startswith("The policy new was added")


def test_a_broken_new_guarantee_is_untagged(start):
    releases, hub = start()
    hub.commit({GUARANTEES: BIG.replace("never: allow", "always: deny")})
    assert [each["change"] for each in logged(releases.clone())["untagged"]] == ["untagged"]


def test_governance_in_a_tag_of_the_first_format_is_spelt_out_from_git(start):
    releases, _ = start(NAMED)
    releases.land(directory(**PROMOTED) | {SETTINGS: NAMED[SETTINGS] + "      sla: 8h\n"})
    releases.land(limit(7000))
    assert releases.release() == ["finance/v2"]
    clone = releases.clone()
    retag(clone.path, "policy/finance/v2", to_first_format)
    assert sorted(
        cells([row for row in rows(clone) if row["kind"] == "governance"], "details", "directory")
    ) == [
        ("", "u-2 (director) lost the role director and gained the role finance_admin"),
        ("sets[finance].review.sla: 24h becomes 8h", ""),
    ]

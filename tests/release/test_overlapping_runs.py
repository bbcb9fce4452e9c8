"""A slow run that tags an earlier commit does not make a later, refused release pass for a full one."""

import pytest

from kernos_gitops.api import Analysis
from kernos_gitops.git.change import merged
from kernos_gitops.git.repository import Repository
from tests.support.gate import GROUPED, IN_MONEY, POLICY
from tests.support.releases import denial
from tests.support.repos import FINANCE, limit_policy

OPS = denial("ops", "db.drop")
OPS_COMMENT = {path: "# A note.\n" + text for path, text in OPS.items()}
TEXT = limit_policy(4000)


def release_out_of_order(releases, earlier_push):
    """The run of the earlier push makes its tags only once the later run has planned."""
    hub = releases.hub
    hub.traffic.inject(
        "POST .*/git-receive-pack", lambda _: releases.run(earlier_push, KERNOS_ONLY="release")
    )
    releases.run(hub.events.push(), KERNOS_ONLY="release")


@pytest.mark.parametrize("earlier", [FINANCE, {}], ids=["edited", "new"])
def test_the_rejection_of_a_regrouping_is_not_lost(start, earlier):
    releases, hub = start({path: text for path, text in GROUPED.items() if path != IN_MONEY} | earlier | OPS)
    releases.land({POLICY: TEXT})
    first = hub.events.push()
    pull = hub.open_pull({POLICY: None, IN_MONEY: TEXT} | OPS_COMMENT)
    items = Analysis(merged(Repository(hub.history.path), pull.base_sha, pull.head)).assess().items
    grouping = " ".join(item.id for item in items if item.kind == "governance")
    flips = " ".join(item.id for item in items if item.kind != "governance")
    releases.say(pull, f"/kernos approve {grouping} the grouping is fine")
    assert releases.say(pull, f"/kernos reject {flips} but not these flips") == "failure"
    hub.merge(pull, by="owner")
    release_out_of_order(releases, first)
    assert "policy/ops/v2" not in hub.tags()
    releases.land(denial("money/toy", "doll"))
    releases.refused()
    assert "policy/toy/v2" not in hub.tags()


def test_the_job_of_an_older_push_does_not_tag_rules_whose_revert_added_a_comment(start):
    releases, hub = start(FINANCE)
    releases.land({POLICY: limit_policy(30000)})
    older_push = hub.events.push()
    releases.land({POLICY: "# Back to 5,000.\n" + FINANCE[POLICY]})
    releases.run(older_push, KERNOS_ONLY="release")
    assert "# Back to 5,000." in releases.clone().git("show", f"policy/finance/v2:{POLICY}")

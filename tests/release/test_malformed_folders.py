"""No tag stands on a commit whose checkout may hold other rules than those that were read."""

import json

import pytest

from tests.support.gate import POLICY
from tests.support.malformed import FLAWS, rewritten
from tests.support.releases import failures, retag
from tests.support.repos import FINANCE

REMARK = {POLICY: "# Payments\n" + FINANCE[POLICY]}
PLACES = [("slash", ""), ("out of order", "policies")]


@pytest.mark.parametrize(("flaw", "folder"), PLACES)
def test_a_malformed_push_gets_no_tag_and_its_revert_frees_the_release(start, flaw, folder):
    releases, hub = start()
    before = hub.history.git[hub.tip()].tree_id
    hub.set_branch("main", rewritten(hub.history.path, hub.commit(REMARK), FLAWS[flaw], folder))
    assert releases.refused() == []
    hub.set_branch("main", hub.history.commit([hub.tip()], {}, "owner", tree=before))
    hub.commit(REMARK)
    assert releases.release() == ["finance/v2"]


@pytest.mark.parametrize(("flaw", "folder"), PLACES)
def test_a_tag_on_a_malformed_commit_does_not_verify(start, flaw, folder):
    releases, hub = start()
    plain = hub.commit(REMARK)
    assert releases.release() == ["finance/v2"]
    hidden = hub.set_branch("main", rewritten(hub.history.path, plain, FLAWS[flaw], folder))

    def moved(evidence):
        evidence.update(json.loads(json.dumps(evidence).replace(plain, hidden)))

    retag(hub.history.path, "policy/finance/v2", moved)
    assert list(failures(hub.history.path)) == ["policy/finance/v2"]

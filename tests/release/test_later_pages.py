"""A rejection that was written where the release asked for the review outlasts the joining of the steps."""

import pytest

from tests.support.gate import GROUPED, IN_MONEY, NAMED, POLICY, RAISE, TOY, directory
from tests.support.guarantees import GUARANTEES, guarantee, guarantees
from tests.support.releases import approval_in, denial

SECOND = directory(**{"u-4": {"role": "finance_admin", "github": "colleague"}})
TOY_FILE, OTHER_TOY = "policies/money/toy.policy", TOY + 'deny when action.kind == "game"\n'
ONE = guarantees(guarantee(20000, "One"))
OPS_GUARANTEES = "policies/ops.guarantees.yml"
NO_DROP = {OPS_GUARANTEES: 'guarantees:\n  - {name: No drop, when: action.kind == "db.drop", never: allow}\n'}


class Dispute:
    """A change raises the limit and does more, and is merged past the check. Another takes a part back.

    The release asks for the limit on the second, and `reviewer` rejects it there.
    """

    def __init__(self, releases, path, more, taken_back):
        self.releases, hub = releases, releases.hub
        hub.permissions["director"] = "write"
        limit = hub.open_pull({path: RAISE[POLICY]})
        limit.state, self.ids = "closed", releases.ids(limit)
        self.first = hub.open_pull({path: RAISE[POLICY]} | more)
        hub.merge(self.first, by="owner")
        self.push = hub.events.push()
        assert releases.refused(self.push) == []
        self.everything = approval_in(releases.notice(self.first))
        self.second = releases.land(taken_back)
        assert releases.refused() == []
        assert self.ids in releases.notice(self.second)
        assert self.say(self.second, f"/kernos reject {self.ids} far too high", "reviewer") == []

    def say(self, page, body, by, code=1):
        hub = self.releases.hub
        return self.releases.release(hub.events.issue_comment(hub.comment(page, body, by)), code)

    def assert_held_until_lifted(self):
        assert f"{self.ids.split()[0]} rejected" in self.releases.last.log
        assert "finance/v2" in self.say(self.second, f"/kernos approve {self.ids} agreed", "reviewer", 0)
        self.releases.assert_confirmed()


def about_guarantees(start):
    releases, _ = start(NAMED | SECOND | ONE | denial("ops", "db.drop") | NO_DROP)
    return Dispute(releases, POLICY, {GUARANTEES: None, OPS_GUARANTEES: None}, NO_DROP)


def about_policies(start, restored=TOY):
    releases, _ = start(GROUPED | SECOND)
    dispute = Dispute(releases, IN_MONEY, {TOY_FILE: OTHER_TOY}, {TOY_FILE: restored})
    assert dispute.say(dispute.first, dispute.everything, "colleague") == []
    return dispute


def test_it_outlasts_a_revert_of_something_else(start):
    dispute = about_guarantees(start)
    dispute.releases.land(ONE)
    assert dispute.say(dispute.first, f"/kernos approve {dispute.ids} fine by me", "colleague") == []
    dispute.assert_held_until_lifted()


def test_it_outlasts_the_approval_of_the_first_step_by_itself(start):
    dispute = about_guarantees(start)
    for login in "colleague", "director":
        assert dispute.say(dispute.first, dispute.everything, login) == []
    assert f"{dispute.ids.split()[0]} rejected" in dispute.releases.last.log


def test_it_outlasts_a_change_that_cancels_its_page(start):
    dispute = about_policies(start)
    dispute.releases.land({TOY_FILE: OTHER_TOY}, by="colleague")
    assert dispute.releases.refused() == []
    dispute.assert_held_until_lifted()


@pytest.mark.parametrize("comment", ["", "# Games stay allowed.\n"])
def test_it_outlasts_a_rerun_of_the_first_steps_job(start, comment):
    dispute = about_policies(start, comment + TOY)
    assert dispute.releases.refused(dispute.push) == []

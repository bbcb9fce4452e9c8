"""The revert of an older push does not let an unreviewed step bring back what was once approved."""

import pytest

from tests.support.gate import MONEY, NAMED, POLICY, SETTINGS, TOY, directory, limit, terms
from tests.support.guarantees import guarantee, guarantees
from tests.support.repos import FINANCE

UNREVIEWED = {SETTINGS: f"show: [action.summary]\n{NAMED[SETTINGS]}"}
DIRECTOR, CLERK = (
    f'require approval when action.kind == "payment.issue" and action.amount >= {amount} '
    f'-> approver: role("{role}")\n'
    for role, amount in [("director", 9000), ("clerk", 5000)]
)


def test_a_push_that_only_reorders_rules_needs_its_own_review(start):
    released, swapped = {POLICY: DIRECTOR + CLERK}, {POLICY: CLERK + DIRECTOR}
    releases, hub = start(NAMED | released)
    hub.commit(UNREVIEWED, by="author")
    releases.land(swapped)
    releases.land(released)
    hub.commit(swapped, by="author")
    releases.land(terms())
    assert releases.refused() == []
    (issue,) = releases.issues
    assert releases.approve_late(issue) == ["finance/v2"]
    releases.assert_confirmed()


@pytest.mark.parametrize("rejected", [False, True], ids=["pushed", "merged past a rejection"])
def test_a_return_to_rules_without_a_tag_needs_its_own_review(start, rejected):
    releases, hub = start(NAMED)
    releases.land(limit(10000))
    hub.commit(UNREVIEWED, by="author")
    releases.land(limit(3000))
    if rejected:
        pull = hub.open_pull(limit(10000))
        ids = releases.ids(pull)
        assert releases.say(pull, f"/kernos reject {ids} we agreed on less") == "failure"
        hub.merge(pull, by="owner")
    else:
        hub.commit(limit(10000), by="author")
    releases.land(terms())
    assert releases.refused() == []
    if rejected:
        lifting = hub.comment(pull, f"/kernos approve {ids} I have changed my mind", "reviewer")
        assert releases.release(hub.events.issue_comment(lifting)) == ["finance/v2"]
    else:
        assert releases.approve_late(releases.issues[0]) == ["finance/v2"]
    releases.assert_confirmed()


def test_a_push_that_removes_a_reviewed_rule_is_not_released_on_an_older_approval(start):
    rules, wire = FINANCE[POLICY], 'deny when action.kind == "wire"'
    releases, hub = start(NAMED | {POLICY: f"{rules}{wire}\n"})
    hub.commit(UNREVIEWED, by="author")
    releases.land({POLICY: rules})
    releases.land({POLICY: f"{rules}{wire} and action.amount > 100\n"})
    hub.commit({POLICY: rules}, by="author")
    releases.land(terms())
    assert releases.refused() == []
    (issue,) = releases.issues
    assert releases.approve_late(issue) == ["finance/v2"]


def test_a_revert_cannot_also_take_a_policy_out_of_a_set_that_was_added_meanwhile(start):
    rules, toy = FINANCE[POLICY], "policies/money/toy.policy"
    guarded = FINANCE | directory() | guarantees()
    releases, hub = start(guarded | {toy: TOY, "policies/wire.policy": rules})
    hub.commit(guarantees(guarantee(30000)), by="author")
    releases.land({SETTINGS: MONEY})
    releases.land({"policies/wire.policy": None, "policies/money/wire.policy": rules})
    hub.commit(
        guarantees() | {"policies/wire.policy": rules, "policies/money/wire.policy": None}, by="author"
    )
    releases.land({"policies/wire.policy": "allow when true\n"}, by="colleague")
    assert releases.refused() == []

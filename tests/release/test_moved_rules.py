"""A rule that came in without review stays unreviewed, to whichever policy of its set it moves."""

import pytest

from tests.support.gate import GROUPED, TOY, directory
from tests.support.releases import decisions, denial

TOYS, WIRES, DRAFT = (f"policies/money/{name}.policy" for name in ("toy", "wires", "draft"))
WIRE = 'allow when action.kind == "wire.send"\n'
COLLEAGUE = directory(**{"u-9": {"role": "finance_admin", "github": "colleague"}})
WAYS = {
    "split off": [{TOYS: TOY + WIRE}, {TOYS: TOY, WIRES: WIRE}],
    "new and renamed": [{DRAFT: WIRE}, {DRAFT: None, WIRES: WIRE}],
    "renamed twice": [{TOYS: TOY + WIRE}, {TOYS: None, DRAFT: TOY + WIRE}, {DRAFT: None, WIRES: TOY + WIRE}],
}


@pytest.mark.parametrize("is_rejected", [False, True], ids=["pushed by the approver", "rejected"])
@pytest.mark.parametrize("way", WAYS)
def test_a_policy_that_is_new_to_the_set_is_held_back(start, way, is_rejected):
    releases, hub = start(GROUPED | COLLEAGUE)
    first, *moves = WAYS[way]
    if is_rejected:
        pull = hub.open_pull(first)
        hub.comment(pull, f"/kernos reject {releases.ids(pull)} wires need a person", "colleague")
        hub.merge(pull, by="owner")
    else:
        hub.commit(first, by="reviewer")
    for files in moves:
        releases.land(files)
    assert releases.refused() == []


@pytest.mark.parametrize("way", ["split off", "new and renamed"])
def test_the_new_policys_tag_records_the_late_approval_of_the_rule(start, way):
    releases, hub = start(GROUPED | COLLEAGUE)
    first, move = WAYS[way]
    hub.commit(first, by="reviewer")
    pull = releases.land(move)
    assert releases.refused() == []
    assert releases.approve_late(pull, code=1) == []
    assert releases.approve_late(pull, "colleague") == ["wires/v1"]
    assert {each["login"] for each in decisions(releases.evidence("wires/v1"))} == {"colleague"}
    releases.assert_confirmed()


def test_a_policy_that_joins_the_set_after_its_own_last_tag_is_held_back(start):
    releases, hub = start(GROUPED | denial("wires", "a"))
    hub.commit({TOYS: TOY + WIRE}, by="reviewer")
    releases.land(denial("wires", "b"))
    assert releases.refused() == ["wires/v2"]
    (text,) = denial("wires", "b").values()
    releases.land({"policies/wires.policy": None, WIRES: text})
    releases.land({TOYS: TOY, WIRES: text + WIRE})
    assert releases.refused() == []


def test_a_policy_that_joins_a_set_with_an_unreviewed_deletion_is_held_back(start):
    releases, hub = start(GROUPED | denial("wires", "a"))
    hub.commit({TOYS: None}, by="author")
    releases.land(denial("wires", "b"))
    assert releases.refused() == ["wires/v2"]
    (text,) = denial("wires", "c").values()
    releases.land({"policies/wires.policy": None, WIRES: text})
    assert releases.refused() == []

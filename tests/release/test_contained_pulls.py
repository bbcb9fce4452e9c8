"""A forge marks a pull request as merged when another brings its commits. The release reads the other."""

from kernos_gitops.gate.release.merges import Merges
from tests.support.gate import RAISE
from tests.support.repos import FINANCE


def open_containing(hub, first):
    return hub.open_pull(head=hub.history.commit([first.head], {"README.md": "Limits"}, "author"))


def merge_both(hub, first, second):
    before = hub.tip()
    hub._land(first, hub.merge(second, by="owner"), "owner")
    first.onto = before


def test_the_approval_on_the_contained_one_does_not_hide_a_rejection(start):
    releases, hub = start(FINANCE)
    first = releases.reviewed(RAISE, by="colleague")
    second = open_containing(hub, first)
    assert releases.say(second, f"/kernos reject {releases.ids(second)} not agreed") == "failure"
    merge_both(hub, first, second)
    assert releases.refused() == []


def test_the_merged_one_is_released_on_its_own_approval(start):
    releases, hub = start(FINANCE)
    first = hub.open_pull(RAISE)
    second = open_containing(hub, first)
    releases.judge(second)
    assert releases.approve(second) == "success"
    merge_both(hub, first, second)
    assert releases.release() == ["finance/v2"]
    releases.assert_confirmed()


def test_a_tag_that_records_the_contained_one_still_verifies(start, monkeypatch):
    releases, hub = start(FINANCE)
    first = releases.reviewed(RAISE, by="colleague")
    merge_both(hub, first, open_containing(hub, first))
    with monkeypatch.context() as earlier_release:
        earlier_release.setattr(Merges, "_brought_by", lambda *_: None)
        assert releases.release() == ["finance/v2"]
    releases.assert_confirmed()

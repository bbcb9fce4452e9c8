"""A true tag from a stale clone does not take the place of a later release that held nothing back."""

import pytest

from tests.support.gate import NAMED, RAISE, TOY, directory
from tests.support.guarantees import EXEMPT, GUARANTEES, guarantees
from tests.support.releases import denial

SECOND = directory(**{"u-4": {"role": "finance_admin", "github": "colleague"}})


def released_since_two_clones(start, governance):
    releases, _ = start(NAMED | SECOND | denial("ops", "db.drop") | denial("toy", "toy"))
    clones = releases.clone(), releases.clone()
    change = releases.land(governance)
    releases.land(denial("ops", "db.wipe"))
    assert releases.release() == ["ops/v2"]
    return releases, change, *clones


def merge_a_local_release(releases, clone):
    head = clone.commit({"policies/toy.policy": "# Tidied.\n" + TOY})
    assert clone.cli("release").returncode == 0
    clone.git("push", "-q", "--tags", str(releases.hub.history.path), "main:tidy")
    releases.hub.merge(releases.hub.open_pull(head=head, branch="tidy"))


@pytest.mark.parametrize(
    ("governance", "undoing", "loosening"),
    [(directory(), SECOND, RAISE), (guarantees(), {GUARANTEES: None}, EXEMPT)],
    ids=["approver", "guarantee"],
)
def test_a_refused_undoing_of_released_governance_stays_refused(start, governance, undoing, loosening):
    releases, _, tidy, stale = released_since_two_clones(start, governance)
    hub, before = releases.hub, releases.hub.tip()
    stale.commit({"README.md": "Hello\n"})
    stale.git("pull", "-q", "--no-rebase", "--no-commit", "--no-tags", str(hub.history.path), "main")
    head = stale.commit(undoing, "Merge main")
    stale.git("push", "-q", str(hub.history.path), "main:incoming")
    hub.pushes.append(("main", before, head, "author", hub.tick()))
    hub.set_branch("main", head)
    assert releases.refused() == []
    merge_a_local_release(releases, tidy)
    releases.land(loosening, by="colleague")
    assert releases.refused() == []


def test_a_review_does_not_lapse_after_a_full_release(start):
    releases, change, tidy, _ = released_since_two_clones(start, directory())
    merge_a_local_release(releases, tidy)
    releases.hub.delete(change.comments[0])
    releases.hub.commit(SECOND, by="colleague")
    releases.land(RAISE, by="colleague")
    assert releases.refused() == []
